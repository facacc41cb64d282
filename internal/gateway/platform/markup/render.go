package markup

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/rivo/uniseg"
	"github.com/yuin/goldmark/ast"
	east "github.com/yuin/goldmark/extension/ast"
	gtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/herma-agent/herma/internal/markdown"
)

// Style is the marks before and after styled text.
type Style struct{ Open, Close string }

// Dialect is an app's formatting. Quote is given formatted text, and the other functions text that they must escape.
type Dialect struct {
	Bold, Italic, Struck Style
	Text, Code, Quote    func(string) string
	Block                func(language, code string) string
	// Link is given only web and mail addresses, so that no link can mention a person or act in the app.
	Link func(label, address string) string
}

// Render rewrites Markdown in the dialect. Headings become bold, tables fixed-width text, and images links.
func (d Dialect) Render(source string) string {
	r := renderer{Dialect: d, source: []byte(source)}
	return r.blocks(markdown.NewParser().Parse(gtext.NewReader(r.source)), "\n\n")
}

// Quoted puts "> " before each line.
func Quoted(s string) string { return "> " + strings.ReplaceAll(s, "\n", "\n> ") }

// Unfenced puts zero-width spaces into any fence within code, for an app where it would end the block.
func Unfenced(code string) string { return strings.ReplaceAll(code, "```", "`\u200b`\u200b`\u200b") }

// Label shortens a button's label to at most limit [Units].
func Label(label string, limit int) string {
	if Units(label) <= limit {
		return label
	}
	return label[:document{source: label}.reach(0, limit-1)] + "…"
}

// renderer is passed by value, so that it knows what it is inside of. No app nests a quote, or a style in itself.
type renderer struct {
	Dialect
	source []byte
	indent string
	quoted bool
	styles []Style
}

func (r renderer) blocks(parent ast.Node, gap string) string {
	var all []string
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if block := r.block(node); block != "" {
			all = append(all, block)
		}
	}
	return strings.Join(all, gap)
}

func (r renderer) block(node ast.Node) string {
	switch node := node.(type) {
	case *ast.Heading:
		return r.styled(r.Bold, node)
	case *ast.ThematicBreak:
		return "———"
	case *ast.FencedCodeBlock:
		return r.code(string(node.Language(r.source)), node)
	case *ast.CodeBlock:
		return r.code("", node)
	case *ast.Blockquote:
		if r.quoted {
			return r.blocks(node, "\n\n")
		}
		r.quoted = true
		return r.Quote(r.blocks(node, "\n\n"))
	case *ast.List:
		return r.list(node)
	case *east.Table:
		return r.table(node)
	}
	return r.inline(node)
}

func (r renderer) code(language string, node ast.Node) string {
	code := strings.TrimSuffix(string(node.Lines().Value(r.source)), "\n")
	if blank(code) {
		return ""
	}
	return r.Block(language, code)
}

func (r renderer) list(list *ast.List) string {
	inner := r
	inner.indent += "   "
	var items []string
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		mark := "• "
		if list.IsOrdered() {
			mark = fmt.Sprintf("%d%c ", list.Start+len(items), list.Marker)
		}
		items = append(items, r.indent+mark+inner.blocks(item, "\n"))
	}
	if list.IsTight {
		return strings.Join(items, "\n")
	}
	return strings.Join(items, "\n\n")
}

// widestTable is the columns past which a phone wraps fixed-width rows beyond reading.
const widestTable = 60

func (r renderer) table(table *east.Table) string {
	widths := make([]int, len(table.Alignments))
	var rows [][]string
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []string
		for cell := row.FirstChild(); cell != nil && len(cells) < len(widths); cell = cell.NextSibling() {
			words := r.plain(cell)
			widths[len(cells)] = max(widths[len(cells)], uniseg.StringWidth(words))
			cells = append(cells, words)
		}
		rows = append(rows, cells)
	}
	total := 0
	for _, width := range widths {
		total += width + 2
	}
	lines := make([]string, len(rows))
	if total > widestTable {
		for i, cells := range rows {
			lines[i] = strings.Join(cells, " | ")
		}
		return r.Text(strings.Join(lines, "\n"))
	}
	for i, cells := range rows {
		for column, cell := range cells {
			lines[i] += cell + strings.Repeat(" ", widths[column]+2-uniseg.StringWidth(cell))
		}
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return r.Block("", strings.Join(lines, "\n"))
}

func (r renderer) inline(parent ast.Node) string {
	// The parser cuts text at every mark that might have been a style. An app's escapes need to see whole words.
	var out, run strings.Builder
	add := func(formatted string) {
		out.WriteString(r.Text(run.String()) + formatted)
		run.Reset()
	}
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Text:
			run.WriteString(r.words(node))
		case *ast.CodeSpan:
			add(r.Code(strings.ReplaceAll(r.plain(node), "\n", " ")))
		case *ast.Emphasis:
			if node.Level > 1 {
				add(r.styled(r.Bold, node))
			} else {
				add(r.styled(r.Italic, node))
			}
		case *east.Strikethrough:
			add(r.styled(r.Struck, node))
		case *ast.Link:
			add(r.link(r.plain(node), unescape(node.Destination)))
		case *ast.Image:
			add(r.link(r.plain(node), unescape(node.Destination)))
		}
	}
	add("")
	return out.String()
}

func (r renderer) words(node *ast.Text) string {
	words := string(node.Value(r.source))
	if !node.IsRaw() {
		words = unescape(node.Value(r.source))
	}
	if node.SoftLineBreak() || node.HardLineBreak() {
		words += "\n"
	}
	return words
}

func unescape(source []byte) string {
	return string(util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(source))))
}

func (r renderer) styled(style Style, node ast.Node) string {
	if slices.Contains(r.styles, style) || !node.HasChildren() {
		return r.inline(node)
	}
	r.styles = append(slices.Clip(r.styles), style)
	return style.Open + r.inline(node) + style.Close
}

func (r renderer) link(label, address string) string {
	parsed, err := url.Parse(address)
	if err == nil && (parsed.Scheme == "mailto" || parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")) {
		return r.Link(cmp.Or(strings.ReplaceAll(label, "\n", " "), address), address)
	}
	return r.Text(spelledOut(label, address))
}

func spelledOut(label, address string) string {
	if label == "" || address == "" || label == address {
		return cmp.Or(label, address)
	}
	return label + " (" + address + ")"
}

// plain is a node's text with no formatting.
func (r renderer) plain(node ast.Node) string {
	same := func(s string) string { return s }
	r.Dialect = Dialect{Text: same, Code: same, Link: spelledOut}
	return r.inline(node)
}
