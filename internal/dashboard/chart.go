package dashboard

import (
	"fmt"
	"math"
	"time"
)

// chartColours is how many series the style sheet can tell apart.
const chartColours = 6

// length is a share of a chart's width or height. Charts are laid out in percentages, and not in a view box,
// so that they fit any screen while their text keeps its size.
type length float64

func (l length) String() string { return fmt.Sprintf("%.2f%%", 100*float64(l)) }

// tick is a labelled place on an axis.
type tick struct {
	At    length
	Label string
}

// axes have days from left to right, and values from the bottom up.
type axes struct{ Days, Values []tick }

func newAxes(days []time.Time, top float64, steps int, format func(float64) string) (a axes) {
	for i := range steps + 1 {
		share := float64(i) / float64(steps)
		a.Values = append(a.Values, tick{length(1 - share), format(top * share)})
	}
	// Four dates fit a phone. Counting back names today.
	for i, stride := len(days)-1, (len(days)+3)/4; i >= 0; i -= stride {
		a.Days = append(a.Days, tick{middle(i, len(days)), days[i].Format("2 Jan")})
	}
	return a
}

func middle(index, count int) length { return (length(index) + 0.5) / length(count) }

// roundScale returns a top for an axis that reaches most, and into how many round steps it divides.
func roundScale(most float64) (top float64, steps int) {
	if most <= 0 {
		return 1, 1
	}
	const mostSteps = 4
	magnitude := math.Pow(10, math.Floor(math.Log10(most/mostSteps)))
	step := 10 * magnitude
	for _, multiple := range []float64{5, 2, 1} {
		if multiple*magnitude*mostSteps >= most {
			step = multiple * magnitude
		}
	}
	steps = int(math.Ceil(most / step))
	return step * float64(steps), steps
}

// barChart stacks its series for each day.
type barChart struct {
	Axes   axes
	Series []string
	Bars   []bar
}

type bar struct {
	X, Y, Width, Height length
	Series              int
	Label               string
}

func newBarChart(days []time.Time, series []string, format func(float64) string, value func(day time.Time, series int) float64) barChart {
	var most float64
	for _, day := range days {
		var sum float64
		for s := range series {
			sum += value(day, s)
		}
		most = max(most, sum)
	}
	top, steps := roundScale(most)
	chart, width := barChart{Axes: newAxes(days, top, steps, format), Series: series}, 0.7/length(len(days))
	for i, day := range days {
		y := length(1)
		for s, name := range series {
			if amount := value(day, s); amount > 0 {
				height := length(amount / top)
				y -= height
				chart.Bars = append(chart.Bars, bar{
					X: middle(i, len(days)) - width/2, Y: y, Width: width, Height: height, Series: s,
					Label: fmt.Sprintf("%s, %s: %s", day.Format("2 Jan"), name, format(amount)),
				})
			}
		}
	}
	return chart
}

// lineChart shows a share for each day that has one, and joins only days that are neighbours.
type lineChart struct {
	Axes   axes
	Points []point
	Lines  []struct{ From, To point }
}

type point struct {
	X, Y  length
	Label string
}

func newLineChart(days []time.Time, share func(day time.Time) (value float64, known bool)) lineChart {
	chart, joined := lineChart{Axes: newAxes(days, 1, 4, percent)}, false
	for i, day := range days {
		value, known := share(day)
		if known {
			p := point{middle(i, len(days)), length(1 - value), day.Format("2 Jan: ") + percent(value)}
			if joined {
				chart.Lines = append(chart.Lines, struct{ From, To point }{chart.Points[len(chart.Points)-1], p})
			}
			chart.Points = append(chart.Points, p)
		}
		joined = known
	}
	return chart
}
