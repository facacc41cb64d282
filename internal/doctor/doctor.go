// Package doctor checks each part of a home, and says how to fix what is wrong. It starts and changes nothing.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/daemon"
	"github.com/herma-agent/herma/internal/disk"
	"github.com/herma-agent/herma/internal/dispatch"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/memory"
	"github.com/herma-agent/herma/internal/model"
	"github.com/herma-agent/herma/internal/skill"
	"github.com/herma-agent/herma/internal/stack/postgres"
	"github.com/herma-agent/herma/internal/store"
)

const checkTimeout = 10 * time.Second

// Level is how a check came out.
type Level string

// The levels. Only Fail keeps Herma from working.
const (
	OK   Level = "ok"
	Warn Level = "warn"
	Fail Level = "fail"
)

// Finding is the result of one check.
type Finding struct {
	Name   string `json:"name"`
	Status Level  `json:"status"`
	Detail string `json:"detail"`
}

type exam struct {
	home     home.Home
	findings []Finding
}

func (e *exam) note(name string, level Level, format string, args ...any) {
	e.findings = append(e.findings, Finding{Name: name, Status: level, Detail: fmt.Sprintf(format, args...)})
}

// passes records err as a failure, if there is one.
func (e *exam) passes(name string, err error) bool {
	if err != nil {
		e.note(name, Fail, "%v", err)
	}
	return err == nil
}

// Examine runs every check.
func Examine(ctx context.Context, h home.Home) []Finding {
	e := &exam{home: h}
	e.files()
	cfg, err := config.Load(h)
	if !e.passes("config", err) {
		return e.findings
	}
	e.note("config", OK, "valid")
	if unused := cfg.Unused(); len(unused) > 0 {
		e.note("config", Warn, "accepted, but without effect: %s", strings.Join(unused, ", "))
	}
	for _, check := range []func(context.Context, *config.Config){e.model, e.safety, e.tools, e.mcp, e.memoryProvider, e.search, e.proof, e.gateway, e.postgres, e.services, e.profiles} {
		ctx, cancel := context.WithTimeout(ctx, checkTimeout)
		check(ctx, cfg)
		cancel()
	}
	return e.findings
}

func (e *exam) files() {
	if e.passes("home", disk.Check(string(e.home))) {
		e.note("home", OK, "%s", e.home)
	}
	for _, secret := range []string{e.home.Env(), e.home.State()} {
		if info, err := os.Stat(secret); err == nil && info.Mode().Perm()&0o077 != 0 {
			e.note("home", Warn, "other users can read secrets: chmod go-rwx %s", secret)
		}
	}
	for _, problem := range memory.Problems(e.home) {
		e.note("memory", Warn, "%s", problem)
	}
	shelf := skill.Scan(e.home)
	e.note("skills", OK, "%d loaded", len(shelf.Skills))
	for _, problem := range shelf.Problems {
		e.note("skills", Warn, "%s", problem)
	}
}

func (e *exam) model(ctx context.Context, cfg *config.Config) {
	models, err := cfg.Models()
	if !e.passes("model", err) {
		return
	}
	main := models.Main
	names, err := model.NewClient().Models(ctx, main)
	switch {
	case err != nil:
		// Some working servers have no list, so this proves nothing.
		e.note("model", Warn, "%s did not list its models: %v", main.BaseURL, err)
	case !slices.Contains(names, main.Model):
		e.note("model", Warn, "%s does not list %s: see `herma model list`", main.BaseURL, main.Model)
	default:
		e.note("model", OK, "%s at %s, with a window of %d tokens", main.Model, main.BaseURL, main.Window())
	}
}

func (e *exam) postgres(ctx context.Context, _ *config.Config) {
	// The private server is the root's, whichever profile uses it.
	cfg, err := config.Load(e.home.Root())
	if !e.passes("config", err) {
		return
	}
	if cfg.Postgres.DSN != "" && cfg.Temporal.Address != "" {
		return
	}
	if programs, err := postgres.Find(ctx, cfg.Postgres.BinDir, e.home.PostgresData()); e.passes("postgres", err) {
		e.note("postgres", OK, "version %d in %s", programs.Major, programs.Dir)
	}
}

// services checks the daemon's services if it runs, and else those that are configured outside.
func (e *exam) services(ctx context.Context, cfg *config.Config) {
	info, err := daemon.Attach(ctx, e.home, daemon.Probe)
	switch {
	case errors.Is(err, daemon.ErrNotRunning):
		if info.Services, err = daemon.Expected(e.home, cfg); !e.passes("profile", err) {
			return
		}
		e.note("daemon", OK, "not running; it starts when it is needed, or with `herma up`")
	case !e.passes("daemon", err):
		return
	case info.Paused != "":
		e.note("daemon", Fail, "paused: %s", info.Paused)
	default:
		e.note("daemon", OK, "running (process %d)", info.PID)
	}
	if info.Services.PostgresDSN != "" {
		e.passes("database", e.database(ctx, info.Services.PostgresDSN))
	}
	if info.Services.Temporal.Address != "" {
		e.passes("temporal", e.temporal(ctx, info))
	}
}

func (e *exam) database(ctx context.Context, dsn string) error {
	db, err := store.Open(ctx, dsn, 1)
	if err != nil {
		return err
	}
	defer db.Close()
	version, err := db.Version(ctx)
	switch {
	case err != nil:
		return err
	case version > store.LatestVersion():
		return &store.NewerError{Found: version}
	case version < store.LatestVersion():
		e.note("database", OK, "schema version %d; the daemon's next start brings it to %d", version, store.LatestVersion())
		return nil
	}
	open, err := db.OpenTasks(ctx)
	e.note("database", OK, "schema version %d, %d open tasks", version, len(open))
	for _, task := range open {
		if task.Waiting != "" {
			e.note("tasks", Warn, "%s %s is paused: %s", task.Kind, task.ID, task.Waiting)
		}
	}
	return errors.Join(err, e.routines(ctx, db.Queries), e.outbox(ctx, db.Queries))
}

func (e *exam) temporal(ctx context.Context, info daemon.Info) error {
	temporal, err := info.Services.DialTemporal(ctx, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer temporal.Close()
	settings := info.Services.Temporal
	if info.PID == 0 {
		e.note("temporal", OK, "reachable at %s", settings.Address)
		return nil
	}
	queue, err := temporal.DescribeTaskQueue(ctx, settings.TaskQueue, enums.TASK_QUEUE_TYPE_WORKFLOW)
	if err != nil {
		return err
	}
	var running []string
	for _, workflow := range api.Workflows() {
		counted, err := temporal.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{
			Query: fmt.Sprintf("WorkflowType = '%s' AND ExecutionStatus = 'Running'", workflow),
		})
		if err != nil {
			return err
		}
		running = append(running, fmt.Sprintf("%d %s", counted.GetCount(), workflow))
	}
	if _, err := temporal.ScheduleClient().GetHandle(ctx, dispatch.CuratorScheduleID(settings.TaskQueue)).Describe(ctx); err != nil {
		e.note("curator", Warn, "its Schedule cannot be read (%v); a worker creates it when it starts, and `herma curator run` works without it", err)
	}
	e.note("temporal", OK, "%s; workers: %d; running: %s", settings.Address, len(queue.GetPollers()), strings.Join(running, ", "))
	return nil
}
