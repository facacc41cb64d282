package activities

import (
	"context"

	"github.com/herma-agent/herma/internal/agent"
)

// Tried is the result of a local activity that starts a step. If the step is not done, its activity takes it over.
type Tried[Out any] struct {
	Done   bool `json:"done"`
	Result Out  `json:"result,omitzero"`
}

// TryBegin starts [Activities.Begin] inside the workflow task.
func (a *Activities) TryBegin(ctx context.Context, start agent.Start) (Tried[agent.Begun], error) {
	return try(ctx, a.HeadStarts, start, a.Agent.Begin), nil
}

// TryCallModel starts [Activities.CallModel] inside the workflow task.
func (a *Activities) TryCallModel(ctx context.Context, step agent.Step) (Tried[agent.Decision], error) {
	return try(ctx, a.HeadStarts, step, a.Agent.Think), nil
}

// TryRunTool starts [Activities.RunTool] inside the workflow task.
func (a *Activities) TryRunTool(ctx context.Context, call agent.Call) (Tried[agent.CallOutcome], error) {
	return try(ctx, a.HeadStarts, call, a.Agent.RunTool), nil
}

// TryConclude starts [Activities.Conclude] inside the workflow task.
func (a *Activities) TryConclude(ctx context.Context, request agent.Conclusion) (Tried[agent.Concluded], error) {
	return try(ctx, a.HeadStarts, request, a.Agent.Conclude), nil
}

// TryFinish starts [Activities.Finish] inside the workflow task.
func (a *Activities) TryFinish(ctx context.Context, request agent.Finish) (Tried[agent.Finished], error) {
	return try(ctx, a.HeadStarts, request, a.Agent.Finish), nil
}
