-- +goose Up

-- Work that starts by itself: a cron job, a webhook's route or the heartbeat. Temporal's Schedules follow these rows.
CREATE TABLE routines (
    id          text PRIMARY KEY,
    kind        text NOT NULL CHECK (kind IN ('cron', 'webhook', 'heartbeat')),
    -- Empty for a job that goes by the start of its prompt.
    name        text NOT NULL,
    prompt      text NOT NULL,
    options     jsonb NOT NULL,
    -- What it has from the shell or the task that made it. There is no secret in it.
    maker       jsonb NOT NULL,
    host        text NOT NULL,
    schedule    jsonb NOT NULL,
    paused      boolean NOT NULL,
    -- The scheduled runs that have begun.
    fired       integer NOT NULL,
    -- Null for a route, and for a job that is paused or has no run left.
    next_run_at timestamptz,
    created_at  timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE UNIQUE INDEX routines_by_name ON routines ((kind = 'webhook'), lower(name)) WHERE name <> '';

-- One firing. A webhook's id is made from its delivery id, which is therefore accepted once.
CREATE TABLE routine_runs (
    id          text PRIMARY KEY,
    routine_id  text NOT NULL REFERENCES routines ON DELETE CASCADE,
    trigger     text NOT NULL,
    due_at      timestamptz NOT NULL,
    late        boolean NOT NULL,
    -- In a skipped run, how many firings it stands for.
    skipped     integer NOT NULL,
    delivery_id text NOT NULL,
    event       text NOT NULL,
    -- A webhook's body, until the run ends.
    payload     text NOT NULL,

    status      text NOT NULL,
    workflow_id text NOT NULL,
    -- How far it has come. 'script' is committed before the script starts, and 'scripted' with its output.
    stage       text NOT NULL DEFAULT '' CHECK (stage IN ('', 'script', 'scripted', 'turn')),
    -- The turn holds the answer, so that it goes when its conversation is deleted. Output is that of a run without one.
    task_id     text REFERENCES tasks ON DELETE SET NULL,
    output      text NOT NULL DEFAULT '',
    error       text NOT NULL DEFAULT '',
    notes       text[] NOT NULL,
    -- The keys of its messages in the outbox, and why any could not be put there.
    messages    text[] NOT NULL DEFAULT '{}',
    unsent      text NOT NULL DEFAULT '',

    created_at  timestamptz NOT NULL DEFAULT clock_timestamp(),
    started_at  timestamptz,
    finished_at timestamptz
);
CREATE INDEX routine_runs_by_routine ON routine_runs (routine_id, created_at);
CREATE INDEX routine_runs_open ON routine_runs (routine_id, created_at) WHERE finished_at IS NULL;
CREATE INDEX routine_runs_by_task ON routine_runs (task_id);

-- The jobs of cron/jobs.json that have become routines, so that one which is removed does not come back.
CREATE TABLE adopted_jobs (
    id text PRIMARY KEY
);
