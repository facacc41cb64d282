package text

import (
	"fmt"
	"strings"
)

// Dollars writes a sum in cents, or to a hundredth of a cent if cents would hide most of it.
func Dollars(usd float64) string {
	if usd > 0 && usd < 0.1 {
		return fmt.Sprintf("$%.4f", usd)
	}
	return fmt.Sprintf("$%.2f", usd)
}

// Abridged writes a count to about three digits, as 950, 12.3k or 2.7M.
func Abridged[N int | int64 | float64](count N) string {
	switch n := float64(count); {
	case n < 999.5:
		return fmt.Sprintf("%.0f", n)
	case n < 999_500:
		return fmt.Sprintf("%.3gk", n/1e3)
	default:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", n/1e6), ".0") + "M"
	}
}
