package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// row is one experiment, and the figures that it gives.
type row struct {
	name string
	// measure returns a reading for each figure.
	measure   func(*bench, context.Context, agent) ([]reading, error)
	figures   []figure
	hermaOnly bool
}

// figure is one line of the table.
type figure struct {
	label  string
	unit   unit
	target float64
	// floor says that the target is the least that will do, and not the most.
	floor bool
	// ofOpenClaw, if set, is a second target: the most that Herma's figure may be, as a multiple of OpenClaw's.
	ofOpenClaw float64
}

func (f figure) met(value float64) bool {
	if f.floor {
		return value >= f.target
	}
	return value <= f.target
}

// table is in the order of work: the rows that start a stack come first, so that idling is measured on a fresh one.
var table = []row{
	{name: "first", measure: (*bench).firstStart, hermaOnly: true, figures: []figure{
		{label: "From a new home to the answer", unit: seconds, target: 8},
	}},
	{name: "start", measure: (*bench).start, figures: []figure{
		{label: "From a stopped stack to the answer", unit: seconds, target: 3},
	}},
	{name: "idle", measure: (*bench).idle, figures: []figure{
		{label: "Idle memory, all processes (PSS)", unit: mebibytes, target: 300},
		{label: "Idle CPU, of one core", unit: percent, target: 3},
	}},
	{name: "tokens", measure: (*bench).tokens, figures: []figure{
		{label: "First request", unit: tokens, target: 3500},
	}},
	{name: "prefix", measure: (*bench).prefix, figures: []figure{
		{label: "Requests that extend the previous one", unit: percent, target: 100, floor: true},
	}},
	{name: "step", measure: (*bench).step, figures: []figure{
		{label: "Added time for a shell step", unit: milliseconds, target: 30, ofOpenClaw: 0.5},
	}},
	{name: "http", measure: (*bench).httpTurn, figures: []figure{
		{label: "A one-call turn, by HTTP", unit: milliseconds, target: 120},
	}},
	{name: "cli", measure: (*bench).commandTurn, figures: []figure{
		{label: "A one-call turn, by command line", unit: milliseconds, target: 200},
	}},
	{name: "resume", measure: (*bench).resume, figures: []figure{
		{label: "Restart to resumed work", unit: seconds, target: 7},
	}},
	{name: "many", measure: (*bench).many, hermaOnly: true, figures: []figure{
		{label: "100 tasks at once", unit: stepsPerSecond, target: 50, floor: true},
	}},
	{name: "long", measure: (*bench).longTurn, hermaOnly: true, figures: []figure{
		{label: "Step 1,000 against step 10", unit: times, target: 1.5},
	}},
	{name: "large", measure: (*bench).largeHome, hermaOnly: true, figures: []figure{
		{label: "A turn among 100,000 messages against none", unit: times, target: 1.2},
	}},
}

var soakRow = row{name: "soak", measure: (*bench).soak, hermaOnly: true, figures: []figure{
	{label: "Memory in a soak's last quarter against its second", unit: times, target: 1.1},
}}

func rowNames() string {
	var names []string
	for _, row := range table {
		names = append(names, row.name)
	}
	return strings.Join(names, ",")
}

// chooseRows returns the rows that are named, and the soak if it has a length. With neither it returns the table.
func chooseRows(only string, soak time.Duration) ([]row, error) {
	names := strings.Fields(strings.ReplaceAll(strings.ToLower(only), ",", " "))
	for _, name := range names {
		if !slices.ContainsFunc(table, func(r row) bool { return r.name == name }) {
			return nil, fmt.Errorf("no row is called %q: there are %s", name, rowNames())
		}
	}
	chosen := slices.DeleteFunc(slices.Clone(table), func(r row) bool { return !slices.Contains(names, r.name) })
	switch {
	case soak < 0:
		return nil, errors.New("-soak cannot be negative")
	case soak > 0:
		return append(chosen, soakRow), nil
	case len(chosen) == 0:
		return table, nil
	}
	return chosen, nil
}

// size is how much work each row does.
type size struct {
	// starts counts the samples of a row that starts a stack, and turns those of a row that times a turn.
	starts, turns int
	// patience ends such a row early, so that a slow agent does not take all day.
	patience time.Duration
	// stepTurns turns of steps steps each give the time of a step.
	stepTurns, steps int
	// settle passes before an idle stack is watched for the time idle.
	settle, idle time.Duration
	// tasks run at once, with taskSteps steps each.
	tasks, taskSteps int
	// lateStep is compared with step 10.
	lateStep int
	// messages fill the large home.
	messages int
	soak     time.Duration
}

var (
	fullSize = size{
		starts: 5, turns: 30, patience: 15 * time.Second, stepTurns: 3, steps: 40, settle: 75 * time.Second, idle: 15 * time.Second,
		tasks: 100, taskSteps: 10, lateStep: 1000, messages: 100_000,
	}
	quickSize = size{
		starts: 1, turns: 5, patience: 5 * time.Second, stepTurns: 1, steps: 25, settle: 3 * time.Second, idle: 5 * time.Second,
		tasks: 20, taskSteps: 4, lateStep: 60, messages: 5000,
	}
)
