package discordtest

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/standin"
)

type draft struct {
	Content string
	// Components are nil if they were left out, and then an edit keeps the old ones.
	Components []struct {
		Components []struct {
			Label string
			ID    string `json:"custom_id"`
		}
	}
	Mentions     *struct{ Parse, Users, Roles []string } `json:"allowed_mentions"`
	Nonce        string
	EnforceNonce bool `json:"enforce_nonce"`
}

var (
	mention = regexp.MustCompile(`@everyone|@here|<@[!&]?\d+>`)
	// escaped matches code, which stays as it is, or an escaped mark.
	escaped = regexp.MustCompile("(?s)(```.*?```|`[^`]+`)|\\\\([^\\w\\s]|_)")
)

func invalid(field string) response {
	return response{http.StatusBadRequest, object{"code": 50035, "message": "Invalid Form Body", "errors": object{field: object{}}}}
}

func units(s string) int { return len(utf16.Encode([]rune(s))) }

// read returns a request's message, or else a refusal with a status.
func read(request *http.Request) (d draft, message standin.Message, refusal response) {
	var payload io.Reader = request.Body
	if part, header, err := request.FormFile("files[0]"); err == nil {
		defer part.Close()
		if header.Size > 20<<20 {
			return d, message, refuse(http.StatusRequestEntityTooLarge, 40005, "Request entity too large")
		}
		content, _ := io.ReadAll(part)
		message.File, payload = &platform.File{Name: header.Filename, Content: content}, strings.NewReader(request.FormValue("payload_json"))
	}
	switch {
	case json.NewDecoder(payload).Decode(&d) != nil:
		refusal = refuse(http.StatusBadRequest, 50109, "The request body contains invalid JSON.")
	case units(d.Content) > 2000:
		refusal = invalid("content")
	case len(d.Nonce) > 25:
		refusal = invalid("nonce")
	case strings.TrimSpace(d.Content) == "" && message.File == nil && len(d.Components) == 0:
		refusal = refuse(http.StatusBadRequest, 50006, "Cannot send an empty message")
	}
	for _, row := range d.Components {
		for _, button := range row.Components {
			repeated := slices.ContainsFunc(message.Buttons, func(b platform.Button) bool { return b.Data == button.ID })
			if len(d.Components) > 5 || len(row.Components) > 5 || units(button.Label) > 80 || button.ID == "" || len(button.ID) > 100 || repeated {
				refusal = invalid("components")
			}
			message.Buttons = append(message.Buttons, platform.Button{Label: button.Label, Data: button.ID})
		}
	}
	message.Raw, message.Text = d.Content, escaped.ReplaceAllString(d.Content, "$1$2")
	message.Pings = mention.MatchString(d.Content) && (d.Mentions == nil || len(d.Mentions.Parse)+len(d.Mentions.Users)+len(d.Mentions.Roles) > 0)
	return d, message, refusal
}

func (s *Server) createMessage(room *standin.Room, request *http.Request) response {
	d, message, refusal := read(request)
	if refusal.status != 0 {
		return refusal
	}
	if earlier := s.nonces[d.Nonce]; earlier != nil && d.EnforceNonce && d.Nonce != "" {
		return ok(earlier)
	}
	message.ID = s.id(s.Next())
	entry := room.Add(message)
	s.nonces[d.Nonce] = s.messageObject(room, entry)
	s.dispatch("MESSAGE_CREATE", inGuild(room, s.messageObject(room, entry)))
	return ok(s.nonces[d.Nonce])
}

func (s *Server) changeMessage(room *standin.Room, request *http.Request) response {
	found, entry := s.Find(room.Chat.ID, request.PathValue("message"))
	switch {
	case found != room:
		return refuse(http.StatusNotFound, 10008, "Unknown Message")
	case entry.Post != nil:
		return refuse(http.StatusForbidden, 50005, "Cannot edit a message authored by another user")
	case request.Method == http.MethodDelete:
		room.Remove(entry)
		return response{status: http.StatusNoContent}
	}
	d, message, refusal := read(request)
	if refusal.status != 0 {
		return refusal
	}
	if d.Components == nil {
		message.Buttons = entry.Buttons
	}
	entry.Replace(message)
	s.dispatch("MESSAGE_UPDATE", inGuild(room, s.messageObject(room, entry)))
	return ok(s.messageObject(room, entry))
}
