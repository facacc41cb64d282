// Package worker wires the store, the models and the tools together, and runs Herma's workflows and activities.
package worker

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/worker"

	"github.com/herma-agent/herma/activities"
	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/agent"
	"github.com/herma-agent/herma/internal/browser"
	"github.com/herma-agent/herma/internal/daemon"
	"github.com/herma-agent/herma/internal/disk"
	"github.com/herma-agent/herma/internal/dispatch"
	"github.com/herma-agent/herma/internal/erase"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/keyring"
	"github.com/herma-agent/herma/internal/lab"
	"github.com/herma-agent/herma/internal/ledger"
	"github.com/herma-agent/herma/internal/mcp"
	"github.com/herma-agent/herma/internal/metrics"
	"github.com/herma-agent/herma/internal/model"
	"github.com/herma-agent/herma/internal/provider"
	"github.com/herma-agent/herma/internal/recall"
	"github.com/herma-agent/herma/internal/recall/meili"
	"github.com/herma-agent/herma/internal/site"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/text"
	"github.com/herma-agent/herma/internal/tool"
	"github.com/herma-agent/herma/workflows"
)

const (
	// stickyTimeout is how long a workflow waits for the worker that has it cached, which may be dead.
	stickyTimeout = 2 * time.Second
	// sweepInterval is how soon a cancel reaches work on a worker other than the one that closed the task.
	sweepInterval = 500 * time.Millisecond
	// resumeTime is left to interrupted work after a start, before a chore may take a lock that its steps need.
	resumeTime = 15 * time.Second
)

// Options are what a worker runs on.
type Options struct {
	Home home.Home
	// DB is migrated already.
	DB       *store.Store
	Services daemon.Services
	Keys     *keyring.Ring
	Metrics  *metrics.Metrics
	// Concurrency is the activities that run at once on each task queue.
	Concurrency int
	// Fatal is called if the worker stops taking work for good, as when its namespace is deleted.
	Fatal func(error)
}

// Worker is a running worker.
type Worker struct {
	agent      *agent.Agent
	dispatcher dispatch.Dispatcher
	queues     []sdk.Worker
	headStarts *activities.HeadStarts
	stopChores context.CancelFunc
	chores     sync.WaitGroup
}

// Start connects to Temporal and takes work until [Worker.Stop].
func Start(ctx context.Context, options Options) (*Worker, error) {
	book, err := ledger.New(options.DB, options.Home)
	if err != nil {
		return nil, err
	}
	temporal, err := options.Services.DialTemporal(ctx, slog.Default())
	if err != nil {
		return nil, err
	}
	w := &Worker{
		agent: &agent.Agent{
			DB: options.DB, Home: options.Home, Ledger: book, Models: model.NewClient(), Keys: options.Keys,
			Tools: tool.Builtin(), Sites: &site.Opener{Home: options.Home},
			MCP: &mcp.Pool{Home: options.Home}, Browsers: &browser.Pool{Home: options.Home}, Metrics: options.Metrics, Host: options.Services.Host,
		},
		dispatcher: dispatch.Dispatcher{DB: options.DB, Temporal: temporal, TaskQueue: options.Services.Temporal.TaskQueue, Profile: options.Home.Profile()},
	}
	w.agent.Recall = recall.Index{DB: options.DB}
	second := meili.New(options.Services.Meilisearch)
	if second != nil {
		w.agent.Recall.Second = second
	}
	w.agent.Provider = &provider.Service{DB: options.DB, Home: options.Home, Keys: options.Keys, MCP: w.agent.MCP}
	bench := lab.Lab{Agent: w.agent}
	w.agent.Reviewed, w.agent.AwaitElsewhere = bench.Mine, w.awaitElsewhere
	var background context.Context
	background, w.stopChores = context.WithCancel(context.WithoutCancel(ctx))
	if err = prepareNamespace(ctx, temporal, options.Services.Temporal.Namespace); err == nil {
		w.seedSkills(ctx)
		err = w.poll(temporal, options)
	}
	if err != nil {
		w.Stop()
		return nil, err
	}
	w.every(background, sweepInterval, "sweep ended tasks", w.agent.SweepEnded)
	w.every(background, time.Second, "sweep idle helpers", w.agent.SweepIdle)
	w.every(background, time.Second, "index conversations", w.agent.Recall.CatchUp)
	if second != nil {
		w.every(background, time.Second, "feed Meilisearch", func(ctx context.Context) error { return second.Feed(ctx, options.DB) })
	}
	w.every(background, time.Second, "sync the outside memory", w.agent.Provider.Drain)
	w.every(background, reconcileInterval, "sweep trials", bench.Sweep)
	w.every(background, reconcileInterval, "prove skills when idle", (&lab.Idler{Lab: bench, Start: w.dispatcher.Job}).Look)
	w.every(background, reconcileInterval, "schedule the curator", untilDone(w.dispatcher.ScheduleCurator))
	w.every(background, time.Hour, "sweep outputs", w.agent.SweepOutputs)
	w.every(background, time.Hour, "sweep checkpoints", delayed(resumeTime, w.agent.SweepCheckpoints))
	eraser := erase.Eraser{DB: options.DB, Ledger: book, Histories: dispatch.Histories{Temporal: temporal, Namespace: options.Services.Temporal.Namespace}}
	w.every(background, reconcileInterval, "finish erasures", eraser.Chore)
	w.every(background, reconcileInterval, "reconcile tasks", w.reconcile)
	w.keepRoutines(background)
	return w, nil
}

// poll takes work from the shared queue and, among several hosts, from this host's own.
func (w *Worker) poll(temporal client.Client, options Options) error {
	shared := options.Services.Temporal.TaskQueue
	if options.Services.Host == "" {
		w.headStarts = activities.NewHeadStarts(options.Concurrency)
	}
	for _, name := range slices.Compact([]string{shared, api.HostQueue(shared, options.Services.Host)}) {
		queue := sdk.New(temporal, name, sdk.Options{
			OnFatalError:                       options.Fatal,
			DisableWorkflowWorker:              name != shared,
			MaxConcurrentActivityExecutionSize: options.Concurrency,
			// With more at once, quick steps would crowd each other out of their time, and each would cost an activity.
			MaxConcurrentWorkflowTaskExecutionSize: 8,
			MaxConcurrentWorkflowTaskPollers:       4,
			MaxConcurrentActivityTaskPollers:       4,
			StickyScheduleToStartTimeout:           stickyTimeout,
			MaxHeartbeatThrottleInterval:           activities.HeartbeatInterval / 2,
			// The default of a second mistakes a busy machine for a stuck workflow.
			DeadlockDetectionTimeout: dispatch.WorkflowTaskTimeout,
		})
		if name == shared {
			workflows.Register(queue)
		}
		queue.RegisterActivity(&activities.Activities{Agent: w.agent, StartRuns: w.dispatcher.RoutineRuns, HeadStarts: w.headStarts})
		if err := queue.Start(); err != nil {
			return fmt.Errorf("poll the task queue %s: %w", name, err)
		}
		w.queues = append(w.queues, queue)
	}
	return nil
}

// Stop takes no more work. What was under way is picked up by the next worker, and commands keep running.
func (w *Worker) Stop() {
	w.stopChores()
	for _, queue := range w.queues {
		w.chores.Go(queue.Stop)
	}
	w.chores.Wait()
	w.headStarts.Stop()
	w.agent.Browsers.Close()
	w.agent.MCP.Close()
	w.dispatcher.Temporal.Close()
}

// Dispatcher hands stored tasks to Temporal, on the worker's connections.
func (w *Worker) Dispatcher() dispatch.Dispatcher { return w.dispatcher }

// Paused says why the worker can do no work just now, or nothing if it can.
func (w *Worker) Paused(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	if err := disk.Check(string(w.agent.Home)); err != nil {
		return err.Error()
	}
	if err := w.agent.DB.Pool().Ping(ctx); err != nil {
		return "the database is unreachable; work goes on once it is back: " + text.Preview(err.Error(), 300)
	}
	if _, err := w.dispatcher.Temporal.CheckHealth(ctx, nil); err != nil {
		return "Temporal is unreachable; work goes on once it is back: " + text.Preview(err.Error(), 300)
	}
	return ""
}
