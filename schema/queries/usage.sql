-- name: StartModelCall :one
INSERT INTO model_calls (task_id, root_id, key, role, provider, model, choice, reserved_usd, reserved_tokens)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING id;

-- name: EndModelCall :exec
UPDATE model_calls
SET outcome = $2, error = $3, retry_at = $4, input_tokens = $5, cached_tokens = $6, output_tokens = $7,
    estimated = $8, cost_usd = $9, failed_at = $10, reserved_usd = 0, reserved_tokens = 0
WHERE id = $1;

-- name: FailedAttempts :many
SELECT choice, outcome, error, failed_at, retry_at FROM model_calls
WHERE key = $1 AND outcome NOT IN ('ok', 'unknown', 'overflow') ORDER BY id;

-- name: LastGoodChoice :one
SELECT coalesce((
    SELECT choice FROM model_calls WHERE task_id = $1 AND role = $2 AND outcome = 'ok' ORDER BY id DESC LIMIT 1
), 0)::integer;

-- name: RootSpending :one
SELECT coalesce(sum(input_tokens + output_tokens + reserved_tokens), 0)::bigint AS tokens,
    coalesce(sum(coalesce(cost_usd, 0) + reserved_usd), 0)::float8 AS usd
FROM model_calls WHERE root_id = $1;

-- name: SpendingSince :one
SELECT coalesce(sum(coalesce(cost_usd, 0) + reserved_usd), 0)::float8 FROM model_calls WHERE started_at >= $1;

-- name: LockSpending :exec
SELECT pg_advisory_xact_lock(hashtext('herma.spending'));

-- name: UsageByDay :many
-- Days count from 1970, on a clock that is a fixed number of seconds ahead of UTC: the database may not know the caller's zone.
SELECT floor((date_part('epoch', started_at) + sqlc.arg(ahead)::integer) / 86400)::bigint AS day, model, role,
    count(*) AS calls,
    count(*) FILTER (WHERE estimated OR outcome = 'unknown') AS unmeasured,
    sum(input_tokens)::bigint AS input_tokens, sum(cached_tokens)::bigint AS cached_tokens,
    sum(output_tokens)::bigint AS output_tokens, coalesce(sum(cost_usd), 0)::float8 AS cost_usd,
    bool_and(cost_usd IS NOT NULL OR outcome = 'unknown')::boolean AS priced
FROM model_calls
WHERE started_at >= sqlc.arg(since)::timestamptz AND started_at < sqlc.arg(until)::timestamptz AND (outcome IN ('ok', 'unknown') OR input_tokens > 0)
GROUP BY 1, 2, 3;
