package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/media"
	"github.com/herma-agent/herma/internal/prompt"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
)

const (
	maxAttachments     = 10
	maxAttachmentBytes = 25 << 20
	downloadAttempts   = 4
	downloadTimeout    = 2 * time.Minute
)

// fetch saves a message's attachments where its turn can read them, and returns its photos as a model takes them.
func (in *incoming) fetch(ctx context.Context) (files []prompt.ChatFile, images [][]byte, err error) {
	if len(in.event.Attachments) > maxAttachments {
		return nil, nil, task.Invalid("a message may have at most %d files", maxAttachments)
	}
	for i, attachment := range in.event.Attachments {
		name := fmt.Sprintf("%d-%s", i+1, fileName(attachment))
		content, err := in.download(ctx, attachment)
		if ctx.Err() != nil {
			return nil, nil, ctx.Err()
		} else if err != nil {
			// The turn still runs, so that the words that came with the file are not lost.
			files = append(files, prompt.ChatFile{Path: name, Fault: in.describe(err)})
			continue
		}
		file := prompt.ChatFile{Voice: attachment.Kind == platform.Voice}
		if file.Path, err = in.save(name, content); err != nil {
			return nil, nil, err
		}
		if attachment.Kind == platform.Photo && len(images) < api.MaxImages {
			// One that is no picture after all is a file like any other.
			if fitted, err := media.Fit(content, nil); err == nil {
				images, file.Shown = append(images, fitted.Data), true
			}
		}
		files = append(files, file)
	}
	return files, images, nil
}

func (in *incoming) download(ctx context.Context, attachment platform.Attachment) ([]byte, error) {
	if attachment.Size > maxAttachmentBytes {
		return nil, fmt.Errorf("%w: the limit is %d MiB", platform.ErrTooLarge, maxAttachmentBytes>>20)
	}
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	for attempt := 1; ; attempt++ {
		content, err := in.adapter.Download(ctx, attachment, maxAttachmentBytes)
		if err == nil || platform.IsFinal(err) || attempt == downloadAttempts || ctx.Err() != nil {
			return content, err
		}
		wait := time.Duration(attempt) * time.Second
		if limit, ok := errors.AsType[*platform.RateLimit](err); ok {
			wait = limit.Wait
		}
		pause(ctx, wait)
	}
}

// save keeps the owner's file with its task's output, and a guest's in their workspace, which is all that their later turns can read.
func (in *incoming) save(name string, content []byte) (string, error) {
	base, folder := in.Home.Outputs(), in.client.TaskID(in.request.Key)
	if in.audience != "" {
		base, folder = in.request.Workdir, filepath.Join("received", folder)
	}
	if err := os.MkdirAll(base, 0o700); err != nil {
		return "", err
	}
	// A guest's turn may have left a link there.
	root, err := os.OpenRoot(base)
	if err != nil {
		return "", err
	}
	defer root.Close()
	if err := root.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	return filepath.Join(base, folder, name), root.WriteFile(filepath.Join(folder, name), content, 0o600)
}

var unsafeInName = regexp.MustCompile(`[^\pL\pN._-]+`)

// fileName keeps a name's ending, by which tools tell a file's kind.
func fileName(attachment platform.Attachment) string {
	name := strings.Trim(text.Tail(unsafeInName.ReplaceAllString(attachment.Name, "_"), 100), "._")
	if filepath.Ext(name) == "" {
		return cmp.Or(name, string(attachment.Kind)) + map[platform.AttachmentKind]string{platform.Photo: ".jpg", platform.Voice: ".ogg"}[attachment.Kind]
	}
	return name
}
