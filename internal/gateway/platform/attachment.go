package platform

import "strings"

// KindOf says how a file of a media type reaches the model.
func KindOf(mediaType string) AttachmentKind {
	mediaType, _, _ = strings.Cut(strings.ToLower(mediaType), ";")
	switch mediaType {
	case "image/jpeg", "image/png", "image/gif", "image/webp":
		return Photo
	}
	if strings.HasPrefix(mediaType, "audio/") {
		return Voice
	}
	return Document
}
