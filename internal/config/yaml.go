package config

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
)

var yamlErrorPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// parseYAML returns the top node of a file, which is nil if the file says nothing.
func parseYAML(file *textFile) (*yaml.Node, problems) {
	documents, err := decodeDocuments(file.text)
	switch {
	case err != nil:
		line := failingLine(file.text, err)
		said := "not valid YAML (" + yamlErrorPrefix.ReplaceAllString(err.Error(), "") + "): " + yamlAdvice(file.text, line)
		return nil, problems{{Origin{File: file.path, Line: line}, said}}
	case len(documents) > 1:
		return nil, problems{{Origin{File: file.path, Line: documents[1].Line}, "a second YAML document starts here: remove the --- above it"}}
	case len(documents) == 1:
		return documents[0], nil
	default:
		return nil, nil
	}
}

// pastedSpace is a no-break space where YAML needs a plain one: in an indent, or after a key or a dash.
var pastedSpace = regexp.MustCompile(`(?m)^ *(?:-|[\w.-]+:)?\x{a0}`)

// yamlAdvice names what copying from a page leaves behind, since that cannot be seen or looks right.
func yamlAdvice(content string, line int) string {
	lines := strings.SplitAfter(content, "\n")[:line]
	soFar := strings.Join(lines, "")
	if pasted := pastedSpace.FindStringIndex(soFar); pasted != nil {
		return fmt.Sprintf("line %d has a no-break space, as text from a web page does: type plain spaces there", 1+strings.Count(soFar[:pasted[0]], "\n"))
	}
	if strings.HasPrefix(lines[line-1], "```") {
		return "remove the lines of backquotes around it"
	}
	return "check the indentation and quotes here and just above, and indent with spaces"
}

// decodeDocuments returns the top node of each document that is not empty.
func decodeDocuments(content string) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(content))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		if top := document.Content[0]; !isNull(top) || top.Value != "" {
			documents = append(documents, top)
		}
	}
}

// failingLine finds the first line with which content fails as it does in whole.
// The parser's own number is often that of the enclosing section, or missing.
func failingLine(content string, failure error) int {
	lines := strings.SplitAfter(content, "\n")
	return 1 + sort.Search(len(lines)-1, func(last int) bool {
		_, err := decodeDocuments(strings.Join(lines[:last+1], ""))
		return err != nil && err.Error() == failure.Error()
	})
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

func isMerge(key *yaml.Node) bool { return key.Tag == "!!merge" }

func followAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// pair is an entry of a mapping.
type pair struct{ key, value *yaml.Node }

func (p pair) name() string { return strings.TrimSpace(followAlias(p.key).Value) }

// pairsOf returns the entries that are written in a mapping, merge keys included.
func pairsOf(mapping *yaml.Node) []pair {
	var pairs []pair
	for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		pairs = append(pairs, pair{mapping.Content[i], mapping.Content[i+1]})
	}
	return pairs
}

// mergedInto returns a mapping and those that its << keys bring in, the strongest first.
func mergedInto(node *yaml.Node, seen map[*yaml.Node]bool) []*yaml.Node {
	if node = followAlias(node); seen[node] {
		return nil
	}
	seen[node] = true
	var mappings []*yaml.Node
	if node.Kind == yaml.SequenceNode {
		for _, item := range node.Content {
			mappings = append(mappings, mergedInto(item, seen)...)
		}
		return mappings
	}
	mappings = append(mappings, node)
	for _, p := range pairsOf(node) {
		if isMerge(p.key) {
			mappings = append(mappings, mergedInto(p.value, seen)...)
		}
	}
	return mappings
}
