package discord

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/markup"
)

// special matches a mark of Discord's, or an address, in which a backslash would become part of the link.
var special = regexp.MustCompile("https?://[^\\s<]+|[\\\\*_~|`]")

func escape(words string) string {
	return special.ReplaceAllStringFunc(words, func(match string) string {
		if len(match) > 1 {
			return match
		}
		return `\` + match
	})
}

// toDiscord is needed although Discord reads Markdown: it has no tables, rules or images, and underlines __this__.
func toDiscord(markdown string) string {
	return markup.Dialect{
		Bold:   markup.Style{Open: "**", Close: "**"},
		Italic: markup.Style{Open: "*", Close: "*"},
		Struck: markup.Style{Open: "~~", Close: "~~"},
		Text:   escape,
		Quote:  markup.Quoted,
		Code: func(code string) string {
			if strings.Contains(code, "`") {
				return "`` " + code + " ``"
			}
			return "`" + code + "`"
		},
		Block: func(language, code string) string { return "```" + language + "\n" + markup.Unfenced(code) + "\n```" },
		Link: func(label, address string) string {
			// Discord masks only a web address, and not with another.
			if label == address {
				return escape(address)
			} else if strings.Contains(label, "://") || !strings.HasPrefix(address, "http") {
				return escape(label + " (" + address + ")")
			}
			return "[" + escape(label) + "](" + strings.NewReplacer("(", "%28", ")", "%29", " ", "%20").Replace(address) + ")"
		},
	}.Render(markdown)
}

// Split counts the marks of formatting too, as Discord does.
func (*Adapter) Split(markdown string) []string {
	return markup.Split(markdown, maxText, func(part string) int { return markup.Units(toDiscord(part)) })
}

// content is the text as it was written, if formatting leaves too much or nothing. Discord refuses no marks.
func content(markdown string) string {
	if formatted := toDiscord(markdown); strings.TrimSpace(formatted) != "" && markup.Units(formatted) <= maxText {
		return formatted
	}
	return markdown
}

// rows is never nil, since an edit removes buttons only with an empty list.
func rows(buttons []platform.Button) []discordgo.ActionsRow {
	all := []discordgo.ActionsRow{}
	for five := range slices.Chunk(buttons, 5) {
		var row discordgo.ActionsRow
		for _, button := range five {
			row.Components = append(row.Components, discordgo.Button{Label: markup.Label(button.Label, 80), CustomID: button.Data, Style: discordgo.SecondaryButton})
		}
		all = append(all, row)
	}
	return all
}
