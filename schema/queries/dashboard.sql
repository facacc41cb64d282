-- name: Pulse :one
-- A fingerprint that changes whenever a live page would. It reads no table that grows with the past.
SELECT md5(concat_ws('/',
    (SELECT max(arrival) FROM tasks), (SELECT max(id) FROM messages), (SELECT max(id) FROM inbox), (SELECT max(id) FROM changes),
    (SELECT string_agg(id::text, ',' ORDER BY id) FROM proposals),
    (SELECT string_agg(concat_ws(',', id, paused, next_run_at), ';' ORDER BY id) FROM routines),
    (SELECT string_agg(id || status, ',' ORDER BY id) FROM routine_runs WHERE finished_at IS NULL),
    (SELECT string_agg(concat_ws(',', t.id, t.status, t.waiting, t.steps, cardinality(t.notices),
        (SELECT count(*) FROM messages m WHERE m.task_id = t.id AND m.step >= t.steps AND m.pending),
        (SELECT string_agg(a.id, ',' ORDER BY a.id) FROM approvals a WHERE a.task_id = t.id AND a.status = 'pending'),
        (SELECT string_agg(q.id, ',' ORDER BY q.id) FROM questions q WHERE q.task_id = t.id AND q.answer = '' AND q.expires_at > now())
    ), ';' ORDER BY t.arrival) FROM tasks t WHERE t.finished_at IS NULL)
))::text;

-- name: WaitingCounts :one
SELECT ((SELECT count(*) FROM approvals WHERE status = 'pending' AND expires_at > now())
        + (SELECT count(*) FROM questions WHERE answer = '' AND expires_at > now()))::integer AS asks,
    (SELECT count(*) FROM proposals)::integer AS proposals;

-- name: TaskPage :many
SELECT id, arrival, source FROM tasks
WHERE arrival < @before AND CASE @which::text
    WHEN 'open' THEN finished_at IS NULL AND kind <> 'trial'
    WHEN 'unfinished' THEN status IN ('failed', 'budget', 'blocked') AND kind <> 'trial'
    WHEN 'background' THEN kind NOT IN ('turn', 'import', 'trial')
    ELSE kind = 'turn' END
ORDER BY arrival DESC LIMIT @at_most;

-- name: ChildTaskPage :many
SELECT id, arrival, source FROM tasks WHERE parent_id = @parent_id AND parent_id <> '' ORDER BY arrival DESC LIMIT @at_most;

-- name: TaskApprovals :many
-- Those of a task and its subagents.
SELECT a.* FROM approvals a JOIN tasks t ON t.id = a.task_id
WHERE t.id = @task_id OR t.root_id = @task_id ORDER BY a.created_at DESC, a.id LIMIT @at_most;

-- name: UnreadInbox :many
SELECT id, kind, left(content, @chars::integer)::text AS content FROM inbox WHERE task_id = @task_id AND NOT delivered ORDER BY id LIMIT 20;

-- name: TranscriptPage :many
-- A log's messages, or one task's part of them, newest first. A result brings its call, so a page may start anywhere.
SELECT m.id, m.task_id, m.step, m.kind, m.tool_name, m.pending, m.failed, m.took_ms, m.diff, m.created_at,
    left(m.content, @chars::integer)::text AS content, cardinality(m.images)::integer AS images,
    coalesce((
        SELECT left(r.calls -> m.position::integer ->> 'arguments', @chars::integer) FROM messages r
        WHERE m.kind = 'result' AND r.task_id = m.task_id AND r.step = m.step AND r.kind = 'reply' LIMIT 1
    ), '')::text AS arguments
FROM messages m WHERE m.log_id = @log_id AND @task_id::text IN ('', m.task_id) AND m.id < @before
ORDER BY m.id DESC LIMIT @at_most;

-- name: TranscriptMessageAfter :one
SELECT id FROM messages WHERE log_id = @log_id AND @task_id::text IN ('', task_id) AND id > @after ORDER BY id OFFSET @skip LIMIT 1;

-- name: WholeMessage :one
SELECT m.content, coalesce((
    SELECT r.calls -> m.position::integer ->> 'arguments' FROM messages r
    WHERE m.kind = 'result' AND r.task_id = m.task_id AND r.step = m.step AND r.kind = 'reply' LIMIT 1
), '')::text AS arguments
FROM messages m WHERE m.id = $1;

-- name: SessionPage :many
SELECT id, title, source, updated_at FROM sessions WHERE parent_task_id = '' ORDER BY updated_at DESC, id OFFSET @skip LIMIT @at_most;

-- name: Audiences :many
SELECT DISTINCT audience FROM sessions WHERE audience <> '' ORDER BY audience;

-- name: ChangePage :many
-- With no task ids, those of any task. The user's undoing of a change is never left out.
SELECT c.id FROM changes c
WHERE c.id < @before AND (cardinality(@task_ids::text[]) = 0 OR c.task_id = ANY (@task_ids::text[]))
    AND (NOT c.author = ANY (@not_by::text[]) OR c.author = 'user' AND c.cause ~ '^(undo of|undid) revision \d')
    AND EXISTS (SELECT FROM revisions r WHERE r.change_id = c.id AND starts_with(r.path, @prefix::text))
ORDER BY c.id DESC LIMIT @at_most;

-- name: UndosAfter :many
-- Each undo after a change, newest first, with the change that it reversed.
SELECT c.id, r.change_id AS reversed FROM changes c
JOIN revisions r ON r.id = substring(c.cause FROM '^(?:undo of|undid) revision (\d{1,18})')::bigint
WHERE c.id > $1 AND c.author = 'user' AND starts_with(c.cause, 'und') ORDER BY c.id DESC;

-- name: RevisionPath :one
SELECT path FROM revisions WHERE id = $1;

-- name: TestedRevisions :many
-- What these skills have been tested as, and with which models, the latest first.
SELECT skill, revision, model FROM signs WHERE skill = ANY (@skills::text[]) GROUP BY skill, revision, model ORDER BY max(id) DESC;

-- name: RoutineRunPage :many
SELECT id FROM routine_runs WHERE routine_id = @routine_id ORDER BY created_at DESC OFFSET @skip LIMIT @at_most;
