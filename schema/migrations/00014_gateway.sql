-- +goose Up

-- What is to be said in a chat app. A row stays for a while once it is sent, so that its key is not accepted twice.
CREATE TABLE outbox (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key        text NOT NULL UNIQUE,
    app        text NOT NULL,
    chat_id    text NOT NULL,
    thread_id  text NOT NULL,
    -- The conversation that it comes from, and that a reply to it continues.
    session_id text REFERENCES sessions ON DELETE CASCADE,
    content    text NOT NULL,
    -- A file follows the text. Its content is dropped once it is sent.
    file_name  text NOT NULL,
    file       bytea,
    buttons    jsonb NOT NULL,
    -- The approval or question that its buttons answer, and the user who may press them besides an owner.
    asks       text NOT NULL,
    answerer   text NOT NULL,
    -- A message of the bot's that its first part takes the place of.
    replaces   text NOT NULL,
    -- Whether the chat's own conversation has yet to be shown it.
    news       boolean NOT NULL,

    status      text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'sent', 'failed')),
    -- The app's id of each part that is out.
    message_ids text[] NOT NULL DEFAULT '{}',
    -- The sends of the next part that may have had their effect, and when the first began. Each is counted before it goes out.
    doubts      integer NOT NULL DEFAULT 0,
    doubted_at  timestamptz,
    failures    integer NOT NULL DEFAULT 0,
    error       text NOT NULL DEFAULT '',
    due_at      timestamptz NOT NULL DEFAULT now(),
    created_at  timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX outbox_pending ON outbox (app, chat_id, id) WHERE status = 'pending';
CREATE INDEX outbox_by_chat ON outbox (app, chat_id, id);
CREATE INDEX outbox_by_session ON outbox (session_id);

-- What people have said or pressed in chat apps, stored before the app is told that it arrived.
CREATE TABLE chat_events (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    app       text NOT NULL,
    key       text NOT NULL,
    chat_id   text NOT NULL,
    thread_id text NOT NULL,
    user_id   text NOT NULL,
    direct    boolean NOT NULL,
    -- A platform.Event. It is null once it has been handled.
    event     jsonb,
    -- What an attempt at handling it was about to do.
    intent    text NOT NULL DEFAULT '',
    -- The task that it starts. There is no foreign key, since this is set first.
    task_id   text NOT NULL DEFAULT '',
    -- What the chat is still owed of that task: its answer, a report of work done apart, or nothing.
    owed      text NOT NULL DEFAULT '' CHECK (owed IN ('', 'answer', 'report')),
    -- The message that the answer streams into. It is null before the first send, and empty while that has no result.
    draft_id  text,
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (app, key)
);
CREATE INDEX chat_events_waiting ON chat_events (app, chat_id, thread_id, id) WHERE event IS NOT NULL;
CREATE INDEX chat_events_owed ON chat_events (app) WHERE owed <> '';
CREATE INDEX chat_events_by_task ON chat_events (task_id) WHERE task_id <> '';

-- The conversation that a chat or a thread is in, and the model that /model chose for it.
CREATE TABLE chats (
    app        text NOT NULL,
    chat_id    text NOT NULL,
    thread_id  text NOT NULL,
    session_id text REFERENCES sessions ON DELETE SET NULL,
    model      text NOT NULL,
    PRIMARY KEY (app, chat_id, thread_id)
);
CREATE INDEX chats_by_session ON chats (session_id);

-- How each app's connection last stood.
CREATE TABLE chat_bots (
    app   text PRIMARY KEY,
    name  text NOT NULL,
    fault text NOT NULL
);

-- How far a bot has read.
CREATE TABLE chat_cursors (
    app   text NOT NULL,
    bot   text NOT NULL,
    name  text NOT NULL,
    value text NOT NULL,
    PRIMARY KEY (app, bot, name)
);

-- Strangers who have asked to be let in, and those who have been.
CREATE TABLE pairings (
    app         text NOT NULL,
    user_id     text NOT NULL,
    user_name   text NOT NULL,
    -- The direct chat that they asked in.
    chat_id     text NOT NULL,
    code        text NOT NULL,
    asked_at    timestamptz NOT NULL DEFAULT now(),
    approved_at timestamptz,
    PRIMARY KEY (app, user_id)
);

-- One row for each wrong code that was tried.
CREATE TABLE pairing_misses (
    at timestamptz NOT NULL DEFAULT now()
);
