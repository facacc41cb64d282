package wire_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/platformtest"
	"github.com/herma-agent/herma/internal/gateway/platform/wire"
)

func TestAStatusSaysWhetherTheRequestMayHaveHadEffect(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, request *http.Request) {
		status, _ := strconv.Atoi(request.FormValue("status"))
		out.WriteHeader(status)
	}))
	defer server.Close()
	for status, unsure := range map[int]bool{404: false, 413: false, 429: false, 500: true, 502: true, 503: false, 504: true} {
		_, err := wire.Fetch(t.Context(), wire.Client(), fmt.Sprintf("%s/secret?status=%d", server.URL, status), 10)
		require.Error(t, err)
		require.Equal(t, unsure, errors.Is(err, platform.ErrUnsure), status)
		require.NotContains(t, err.Error(), "secret")
	}
}

func TestHideKeepsTheKindAndNotTheToken(t *testing.T) {
	err := wire.Hide(fmt.Errorf("%w: /bot1:abc or /bot1%%3Aabc", platform.ErrGone), "1:abc")
	require.EqualError(t, err, "the chat cannot be reached: /bot[token] or /bot[token]")
	require.ErrorIs(t, err, platform.ErrGone)
	require.NoError(t, errors.Unwrap(err))
}

func TestAConnectionThatKeepsFailingIsTriedLessThanAThousandTimesADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 24*time.Hour)
		defer cancel()
		tries := 0
		err := wire.Reconnect(ctx, &platformtest.Inbox{}, 2*time.Minute, func(context.Context) error {
			tries++
			return errors.New("closed at once")
		})
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.InDelta(t, 650, tries, 100)
	})
}
