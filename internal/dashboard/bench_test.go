package dashboard

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/recall"
	"github.com/herma-agent/herma/internal/routine"
)

const (
	benchConversations = 10_000
	benchSkills        = 2_000
)

// fill gives each conversation a turn of three steps in the last 90 days, and makes the first 2,000 steps long.
// Every skill is the agent's own, which is the dearest kind to describe, and one in twenty has been proven.
func (s *site) fill() {
	s.exec(`INSERT INTO sessions (id, title, source, started_at, updated_at)
		SELECT 's' || n, 'Repair the build of service ' || n, 'cli', at, at
		FROM generate_series(1, $1::integer) n, LATERAL (SELECT now() - interval '90 days' * ($1 - n) / $1 AS at) t`, benchConversations)
	s.exec(`INSERT INTO tasks (id, kind, session_id, log_id, parent_id, root_id, title, source, host, settings, seen_context_id, seen_message_id,
			workflow_id, status, steps, created_at, finished_at)
		SELECT id, 'turn', id, id, '', id, title, source, '', '{}', 0, 0, id, 'completed', CASE id WHEN 's1' THEN 2000 ELSE 3 END, started_at, started_at
		FROM sessions ORDER BY started_at`)
	s.exec(`INSERT INTO messages (log_id, task_id, step, kind, position, content, tool_name, calls, created_at)
		SELECT t.id, t.id, step, m.kind, 0, m.content, m.tool, m.calls::jsonb, t.created_at
		FROM tasks t, generate_series(1, t.steps) step, LATERAL (VALUES
			(1, 'prompt', t.title || ', which has failed since commit ' || md5(t.id), '', NULL),
			(2, 'reply', repeat('The **build** of ' || t.id || ' stops in the linker. ', 5), '', '[{"name": "terminal", "arguments": "{\"command\": \"make\"}"}]'),
			(3, 'result', json_build_object('output', repeat('compiling ' || md5(t.id || step) || E'\n', 20), 'exit_code', 0)::text, 'terminal', NULL)
		) m (place, kind, content, tool, calls)
		WHERE m.kind <> 'prompt' OR step = 1 ORDER BY t.arrival, step, m.place`)
	s.exec(`INSERT INTO model_calls (task_id, root_id, key, role, provider, model, choice, outcome, input_tokens, cached_tokens, output_tokens,
			cost_usd, reserved_usd, started_at)
		SELECT t.id, t.id, t.id || step, (ARRAY['turn', 'review', 'subagent'])[step % 3 + 1], 'custom', 'a-model', 0, 'ok', 4000, 3000, 200, 0.004, 0, t.created_at
		FROM tasks t, generate_series(1, t.steps) step`)
	for i := range benchSkills {
		name := fmt.Sprint("skill-", i)
		file, content := "skills/"+name+"/SKILL.md", skillText(name, "Repair the build of "+name+". "+strings.Repeat("\nRun make, and read the first error.", 40))
		s.write(file, content, "the turn took many steps")
		require.NoError(s.t, os.Chtimes(s.Path(file), time.Time{}, time.Now().Add(-time.Hour)))
		if i%20 == 0 {
			s.prove(name, content, 8)
		}
	}
	s.exec(`INSERT INTO skill_uses (name, task_id) SELECT 'skill-' || arrival % $1, id FROM tasks`, benchSkills)
	for i := range 20 {
		s.write("memories/MEMORY.md", strings.Repeat("A fact.\n§\n", i)+fmt.Sprint("Fact ", i), "the user said so")
	}
	for i := range 50 {
		s.job(fmt.Sprint("job-", i), "Sum up the builds.", 200)
	}
	require.NoError(s.t, recall.Index{DB: s.DB}.Rebuild(s.t.Context()))
	s.exec(`VACUUM ANALYZE`)
}

// BenchmarkPages times each page over HTTP, from the request to the last byte. The slowest includes the first.
func BenchmarkPages(b *testing.B) {
	s := newSite(b)
	s.fill()
	for _, page := range [][2]string{
		{"tasks", "/"}, {"oldest tasks", "/?before=40"}, {"unfinished tasks", "/?show=unfinished"}, {"task", "/tasks/s5000"}, {"long task", "/tasks/s1"},
		{"conversations", "/conversations"}, {"oldest conversations", "/conversations?page=333"}, {"long conversation", "/conversations/s1"},
		{"search", "/conversations?q=build+of+service+4711"}, {"learned", "/learned"},
		{"skills", "/skills"}, {"last skills", "/skills?page=66"}, {"skill search", "/skills?q=repair+build"}, {"skill", "/skills/skill-20"},
		{"memory", "/memory"}, {"routines", "/routines"}, {"routine", "/routines/" + routine.IDFrom("job-0")},
		{"usage", "/usage"}, {"90 days of usage", "/usage?days=90"},
	} {
		b.Run(page[0], func(b *testing.B) {
			var took []float64
			for b.Loop() {
				start := time.Now()
				s.get(page[1])
				took = append(took, time.Since(start).Seconds()*1000)
			}
			slices.Sort(took)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(took[0], "fastest-ms")
			b.ReportMetric(took[len(took)/2], "median-ms")
			b.ReportMetric(took[len(took)-1], "slowest-ms")
		})
	}
}
