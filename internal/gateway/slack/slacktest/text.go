package slacktest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/standin"
)

var (
	address     = regexp.MustCompile(`https?://\S+`)
	bracketed   = regexp.MustCompile(`<(?:[^<>|]*\|)?([^<>]*)>`)
	mention     = regexp.MustCompile(`<[!@]`)
	bareMention = regexp.MustCompile(`@(here|channel|everyone)`)
)

// typed is a user's text as Slack reports it.
func typed(post standin.Post) string {
	text := address.ReplaceAllString(strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(post.Text), "<$0>")
	if post.Mention {
		return "<@" + BotUser + "> " + text
	}
	return text
}

func shown(raw string) string {
	return strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">").Replace(bracketed.ReplaceAllString(raw, "$1"))
}

type textObject struct {
	Type, Text string
	Verbatim   bool
}

func (t textObject) fits(limit int) bool {
	return t.Text != "" && utf8.RuneCountInString(t.Text) <= limit
}

type block struct {
	Type     string
	Text     textObject
	Elements []struct {
		Action string `json:"action_id"`
		Text   textObject
		Value  string
	}
}

// readMessage reads a new message or an edit, or returns the code that refuses it. It holds both to an edit's
// 4,000 bytes, where Slack would split or shorten a new message.
func readMessage(request *http.Request, edited *standin.Entry) (message standin.Message, code string) {
	raw := request.FormValue("text")
	parsesNames := request.FormValue("link_names") != "" || request.FormValue("parse") == "full" || edited != nil && request.FormValue("parse") == ""
	message = standin.Message{
		Raw: raw, Text: shown(raw), Plain: request.FormValue("mrkdwn") == "false",
		Pings: mention.MatchString(raw) || parsesNames && bareMention.MatchString(raw),
	}
	var blocks []block
	switch {
	case json.Unmarshal([]byte(cmp.Or(request.FormValue("blocks"), "[]")), &blocks) != nil:
		return message, "invalid_blocks_format"
	case len(blocks) > 50:
		return message, "invalid_blocks"
	case len(raw) > 4000:
		return message, "msg_too_long"
	case raw == "" && len(blocks) == 0:
		return message, "no_text"
	}
	var sections []string
	for _, b := range blocks {
		if b.Type == "section" {
			if !b.Text.fits(3000) {
				return message, "invalid_blocks"
			}
			sections = append(sections, shown(b.Text.Text))
			message.Pings = message.Pings || b.Text.Type == "mrkdwn" && (mention.MatchString(b.Text.Text) || !b.Text.Verbatim && bareMention.MatchString(b.Text.Text))
		}
		actions := map[string]bool{}
		for _, button := range b.Elements {
			if len(b.Elements) > 25 || actions[button.Action] || !button.Text.fits(75) || len(button.Value) > 2000 {
				return message, "invalid_blocks"
			}
			actions[button.Action] = true
			message.Buttons = append(message.Buttons, platform.Button{Label: button.Text.Text, Data: button.Value})
		}
	}
	if edited != nil && len(edited.Buttons) > 0 && request.FormValue("blocks") == "" { // Only an empty list removes blocks.
		message.Text, message.Buttons = edited.Text, edited.Buttons
	} else if len(blocks) > 0 {
		message.Text = strings.Join(sections, "\n")
	}
	return message, ""
}
