-- name: LockPairings :exec
LOCK TABLE pairings IN SHARE ROW EXCLUSIVE MODE;

-- name: ExpirePairings :exec
DELETE FROM pairings WHERE approved_at IS NULL AND asked_at < now() - make_interval(secs => sqlc.arg(lifetime_seconds)::float8);

-- name: ListPairings :many
SELECT sqlc.embed(p), extract(epoch FROM now() - p.asked_at)::float8 AS age FROM pairings p ORDER BY p.app, p.asked_at;

-- name: IsPaired :one
SELECT EXISTS (SELECT FROM pairings WHERE app = $1 AND user_id = $2 AND approved_at IS NOT NULL);

-- name: AskPairing :exec
INSERT INTO pairings (app, user_id, user_name, chat_id, code) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (app, user_id) DO UPDATE SET user_name = excluded.user_name, chat_id = excluded.chat_id, code = excluded.code, asked_at = now();

-- name: ApprovePairing :one
UPDATE pairings SET approved_at = coalesce(approved_at, now()) WHERE app = $1 AND code = $2 RETURNING *;

-- name: RevokePairing :execrows
DELETE FROM pairings WHERE app = $1 AND lower(user_id) = lower(@user_id::text);

-- name: ClearPendingPairings :execrows
DELETE FROM pairings WHERE approved_at IS NULL;

-- name: CountPairingMisses :one
WITH old AS (DELETE FROM pairing_misses m WHERE m.at < now() - make_interval(secs => sqlc.arg(window_seconds)::float8))
SELECT count(*)::integer FROM pairing_misses r WHERE r.at >= now() - make_interval(secs => sqlc.arg(window_seconds)::float8);

-- name: AddPairingMiss :exec
INSERT INTO pairing_misses DEFAULT VALUES;
