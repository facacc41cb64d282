package routine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/internal/routine"
	"github.com/herma-agent/herma/internal/routine/jobsfile"
)

func TestAnAdoptedIntervalKeepsItsTimeOfDay(t *testing.T) {
	f := newFixture(t)
	f.Edit(jobsfile.Name, "\uFEFF\r\n"+`[{"name": "Beds", "prompt": "Water them.\r\nThen weed.", "next_run_at": "2026-09-15T09:00:00.38+00:00",`+
		"\r\n"+`"schedule": {"kind": "interval", "minutes": 1440}}]`+"\r\n")
	require.NoError(t, f.book.Adopt(t.Context()))
	r, err := f.book.SetPaused(t.Context(), routine.Ref{Name: "beds"}, false)
	require.NoError(t, err)
	assert.Equal(t, "Water them.\nThen weed.", r.Prompt)
	assert.Equal(t, "09:00:00", r.NextRunAt.UTC().Format(time.TimeOnly))
}
