-- name: LockRoutines :exec
-- Names, and which job feeds which, are checked across rows.
SELECT pg_advisory_xact_lock(hashtext('herma.routines'));

-- name: SaveRoutine :exec
INSERT INTO routines (id, kind, name, prompt, options, maker, host, schedule, paused, fired, next_run_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
ON CONFLICT (id) DO UPDATE SET name = $3, prompt = $4, options = $5, maker = $6, host = $7, schedule = $8, paused = $9, fired = $10, next_run_at = $11;

-- name: Routines :many
SELECT * FROM routines ORDER BY created_at, id;

-- name: GetRoutine :one
SELECT * FROM routines WHERE id = $1;

-- name: GetRoute :one
SELECT * FROM routines WHERE kind = 'webhook' AND lower(name) = lower(@name);

-- name: LockRoutine :one
SELECT * FROM routines WHERE id = $1 FOR NO KEY UPDATE;

-- name: DeleteRoutine :exec
DELETE FROM routines WHERE id = $1;

-- name: RoutineAlarms :many
-- Every routine that has a run to come, or runs to start or watch.
SELECT r.id, r.next_run_at, md5(r.name || r.schedule::text || r.options::text)::text AS edition, b.busy
FROM routines r, LATERAL (SELECT EXISTS (SELECT FROM routine_runs n WHERE n.routine_id = r.id AND n.finished_at IS NULL) AS busy) b
WHERE r.next_run_at IS NOT NULL OR b.busy ORDER BY r.next_run_at;

-- name: RoutineSkills :many
SELECT DISTINCT jsonb_array_elements_text(options -> 'skills')::text FROM routines WHERE jsonb_typeof(options -> 'skills') = 'array';

-- name: AdoptJob :execrows
INSERT INTO adopted_jobs (id) VALUES ($1) ON CONFLICT DO NOTHING;

-- name: AdoptedJobs :many
SELECT id FROM adopted_jobs;

-- name: AddRoutineRun :exec
INSERT INTO routine_runs (id, routine_id, trigger, due_at, late, skipped, delivery_id, event, payload, status, workflow_id, notes, started_at, finished_at)
VALUES (@id, @routine_id, @trigger, @due_at, @late, @skipped, @delivery_id, @event, @payload, @status::text, @workflow_id, coalesce(@notes::text[], '{}'),
    CASE WHEN @status::text = 'running' THEN clock_timestamp() END, CASE WHEN @status::text = 'skipped' THEN clock_timestamp() END);

-- name: GetRoutineRun :one
SELECT * FROM routine_runs WHERE id = $1;

-- name: LockRoutineRun :one
SELECT * FROM routine_runs WHERE id = $1 FOR NO KEY UPDATE;

-- name: OpenRoutineRuns :many
SELECT id, status, workflow_id, task_id, due_at, created_at, started_at FROM routine_runs
WHERE routine_id = $1 AND finished_at IS NULL ORDER BY created_at;

-- name: RunningRoutineRuns :many
SELECT id, workflow_id FROM routine_runs
WHERE routine_id = $1 AND finished_at IS NULL AND status = 'running' AND started_at < now() - interval '5 seconds';

-- name: HasOpenWork :one
-- One statement sees both, so that work which passes from a run to a task, or back, is not missed.
SELECT (EXISTS (SELECT FROM routine_runs WHERE finished_at IS NULL) OR EXISTS (SELECT FROM tasks WHERE finished_at IS NULL))::boolean;

-- name: RouteLoad :one
SELECT (SELECT count(*) FROM routine_runs a WHERE a.routine_id = $1 AND a.created_at > now() - interval '1 minute')::integer AS last_minute,
    (SELECT count(*) FROM routine_runs b WHERE b.routine_id = $1 AND b.finished_at IS NULL)::integer AS open;

-- name: AdmitRoutineRuns :many
-- Lets the oldest queued runs go, until so many run at once.
UPDATE routine_runs SET status = 'running', started_at = clock_timestamp() WHERE id IN (
    SELECT w.id FROM routine_runs w WHERE w.routine_id = @routine_id AND w.finished_at IS NULL AND w.status = 'queued' ORDER BY w.created_at
    LIMIT greatest(sqlc.arg(at_once)::integer - (
        SELECT count(*) FROM routine_runs g WHERE g.routine_id = @routine_id AND g.finished_at IS NULL AND g.status = 'running'), 0)
) RETURNING id, workflow_id;

-- name: StartRoutineScript :execrows
UPDATE routine_runs SET stage = 'script' WHERE id = $1 AND stage = '' AND finished_at IS NULL;

-- name: KeepRoutineScriptOutput :exec
UPDATE routine_runs SET stage = 'scripted', output = $2 WHERE id = $1 AND stage = 'script' AND finished_at IS NULL;

-- name: SetRoutineTurn :exec
UPDATE routine_runs SET stage = 'turn', task_id = $2, notes = $3, output = '', payload = '' WHERE id = $1;

-- name: FinishRoutineRun :exec
UPDATE routine_runs SET status = @status, output = @output, error = @error, notes = coalesce(@notes::text[], '{}'),
    messages = coalesce(@messages::text[], '{}'), unsent = @unsent, payload = '', finished_at = clock_timestamp()
WHERE id = @id;

-- name: RoutineRunReports :many
SELECT r.id, r.routine_id, r.trigger, r.due_at, r.late, r.skipped, r.delivery_id, r.event, r.status, r.workflow_id, r.notes, r.messages, r.unsent,
    r.started_at, r.finished_at, coalesce(t.id, '')::text AS task_id, coalesce(t.session_id, '')::text AS session_id,
    coalesce(t.answer, r.output)::text AS output, coalesce(nullif(r.error, ''), t.error, '')::text AS error, coalesce(t.waiting, '')::text AS waiting
FROM routine_runs r LEFT JOIN tasks t ON t.id = r.task_id
WHERE r.id = ANY (@ids::text[]) ORDER BY r.created_at DESC;

-- name: RecentRoutineRunIDs :many
SELECT id FROM routine_runs WHERE routine_id = @routine_id ORDER BY created_at DESC LIMIT @at_most;

-- name: LastRoutineRunIDs :many
-- Each routine's latest run that was not skipped.
SELECT l.id FROM routines r, LATERAL (
    SELECT n.id FROM routine_runs n WHERE n.routine_id = r.id AND n.status <> 'skipped' ORDER BY n.created_at DESC LIMIT 1
) l WHERE r.id = ANY (@ids::text[]);

-- name: LastRoutineRunIDAmong :one
SELECT id FROM routine_runs WHERE routine_id = @routine_id AND status = ANY (@statuses::text[]) ORDER BY created_at DESC LIMIT 1;

-- name: DropOldRoutineRuns :exec
DELETE FROM routine_runs o WHERE o.finished_at < @before::timestamptz AND EXISTS (
    SELECT FROM routine_runs n WHERE n.routine_id = o.routine_id AND n.created_at > o.created_at AND n.status <> 'skipped');

-- name: DropSpentJobs :exec
-- Those whose last run is long over, and that feed no other.
DELETE FROM routines r WHERE r.kind = 'cron' AND r.next_run_at IS NULL AND NOT r.paused AND r.created_at < @before::timestamptz
    AND NOT EXISTS (SELECT FROM routine_runs n WHERE n.routine_id = r.id AND coalesce(n.finished_at, now()) >= @before::timestamptz)
    AND NOT EXISTS (SELECT FROM routines o WHERE o.options -> 'context_from' @> to_jsonb(r.id));

-- name: FailOpenRoutineRuns :exec
UPDATE routine_runs SET status = 'failed', error = @reason, payload = '', output = '', finished_at = clock_timestamp() WHERE finished_at IS NULL;
