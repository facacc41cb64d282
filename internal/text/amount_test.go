package text_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/herma-agent/herma/internal/text"
)

func TestAmountsKeepTheDigitsThatMatter(t *testing.T) {
	for usd, want := range map[float64]string{0: "$0.00", 0.00042: "$0.0004", 0.0312: "$0.0312", 0.1: "$0.10", 1234.567: "$1234.57"} {
		assert.Equal(t, want, text.Dollars(usd))
	}
	for count, want := range map[float64]string{0: "0", 999.4: "999", 999.6: "1k", 12_345: "12.3k", 999_499: "999k", 999_500: "1M", 2_700_000: "2.7M"} {
		assert.Equal(t, want, text.Abridged(count))
	}
}
