-- name: HoldsWork :one
-- Whether there is anything here that a new home lacks.
SELECT (EXISTS (SELECT FROM sessions) OR EXISTS (SELECT FROM routines) OR EXISTS (SELECT FROM pairings p WHERE p.approved_at IS NOT NULL)
    OR EXISTS (SELECT FROM revisions r JOIN changes c ON c.id = r.change_id WHERE c.author <> 'bundled'))::boolean;
