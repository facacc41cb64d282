package telegramtest

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"
)

// span is an entity. Its place is counted in UTF-16 units.
type span struct {
	Type   string `json:"type"`
	Offset int    `json:"offset"`
	Length int    `json:"length"`
}

func units(s string) int { return len(utf16.Encode([]rune(s))) }

var (
	supportedTags = []string{"b", "strong", "i", "em", "u", "ins", "s", "strike", "del", "span", "tg-spoiler", "a", "tg-emoji", "code", "pre", "blockquote"}
	tagForm       = regexp.MustCompile(`^<(/?)([^\s<>]*)(?:\s+[\w-]+(?:="[^"]*")?)*\s*>`)
	mentionForm   = regexp.MustCompile(`(?:^|[^\w/])(@\w{3,32}|/\w+(?:@\w+)?)`)
)

// parseHTML returns the text that a reader sees, and where the code is in it.
func parseHTML(source string) (shown string, code []span, err error) {
	var open []span
	for at := 0; ; {
		words, _, more := strings.Cut(source[at:], "<")
		shown += html.UnescapeString(words)
		at += len(words)
		if !more {
			break
		}
		match := tagForm.FindStringSubmatch(source[at:])
		switch {
		case match == nil:
			return "", nil, fmt.Errorf("unclosed start tag at byte offset %d", at)
		case !slices.Contains(supportedTags, match[2]):
			return "", nil, fmt.Errorf("unsupported start tag %q at byte offset %d", match[2], at)
		case match[1] == "":
			open = append(open, span{Type: match[2], Offset: units(shown)})
		case len(open) == 0 || open[len(open)-1].Type != match[2]:
			return "", nil, fmt.Errorf("unmatched end tag at byte offset %d", at)
		default:
			closed := open[len(open)-1]
			open = open[:len(open)-1]
			if closed.Length = units(shown) - closed.Offset; closed.Type == "code" || closed.Type == "pre" {
				code = append(code, closed)
			}
		}
		at += len(match[0])
	}
	if len(open) > 0 {
		return "", nil, fmt.Errorf("can't find end tag corresponding to start tag %q", open[0].Type)
	}
	return shown, code, nil
}

// detect finds the mentions and commands in a text.
func detect(text string) (found []span) {
	for _, at := range mentionForm.FindAllStringSubmatchIndex(text, -1) {
		entity := span{Type: "mention", Offset: units(text[:at[2]]), Length: at[3] - at[2]}
		if text[at[2]] == '/' {
			entity.Type = "bot_command"
		}
		found = append(found, entity)
	}
	return found
}

// mentions reports whether a text names somebody outside its code.
func mentions(text string, code []span) bool {
	return slices.ContainsFunc(detect(text), func(found span) bool {
		return found.Type == "mention" && !slices.ContainsFunc(code, func(c span) bool { return c.Offset <= found.Offset && found.Offset < c.Offset+c.Length })
	})
}
