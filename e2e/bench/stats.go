package main

import (
	"fmt"
	"slices"
	"time"
)

// unit says how a figure is written.
type unit struct {
	suffix   string
	decimals int
}

var (
	milliseconds   = unit{" ms", 1}
	seconds        = unit{" s", 2}
	mebibytes      = unit{" MiB", 0}
	percent        = unit{"%", 1}
	tokens         = unit{" tokens", 0}
	stepsPerSecond = unit{" steps/s", 1}
	times          = unit{"×", 2}
)

func (u unit) format(value float64) string { return fmt.Sprintf("%.*f%s", u.decimals, value, u.suffix) }

func inMilliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// reading is the samples of one figure, with what else was seen on the way.
type reading struct {
	samples []float64
	note    string
}

// format gives the median, and the spread if there are several samples.
func (r reading) format(u unit) string {
	if len(r.samples) == 1 {
		return u.format(r.samples[0])
	}
	return fmt.Sprintf("%s (%.*f–%.*f, n=%d)", u.format(median(r.samples)),
		u.decimals, quantile(r.samples, 0.1), u.decimals, quantile(r.samples, 0.9), len(r.samples))
}

func median(samples []float64) float64 { return quantile(samples, 0.5) }

// quantile interpolates between the two nearest samples. There must be at least one.
func quantile(samples []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	position := q * float64(len(sorted)-1)
	below := int(position)
	above := min(below+1, len(sorted)-1)
	return sorted[below] + (position-float64(below))*(sorted[above]-sorted[below])
}

// drift compares the median of a series' last quarter with that of its second. The first is left to caches that fill.
func drift(series []float64) float64 {
	quarter := len(series) / 4
	return median(series[len(series)-quarter:]) / median(series[quarter:2*quarter])
}
