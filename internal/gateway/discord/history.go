package discord

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/catchup"
)

const pageSize = 100

// idAt is the lowest id of a time. An id holds the milliseconds since 2015, above 22 other bits.
func idAt(at time.Time) string {
	return strconv.FormatInt(at.Sub(time.Date(2015, time.January, 1, 0, 0, 0, 0, time.UTC)).Milliseconds()<<22, 10)
}

// history is a [catchup.History].
func (l *listener) history(ctx context.Context, place catchup.Place, after string) (events []platform.Event, err error) {
	channel, err := channelOf(place.Chat, after)
	if err != nil {
		return nil, err
	}
	after = slices.MaxFunc([]string{after, idAt(time.Now().Add(-catchup.MaxAge))}, catchup.Compare)
	for {
		var page []message
		err := l.call(ctx, http.MethodGet, fmt.Sprintf("%s?after=%s&limit=%d", discordgo.EndpointChannelMessages(channel), after, pageSize), nil, &page)
		if err != nil {
			return events, err
		}
		slices.SortFunc(page, func(a, b message) int { return catchup.Compare(a.ID, b.ID) })
		for _, m := range page {
			if event, ok := l.messageEvent(place, m); ok {
				events = append(events, event)
			}
			after = m.ID
		}
		if len(page) < pageSize {
			return events, nil
		}
	}
}
