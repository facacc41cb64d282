package config

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/herma-agent/herma/internal/text"
)

// reader checks config.yaml against the schema, and collects what it says.
type reader struct {
	layer
	file string
	env  environment
}

func readSettings(file *textFile, env environment) layer {
	top, found := parseYAML(file)
	r := reader{layer: layer{problems: found}, file: file.path, env: env}
	if top != nil {
		r.read(schema, nil, top, top.Line)
	}
	return r.layer
}

func (r *reader) at(line int) Origin { return Origin{File: r.file, Line: line} }

// read takes in node as the value of f, whose key is at path and on line.
func (r *reader) read(f *field, path keyPath, node *yaml.Node, line int) {
	node = followAlias(node)
	isScalar := node.Kind == yaml.ScalarNode
	switch {
	case isNull(node) && f.tag.Get("null") != "":
		r.add(assign(path, "null", r.at(line), noVariables))
	case f.kind == kindTexts && node.Kind == yaml.SequenceNode:
		r.readTexts(path, node, line)
	case f.kind == kindTexts && len(node.Content) > 0:
		r.problems.add(r.at(line), "%s is a list: start each entry with a dash", path)
	case f.name == anyName && f.kind == kindText && isScalar && !isNull(node):
		// An entry of a table has no default, so it may be empty.
		r.add(assign(path, node.Value, r.at(line), r.env.get))
	case isNull(node), isScalar && strings.TrimSpace(node.Value) == "", !isScalar && len(node.Content) == 0:
		// An empty value leaves the default.
	case isScalar && f.isLeaf():
		r.add(assign(path, node.Value, r.at(line), r.env.get))
	case isScalar && f.shorthand() != nil:
		r.read(f.shorthand(), path.with(f.shorthand().name), node, line)
	case f.format() == "chat" && node.Kind == yaml.MappingNode:
		r.read(f, path, chatOf(node), line)
	case f.isLeaf():
		r.problems.add(r.at(line), "%s takes a single value: check the indentation below it, and quote a value that starts with [ or {", path)
	case f.kind == kindList:
		r.readList(f, path, node, line)
	case node.Kind == yaml.MappingNode:
		r.readMapping(f, path, node)
	case len(path) == 0:
		r.problems.add(r.at(line), "expected lines of the form `key: value`")
	default:
		r.problems.add(r.at(line), "%s is a section: indent lines of the form `key: value` under it", path)
	}
}

func (r *reader) readList(f *field, path keyPath, node *yaml.Node, line int) {
	if node.Kind != yaml.SequenceNode {
		r.problems.add(r.at(line), "%s is a list: start each entry with a dash", path)
		return
	}
	for i, item := range node.Content {
		index := strconv.Itoa(i)
		entry := f.child(index)
		if entry == nil {
			r.problems.add(r.at(item.Line), "%s has more than %d entries", path, i)
			return
		}
		r.readEntry(entry, path.with(index), item)
	}
}

// readEntry takes in one section of a list.
func (r *reader) readEntry(f *field, path keyPath, node *yaml.Node) {
	known := len(r.problems)
	if r.read(f, path, node, node.Line); len(r.problems) > known {
		return
	}
	for _, child := range f.children {
		if child.tag.Get("required") != "" && r.assignments.text(path.with(child.name)) == "" {
			r.problems.add(r.at(node.Line), "%s needs a %s", path, child.name)
		}
	}
}

func (r *reader) readTexts(path keyPath, list *yaml.Node, line int) {
	entries, err := textsOf(path, list)
	if err != nil {
		r.problems.add(r.at(line), "%v", err)
		return
	}
	r.add(assignTexts(path, entries, r.at(line), r.env.get))
}

func (r *reader) readMapping(f *field, path keyPath, node *yaml.Node) {
	taken := map[string]bool{}
	for _, mapping := range mergedInto(node, map[*yaml.Node]bool{}) {
		if mapping.Kind != yaml.MappingNode {
			r.problems.add(r.at(mapping.Line), "<< takes a section's anchor, such as *name")
		}
		lines := map[string]int{}
		for _, p := range pairsOf(mapping) {
			if len(r.problems) >= maxProblems {
				return
			}
			name := p.name()
			if child := f.child(name); child != nil {
				name = child.spelling(name)
			}
			key := path.with(name)
			switch id := key.id(); {
			case isMerge(p.key):
			case lines[id] > 0:
				r.problems.add(r.at(p.key.Line), "%s is set twice, also on line %d: keep one", key, lines[id])
			case taken[id]:
				lines[id] = p.key.Line
			default:
				lines[id], taken[id] = p.key.Line, true
				r.readPair(f.child(name), key, p)
			}
		}
	}
}

// readPair takes in one entry of a mapping. Its field is nil if the schema does not have it.
func (r *reader) readPair(f *field, key keyPath, p pair) {
	switch {
	case f != nil:
		r.read(f, key, p.value, p.key.Line)
	case isUnused(key):
		r.ignored = append(r.ignored, key.String())
	case isUnusedSection(key):
		for _, inner := range pairsOf(followAlias(p.value)) {
			r.ignored = append(r.ignored, key.with(inner.name()).String())
		}
	case len(key) > 1 || !holdsAnchors(p):
		r.problems.add(r.at(p.key.Line), "%s", unknownKey(key))
	}
}

// holdsAnchors reports whether an unknown entry at the top is there to be
// referred to: it has an x- name, as in Compose files, or an anchor and no likely slip.
func holdsAnchors(p pair) bool {
	_, isSlip := text.Nearest(p.name(), schema.childNames())
	return strings.HasPrefix(p.name(), "x-") || (p.value.Anchor != "" && !isSlip)
}

// chatOf returns CHAT or CHAT:THREAD for the section in which Hermes describes a chat.
func chatOf(section *yaml.Node) *yaml.Node {
	stated := map[string]string{}
	for _, p := range pairsOf(section) {
		if value := followAlias(p.value); !isNull(value) {
			stated[p.name()] = value.Value
		}
	}
	return textNode(strings.TrimSuffix(stated["chat_id"]+":"+stated["thread_id"], ":"))
}
