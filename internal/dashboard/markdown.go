package dashboard

import (
	"html/template"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	gtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// formatter knows no HTML, links or images. So those stay the text that they were written as, which loads and leads nowhere.
var formatter = sync.OnceValue(func() goldmark.Markdown {
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(
				util.Prioritized(parser.NewThematicBreakParser(), 200), util.Prioritized(parser.NewListParser(), 300),
				util.Prioritized(parser.NewListItemParser(), 400), util.Prioritized(parser.NewCodeBlockParser(), 500),
				util.Prioritized(parser.NewATXHeadingParser(), 600), util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
				util.Prioritized(parser.NewBlockquoteParser(), 800), util.Prioritized(parser.NewParagraphParser(), 1000),
			),
			parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewEmphasisParser(), 500)),
			parser.WithASTTransformers(util.Prioritized(guest{}, 1000)),
		)),
		// The content policy allows no style attribute.
		goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))),
		goldmark.WithRendererOptions(html.WithHardWraps()),
	)
})

// guest keeps a text from passing for a part of the page: its headings rank below the page's, and it names no CSS class.
type guest struct{}

func (guest) Transform(document *ast.Document, _ gtext.Reader, _ parser.Context) {
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		switch node := node.(type) {
		case *ast.Heading:
			if entering {
				node.Level = min(node.Level+2, 6)
			}
		case *ast.FencedCodeBlock:
			node.Info = nil
		}
		return ast.WalkContinue, nil
	})
}

// markdown lays out a model's text. It is the only HTML that a template does not escape itself.
func markdown(source string) (template.HTML, error) {
	var out strings.Builder
	err := formatter().Convert([]byte(source), &out)
	return template.HTML(out.String()), err
}
