-- name: LockAPIRequest :exec
SELECT pg_advisory_xact_lock(hashtextextended('herma.api ' || @name::text, 0));

-- name: APIRequestFingerprint :one
SELECT fingerprint FROM api_requests WHERE task_id = $1;

-- name: WasTaskDeleted :one
-- For the id of no task. Its workflows and files may outlast it, and its spending does.
SELECT (EXISTS (SELECT FROM erasures WHERE @id::text = ANY (deleted_tasks)) OR EXISTS (SELECT FROM model_calls WHERE root_id = @id::text))::boolean;

-- name: AddAPIRequest :exec
INSERT INTO api_requests (task_id, fingerprint, listener) VALUES ($1, $2, $3);

-- name: RejoinAPIRequest :one
-- Takes over the earlier attempt of a request: one that lost its client, or for a declared retry any that may have.
UPDATE api_requests SET listener = @listener::text WHERE task_id = (
    SELECT r.task_id FROM api_requests r JOIN tasks t ON t.id = r.task_id
    WHERE r.fingerprint = @fingerprint::text
        AND (r.answered_at IS NULL OR r.answered_at > now() - interval '1 minute' AND sqlc.arg(is_retry)::boolean)
        AND (sqlc.arg(is_retry)::boolean OR r.listener <> @listener::text AND t.status <> 'canceled')
        AND coalesce(r.answered_at, t.finished_at, now()) > now() - interval '15 minutes'
    ORDER BY r.answered_at DESC NULLS FIRST, r.listener = @listener::text, t.arrival DESC LIMIT 1
) RETURNING task_id;

-- name: NoteAPIClientGone :exec
UPDATE api_requests SET listener = '' WHERE task_id = $1;

-- name: NoteAPIAnswered :exec
UPDATE api_requests SET answered_at = now(), history = $2 WHERE task_id = $1;

-- name: ClaimAPIHistory :one
-- The conversation that ends with this history: nothing was added to it or undone since. Only one request gets it.
UPDATE api_requests claimed SET history = '' FROM tasks owner
WHERE owner.id = claimed.task_id AND claimed.task_id = (
    SELECT r.task_id FROM api_requests r JOIN tasks t ON t.id = r.task_id JOIN sessions s ON s.id = t.session_id
    WHERE r.history = @history::text AND r.history <> '' AND t.log_id = t.session_id AND s.audience = @audience::text
        AND NOT EXISTS (SELECT FROM tasks later WHERE later.session_id = t.session_id AND later.kind = 'turn' AND later.arrival > t.arrival)
    ORDER BY r.answered_at DESC LIMIT 1 FOR UPDATE OF r SKIP LOCKED
) RETURNING owner.session_id;

-- name: ClientInstructions :one
-- The last that a conversation was given, and whether its model still sees them word for word. They are a turn's step 0.
SELECT m.content, (NOT m.withdrawn AND m.id >= coalesce((
    SELECT c.keep_from FROM contexts c WHERE c.session_id = m.log_id ORDER BY c.id DESC LIMIT 1
), 0))::boolean AS in_view
FROM messages m WHERE m.log_id = $1 AND m.step = 0 AND m.kind = 'notice' ORDER BY m.id DESC LIMIT 1;

-- name: PageOfTurns :many
SELECT id, arrival FROM tasks
WHERE kind = 'turn' AND arrival < sqlc.arg(before_arrival)::bigint AND @status::text IN ('', status) AND @session_id::text IN ('', session_id)
ORDER BY arrival DESC LIMIT @at_most;
