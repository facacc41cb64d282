package api

import "time"

// RoutineWorkflow is one firing of a cron job, a webhook or the heartbeat. It takes a [Firing] and returns a [RunStatus].
const RoutineWorkflow = "Routine"

// Firing starts a Routine workflow: for a stored run, or else for whichever run of a job is due.
type Firing struct {
	RoutineID string `json:"routine_id,omitempty"`
	RunID     string `json:"run_id,omitempty"`
	Host      string `json:"host,omitempty"`
}

// RoutineKind says what starts a routine.
type RoutineKind string

// The kinds of routine. Each is also the kind of source that its tasks have.
const (
	CronJob   RoutineKind = "cron"
	Webhook   RoutineKind = "webhook"
	Heartbeat RoutineKind = "heartbeat"
)

// RoutineSpec is what a person says of a routine.
type RoutineSpec struct {
	Kind RoutineKind `json:"kind"`
	Name string      `json:"name"`
	// Prompt is, for a webhook, a template over the payload.
	Prompt string `json:"prompt"`
	// Schedule is a cron expression, an interval, a time or a phrase. Timezone is the user's if it is left out.
	Schedule string `json:"schedule"`
	Timezone string `json:"timezone"`
	RoutineOptions
}

// RoutineOptions are the parts of a routine that have defaults.
type RoutineOptions struct {
	// Deliver is local, origin or PLATFORM[:CHAT[:THREAD]], or several with commas between.
	Deliver string `json:"deliver"`
	// Repeat ends a job after so many scheduled runs.
	Repeat int      `json:"repeat,omitempty"`
	Skills []string `json:"skills,omitempty"`
	// ContextFrom holds the jobs whose latest output comes with the prompt. It takes names, and "self", and keeps ids.
	ContextFrom []string `json:"context_from,omitempty"`
	// Script is a file in the home's scripts folder, whose output comes with the prompt. With NoAgent no model
	// is called: that output is the result, or without a script the prompt is.
	Script  string `json:"script,omitempty"`
	NoAgent bool   `json:"no_agent,omitempty"`

	Model    string   `json:"model,omitempty"`
	Workdir  string   `json:"workdir,omitempty"`
	Toolsets []string `json:"toolsets,omitempty"`
	// MaxSteps, MaxUSD and MaxSeconds replace the configured budget of a task, if they are positive.
	MaxSteps   int     `json:"max_steps,omitempty"`
	MaxUSD     float64 `json:"max_usd,omitempty"`
	MaxSeconds int     `json:"max_seconds,omitempty"`
	// Learn, Yes and WaitApprovalSeconds are as in a [TurnInput].
	Learn               bool `json:"learn,omitempty"`
	Yes                 bool `json:"yes,omitempty"`
	WaitApprovalSeconds int  `json:"wait_approval_seconds,omitempty"`

	// The rest are a webhook's. SecretEnv names the variable that holds its secret.
	SecretEnv string `json:"secret_env,omitempty"`
	// Events are those that start a run, if not all do. Each of Filters, such as "build.status=failed", must hold too.
	Events        []string `json:"events,omitempty"`
	Filters       []string `json:"filters,omitempty"`
	RatePerMinute int      `json:"rate_per_minute,omitempty"`
	MaxBodyBytes  int      `json:"max_body_bytes,omitempty"`
	// Parallel is how many runs go at once.
	Parallel int `json:"parallel,omitempty"`
}

// RoutineState says whether a routine still starts by itself.
type RoutineState string

// The states.
const (
	RoutineActive RoutineState = "active"
	RoutinePaused RoutineState = "paused"
	// RoutineDone has had its last scheduled run.
	RoutineDone RoutineState = "done"
)

// Routine is a cron job, a webhook's route or the heartbeat. One without a name shows the start of its prompt.
type Routine struct {
	ID string `json:"id"`
	RoutineSpec
	State RoutineState `json:"state"`
	// Source picks the policy of its tasks.
	Source string `json:"source"`
	// ContextNames are the names of the jobs in ContextFrom.
	ContextNames []string `json:"context_names,omitempty"`
	// NextRunAt is the first of NextRuns, which are at most three, in the routine's zone.
	NextRunAt *time.Time  `json:"next_run_at"`
	NextRuns  []time.Time `json:"next_runs"`
	// LastRun is the latest that was not skipped.
	LastRun *RoutineRun `json:"last_run"`
	// URL is where a webhook is served.
	URL string `json:"url,omitempty"`
	// Warnings come with a routine that was just added or changed.
	Warnings  []string  `json:"warnings,omitempty"`
	CreatedAt time.Time `json:"created_at"`
}

// RunStatus is where a routine's run stands.
type RunStatus string

// A run is queued, then running, then in one of the other statuses.
const (
	RunQueued  RunStatus = "queued"
	RunRunning RunStatus = "running"
	// RunOK has a result, which has reached wherever it was to go.
	RunOK RunStatus = "ok"
	// RunDelivering and RunUndelivered have a result that has not arrived yet, or will not.
	RunDelivering  RunStatus = "delivering"
	RunUndelivered RunStatus = "delivery_failed"
	// RunSilent had nothing to say.
	RunSilent RunStatus = "silent"
	// RunSkipped stands for firings that were missed, or came while a run was going.
	RunSkipped RunStatus = "skipped"
	// These are as for a task.
	RunFailed   = RunStatus(Failed)
	RunBudget   = RunStatus(Budget)
	RunBlocked  = RunStatus(Blocked)
	RunCanceled = RunStatus(Canceled)
)

// Open reports whether a run with this status has work left, other than delivery.
func (s RunStatus) Open() bool { return s == RunQueued || s == RunRunning }

// Troubled reports whether a run with this status needs its owner's attention.
func (s RunStatus) Troubled() bool {
	return s == RunFailed || s == RunBudget || s == RunBlocked || s == RunUndelivered
}

// RunTrigger says what started a run.
type RunTrigger string

// The triggers.
const (
	BySchedule RunTrigger = "schedule"
	ByHand     RunTrigger = "manual"
	ByWebhook  RunTrigger = "webhook"
)

// RoutineRun is one firing of a routine.
type RoutineRun struct {
	ID        string     `json:"id"`
	RoutineID string     `json:"routine_id"`
	Trigger   RunTrigger `json:"trigger"`
	Status    RunStatus  `json:"status"`
	DueAt     time.Time  `json:"due_at"`
	// Late marks a catch-up. Skipped counts the firings that a skipped run stands for.
	Late    bool `json:"late"`
	Skipped int  `json:"skipped,omitempty"`
	// DeliveryID and Event are what a webhook's sender called it.
	DeliveryID string `json:"delivery_id,omitempty"`
	Event      string `json:"event,omitempty"`

	Output string `json:"output"`
	Error  string `json:"error,omitempty"`
	// Waiting says why its turn is paused.
	Waiting string `json:"waiting,omitempty"`
	// Notes say that it was late, or that an input was stale or failed, or why it did nothing.
	Notes []string `json:"notes,omitempty"`
	// DeliveryError says why its message has not arrived.
	DeliveryError string `json:"delivery_error,omitempty"`

	// TaskID and SessionID are those of its turn, if it had one.
	TaskID     string     `json:"task_id,omitempty"`
	SessionID  string     `json:"session_id,omitempty"`
	WorkflowID string     `json:"workflow_id,omitempty"`
	StartedAt  *time.Time `json:"started_at,omitempty"`
	FinishedAt *time.Time `json:"finished_at,omitempty"`
}
