package slack

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	slackapi "github.com/slack-go/slack"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/markup"
)

// Every mention is written in angle brackets, so escaped text pings nobody.
var (
	escape   = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	unescape = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">").Replace
)

func toMrkdwn(markdown string) string {
	return cmp.Or(strings.TrimSpace(markup.Dialect{
		Bold:   markup.Style{Open: "*", Close: "*"},
		Italic: markup.Style{Open: "_", Close: "_"},
		Struck: markup.Style{Open: "~", Close: "~"},
		Text:   escape,
		Quote:  markup.Quoted,
		Code: func(code string) string {
			if strings.Contains(code, "`") { // Slack has no way to escape one.
				return escape(code)
			}
			return "`" + escape(code) + "`"
		},
		Block: func(_, code string) string { return "```\n" + escape(markup.Unfenced(code)) + "\n```" },
		Link: func(label, address string) string {
			return "<" + escape(strings.ReplaceAll(address, "|", "%7C")) + "|" + escape(label) + ">"
		},
	}.Render(markdown)), escape(markdown))
}

// size is in bytes, escapes included. Slack doesn't say what it counts as a character, and no count is higher.
func size(part string) int { return max(len(toMrkdwn(part)), len(escape(part))) }

// Split implements [platform.Adapter].
func (*Adapter) Split(markdown string) []string { return markup.Split(markdown, maxText, size) }

// formattedOrPlain calls post with mrkdwn and, if Slack refuses that, with the text as it was written.
func formattedOrPlain(message platform.Outgoing, post func(content slackapi.MsgOption) error) error {
	err := post(slackapi.MsgOptionCompose(
		slackapi.MsgOptionText(toMrkdwn(message.Markdown), false),
		slackapi.MsgOptionBlocks(blocks(message, slackapi.MarkdownType, toMrkdwn)...),
	))
	if !says(err, "invalid_blocks", "invalid_blocks_format", "msg_too_long", "msg_blocks_too_long") {
		return err
	}
	return post(slackapi.MsgOptionCompose(
		slackapi.MsgOptionText(escape(message.Markdown), false), slackapi.MsgOptionDisableMarkdown(),
		slackapi.MsgOptionBlocks(blocks(message, slackapi.PlainTextType, escape)...),
	))
}

// blocks are needed only for buttons. A message that has them shows them in place of its text.
func blocks(message platform.Outgoing, textType string, format func(string) string) (all []slackapi.Block) {
	if len(message.Buttons) == 0 {
		return nil
	}
	for _, part := range markup.Split(message.Markdown, maxSection, size) {
		// Unless it is verbatim, Slack makes a mention of "@here".
		words := &slackapi.TextBlockObject{Type: textType, Text: format(part), Verbatim: textType == slackapi.MarkdownType}
		all = append(all, slackapi.NewSectionBlock(words, nil, nil))
	}
	for row := range slices.Chunk(message.Buttons, 25) {
		var elements []slackapi.BlockElement
		for i, button := range row {
			label := &slackapi.TextBlockObject{Type: slackapi.PlainTextType, Text: markup.Label(button.Label, 75)}
			elements = append(elements, slackapi.NewButtonBlockElement(strconv.Itoa(i), button.Data, label))
		}
		all = append(all, slackapi.NewActionBlock("", elements...))
	}
	return all
}
