package main

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/scripted"
)

func TestAReadingIsItsMedianAndSpread(t *testing.T) {
	assert.Equal(t, "7.0 ms", reading{samples: []float64{7}}.format(milliseconds))
	assert.Equal(t, "15.0 ms (11.0–19.0, n=2)", reading{samples: []float64{20, 10}}.format(milliseconds))
	assert.Equal(t, "3.0 ms (1.4–61.6, n=5)", reading{samples: []float64{100, 1, 3, 2, 4}}.format(milliseconds))
}

func TestDriftIgnoresTheWarmUp(t *testing.T) {
	assert.InDelta(t, 1.0, drift([]float64{10, 50, 99, 101, 300, 300, 100, 100}), 1e-9)
	assert.InDelta(t, 1.5, drift([]float64{100, 100, 100, 100, 120, 130, 140, 160}), 1e-9)
}

func TestATargetIsACeilingOrAFloor(t *testing.T) {
	assert.True(t, figure{target: 30}.met(30))
	assert.False(t, figure{target: 30}.met(30.1))
	assert.True(t, figure{target: 50, floor: true}.met(50))
	assert.False(t, figure{target: 50, floor: true}.met(49.9))
}

func TestTheModelsTimeIsNoPartOfAStep(t *testing.T) {
	at := func(step int, received, replied int64) exchange {
		return exchange{step: step, received: time.UnixMilli(received), replied: time.UnixMilli(replied)}
	}
	exchanges := timeline{at(0, 0, 500), at(1, 530, 900), at(1, 2000, 2010), at(2, 2030, 2031), at(3, 2071, 2072)}
	assert.Equal(t, []float64{30, 20, 40}, exchanges.steps().times(), "a repeated request is not a step")
	assert.Equal(t, 882*time.Millisecond, exchanges.modelTime())
}

func TestLateStepsAreComparedAtTheEarlySizes(t *testing.T) {
	var all steps
	for number := range 100 {
		all = append(all, step{number: number, bytes: 1000 + number%20})
	}
	early := all.around(3, 1)
	assert.Equal(t, []float64{1002, 1003, 1004}, early.sizes())
	assert.Equal(t, steps{all[63], all[64], all[82], all[83]}, all.around(73, 10).sizedLike(early))
}

func TestTheTableJudgesTheMedianAgainstEachTarget(t *testing.T) {
	rows, err := chooseRows("step,cli", 0)
	require.NoError(t, err)
	found := report{
		rows:     rows,
		herma:    results{"step": {{samples: []float64{20, 25, 90}}}, "cli": nil},
		openclaw: results{"step": {{samples: []float64{40}}}},
	}
	assert.Equal(t, []line{
		{"step", "Added time for a shell step", "25.0 ms (21.0–77.0, n=3)", "≤ 30 ms", "met", "40.0 ms"},
		{"step", "The same against OpenClaw's", "0.62×", "≤ 0.5×", "missed", ""},
		{"cli", "A one-call turn, by command line", "failed", "≤ 200 ms", "", ""},
	}, found.lines()[2:])
}

func TestTheKeptShareEndsAtTheFirstChange(t *testing.T) {
	request := func(tools string, messages ...string) scripted.Request {
		r := scripted.Request{Tools: json.RawMessage(tools)}
		for _, message := range messages {
			r.RawMessages = append(r.RawMessages, json.RawMessage(message))
		}
		return r
	}
	previous := request("1234", "567", "890")
	assert.InDelta(t, 1.0, keptShare(previous, request("1234", "567", "890", "1")), 1e-9)
	assert.InDelta(t, 0.8, keptShare(previous, request("1234", "567", "800", "1")), 1e-9)
	assert.InDelta(t, 0.7, keptShare(previous, request("1234", "567")), 1e-9)
	assert.Zero(t, keptShare(previous, request("0234", "567", "890")))
}

func TestEachProcessHasOneShare(t *testing.T) {
	stats := map[int]procfs.ProcStat{1: {}, 10: {PPID: 1}, 11: {PPID: 10}, 12: {PPID: 11}, 20: {PPID: 10}, 21: {PPID: 20}, 30: {PPID: 1}}
	running := stack{name: "daemon", main: 10, postgres: 11}
	for pid, share := range map[int]string{1: "", 10: "daemon", 11: "PostgreSQL", 12: "PostgreSQL", 20: commands, 21: commands, 30: "", 99: ""} {
		assert.Equal(t, share, running.shareOf(pid, stats), "process %d", pid)
	}
	perStep := shares{"daemon": 500, commands: 100}.since(shares{"daemon": 100}, 20)
	assert.Equal(t, "25.0 ms (commands 5.0 ms, daemon 20.0 ms)", perStep.format(milliseconds))
}

func TestRowsAreChosenByName(t *testing.T) {
	names := func(only string, soak time.Duration) (chosen []string) {
		rows, err := chooseRows(only, soak)
		require.NoError(t, err)
		for _, row := range rows {
			chosen = append(chosen, row.name)
		}
		return chosen
	}
	assert.Len(t, names("", 0), len(table))
	assert.Equal(t, []string{"step", "cli"}, names("CLI, step,", 0))
	assert.Equal(t, []string{"soak"}, names("", time.Minute))
	assert.Equal(t, []string{"idle", "soak"}, names("idle", time.Minute))
	_, err := chooseRows("steps", 0)
	assert.ErrorContains(t, err, `no row is called "steps"`)
}
