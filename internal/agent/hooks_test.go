package agent

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/store"
)

func TestALateCancelFindsTheHooksThatTheTurnEndedWith(t *testing.T) {
	for name, c := range map[string]struct {
		replies int
		first   Ending
	}{
		"answered":            {2, Ending{Step: Step{Number: 2}, Status: api.Completed}},
		"answer refused":      {4, Ending{Step: Step{Number: 4}, Status: api.Blocked}},
		"turn refused":        {0, Ending{Step: Step{Number: 1}, Status: api.Blocked}},
		"model failed":        {2, Ending{Step: Step{Number: 3}, Status: api.Failed}},
		"no budget at all":    {0, Ending{Step: Step{Number: 1}, Status: api.Budget}},
		"canceled both times": {2, Ending{Status: api.Canceled}},
	} {
		r := &run{Task: store.Task{Status: c.first.Status, Steps: c.replies}}
		assert.Equal(t, c.first.Number, r.endingStep(c.first), name)
		assert.Equal(t, c.first.Number, r.endingStep(Ending{Status: api.Canceled}), name)
	}
}
