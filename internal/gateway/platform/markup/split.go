// Package markup fits a model's Markdown to a chat app: it cuts it to length, and rewrites it in the app's own formatting.
package markup

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/rivo/uniseg"

	"github.com/herma-agent/herma/internal/text"
)

// Units is a text's length in UTF-16 code units, of which an emoji takes two or more.
func Units(s string) (n int) {
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}

// leastBudget has room for the longest fences that [opening] matches, and some code between them.
const leastBudget = 256

// Split cuts Markdown into parts of at most limit [Units], both as written and as measured by formatted, which gives
// a part's length in the app's formatting. So a part also fits when it has to go as plain text.
// A code block stays in one part if it can. Otherwise each of its pieces gets fences of its own.
func Split(markdown string, limit int, formatted func(part string) int) (parts []string) {
	markdown = strings.Trim(strings.ReplaceAll(text.Clean(markdown), "\r\n", "\n"), "\n")
	if blank(markdown) {
		return nil
	}
	if Units(markdown) <= limit && formatted(markdown) <= limit {
		return []string{markdown}
	}
	d := outline(markdown)
	for from := 0; from < len(d.source); {
		part, next := d.cut(from, limit)
		for budget := limit; budget > leastBudget; {
			size := formatted(part)
			if size <= limit {
				break
			}
			budget = max(Units(part)*limit/size, leastBudget)
			part, next = d.cut(from, budget)
		}
		if !blank(part) {
			parts = append(parts, part)
		}
		from = next
	}
	return parts
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }

// document is Markdown whose code blocks are all closed and at the left margin, where they mean the same in any part.
type document struct {
	source string
	blocks []codeBlock
}

// codeBlock has its opening line from start to body, and its closing fence from tail to end.
type codeBlock struct{ start, body, tail, end int }

// opening matches a line that starts a code block: its margin, a list's mark, the fence and what follows it.
var opening = regexp.MustCompile("^([ \t>]*)((?:[-*+]|[0-9]{1,9}[.)]) +)?(`{3,32}|~{3,32})([^`]{0,80})$")

func outline(markdown string) (d document) {
	var out strings.Builder
	lines := strings.Split(markdown, "\n")
	for i := 0; i < len(lines); i++ {
		match := opening.FindStringSubmatch(lines[i])
		if match == nil {
			out.WriteString(lines[i] + "\n")
			continue
		}
		margin, mark, fence := match[1], match[2], match[3]
		if mark != "" {
			out.WriteString(margin + mark + "\n")
		}
		block := codeBlock{start: out.Len()}
		out.WriteString(fence + match[4] + "\n")
		block.body = out.Len()
		for i++; i < len(lines); i++ {
			line := dedent(lines[i], margin+strings.Repeat(" ", len(mark)))
			if closes(line, fence) {
				break
			}
			out.WriteString(line + "\n")
		}
		block.tail = out.Len()
		out.WriteString(fence)
		block.end = out.Len()
		out.WriteString("\n")
		d.blocks = append(d.blocks, block)
	}
	d.source = strings.TrimSuffix(out.String(), "\n")
	return d
}

func dedent(line, margin string) string {
	n := 0
	for n < min(len(line), len(margin)) && line[n] == margin[n] {
		n++
	}
	return line[n:]
}

func closes(line, fence string) bool {
	rest := strings.TrimRight(dedent(line, "   "), " \t")
	return strings.HasPrefix(rest, fence) && strings.Trim(rest, fence[:1]) == ""
}

// around returns the code block that a cut at an offset would divide.
func (d document) around(offset int) (codeBlock, bool) {
	i, _ := slices.BinarySearchFunc(d.blocks, offset, func(b codeBlock, offset int) int { return b.start - offset })
	if i == 0 || offset >= d.blocks[i-1].end {
		return codeBlock{}, false
	}
	return d.blocks[i-1], true
}

// cut returns the part that starts at an offset, and where the next one starts.
func (d document) cut(from, budget int) (part string, next int) {
	reopened := ""
	if block, inside := d.around(from); inside {
		reopened = d.source[block.start:block.body]
	}
	room := budget - Units(reopened)
	end := d.reach(from, room)
	if block, inside := d.around(end); inside {
		fence := d.source[block.tail:block.end]
		end = d.reach(from, room-len(fence)-1)
		body := max(from, block.body)
		lineEnd := strings.LastIndexByte(d.source[body:max(body, end)], '\n')
		switch {
		case block.start > from && (lineEnd < 0 || d.reach(block.start, budget) >= block.end):
			end = block.start
		case lineEnd >= 0:
			end = body + lineEnd + 1
			return reopened + d.source[from:end] + fence, end
		default:
			return reopened + d.source[from:end] + "\n" + fence, end
		}
	} else if end < len(d.source) {
		end = d.pause(from, end)
	}
	// An indent at the start of a part would make code of it.
	next = len(d.source) - len(strings.TrimLeft(d.source[end:], " \t\n"))
	return strings.TrimRight(reopened+d.source[from:end], " \t\n"), next
}

// pause finds the best place for a cut in the second half of a stretch that ends in prose.
func (d document) pause(from, end int) int {
	half := from + (end-from)/2
	for _, gap := range []string{"\n\n", "\n", ". ", " "} {
		for before := end; ; {
			i := strings.LastIndex(d.source[half:before], gap)
			if i < 0 {
				break
			}
			before = half + i
			at := before + len(gap)
			if _, inside := d.around(at); !inside && (gap[0] == '\n' || !startsLikeFence(d.source[at:])) {
				return at
			}
		}
	}
	return end
}

func startsLikeFence(s string) bool {
	s = strings.TrimLeft(s, " ")
	return strings.HasPrefix(s, "```") || strings.HasPrefix(s, "~~~")
}

// reach returns the furthest offset between two characters, as a reader sees them, within room units.
func (d document) reach(from, room int) int {
	end, used := len(d.source), 0
	for i, r := range d.source[from:] {
		if used += utf16.RuneLen(r); used > room {
			end = from + i
			break
		}
	}
	if end == len(d.source) {
		return end
	}
	at := from + strings.LastIndexByte(d.source[from:end], '\n') + 1
	for state := -1; ; {
		var character string
		character, _, _, state = uniseg.FirstGraphemeClusterInString(d.source[at:], state)
		if at+len(character) > end {
			if Units(character) > room/4 { // No script has a character that long: it is a pile of accents.
				return end
			}
			return at
		}
		at += len(character)
	}
}
