package workflows

import (
	"context"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"

	"github.com/herma-agent/herma/activities"
	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/agent"
)

// stepsAfterCancel cancels a turn on host during one of its activities, and returns those that follow.
func stepsAfterCancel(t *testing.T, host, during string) (steps []string) {
	t.Helper()
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestWorkflowEnvironment()
	// Without head starts, each local activity leaves its step to one of those below.
	env.RegisterActivity(&activities.Activities{})
	for name, result := range map[string]any{
		"Begin":     agent.Begun{TaskID: "t_1", Host: host, Checkpoints: true},
		"CallModel": agent.Decision{},
		"Finish":    agent.Finished{Task: api.Task{Status: api.Canceled}},
		"Conclude":  agent.Concluded{},
	} {
		env.RegisterActivityWithOptions(func(context.Context, any) (any, error) {
			if name == during {
				steps = nil
				env.CancelWorkflow()
				return nil, activity.ErrResultPending
			}
			steps = append(steps, name)
			return result, nil
		}, activity.RegisterOptions{Name: name, DisableAlreadyRegisteredCheck: true})
	}
	env.ExecuteWorkflow(Turn, api.TurnInput{TaskID: "t_1", Host: host}, (*Progress)(nil))
	assert.True(t, temporal.IsCanceledError(env.GetWorkflowError()), env.GetWorkflowError())
	return steps
}

func TestACanceledTurnIsConcludedIfASprintMayHaveGoneFurther(t *testing.T) {
	for _, during := range []string{"Begin", "CallModel"} {
		assert.Equal(t, []string{"Finish", "Conclude"}, stepsAfterCancel(t, "", during), during)
	}
}

// Its host may be gone, and the conversation's next turn waits for this one.
func TestACanceledTurnThatOnlyReadDoesNotWaitForItsHost(t *testing.T) {
	assert.Equal(t, []string{"Finish"}, stepsAfterCancel(t, "laptop", "CallModel"))
}
