-- +goose Up

-- The HTTP request that started a task. It holds digests, and no text.
CREATE TABLE api_requests (
    task_id     text PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
    -- Equal for requests that ask the same.
    fingerprint text NOT NULL,
    -- The run of the daemon on which a client waits for the answer. It is empty once the client has gone.
    listener    text NOT NULL,
    answered_at timestamptz,
    -- The history that the client holds with the answer. It is emptied by the request that continues it.
    history     text NOT NULL DEFAULT ''
);
CREATE INDEX api_requests_by_fingerprint ON api_requests (fingerprint, answered_at);
CREATE INDEX api_requests_by_history ON api_requests (history, answered_at) WHERE history <> '';
