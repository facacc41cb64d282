package dashboard

import (
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/herma-agent/herma/internal/text"
)

const (
	// pageSize is how many rows a list shows at once.
	pageSize = 30
	// newest is after every key.
	newest = math.MaxInt64
	// maxPage keeps an offset within what the database takes.
	maxPage = 1_000_000
	// maxSearchBytes bounds what is typed into a search box.
	maxSearchBytes = 1000
)

// badRequest is an address or a form that makes no sense.
type badRequest struct{ reason string }

func (e *badRequest) Error() string { return e.reason }

func malformed(format string, args ...any) error { return &badRequest{fmt.Sprintf(format, args...)} }

func parseNumber(name, written string, most int64) (int64, error) {
	number, err := strconv.ParseInt(written, 10, 64)
	if err != nil || number < 1 || number > most {
		return 0, malformed("%s must be a whole number from 1 to %d, and %q is none", name, most, text.Preview(written, 40))
	}
	return number, nil
}

// pathNumber reads the id in a route.
func pathNumber(r *http.Request) (int64, error) {
	return parseNumber("the id", r.PathValue("id"), math.MaxInt64)
}

// number reads a parameter, and is fallback if there is none.
func (v visit) number(name string, fallback, most int64) (int64, error) {
	if written := v.URL.Query().Get(name); written != "" {
		return parseNumber(name, written, most)
	}
	return fallback, nil
}

// before is where a list goes on whose rows come newest first. Unlike a page number, it holds still as rows are added.
func (v visit) before() (int64, error) { return v.number("before", newest, newest) }

// skip is how many rows come before the page that is asked for.
func (v visit) skip() (int, error) {
	number, err := v.number("page", 1, maxPage)
	return int(number-1) * pageSize, err
}

func (v visit) search() (string, error) {
	query := strings.TrimSpace(text.Clean(v.URL.Query().Get("q")))
	if len(query) > maxSearchBytes {
		return "", malformed("a search may have at most %d bytes", maxSearchBytes)
	}
	return query, nil
}

// with is the address of this list at its start, with one parameter set, or left out if the value is empty.
func (v visit) with(name, value string) string {
	query := v.URL.Query()
	for _, passing := range []string{"before", "after", "at", "page", outcomeParameter, name} {
		query.Del(passing)
	}
	if value != "" {
		query.Set(name, value)
	}
	return (&url.URL{Path: v.URL.Path, RawPath: v.URL.RawPath, RawQuery: query.Encode()}).String()
}

// link is one way to view a list, or to move in it.
type link struct {
	Label, Address string
	Current        bool
}

// choice is a value of a parameter.
type choice struct{ value, label string }

// choose reads a parameter whose default is the first choice, and returns a link for each.
func (v visit) choose(name string, choices ...choice) (chosen string, tabs []link, err error) {
	chosen = choices[0].value
	if written := v.URL.Query().Get(name); written != "" {
		chosen = written
	}
	for _, c := range choices {
		tabs = append(tabs, link{Label: c.label, Address: v.with(name, c.value), Current: c.value == chosen})
	}
	if !slices.ContainsFunc(tabs, func(tab link) bool { return tab.Current }) {
		err = malformed("%s cannot be %q", name, text.Preview(chosen, 40))
	}
	return chosen, tabs, err
}

// pager leads to the stretches of a list on either side. A link without an address is not shown.
type pager struct{ Previous, Next link }

// pageByNumber is the pager of a list that is read with [visit.skip].
func (v visit) pageByNumber(skip int, more bool) (p pager) {
	number := skip/pageSize + 1
	if number > 1 {
		p.Previous = link{Label: "Previous", Address: v.with("page", strconv.Itoa(number-1))}
	}
	if more {
		p.Next = link{Label: "Next", Address: v.with("page", strconv.Itoa(number+1))}
	}
	return p
}

// pageByKey cuts rows that were read with [visit.before], and with one more than size to tell whether the list goes on.
func pageByKey[Row any](v visit, rows []Row, size int, key func(Row) int64) (shown []Row, p pager) {
	if v.URL.Query().Has("before") {
		p.Previous = link{Label: "Newest", Address: v.with("before", "")}
	}
	if len(rows) > size {
		rows = rows[:size]
		p.Next = link{Label: "Older", Address: v.with("before", strconv.FormatInt(key(rows[size-1]), 10))}
	}
	return rows, p
}
