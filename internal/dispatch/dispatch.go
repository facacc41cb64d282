// Package dispatch hands stored tasks to their workflows. Doing so twice does no harm,
// so a client does it at once, and a worker does it for any task that still waits.
package dispatch

import (
	"cmp"
	"context"
	"regexp"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/text"
)

const (
	// WorkflowTaskTimeout is how long a workflow waits for a worker that died in the middle of deciding.
	WorkflowTaskTimeout = 5 * time.Second
	// ReusePolicy lets a task's workflow start again only if it failed before it could close the task.
	ReusePolicy = enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE_FAILED_ONLY
)

// Attributes are the search attributes of a conversation's workflows.
func Attributes(sessionID, source string) []temporal.SearchAttributeUpdate {
	return []temporal.SearchAttributeUpdate{
		temporal.NewSearchAttributeKeyKeyword(api.SessionAttribute).ValueSet(api.SessionLabel(sessionID)),
		temporal.NewSearchAttributeKeyKeyword(api.SourceAttribute).ValueSet(source),
	}
}

// OfProfile is the search attribute that goes with [Attributes]. No name is the default profile's.
func OfProfile(name string) temporal.SearchAttributeUpdate {
	return temporal.NewSearchAttributeKeyKeyword(api.ProfileAttribute).ValueSet(cmp.Or(name, home.DefaultProfile))
}

func (d Dispatcher) attributes(sessionID, source string) temporal.SearchAttributes {
	return temporal.NewSearchAttributes(append(Attributes(sessionID, source), OfProfile(d.Profile))...)
}

var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>#~|&]")

// Literal makes a summary of a line of text. The Temporal UI reads summaries as Markdown, and wants them short.
func Literal(line string) string {
	return markup.ReplaceAllString(text.Head(line, 150), `\$0`)
}

// Dispatcher starts workflows on one task queue.
type Dispatcher struct {
	DB        *store.Store
	Temporal  client.Client
	TaskQueue string
	Profile   string
}

// Turns submits every waiting turn of a conversation to its Session, in order of arrival.
// So a turn whose own submission was lost still comes before later ones.
func (d Dispatcher) Turns(ctx context.Context, sessionID string) error {
	queued, err := d.DB.QueuedTurns(ctx, sessionID)
	if err != nil || len(queued) == 0 {
		return err
	}
	turns := make([]api.Submission, len(queued))
	for i, row := range queued {
		turns[i] = api.Submission{TaskID: row.ID, Host: row.Host, Summary: row.Title}
	}
	options := d.options(api.SessionWorkflowID(sessionID), sessionID, queued[0].Source, queued[0].Title)
	_, err = d.Temporal.UpdateWithStartWorkflow(ctx, client.UpdateWithStartWorkflowOptions{
		StartWorkflowOperation: d.Temporal.NewWithStartWorkflowOperation(options, api.SessionWorkflow, api.SessionInput{}),
		// The Session drops repeats itself. A fixed update id would be answered by a run that has since been terminated.
		UpdateOptions: client.UpdateWorkflowOptions{UpdateName: api.SubmitUpdate, Args: []any{turns}, WaitForStage: client.WorkflowUpdateStageAccepted},
	})
	return err
}

// Stored starts the workflow of a task that is not a turn.
func (d Dispatcher) Stored(ctx context.Context, workflow string, row store.OpenTasksRow) error {
	options := d.options(row.WorkflowID, row.SessionID, row.Source, row.Title)
	_, err := d.Temporal.ExecuteWorkflow(ctx, options, workflow, api.Submission{TaskID: row.ID, Host: row.Host, Summary: row.Title})
	return err
}

func (d Dispatcher) options(id, sessionID, source, summary string) client.StartWorkflowOptions {
	return client.StartWorkflowOptions{
		ID: id, TaskQueue: d.TaskQueue, StaticSummary: Literal(summary),
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
		WorkflowTaskTimeout:      WorkflowTaskTimeout,
		TypedSearchAttributes:    d.attributes(sessionID, source),
	}
}
