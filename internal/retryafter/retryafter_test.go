package retryafter_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/herma-agent/herma/internal/retryafter"
)

func TestAWaitIsNeverNegativeOrEndless(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"": 0, "-1": 0, "NaN": 0, "soon": 0, "1.5": 1500 * time.Millisecond, "1e30": retryafter.Longest, "Inf": retryafter.Longest,
		"Sun, 06 Nov 1994 08:49:37 GMT": 0, "Fri, 31 Dec 9999 23:59:59 GMT": retryafter.Longest,
	} {
		assert.Equal(t, want, retryafter.In(http.Header{"Retry-After": {value}}), value)
	}
	assert.Equal(t, 250*time.Millisecond, retryafter.In(http.Header{"Retry-After": {"1"}, "Retry-After-Ms": {"250"}}))
}
