package main

import (
	"slices"
	"time"
)

// timeline is a job's exchanges, in order.
type timeline []exchange

func (t timeline) modelTime() (sum time.Duration) {
	for _, e := range t {
		sum += e.replied.Sub(e.received)
	}
	return sum
}

// step is the agent's work from the reply with a command to the request with its result.
type step struct {
	number int
	took   time.Duration
	// bytes is the size of that request.
	bytes int
}

type steps []step

// steps leaves out a request that was repeated.
func (t timeline) steps() (all steps) {
	for i := 1; i < len(t); i++ {
		if t[i].step == t[i-1].step+1 {
			all = append(all, step{number: t[i].step, took: t[i].received.Sub(t[i-1].replied), bytes: t[i].bytes})
		}
	}
	return all
}

// around keeps the steps that are at most reach from the one with this number.
func (s steps) around(number, reach int) steps {
	return slices.DeleteFunc(slices.Clone(s), func(one step) bool { return one.number < number-reach || one.number > number+reach })
}

// sizedLike keeps the steps whose requests are within the range of the others'.
func (s steps) sizedLike(others steps) steps {
	least, most := slices.Min(others.sizes()), slices.Max(others.sizes())
	return slices.DeleteFunc(slices.Clone(s), func(one step) bool { return float64(one.bytes) < least || float64(one.bytes) > most })
}

// times are in milliseconds.
func (s steps) times() (samples []float64) {
	for _, one := range s {
		samples = append(samples, inMilliseconds(one.took))
	}
	return samples
}

// sizes are in bytes.
func (s steps) sizes() (samples []float64) {
	for _, one := range s {
		samples = append(samples, float64(one.bytes))
	}
	return samples
}
