package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/tiktoken-go/tokenizer/codec"

	"github.com/herma-agent/herma/internal/scripted"
)

func (b *bench) tokens(ctx context.Context, a agent) ([]reading, error) {
	if err := a.up(ctx); err != nil {
		return nil, err
	}
	j := b.model.assign(0)
	j.keepRequests = true
	_, exchanges, err := j.run(ctx, a.command)
	if err != nil {
		return nil, err
	}
	count, err := codec.NewO200kBase().Count(string(exchanges[0].request.Body))
	return []reading{{samples: []float64{float64(count)}}}, err
}

// prefix follows one conversation through several turns, too short to be compressed.
func (b *bench) prefix(ctx context.Context, a agent) ([]reading, error) {
	const turns, length = 3, 4
	if err := a.up(ctx); err != nil {
		return nil, err
	}
	var all timeline
	for range turns {
		j := b.model.assign(length)
		j.conversation, j.keepRequests = "prefix", true
		_, exchanges, err := j.run(ctx, a.command)
		if err != nil {
			return nil, err
		}
		all = append(all, exchanges...)
	}
	var extending int
	var kept []float64
	for i, e := range all[1:] {
		if e.request.Extends(all[i].request) {
			extending++
		}
		kept = append(kept, 100*keptShare(all[i].request, e.request))
	}
	note := fmt.Sprintf("%d of %d; a request repeats %s of the one before", extending, len(kept), reading{samples: kept}.format(percent))
	return []reading{{[]float64{100 * float64(extending) / float64(len(kept))}, note}}, nil
}

// keptShare is how much of a request's tools and messages, by bytes, the next one begins with. A prompt cache can serve that much.
func keptShare(previous, next scripted.Request) float64 {
	before, after := cacheable(previous), cacheable(next)
	var same int
	for same < min(len(before), len(after)) && before[same] == after[same] {
		same++
	}
	return float64(same) / float64(len(before))
}

func cacheable(request scripted.Request) []byte {
	prompt := slices.Clone(request.Tools)
	for _, message := range request.RawMessages {
		prompt = append(prompt, message...)
	}
	return prompt
}
