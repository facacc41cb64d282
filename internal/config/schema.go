package config

import (
	"reflect"
	"slices"
	"strings"
	"time"
)

type kind int

const (
	kindSection kind = iota // Fixed keys.
	kindTable               // Sections or values under names that the user picks.
	kindList                // Sections by position.
	kindText
	kindTexts // A list of texts, which is one value: a stronger source replaces it whole.
	kindBool
	kindInteger
	kindNumber
	kindDuration
)

// field describes one key, as read from the type and the tags of [Config]. Beside those named there:
//
//   - format: what a text must be: url, timezone, variable, provider, name, id, chat, folder, regexp or login
//   - names: what the names in a table must be: variable, source or skill
//   - verbatim: a text in which ${NAME} is not expanded
//   - required: a key that every entry of its list must have
//   - env: Hermes's variable for the key, which is weaker than any other source
//   - null: the value that null stands for, where that is not the default
//   - alias: another spelling of the key
//   - shorthand: the key that is meant when a section is given a plain value
//   - optional: a section that has no defaults, and is listed only as far as it is set
type field struct {
	name, alias string
	kind        kind
	goType      reflect.Type
	tag         reflect.StructTag
	defaultText string
	optional    bool
	// children has one member, named anyName, in a table or a list.
	children []*field
}

const anyName = "*"

var (
	schema = describe("", reflect.TypeFor[Config](), "", false)
	// leaves is the path of every key that holds a value.
	leaves = schema.leafPaths(nil)
)

func describe(name string, t reflect.Type, tag reflect.StructTag, optional bool) *field {
	f := &field{name: name, alias: tag.Get("alias"), kind: kindOf(t), goType: t, tag: tag, optional: optional || tag.Get("optional") != ""}
	switch f.kind {
	case kindSection:
		for _, member := range reflect.VisibleFields(t) {
			if member.IsExported() && !member.Anonymous {
				f.children = append(f.children, describe(member.Tag.Get("mapstructure"), member.Type, member.Tag, f.optional))
			}
		}
	case kindTable, kindList:
		f.children = []*field{describe(anyName, t.Elem(), tag, true)}
	default:
		if !f.optional {
			f.defaultText = tag.Get("default")
		}
	}
	return f
}

func kindOf(t reflect.Type) kind {
	if t == reflect.TypeFor[time.Duration]() {
		return kindDuration
	}
	switch t.Kind() {
	case reflect.Pointer:
		return kindOf(t.Elem())
	case reflect.Struct:
		return kindSection
	case reflect.Map:
		return kindTable
	case reflect.Slice:
		if t.Elem().Kind() == reflect.String {
			return kindTexts
		}
		return kindList
	case reflect.String:
		return kindText
	case reflect.Bool:
		return kindBool
	case reflect.Int, reflect.Int64:
		return kindInteger
	case reflect.Float64:
		return kindNumber
	default:
		panic("config: a setting cannot be a " + t.String())
	}
}

func (f *field) isLeaf() bool   { return len(f.children) == 0 }
func (f *field) isSecret() bool { return f.tag.Get("secret") != "" }
func (f *field) format() string { return f.tag.Get("format") }

// nameFormat returns what the names of f's entries must be, if f is a table that restricts them.
func (f *field) nameFormat() string {
	if f == nil || f.kind != kindTable {
		return ""
	}
	return f.tag.Get("names")
}

// namesKey reports whether f holds the name of a variable that holds one of Herma's keys.
func (f *field) namesKey() bool { return f.kind == kindText && f.format() == "variable" }

// expands reports whether ${NAME} is replaced in f's value. In a variable's
// name it is not, since that would put the key itself where messages show a name.
func (f *field) expands() bool { return f.format() != "variable" && f.tag.Get("verbatim") == "" }

// shorthand returns the key that a plain value for the section f stands for, or nil.
func (f *field) shorthand() *field {
	if name := f.tag.Get("shorthand"); name != "" {
		return f.child(name)
	}
	return nil
}

// child returns the key under f that the user spelled as name, or nil.
func (f *field) child(name string) *field {
	if name == "" {
		return nil
	}
	if _, isIndex := listIndex(name); f.kind == kindList && !isIndex && name != anyName {
		return nil
	}
	for _, child := range f.children {
		if child.name == anyName || strings.EqualFold(name, child.name) || strings.EqualFold(name, child.alias) {
			return child
		}
	}
	return nil
}

// spelling returns the usual way to write name, by which f was found.
func (f *field) spelling(name string) string {
	if f.name == anyName {
		return name
	}
	return f.name
}

// find returns the field at path under f, or nil.
func (f *field) find(path keyPath) *field {
	for _, name := range path {
		if f = f.child(name); f == nil {
			return nil
		}
	}
	return f
}

func (f *field) childNames() []string {
	names := make([]string, len(f.children))
	for i, child := range f.children {
		names[i] = child.name
	}
	return names
}

func (f *field) leafPaths(path keyPath) []keyPath {
	if f.isLeaf() {
		return []keyPath{path}
	}
	var paths []keyPath
	for _, child := range f.children {
		paths = slices.Concat(paths, child.leafPaths(path.with(child.name)))
	}
	return paths
}
