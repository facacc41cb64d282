// Package retryafter reads how long a server has asked its client to wait.
package retryafter

import (
	"cmp"
	"net/http"
	"strconv"
	"time"
)

// Longest keeps an absurd wait from overflowing a duration.
const Longest = 365 * 24 * time.Hour

// In returns the wait in an answer's headers, or zero. Retry-After-Ms is OpenAI's finer form.
func In(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if date, err := http.ParseTime(value); err == nil {
		return min(max(time.Until(date), 0), Longest)
	}
	return cmp.Or(Of(header.Get("Retry-After-Ms"), time.Millisecond), Of(value, time.Second))
}

// Of returns the wait of a count of units, or zero if that is no positive number.
func Of(count string, unit time.Duration) time.Duration {
	if n, err := strconv.ParseFloat(count, 64); err == nil && n > 0 {
		return time.Duration(min(n*float64(unit), float64(Longest)))
	}
	return 0
}
