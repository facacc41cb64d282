package catchup_test

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/catchup"
	"github.com/herma-agent/herma/internal/gateway/platform/platformtest"
)

func TestBusyGroupsDoNotCrowdOutADirectChat(t *testing.T) {
	var inbox platformtest.Inbox
	reader, err := catchup.Open(t.Context(), &inbox)
	require.NoError(t, err)
	for _, event := range []platform.Event{
		{Chat: platform.Chat{ID: "owner"}, Direct: true, MessageID: "10"},
		{Chat: platform.Chat{ID: "owner"}, Direct: true, MessageID: "9"},
		{Chat: platform.Chat{ID: "owner"}, Direct: true, MessageID: "11", Pressed: "yes"},
		{Chat: platform.Chat{ID: "others", Thread: "1"}, MessageID: "999"},
	} {
		require.NoError(t, reader.Accept(t.Context(), event))
	}
	want := map[string]string{"owner": "10"}
	for i := 80; i < 110; i++ {
		id := strconv.Itoa(i)
		require.NoError(t, reader.Accept(t.Context(), platform.Event{Chat: platform.Chat{ID: id}, MessageID: id}))
		if i >= 90 {
			want[id] = id
		}
	}

	restarted, err := catchup.Open(t.Context(), &inbox)
	require.NoError(t, err)
	asked := map[string]string{}
	require.NoError(t, restarted.CatchUp(t.Context(), func(_ context.Context, place catchup.Place, after string) ([]platform.Event, error) {
		asked[place.ID] = after
		return nil, nil
	}))
	require.Equal(t, want, asked)
}

func TestHistoryThatFailsIsWaitedForButHoldsNothingUpForever(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var inbox platformtest.Inbox
		reader, err := catchup.Open(t.Context(), &inbox)
		require.NoError(t, err)
		for _, id := range []string{"broken", "limited"} {
			require.NoError(t, reader.Follow(t.Context(), catchup.Place{Chat: platform.Chat{ID: id}, Direct: id == "broken"}, "1"))
		}
		var limitedAt time.Time
		require.NoError(t, reader.CatchUp(t.Context(), func(_ context.Context, place catchup.Place, _ string) ([]platform.Event, error) {
			if place.ID == "broken" {
				return nil, errors.New("unreadable")
			}
			if limitedAt.IsZero() {
				limitedAt = time.Now()
				return nil, &platform.RateLimit{Wait: time.Minute}
			}
			require.Equal(t, time.Minute, time.Since(limitedAt))
			return []platform.Event{{Chat: place.Chat, MessageID: "2", Text: "missed"}}, nil
		}))
		require.Equal(t, []string{"missed"}, inbox.Texts(t, 1))
		require.EqualError(t, inbox.Fault(t), "unreadable")
	})
}
