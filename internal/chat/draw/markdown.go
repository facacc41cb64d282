package draw

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	east "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	gtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/herma-agent/herma/internal/markdown"
)

var markdownParser = sync.OnceValue(func() parser.Parser { return markdown.NewParser(parser.NewAutoLinkParser()) })

// document is Markdown that has been parsed. Its source is already safe.
type document struct {
	source []byte
	root   ast.Node
}

func parse(source string) document {
	d := document{source: []byte(source)}
	d.root = markdownParser().Parse(gtext.NewReader(d.source))
	return d
}

// Markdown draws a whole text. Only lines of code may be wider than the pen: the terminal wraps those, so that they copy whole.
func (p Pen) Markdown(source string) []string {
	d := parse(Safe(source))
	return d.blocks(p, d.root)
}

// Quietly draws each paragraph of a Markdown text faint, after a mark.
func (p Pen) Quietly(mark Span, source string) (rows []string) {
	d := parse(Safe(source))
	for node := d.root.FirstChild(); node != nil; node = node.NextSibling() {
		if node.Kind() == ast.KindParagraph {
			rows = append(rows, p.Hang(mark, d.inline(p, node, Faint)...)...)
		} else {
			rows = append(rows, d.block(p, node)...)
		}
	}
	return rows
}

func (d document) blocks(p Pen, parent ast.Node) (rows []string) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if node != parent.FirstChild() && standsApart(node) {
			rows = append(rows, "")
		}
		rows = append(rows, d.block(p, node)...)
	}
	return rows
}

// standsApart reports whether a blank row comes before a block. Within a list that is up to the writer.
func standsApart(node ast.Node) bool {
	kind := node.Parent().Kind()
	return kind != ast.KindList && kind != ast.KindListItem || node.HasBlankPreviousLines()
}

func (d document) block(p Pen, node ast.Node) []string {
	switch node := node.(type) {
	case *ast.Heading:
		spans := d.inline(p, node, Bold.And(Accent))
		if !p.Color {
			return p.Hang(Plain.Of(strings.Repeat("#", node.Level)+" "), spans...)
		}
		return p.Wrap(spans...)
	case *ast.ThematicBreak:
		return []string{p.Rule("", min(p.Width, ruleWidth))}
	case *ast.FencedCodeBlock:
		return d.code(p, node, string(node.Language(d.source)))
	case *ast.CodeBlock:
		return d.code(p, node, "")
	case *ast.Blockquote:
		bar := p.Paint(Faint.Of("│")) + " "
		return Indent(bar, bar, d.blocks(p.Inset(2), node))
	case *ast.List:
		return d.blocks(p, node)
	case *ast.ListItem:
		mark := d.mark(node)
		rows := d.blocks(p.Inset(Columns(mark)), node)
		if len(rows) == 0 {
			rows = []string{""}
		}
		return Indent(mark, strings.Repeat(" ", Columns(mark)), rows)
	case *east.Table:
		return d.table(p, node)
	}
	return p.Wrap(d.inline(p, node, Plain)...)
}

// mark is a bullet, or the number that the writer gave the item.
func (d document) mark(item ast.Node) string {
	list, ok := item.Parent().(*ast.List)
	if !ok || !list.IsOrdered() {
		return "• "
	}
	number, _, _ := strings.Cut(string(d.source[item.Pos():min(item.Pos()+16, len(d.source))]), string(list.Marker))
	return fmt.Sprintf("%s%c ", strings.TrimSpace(number), list.Marker)
}

const ruleWidth = 24

// Rule draws a faint line, with a label if there is one.
func (p Pen) Rule(label string, width int) string {
	if label != "" {
		label = "── " + label + " "
	}
	return p.Row(Faint.Of(label + strings.Repeat("─", max(width-Columns(label), 0))))
}

// code has nothing to its left or right that would be copied with it.
func (d document) code(p Pen, node ast.Node, language string) []string {
	rows := []string{p.Rule(language, min(p.Width, ruleWidth))}
	for i := range node.Lines().Len() {
		line := node.Lines().At(i)
		rows = append(rows, p.Paint(Cyan.Of(strings.TrimSuffix(string(line.Value(d.source)), "\n"))))
	}
	return append(rows, p.Rule("", min(p.Width, ruleWidth)))
}

func (d document) inline(p Pen, parent ast.Node, style Style) (spans []Span) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Text:
			words := string(node.Value(d.source))
			if !node.IsRaw() {
				words = string(util.ResolveEntityNames(util.UnescapePunctuations([]byte(words))))
			}
			if node.SoftLineBreak() || node.HardLineBreak() {
				words += "\n"
			}
			spans = append(spans, style.Of(words))
		case *ast.CodeSpan:
			code := strings.ReplaceAll(textOf(d.inline(p, node, Plain)), "\n", " ")
			if !p.Color {
				code = "`" + code + "`"
			}
			spans = append(spans, style.And(Cyan).Of(code))
		case *ast.Emphasis:
			emphasis := Italic
			if node.Level > 1 {
				emphasis = Bold
			}
			spans = append(spans, d.inline(p, node, style.And(emphasis))...)
		case *east.Strikethrough:
			struck := d.inline(p, node, style.And(Struck))
			if !p.Color {
				struck = []Span{Plain.Of("~~" + textOf(struck) + "~~")}
			}
			spans = append(spans, struck...)
		case *ast.AutoLink:
			spans = append(spans, style.And(Underline).Of(string(node.Label(d.source))))
		case *ast.Link:
			spans = append(spans, link(d.inline(p, node, style), string(node.Destination))...)
		case *ast.Image:
			spans = append(spans, link([]Span{style.Of(cmp.Or(textOf(d.inline(p, node, style)), "image"))}, string(node.Destination))...)
		}
	}
	return spans
}

// link always shows where it leads.
func link(label []Span, address string) []Span {
	if textOf(label) == address {
		return []Span{Underline.Of(address)}
	}
	return append(label, Faint.Of(" ("), Faint.And(Underline).Of(address), Faint.Of(")"))
}

func textOf(spans []Span) string {
	var all strings.Builder
	for _, span := range spans {
		all.WriteString(span.Text)
	}
	return all.String()
}
