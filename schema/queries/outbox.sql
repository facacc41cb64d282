-- name: AddToOutbox :execrows
-- A conversation that has just been deleted is no reason to lose a message.
INSERT INTO outbox (key, app, chat_id, thread_id, session_id, content, file_name, file, buttons, asks, answerer, replaces, news)
VALUES (@key, @app, @chat_id, @thread_id, (SELECT s.id FROM sessions s WHERE s.id = @session_id::text FOR KEY SHARE),
        @content, @file_name, @file, @buttons, @asks, @answerer, @replaces, @news)
ON CONFLICT (key) DO NOTHING;

-- name: OutboxState :one
SELECT status, error FROM outbox WHERE key = $1;

-- name: OriginOfTask :one
-- A subagent comes from where its turn does.
SELECT e.app, e.chat_id, e.thread_id FROM chat_events e
WHERE e.task_id <> '' AND e.task_id = coalesce((SELECT t.root_id FROM tasks t WHERE t.id = @task_id::text), @task_id::text)
ORDER BY e.id LIMIT 1;

-- name: ChatsWithOutgoing :many
SELECT DISTINCT chat_id FROM outbox WHERE app = $1 AND status = 'pending';

-- name: NextOutgoing :one
SELECT sqlc.embed(o), extract(epoch FROM o.due_at - now())::float8 AS due_in,
    coalesce(extract(epoch FROM now() - o.doubted_at), 0)::float8 AS doubted_for
FROM outbox o WHERE o.app = $1 AND o.chat_id = $2 AND o.status = 'pending' ORDER BY o.id LIMIT 1;

-- name: DoubtOutgoing :exec
UPDATE outbox SET doubts = doubts + 1, doubted_at = coalesce(doubted_at, now()) WHERE id = $1;

-- name: NotePartSent :exec
UPDATE outbox SET message_ids = array_append(message_ids, @message_id::text), replaces = '', doubts = 0, doubted_at = NULL, error = ''
WHERE id = @id AND cardinality(message_ids) = @part::integer;

-- name: DropReplaced :exec
UPDATE outbox SET replaces = '' WHERE id = $1;

-- name: PostponeOutgoing :exec
UPDATE outbox SET doubts = @doubts::integer, doubted_at = CASE WHEN @doubts::integer > 0 THEN doubted_at END,
    failures = @failures, error = @error, due_at = now() + make_interval(secs => sqlc.arg(wait_seconds)::float8)
WHERE id = @id;

-- name: CloseOutgoing :exec
UPDATE outbox SET status = $2, error = $3, file = NULL WHERE id = $1;

-- name: OutgoingByMessage :one
SELECT o.id, o.content, coalesce(s.id, '')::text AS session_id, coalesce(s.audience, '')::text AS audience
FROM outbox o LEFT JOIN sessions s ON s.id = o.session_id AND s.parent_task_id = ''
WHERE o.app = @app AND o.chat_id = @chat_id AND @message_id::text = ANY (o.message_ids) ORDER BY o.id DESC LIMIT 1;

-- name: OutgoingNews :many
SELECT id, content, coalesce(session_id, '')::text AS session_id FROM outbox
WHERE app = $1 AND chat_id = $2 AND thread_id = $3 AND news AND message_ids <> '{}' AND content <> '' ORDER BY id DESC LIMIT $4;

-- name: NoteNewsTold :exec
UPDATE outbox SET news = false WHERE app = $1 AND chat_id = $2 AND thread_id = $3 AND news AND id <= $4;

-- name: PruneOutbox :exec
DELETE FROM outbox WHERE app = $1 AND status <> 'pending' AND created_at < now() - interval '90 days';

-- name: OutgoingThatAsks :one
SELECT answerer FROM outbox WHERE app = $1 AND chat_id = $2 AND asks = $3 AND asks <> '' ORDER BY id DESC LIMIT 1;
