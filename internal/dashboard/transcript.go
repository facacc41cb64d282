package dashboard

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/herma-agent/herma/internal/model"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/internal/text"
	"github.com/herma-agent/herma/internal/tool"
)

const (
	messagesPerPage = 80
	// maxTextBytes bounds what is shown of a prompt or a reply, and maxValueBytes of each value of a call or its result.
	maxTextBytes  = 20_000
	maxValueBytes = 4000
	maxFields     = 12
	// readChars is more than is shown, so that a result is whole JSON and no secret is cut before it is masked.
	readChars = 64_000
)

// transcriptView is a stretch of a log.
type transcriptView struct {
	Entries        []entry
	Earlier, Later string
	// Step is the last one whose reply is stored, so that a draft of it is out of date.
	Step int
}

// entry is a message. A tool's result stands for its call too.
type entry struct {
	ID     int64
	TaskID string
	Kind   store.MessageKind
	At     time.Time
	Text   string
	Images int
	// Cut says that there is more than is shown, and Found that a search has led here.
	Cut, Found bool
	Call       *call
}

type call struct {
	// Subject is what the tool works on, such as a command or a path.
	Tool, Subject     string
	Pending, Failed   bool
	Took              time.Duration
	Arguments, Result []field
	Diff              string
}

// field is one value of a JSON object. Text that is no object is one field without a name.
type field struct{ Name, Value string }

// transcript reads the stretch of a log that the address asks for, by default its end. With a task's id, only that one's part.
func (d *dashboard) transcript(v visit, logID, taskID string) (view transcriptView, err error) {
	found, errFound := v.number("at", 0, newest)
	after, errAfter := v.number("after", 0, newest)
	before, errBefore := v.before()
	if err := cmp.Or(errFound, errAfter, errBefore); err != nil {
		return view, err
	}
	if found > 0 || after > 0 {
		end := store.TranscriptMessageAfterParams{LogID: logID, TaskID: taskID, After: after, Skip: messagesPerPage}
		if found > 0 {
			end.After, end.Skip = found, messagesPerPage/2
		}
		if before, err = d.DB.TranscriptMessageAfter(v.Context(), end); errors.Is(err, store.ErrNotFound) {
			before = newest
		} else if err != nil {
			return view, err
		}
	}
	rows, err := d.DB.TranscriptPage(v.Context(), store.TranscriptPageParams{
		LogID: logID, TaskID: taskID, Before: before, Chars: readChars, AtMost: messagesPerPage + 1,
	})
	if len(rows) > messagesPerPage {
		rows = rows[:messagesPerPage]
		view.Earlier = v.with("before", strconv.FormatInt(rows[len(rows)-1].ID, 10))
	}
	if before != newest && len(rows) > 0 {
		view.Later = v.with("after", strconv.FormatInt(rows[0].ID, 10))
	}
	for _, row := range slices.Backward(rows) {
		if row.Kind == store.Reply || row.Kind == store.Result {
			view.Step = row.Step
		}
		// A reply that only makes calls has nothing to show but those.
		if row.Kind != store.Reply || strings.TrimSpace(row.Content) != "" {
			shown := d.describeMessage(row)
			shown.Found = row.ID == found
			view.Entries = append(view.Entries, shown)
		}
	}
	return view, err
}

func (d *dashboard) describeMessage(row store.TranscriptPageRow) entry {
	e := entry{ID: row.ID, TaskID: row.TaskID, Kind: row.Kind, At: row.CreatedAt, Images: row.Images}
	if row.Kind != store.Result {
		e.Text, e.Cut = d.shorten(row.Content, maxTextBytes)
		return e
	}
	tools := tool.Builtin()
	request := tools.Unwrap(model.Call{Name: row.ToolName, Arguments: row.Arguments})
	e.Call = &call{Pending: row.Pending, Failed: row.Failed, Took: time.Duration(row.TookMs) * time.Millisecond, Diff: d.Keys.Redact(row.Diff)}
	e.Call.Tool, e.Call.Subject, _ = strings.Cut(tools.Summary(request, d.Keys.Redact), ": ")
	var argumentsCut, resultCut bool
	e.Call.Arguments, argumentsCut = d.fields(request.Arguments)
	e.Call.Result, resultCut = d.fields(row.Content)
	if row.Diff != "" {
		e.Call.Result = slices.DeleteFunc(e.Call.Result, func(f field) bool { return f.Name == "diff" })
	}
	e.Cut = argumentsCut || resultCut
	return e
}

func (d *dashboard) shorten(content string, limit int) (shown string, cut bool) {
	content = text.Printable(d.Keys.Redact(content))
	if len(content) > limit {
		return text.Head(content, limit) + "…", true
	}
	return content, false
}

func (d *dashboard) fields(content string) (fields []field, cut bool) {
	fields, isObject := objectFields(content)
	if !isObject || len(fields) > maxFields {
		fields = []field{{Value: content}}
	}
	fields = slices.DeleteFunc(fields, func(f field) bool { return strings.TrimSpace(f.Value) == "" })
	for i, f := range fields {
		value, shortened := d.shorten(strings.TrimRight(f.Value, "\n"), maxValueBytes)
		fields[i], cut = field{text.Preview(d.Keys.Redact(f.Name), 40), value}, cut || shortened
	}
	return fields, cut
}

// objectFields keeps the order of the keys, and gives a string without its quotes and escapes.
func objectFields(content string) (fields []field, isObject bool) {
	decoder := json.NewDecoder(strings.NewReader(content))
	if first, _ := decoder.Token(); first != json.Delim('{') || !json.Valid([]byte(content)) {
		return nil, false
	}
	for decoder.More() {
		key, _ := decoder.Token()
		var raw json.RawMessage
		if decoder.Decode(&raw) != nil {
			return nil, false
		}
		f := field{Value: string(raw)}
		f.Name, _ = key.(string)
		_ = json.Unmarshal(raw, &f.Value) // Any other value stays JSON.
		fields = append(fields, f)
	}
	return fields, true
}

// wholeMessage serves, as plain text, a message that its page has cut.
func (d *dashboard) wholeMessage(w http.ResponseWriter, r *http.Request) error {
	id, err := pathNumber(r)
	if err != nil {
		return err
	}
	message, err := d.DB.WholeMessage(r.Context(), id)
	if errors.Is(err, store.ErrNotFound) {
		return task.Invalid("there is no message %d", id)
	} else if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, d.Keys.Redact(strings.TrimPrefix(message.Arguments+"\n\n"+message.Content, "\n\n"))) // The browser has gone.
	return nil
}
