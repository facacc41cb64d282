package recall

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/herma-agent/herma/internal/store"
)

// Postings hold no word order, so messages are read to find a phrase: these many at a time, and at most.
const (
	phrasePage     = 200
	phraseMessages = 5000
	phraseBytes    = 8 << 20
)

// findPhrases returns the ids of messages that have one of the phrases, and the passages that they are in.
// It reads in the order of passages, until it has found enough conversations.
func (s *scope) findPhrases(
	ctx context.Context, q *store.Queries, phrases []phrase, postings map[string][]posting, passages []passage, enough int,
) (map[int64]bool, []passage, error) {
	byPassage := make([][]posting, s.passages)
	for _, phrase := range phrases {
		for _, p := range withAll(phrase.terms, postings) {
			byPassage[s.passageOf(p)] = append(byPassage[s.passageOf(p)], p)
		}
	}
	var candidates []posting
	for _, p := range passages {
		if candidates = append(candidates, byPassage[p.number]...); len(candidates) >= phraseMessages {
			break
		}
	}

	found, inPassage, inConversation := map[int64]bool{}, map[int]bool{}, map[int32]bool{}
	bytes := 0
	for page := range slices.Chunk(candidates, phrasePage) {
		if len(inConversation) >= enough || bytes >= phraseBytes {
			break
		}
		ids := make([]int64, len(page))
		for i, p := range page {
			ids[i] = p.message
		}
		documents, err := readDocuments(ctx, q, ids)
		if err != nil {
			return nil, nil, err
		}
		for _, d := range documents {
			bytes += len(d.Text)
			if hasPhrase(d.Text, phrases) {
				p := page[slices.Index(ids, d.MessageID)]
				found[p.message], inPassage[s.passageOf(p)], inConversation[p.conversation] = true, true, true
			}
		}
	}
	return found, slices.DeleteFunc(slices.Clone(passages), func(p passage) bool { return !inPassage[p.number] }), nil
}

// withAll returns a posting for each message that has all the terms.
func withAll(terms []string, postings map[string][]posting) []posting {
	terms = slices.SortedFunc(slices.Values(terms), func(a, b string) int { return cmp.Compare(len(postings[a]), len(postings[b])) })
	common := postings[terms[0]]
	for _, term := range terms[1:] {
		held := make(map[int64]bool, len(common))
		for _, p := range common {
			held[p.message] = true
		}
		common = nil
		for _, p := range postings[term] {
			if held[p.message] {
				common = append(common, p)
			}
		}
	}
	return common
}

func hasPhrase(content string, phrases []phrase) bool {
	if len(phrases) == 0 {
		return false
	}
	spelling := spell(content)
	return slices.ContainsFunc(phrases, func(p phrase) bool { return strings.Contains(spelling, p.spelling) })
}
