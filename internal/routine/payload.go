package routine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/herma-agent/herma/internal/text"
)

const (
	// maxValueBytes is how much of one value a prompt takes, and maxFilledBytes of them all.
	maxValueBytes  = 16_000
	maxFilledBytes = 64_000

	defaultTemplate = "A webhook has delivered this. Say what matters in it.\n\n{__raw__}"
)

// payload is a delivery's body.
type payload struct {
	event, text string
	// data is nil if the text is not JSON.
	data any
}

func decode(body string) (data any) {
	decoder := json.NewDecoder(strings.NewReader(body))
	decoder.UseNumber() // An id must not lose its last digits.
	if !json.Valid([]byte(body)) || decoder.Decode(&data) != nil {
		return nil
	}
	return data
}

// readPayload takes JSON, plain text, or a form with JSON in its field "payload", as GitHub sends by default.
func readPayload(h http.Header, body []byte) (payload, error) {
	p, kind := payload{text: text.Decode(body)}, strings.ToLower(h.Get("Content-Type"))
	if p.data = decode(p.text); p.data == nil && strings.Contains(kind, "x-www-form-urlencoded") {
		if form, _ := url.ParseQuery(p.text); form.Has("payload") {
			p.text = text.Clean(form.Get("payload"))
			p.data = decode(p.text)
		}
	}
	if p.data == nil && strings.Contains(kind, "json") {
		return p, errors.New("the body is not JSON")
	}
	named, _ := p.field("event_type")
	p.event = text.Preview(text.Clean(cmp.Or(h.Get("X-GitHub-Event"), h.Get("X-Gitlab-Event"), named)), 100)
	return p, nil
}

// field returns the value at a path such as "commits.0.id": a string as it is, and anything else as JSON.
func (p payload) field(path string) (string, bool) {
	switch path {
	case "__raw__":
		return p.text, true
	case "__event__":
		return p.event, true
	}
	value := p.data
	for step := range strings.SplitSeq(path, ".") {
		found := false
		switch node := value.(type) {
		case map[string]any:
			value, found = node[step]
		case []any:
			index, err := strconv.Atoi(step)
			if found = err == nil && 0 <= index && index < len(node); found {
				value = node[index]
			}
		}
		if !found {
			return "", false
		}
	}
	if s, ok := value.(string); ok {
		return text.Clean(s), true
	}
	return text.JSON(value), true
}

const pathShape = `[\pL\pN_][\pL\pN_.-]*`

// These are compiled when they are needed, since that would slow the start of every command.
var (
	placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{` + pathShape + `\}`) })
	filterShape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(` + pathShape + `) *(!?)= *(.*)$`) })
)

// fill puts a payload's values in a template, in one pass, so that none is read as a template itself. What it lacks stays as written.
func fill(template, event, body string) string {
	p, room := payload{event: event, text: body, data: decode(body)}, maxFilledBytes
	return placeholder().ReplaceAllStringFunc(cmp.Or(template, defaultTemplate), func(written string) string {
		value, found := p.field(strings.Trim(written, "{}"))
		if !found {
			return written
		}
		value = text.Ends(value, min(maxValueBytes, max(room, 100)))
		room -= len(value)
		return value
	})
}

// ignores says why a payload starts no run, if it does not.
func (r Routine) ignores(p payload) string {
	action, _ := p.field("action")
	kind, _ := p.field("object_kind")
	wanted := slices.ContainsFunc(r.Events, func(event string) bool {
		return strings.EqualFold(event, p.event) || strings.EqualFold(event, p.event+"."+action) || strings.EqualFold(event, kind)
	})
	switch {
	case r.Paused:
		return "the webhook is paused"
	// GitHub pings a webhook when it is made.
	case !wanted && (len(r.Events) > 0 || p.event == "ping"):
		return fmt.Sprintf("the event %q starts no run", p.event)
	}
	for _, filter := range r.Filters {
		match := filterShape().FindStringSubmatch(filter)
		value, found := p.field(match[1])
		if equal := found && slices.Contains(strings.Split(match[3], "|"), value); equal == (match[2] == "!") {
			return fmt.Sprintf("the filter %s does not hold", filter)
		}
	}
	return ""
}
