package telegram

import (
	"html"
	"regexp"
	"strings"

	"github.com/go-telegram/bot/models"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/markup"
)

var (
	escape = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;").Replace
	tag    = regexp.MustCompile(`<[^>]*>`)
	// username matches what Telegram makes a mention of, unless it is in code.
	username = regexp.MustCompile(`(^|[^\w/])(@\w{3,32})\b`)
)

// toHTML uses HTML because it has three characters to escape, where MarkdownV2 has eighteen.
func toHTML(markdown string, group bool) string {
	dialect := markup.Dialect{
		Bold:   markup.Style{Open: "<b>", Close: "</b>"},
		Italic: markup.Style{Open: "<i>", Close: "</i>"},
		Struck: markup.Style{Open: "<s>", Close: "</s>"},
		Text:   escape,
		Code:   func(code string) string { return "<code>" + escape(code) + "</code>" },
		Quote:  func(quote string) string { return "<blockquote>" + quote + "</blockquote>" },
		Link: func(label, address string) string {
			return `<a href="` + escape(address) + `">` + escape(label) + "</a>"
		},
		Block: func(language, code string) string {
			if language == "" {
				return "<pre>" + escape(code) + "</pre>"
			}
			return `<pre><code class="language-` + escape(language) + `">` + escape(code) + "</code></pre>"
		},
	}
	if group {
		dialect.Text = func(words string) string { return username.ReplaceAllString(escape(words), "$1<code>$2</code>") }
	}
	return dialect.Render(markdown)
}

// Split counts as Telegram does: the text without its tags, and the entities, of which it ignores all but the first 100.
func (*Adapter) Split(markdown string) []string {
	return markup.Split(markdown, maxText, func(part string) int {
		formatted := toHTML(part, true)
		return max(markup.Units(html.UnescapeString(tag.ReplaceAllString(formatted, ""))), strings.Count(formatted, "</")*maxText/maxEntities)
	})
}

// content is a message's text in one of the two ways that it can be sent.
type content struct {
	text     string
	mode     models.ParseMode
	entities []models.MessageEntity
}

// formattedOrPlain calls post with HTML and, if Telegram refuses that, with the text as it was written.
func formattedOrPlain(to platform.Chat, markdown string, post func(content) error) error {
	group := strings.HasPrefix(to.ID, "-") || strings.HasPrefix(to.ID, "@")
	err := post(content{text: toHTML(markdown, group), mode: models.ParseModeHTML})
	if !says(err, "entit", "too long", "too_long", "empty") {
		return err
	}
	plain := content{text: markdown}
	if group {
		for _, at := range username.FindAllStringSubmatchIndex(markdown, -1) {
			plain.entities = append(plain.entities, models.MessageEntity{Type: models.MessageEntityTypeCode, Offset: markup.Units(markdown[:at[4]]), Length: at[5] - at[4]})
		}
	}
	return post(plain)
}
