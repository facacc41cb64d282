package config

import (
	"fmt"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// maxTexts bounds a list of texts, since every task stores a copy.
const maxTexts = 1000

// splitTexts reads a list that is given as one text: in brackets, as names
// between commas, or as its only entry, since commands and paths may hold commas.
func splitTexts(path keyPath, written string) ([]string, error) {
	written = strings.TrimSpace(written)
	switch format := schema.find(path).format(); {
	case strings.HasPrefix(written, "["):
		documents, err := decodeDocuments(written)
		if err != nil || len(documents) != 1 || documents[0].Kind != yaml.SequenceNode {
			return nil, fmt.Errorf(`%s is a list: write it as ["one", "two"]`, path)
		}
		return textsOf(path, documents[0])
	case format == "variable" || format == "name" || format == "id":
		return strings.FieldsFunc(written, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }), nil
	default:
		return []string{written}, nil
	}
}

// textsOf returns the entries of a YAML list, without those that were left blank.
func textsOf(path keyPath, list *yaml.Node) ([]string, error) {
	var entries []string
	for i, item := range list.Content {
		switch item = followAlias(item); {
		case item.Kind != yaml.ScalarNode:
			return nil, fmt.Errorf("%s is a list of texts: put entry %d in quotes", path, i+1)
		case !isNull(item), item.Value == "~": // A lone ~ is meant as the user's home.
			entries = append(entries, item.Value)
		}
	}
	return entries, nil
}

// assignTexts reads the entries written for a list of texts. No entries make an empty list, not nil.
func assignTexts(path keyPath, entries []string, origin Origin, lookup func(string) string) (assignment, error) {
	if err := checkNames(path); err != nil {
		return assignment{origin: origin}, err
	}
	if len(entries) > maxTexts {
		return assignment{origin: origin}, fmt.Errorf("%s has more than %d entries", path, maxTexts)
	}
	values := make([]string, len(entries))
	for i, entry := range entries {
		a, err := assignOne(path, entry, origin, lookup)
		if err != nil {
			return assignment{origin: origin}, err
		}
		values[i], _ = a.value.(string)
	}
	return assignment{path: path, origin: origin, written: strings.Join(entries, separator), value: values}, nil
}
