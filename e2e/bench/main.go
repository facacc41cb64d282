// Bench measures what a built herma adds to a model that answers at once, and prints each figure beside its target.
// It reads processes from /proc, so it needs Linux. The method is in docs/performance.md.
//
//	go run ./e2e/bench -herma bin/herma -openclaw .tools/bin/openclaw
//	go run ./e2e/bench -herma bin/herma -only step,cli -quick
//	go run ./e2e/bench -herma bin/herma -soak 30m
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

// rowTimeout ends a row that hangs. It measures nothing.
const rowTimeout = 10 * time.Minute

type options struct {
	herma, openclaw, only string
	quick, keep           bool
	soak                  time.Duration
}

func main() {
	var o options
	flag.StringVar(&o.herma, "herma", "bin/herma", "the `program` to measure")
	flag.StringVar(&o.openclaw, "openclaw", "", "measure this OpenClaw `program` too, after Herma")
	flag.StringVar(&o.only, "only", "", "measure only these `rows`, of "+rowNames())
	flag.BoolVar(&o.quick, "quick", false, "take few samples, at small sizes")
	flag.BoolVar(&o.keep, "keep", false, "keep the scratch homes, with their logs")
	flag.DurationVar(&o.soak, "soak", 0, "watch memory under steady work for this `long`, in place of the table")
	flag.Parse()
	log.SetFlags(log.Ltime)
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(o options) error {
	switch {
	case runtime.GOOS != "linux":
		return errors.New("it reads processes from /proc, so it needs Linux")
	case flag.NArg() > 0:
		return fmt.Errorf("%q is not a flag", flag.Arg(0))
	}
	rows, err := chooseRows(o.only, o.soak)
	if err != nil {
		return err
	}
	if o.herma, err = existing(o.herma); err != nil {
		return err
	}
	if o.openclaw != "" {
		if o.openclaw, err = existing(o.openclaw); err != nil {
			return err
		}
	}
	dir, err := os.MkdirTemp("", "herma-bench-")
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	b := &bench{model: startModel(), dir: dir, size: fullSize}
	defer b.model.server.Close()
	if o.quick {
		b.size = quickSize
	}
	b.size.soak = o.soak
	found := report{rows: rows, quick: o.quick, began: time.Now(), load: loadAverage()}
	if b.herma, err = newHerma(o.herma, dir, b.model); err != nil {
		return err
	}
	if found.sandbox, err = b.herma.sandbox(ctx); err != nil {
		return err
	}
	found.herma, err = b.measure(ctx, b.herma, rows)
	if o.openclaw != "" {
		var failure error
		found.openclaw, failure = b.measureOpenClaw(ctx, o.openclaw, rows)
		err = errors.Join(err, failure)
	}
	found.print(os.Stdout)
	if err != nil || o.keep {
		log.Printf("the homes and their logs are in %s", dir)
		return err
	}
	return os.RemoveAll(dir)
}

// existing returns the absolute path of a file that is there.
func existing(path string) (string, error) {
	if _, err := os.Stat(path); err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// bench is what every row works with.
type bench struct {
	model *model
	herma *herma
	// dir holds every scratch home.
	dir  string
	size size
}

func (b *bench) measureOpenClaw(ctx context.Context, program string, rows []row) (results, error) {
	proxy := startDeadEnd()
	defer proxy.Close()
	peer, err := newOpenClaw(program, b.dir, proxy.URL, b.model)
	if err != nil {
		return nil, err
	}
	return b.measure(ctx, peer, rows)
}

// measure takes an agent through the rows, and stops it. A row that fails does not cost the others their figures.
func (b *bench) measure(ctx context.Context, a agent, rows []row) (results, error) {
	b.model.serve(a)
	found := results{}
	var problems []error
	for _, row := range rows {
		if ctx.Err() != nil || row.hermaOnly && a != agent(b.herma) {
			continue
		}
		began := time.Now()
		limited, cancel := context.WithTimeout(ctx, rowTimeout+b.size.soak)
		readings, err := row.measure(b, limited, a)
		cancel()
		if err = errors.Join(err, b.model.refusals()); err != nil {
			log.Printf("%s, %s: %v", a, row.name, err)
			problems = append(problems, fmt.Errorf("%s failed at the row %s", a, row.name))
			readings = nil
		} else {
			log.Printf("%s, %s: %s, in %s", a, row.name, readings[0].format(row.figures[0].unit), time.Since(began).Round(time.Second))
		}
		found[row.name] = readings
	}
	return found, errors.Join(append(problems, ctx.Err(), a.down(context.WithoutCancel(ctx)))...)
}
