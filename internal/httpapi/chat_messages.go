package httpapi

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/archive"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/text"
)

// Limits on a chat request.
const (
	maxMessages          = 10_000
	maxParts             = 1000
	maxInstructionsBytes = 1 << 20
	maxImageURLBytes     = 8 << 10
)

const (
	roleUser      = "user"
	roleAssistant = "assistant"
)

type chatMessage struct {
	Role       string         `json:"role"`
	Content    contentParts   `json:"content"`
	ToolCalls  []api.ToolCall `json:"tool_calls"`
	ToolCallID string         `json:"tool_call_id"`
}

// contentParts reads a plain string as one part.
type contentParts []contentPart

type contentPart struct {
	Type     string   `json:"type"`
	Text     string   `json:"text"`
	Refusal  string   `json:"refusal"`
	ImageURL imageURL `json:"image_url"`
}

func (c *contentParts) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]contentPart)(c))
	}
	*c = contentParts{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

// imageURL also reads the bare string that some front ends send.
type imageURL struct {
	URL string `json:"url"`
}

func (i *imageURL) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &i.URL)
	}
	type object imageURL
	return json.Unmarshal(data, (*object)(i))
}

// dialogue is a request's messages, sorted by what becomes of them.
type dialogue struct {
	// instructions are the system messages. They are no part of the digests, since front ends put the time in them.
	instructions string
	// history comes before the user's last run of messages, which prompt and images hold.
	history []archive.Said
	prompt  string
	images  [][]byte
	// before is the digest of the history, and asked that of the history and the prompt.
	before, asked digest
}

// digest stands for a list of messages.
type digest string

// then adds a message. Front ends trim what they store, and may change its line ends.
func (d digest) then(said archive.Said) digest {
	images := make([]string, len(said.Images))
	for i, image := range said.Images {
		images[i] = store.Hash(image)
	}
	words := strings.ReplaceAll(strings.TrimSpace(said.Text), "\r\n", "\n")
	return digest(fingerprint(d, said.Role, words, images, append([]api.ToolCall{}, said.Calls...), said.CallID))
}

func (c chatRequest) dialogue() (dialogue, error) {
	if len(c.Messages) == 0 || len(c.Messages) > maxMessages {
		return dialogue{}, invalid("messages", "must have from 1 to %d entries", maxMessages)
	}
	var instructions, prompt []string
	var spoken []archive.Said
	for i, message := range c.Messages {
		said, err := message.read(fmt.Sprintf("messages[%d]", i))
		isEmpty := strings.TrimSpace(said.Text) == "" && len(said.Images)+len(said.Calls) == 0
		switch {
		case err != nil:
			return dialogue{}, err
		case isEmpty && said.Role != "tool":
			// A front end keeps such a message where an answer failed, and providers refuse it.
		case said.Role == "system":
			instructions = append(instructions, strings.TrimSpace(said.Text))
		default:
			spoken = append(spoken, said)
		}
	}
	split := len(spoken)
	for split > 0 && spoken[split-1].Role == roleUser {
		split--
	}
	d := dialogue{instructions: strings.Join(instructions, "\n\n"), history: spoken[:split], before: digest(c.User)}
	switch {
	case split == len(spoken):
		return dialogue{}, invalid("messages", "must end with a message from the user that is not empty")
	case len(d.instructions) > maxInstructionsBytes:
		return dialogue{}, invalid("messages", "may have at most %d MiB of system messages", maxInstructionsBytes>>20)
	}
	for _, said := range d.history {
		d.before = d.before.then(said)
	}
	d.asked = d.before
	for _, said := range spoken[split:] {
		d.asked, d.images = d.asked.then(said), append(d.images, said.Images...)
		prompt = append(prompt, said.Text)
	}
	d.prompt = strings.Join(prompt, "\n\n")
	return d, nil
}

// read takes the message's place in the request, for errors.
func (m chatMessage) read(param string) (archive.Said, error) {
	said := archive.Said{Role: m.Role}
	switch m.Role {
	case roleUser:
	case "system", "developer":
		said.Role = "system"
	case roleAssistant:
		said.Calls = m.ToolCalls
	case "tool", "function":
		said.Role, said.CallID = "tool", text.Clean(m.ToolCallID)
	default:
		return said, invalid(param+".role", "is %q, which is not system, developer, user, assistant or tool", text.Preview(m.Role, 40))
	}
	if len(m.Content) > maxParts || len(said.Calls) > maxParts {
		return said, invalid(param, "may have at most %d parts, and as many tool calls", maxParts)
	}
	var texts []string
	for i, part := range m.Content {
		words, image, err := part.read(fmt.Sprintf("%s.content[%d]", param, i))
		switch {
		case err != nil:
			return said, err
		case image != nil:
			said.Images = append(said.Images, image)
		default:
			texts = append(texts, words)
		}
	}
	said.Text = text.Clean(strings.Join(texts, "\n"))
	if len(said.Images) > 0 && strings.TrimSpace(said.Text) == "" {
		said.Text = "[image]" // A prompt needs words.
	}
	return said, nil
}

func (p contentPart) read(param string) (words string, image []byte, err error) {
	if p.Type == "text" || p.Type == "refusal" {
		return cmp.Or(p.Text, p.Refusal), nil, nil
	}
	if p.Type != "image_url" {
		return "", nil, invalid(param, "has the type %q: only text and image_url are taken", text.Preview(p.Type, 40))
	}
	url := p.ImageURL.URL
	if (strings.HasPrefix(url, "https://") || strings.HasPrefix(url, "http://")) && len(url) <= maxImageURLBytes {
		// The agent opens it if it needs to, within its policy on addresses.
		return "[image: " + url + "]", nil, nil
	}
	_, encoded, _ := strings.Cut(url, ";base64,")
	image, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=\r\n"))
	switch {
	case err != nil || !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, http.DetectContentType(image)):
		return "", nil, invalid(param, "is neither a PNG, JPEG, GIF or WebP file in a base64 data URL, nor a web address of at most %d KiB", maxImageURLBytes>>10)
	case len(image) > api.MaxImageBytes:
		return "", nil, invalid(param, "is larger than %d MiB", api.MaxImageBytes>>20)
	}
	return "", image, nil
}
