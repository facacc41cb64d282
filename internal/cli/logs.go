package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/logs"
	"github.com/herma-agent/herma/internal/text"
)

func (a *app) logsCommand() *cobra.Command {
	var (
		filter logs.Filter
		level  string
		lines  int
		follow bool
	)
	command := &cobra.Command{
		Use: "logs [LOG]", Short: "Show the daemon's log, or that of temporal, postgres or another part", Args: cobra.MaximumNArgs(1),
		Example: `  herma logs -f --level warn
  herma logs --grep t_0123456789abcd
  herma logs postgres`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if filter.Level.UnmarshalText([]byte(level)) != nil {
				return usageError("--level is debug, info, warn or error, not %q", level)
			}
			if lines < 0 {
				return usageError("--lines cannot be negative")
			}
			files := a.logFiles()
			name := cmp.Or(strings.TrimSuffix(strings.Join(args, ""), ".log"), "herma")
			if len(files) == 0 {
				return a.show([]logs.Entry{}, func() { a.aside("No logs yet. The daemon writes them, and `herma up` starts it.") })
			} else if files[name] == "" {
				return usageError("there is no log %q: choose from %s", name, strings.Join(slices.Sorted(maps.Keys(files)), ", "))
			}
			reader, err := logs.Open(files[name], filter)
			if err != nil {
				return err
			}
			defer reader.Close()
			entries, err := reader.Last(lines)
			if !follow && a.json {
				return errors.Join(err, a.show(entries, nil))
			}
			for _, entry := range entries {
				a.sayEntry(entry)
			}
			if err != nil || !follow {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGINT, syscall.SIGTERM)
			defer stop()
			return reader.Follow(ctx, a.sayEntry)
		},
	}
	command.Flags().IntVarP(&lines, "lines", "n", 50, "show the last `N` entries")
	command.Flags().BoolVarP(&follow, "follow", "f", false, "go on to show new entries; with --json, one object on each line")
	command.Flags().StringVar(&level, "level", "debug", "the lowest `LEVEL` to show: debug, info, warn or error")
	command.Flags().StringVar(&filter.Text, "grep", "", "only entries with this `TEXT`, such as a task's id")
	return command
}

var rotatedLog = regexp.MustCompile(`-\d{4}-\d\d-\d\dT`)

// logFiles maps the name of each current log to its path. All profiles share the daemon's.
func (a *app) logFiles() map[string]string {
	files := map[string]string{}
	for _, h := range []home.Home{a.home.Root(), a.home} {
		entries, _ := os.ReadDir(h.Log(""))
		for _, entry := range entries {
			if name := entry.Name(); !entry.IsDir() && !rotatedLog.MatchString(name) {
				files[strings.TrimSuffix(strings.TrimSuffix(name, ".log"), ".out")] = h.Log(name)
			}
		}
	}
	return files
}

func (a *app) sayEntry(entry logs.Entry) {
	if a.json {
		a.say("%s", text.JSON(entry))
		return
	}
	line := entry.Message
	if !entry.Time.IsZero() {
		line = fmt.Sprintf("%s %-5s %s", entry.Time.Local().Format(time.DateTime), entry.Level, line)
	}
	for _, key := range slices.Sorted(maps.Keys(entry.Fields)) {
		value := plainValue(entry.Fields[key])
		if strings.ContainsAny(value, " \n") {
			value = text.JSON(entry.Fields[key])
		}
		line += " " + key + "=" + value
	}
	a.say("%s", line)
}
