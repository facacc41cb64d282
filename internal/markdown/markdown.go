// Package markdown is the dialect in which a model's text is read, for a terminal or a chat app.
package markdown

import (
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/util"
)

// NewParser returns a parser with tables, strikethrough and any further inline parsers. It knows neither HTML nor link
// definitions, so that `<T>` and `[1]: note` stay text, and no block depends on a later one.
func NewParser(inline ...any) parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(inOrder(
			parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(), parser.NewListParser(), parser.NewListItemParser(), parser.NewCodeBlockParser(),
			parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(), parser.NewBlockquoteParser(), parser.NewParagraphParser(),
		)...),
		parser.WithInlineParsers(inOrder(append(inline,
			parser.NewCodeSpanParser(), parser.NewLinkParser(), parser.NewEmphasisParser(), extension.NewStrikethroughParser(),
		)...)...),
		parser.WithParagraphTransformers(inOrder(extension.NewTableParagraphTransformer())...),
		parser.WithASTTransformers(inOrder(extension.NewTableASTTransformer())...),
	)
}

func inOrder(parts ...any) (ordered []util.PrioritizedValue) {
	for i, part := range parts {
		ordered = append(ordered, util.Prioritized(part, i))
	}
	return ordered
}
