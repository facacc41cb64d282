-- name: AddChatEvent :exec
INSERT INTO chat_events (app, key, chat_id, thread_id, user_id, direct, event) VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING;

-- name: ChatsWithEvents :many
SELECT DISTINCT chat_id, thread_id FROM chat_events WHERE app = $1 AND event IS NOT NULL;

-- name: NextChatEvent :one
SELECT * FROM chat_events WHERE app = $1 AND chat_id = $2 AND thread_id = $3 AND event IS NOT NULL ORDER BY id LIMIT 1;

-- name: AlbumOf :many
-- The waiting events of the album that an event is in, if it is in one.
SELECT e.id, e.event, extract(epoch FROM now() - e.created_at)::float8 AS age FROM chat_events member
JOIN chat_events e ON (e.app, e.chat_id, e.thread_id, e.user_id) = (member.app, member.chat_id, member.thread_id, member.user_id)
WHERE member.id = $1 AND e.id >= member.id AND e.event IS NOT NULL AND e.event ->> 'album' = member.event ->> 'album' ORDER BY e.id;

-- name: SetChatEvent :exec
UPDATE chat_events SET event = $2 WHERE id = $1;

-- name: SetChatIntent :exec
UPDATE chat_events SET intent = $2, task_id = $3 WHERE id = $1;

-- name: NoteEventHandled :exec
UPDATE chat_events SET event = NULL, task_id = $2, owed = $3 WHERE id = $1;

-- name: OwedChatEvents :many
SELECT * FROM chat_events WHERE app = $1 AND owed <> '' ORDER BY id;

-- name: SetDraft :exec
UPDATE chat_events SET draft_id = $2 WHERE id = $1;

-- name: NoteEventAnswered :one
UPDATE chat_events SET owed = '' WHERE id = $1 RETURNING coalesce(draft_id, '')::text;

-- name: PruneChatEvents :exec
DELETE FROM chat_events WHERE app = $1 AND event IS NULL AND owed = '' AND created_at < now() - interval '30 days';

-- name: IsDirectChat :one
SELECT EXISTS (SELECT FROM chat_events WHERE app = $1 AND chat_id = $2 AND direct);

-- name: LastTurnInLine :one
-- The newest task that is open in a conversation, who started it in this chat, if anyone did, and whether it has been told to stop.
SELECT t.id, t.waiting, coalesce(e.user_id, '')::text AS user_id, EXISTS (
    SELECT FROM chat_events later WHERE later.id > e.id AND later.intent = '/stop' AND (later.app, later.chat_id, later.thread_id) = (e.app, e.chat_id, e.thread_id)
) AS stopping FROM tasks t
LEFT JOIN chat_events e ON e.task_id = t.id AND e.task_id <> '' AND e.app = @app AND e.chat_id = @chat_id AND e.thread_id = @thread_id
WHERE t.session_id = @session_id AND t.finished_at IS NULL AND t.kind IN ('turn', 'compression') ORDER BY t.arrival DESC LIMIT 1;

-- name: QuestionFor :one
-- The open question that a user was last shown in a chat.
SELECT q.id FROM questions q JOIN outbox o ON o.asks = q.id
WHERE q.answer = '' AND q.expires_at > now() AND o.app = $1 AND o.chat_id = $2 AND o.thread_id = $3 AND o.answerer = $4 AND o.doubts + cardinality(o.message_ids) > 0
ORDER BY o.id DESC LIMIT 1;

-- name: OvertakenAnswers :many
-- The replies that would have ended a turn, had its user not said more meanwhile.
SELECT r.content FROM messages r
WHERE r.task_id = $1 AND r.kind = 'reply' AND r.content <> '' AND r.step < (SELECT t.steps FROM tasks t WHERE t.id = r.task_id)
    AND NOT EXISTS (SELECT FROM messages m WHERE m.task_id = r.task_id AND m.step = r.step AND m.kind = 'result')
    AND EXISTS (SELECT FROM messages m WHERE m.task_id = r.task_id AND m.step = r.step + 1 AND m.kind = 'steer')
ORDER BY r.step;

-- name: GetChat :one
SELECT c.model, coalesce(s.id, '')::text AS session_id, coalesce(s.audience, '')::text AS audience
FROM chats c LEFT JOIN sessions s ON s.id = c.session_id WHERE c.app = $1 AND c.chat_id = $2 AND c.thread_id = $3;

-- name: SetChat :exec
INSERT INTO chats (app, chat_id, thread_id, session_id, model)
VALUES (@app, @chat_id, @thread_id, (SELECT s.id FROM sessions s WHERE s.id = @session_id::text FOR KEY SHARE), @model)
ON CONFLICT (app, chat_id, thread_id) DO UPDATE SET session_id = excluded.session_id, model = excluded.model;

-- name: SetBot :exec
INSERT INTO chat_bots (app, name, fault) VALUES ($1, $2, $3) ON CONFLICT (app) DO UPDATE SET name = excluded.name, fault = excluded.fault;

-- name: TryBotLock :one
-- One process serves an app, for as long as its connection holds this lock.
SELECT pg_try_advisory_lock(14, hashtext(@app::text) & 2147483647);

-- name: BotState :one
SELECT coalesce(b.name, '')::text AS name, coalesce(b.fault, '')::text AS fault,
    EXISTS (
        SELECT FROM pg_catalog.pg_locks l JOIN pg_catalog.pg_database d ON d.oid = l.database
        WHERE d.datname = current_database() AND l.locktype = 'advisory' AND l.granted
            AND l.classid = 14 AND l.objid = (hashtext(a.app) & 2147483647)::oid AND l.objsubid = 2
    ) AS served,
    (SELECT count(*) FROM outbox o WHERE o.app = a.app AND o.status = 'pending')::integer AS unsent,
    (SELECT count(*) FROM outbox o WHERE o.app = a.app AND o.status = 'failed' AND o.created_at > now() - interval '1 day')::integer AS failed,
    coalesce((SELECT o.error FROM outbox o WHERE o.app = a.app AND o.error <> '' AND o.created_at > now() - interval '1 day'
        ORDER BY o.id DESC LIMIT 1), '')::text AS send_error
FROM (SELECT @app::text AS app) a LEFT JOIN chat_bots b ON b.app = a.app;

-- name: ChatCursors :many
SELECT name, value FROM chat_cursors WHERE app = $1 AND bot = $2;

-- name: SetChatCursor :exec
INSERT INTO chat_cursors (app, bot, name, value) VALUES ($1, $2, $3, $4) ON CONFLICT (app, bot, name) DO UPDATE SET value = excluded.value;

-- name: ReportsTo :one
SELECT reports_to FROM background_tasks WHERE task_id = $1;

-- name: RewindChats :exec
-- After a restore, nothing is known of what the chats saw since the backup. History that was read again would start its
-- turns again, as would an event that waited, a draft may have become an answer, and what was unsent may have arrived.
WITH cursors AS (
    DELETE FROM chat_cursors
), events AS (
    UPDATE chat_events SET event = NULL, draft_id = NULL WHERE event IS NOT NULL OR owed <> ''
)
UPDATE outbox SET replaces = '', doubts = greatest(doubts, 1), doubted_at = to_timestamp(0) WHERE status = 'pending';
