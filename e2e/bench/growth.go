package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// longTurn runs in a window so small that compression brings the requests back to their early sizes every 25 steps or so.
// Of the late steps, only those at such a size count.
func (b *bench) longTurn(ctx context.Context, _ agent) ([]reading, error) {
	const earlyStep, earlyReach, lateReach = 10, 8, 25
	if err := b.warm(ctx, b.herma); err != nil {
		return nil, err
	}
	narrow := *b.herma
	narrow.Herma = narrow.With("HERMA_MODEL_CONTEXT_LENGTH=6000", "HERMA_COMPRESSION_PROTECT_LAST_N=2")
	_, exchanges, err := b.model.assign(b.size.lateStep+lateReach).run(ctx, narrow.command)
	if err != nil {
		return nil, err
	}
	early := exchanges.steps().around(earlyStep, earlyReach)
	late := exchanges.steps().around(b.size.lateStep, lateReach).sizedLike(early)
	if len(late) == 0 {
		return nil, errors.New("no late request was as small as an early one")
	}
	describe := func(number int, s steps) string {
		return fmt.Sprintf("around step %d, %s with requests of %.1f KB", number, reading{samples: s.times()}.format(milliseconds), median(s.sizes())/1000)
	}
	note := describe(earlyStep, early) + "; " + describe(b.size.lateStep, late)
	return []reading{{[]float64{median(late.times()) / median(early.times())}, note}}, b.herma.drain(ctx)
}

// largeHome alternates between two new homes, so that whatever else the machine does falls on both alike.
func (b *bench) largeHome(ctx context.Context, _ agent) (_ []reading, err error) {
	const empty, large = 0, 1
	if err := b.herma.down(ctx); err != nil {
		return nil, err
	}
	var homes [2]*herma
	for i := range homes {
		if homes[i], err = newHerma(b.herma.Binary, b.dir, b.model); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, homes[i].down(context.WithoutCancel(ctx))) }()
	}
	if err := fill(ctx, homes[large], b.size.messages); err != nil {
		return nil, err
	}
	for _, h := range homes {
		if err := b.warm(ctx, h); err != nil {
			return nil, err
		}
	}
	var turns [2]reading
	for range b.size.turns {
		for i, h := range homes {
			took, _, err := b.model.assign(1).run(ctx, h.post)
			if err != nil {
				return nil, err
			}
			turns[i].samples = append(turns[i].samples, inMilliseconds(took))
		}
	}
	note := fmt.Sprintf("a turn of one step takes %s among %d messages, and %s among none",
		turns[large].format(milliseconds), b.size.messages, turns[empty].format(milliseconds))
	return []reading{{[]float64{median(turns[large].samples) / median(turns[empty].samples)}, note}}, nil
}

// fill imports so many messages, and waits until they are indexed.
func fill(ctx context.Context, h *herma, messages int) error {
	archive, err := conversations(messages)
	if err != nil {
		return err
	}
	cmd := h.Command(ctx, "sessions", "import", "-")
	cmd.Stdin = bytes.NewReader(archive)
	if _, err := output(cmd); err != nil {
		return err
	}
	return h.Run(ctx, "sessions", "reindex").Err()
}

// conversations returns an archive whose words follow Zipf's law, the same on every run.
func conversations(messages int) ([]byte, error) {
	const length, words, vocabulary = 40, 25, 50_000
	type message struct {
		Role    string `json:"role"`
		Content string `json:"content"`
	}
	ranks := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.15, 2.7, vocabulary)
	var archive bytes.Buffer
	for range messages / length {
		conversation := make([]message, length)
		for i := range conversation {
			text := make([]string, words)
			for k := range text {
				text[k] = "w" + strconv.FormatUint(ranks.Uint64(), 36)
			}
			conversation[i] = message{[]string{"user", "assistant"}[i%2], strings.Join(text, " ")}
		}
		if err := json.NewEncoder(&archive).Encode(map[string][]message{"messages": conversation}); err != nil {
			return nil, err
		}
	}
	return archive.Bytes(), nil
}
