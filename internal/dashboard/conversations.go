package dashboard

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/recall"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
)

type conversationRow struct {
	ID, Title, Source string
	At                time.Time
	// MessageID and Snippet are what a search has found.
	MessageID int64
	Snippet   []span
}

// span is a part of a snippet.
type span struct {
	Text    string
	Matches bool
}

type conversationsBody struct {
	Query         string
	Conversations []conversationRow
	Pager         pager
}

func (d *dashboard) conversations(v visit) (page, error) {
	query, err := v.search()
	if err != nil {
		return page{}, err
	}
	skip, err := v.skip()
	if err != nil {
		return page{}, err
	}
	var rows []conversationRow
	if query == "" {
		rows, err = d.latestConversations(v.Context(), skip)
	} else {
		rows, err = d.searchConversations(v.Context(), query, skip)
	}
	body := conversationsBody{Query: query, Conversations: rows[:min(len(rows), pageSize)], Pager: v.pageByNumber(skip, len(rows) > pageSize)}
	return page{Template: "conversations", Section: "Conversations", Title: "Conversations", Body: body}, err
}

func (d *dashboard) latestConversations(ctx context.Context, skip int) (rows []conversationRow, err error) {
	sessions, err := d.DB.SessionPage(ctx, skip, pageSize+1)
	for _, s := range sessions {
		rows = append(rows, conversationRow{ID: s.ID, Title: s.Title, Source: s.Source, At: s.UpdatedAt})
	}
	return rows, err
}

func (d *dashboard) searchConversations(ctx context.Context, query string, skip int) (rows []conversationRow, err error) {
	hits, err := d.Client.Search(ctx, api.Search{Query: query, Limit: min(skip+pageSize+1, recall.MaxLimit)})
	mark := marker(query)
	for _, hit := range hits[min(skip, len(hits)):] {
		rows = append(rows, conversationRow{
			ID: hit.SessionID, Title: hit.Title, Source: hit.Source, At: hit.StartedAt, MessageID: hit.MessageID, Snippet: mark(d.Keys.Redact(hit.Snippet)),
		})
	}
	return rows, err
}

// marker returns a function that finds a query's words in a snippet. It passes over the shortest, which are inside too many others.
func marker(query string) func(snippet string) []span {
	words := strings.FieldsFunc(query, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
	words = slices.DeleteFunc(words, func(word string) bool { return len(word) < 3 })
	// Letters and numbers need no quoting.
	pattern := regexp.MustCompile("(?i)" + strings.Join(words, "|"))
	pattern.Longest()
	return func(snippet string) (spans []span) {
		var end int
		for _, match := range pattern.FindAllStringIndex(snippet, -1) {
			if match[0] < match[1] {
				spans, end = append(spans, span{snippet[end:match[0]], false}, span{snippet[match[0]:match[1]], true}), match[1]
			}
		}
		return append(spans, span{snippet[end:], false})
	}
}

type conversationBody struct {
	store.Session
	Transcript transcriptView
}

func (d *dashboard) conversation(v visit) (page, error) {
	session, err := task.Session(v.Context(), d.DB.Queries, v.PathValue("id"))
	if err != nil {
		return page{}, err
	}
	body := conversationBody{Session: session}
	body.Transcript, err = d.transcript(v, session.ID, "")
	return page{Template: "conversation", Section: "Conversations", Title: session.Title, Live: true, Body: body}, err
}
