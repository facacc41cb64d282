package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/procfs"
)

// commands is the share of the processes that an agent's main one starts: shells, sandboxes, git and helpers.
const commands = "commands"

// tickMilliseconds is the unit of CPU time in /proc, on every architecture that Herma is built for.
const tickMilliseconds = 10

// stack names the processes of a running agent. All that descend from them count too.
type stack struct {
	// name is what the main process is called.
	name string
	main int
	// postgres is zero if the agent has no database server.
	postgres int
}

// shares is an amount, split by the kind of process.
type shares map[string]float64

func (s shares) total() (sum float64) {
	for _, amount := range s {
		sum += amount
	}
	return sum
}

// since returns what has been added since before, for each of count units of work.
func (s shares) since(before shares, count float64) shares {
	added := shares{}
	for name, amount := range s {
		added[name] = (amount - before[name]) / count
	}
	return added
}

func (s shares) format(u unit) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(s)) {
		parts = append(parts, name+" "+u.format(s[name]))
	}
	return fmt.Sprintf("%s (%s)", u.format(s.total()), strings.Join(parts, ", "))
}

// cpu returns the milliseconds of CPU time so far, with those of children that have ended.
func (s stack) cpu() (shares, error) {
	used := shares{}
	return used, s.walk(func(share string, _ procfs.Proc, stat procfs.ProcStat) {
		used[share] += float64(stat.UTime+stat.STime) * tickMilliseconds
		if stat.PID == s.main {
			share = commands
		}
		used[share] += float64(stat.CUTime+stat.CSTime) * tickMilliseconds
	})
}

// memory returns the proportional set size in MiB, which counts a shared page once among those that share it.
func (s stack) memory() (shares, error) {
	held := shares{}
	return held, s.walk(func(share string, process procfs.Proc, _ procfs.ProcStat) {
		if rollup, err := process.ProcSMapsRollup(); err == nil { // Otherwise it has just ended.
			held[share] += float64(rollup.Pss) / (1 << 20)
		}
	})
}

// walk visits each live process of the stack, with the share that it belongs to.
func (s stack) walk(visit func(share string, process procfs.Proc, stat procfs.ProcStat)) error {
	processes, err := procfs.AllProcs()
	if err != nil {
		return err
	}
	stats := map[int]procfs.ProcStat{}
	for _, process := range processes {
		if stat, err := process.Stat(); err == nil { // Otherwise it has just ended.
			stats[process.PID] = stat
		}
	}
	if _, alive := stats[s.main]; !alive {
		return fmt.Errorf("the %s is not running", s.name)
	}
	for _, process := range processes {
		if share := s.shareOf(process.PID, stats); share != "" {
			visit(share, process, stats[process.PID])
		}
	}
	return nil
}

// shareOf is empty for a process outside the stack.
func (s stack) shareOf(pid int, stats map[int]procfs.ProcStat) string {
	if pid == s.main {
		return s.name
	}
	for ; pid != 0; pid = stats[pid].PPID {
		switch pid {
		case s.postgres:
			return "PostgreSQL"
		case s.main:
			return commands
		}
	}
	return ""
}

// ownCPU returns the seconds of CPU time that this program, and so the scripted model, has used.
func ownCPU() (float64, error) {
	self, err := procfs.Self()
	if err != nil {
		return 0, err
	}
	stat, err := self.Stat()
	return stat.CPUTime(), err
}

// loadAverage is that of the last minute, or zero if the system does not tell.
func loadAverage() float64 {
	if system, err := procfs.NewDefaultFS(); err == nil {
		if load, err := system.LoadAvg(); err == nil {
			return load.Load1
		}
	}
	return 0
}
