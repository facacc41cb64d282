package dashboard

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/approval"
	"github.com/herma-agent/herma/internal/question"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
	"github.com/herma-agent/herma/starter"
)

// maxApprovals bounds those that one page shows.
const maxApprovals = 100

// taskRow is a task in a list.
type taskRow struct {
	api.Task
	Source string
}

// State is its status, or "waiting" for one that runs and is held up.
func (t taskRow) State() string {
	if t.Waiting != "" {
		return "waiting"
	}
	return string(t.Status)
}

// Took is zero until the task has ended.
func (t taskRow) Took() time.Duration {
	if t.FinishedAt == nil {
		return 0
	}
	return t.FinishedAt.Sub(t.CreatedAt)
}

// Tokens counts input and output.
func (t taskRow) Tokens() int64 { return t.Usage.InputTokens + t.Usage.OutputTokens }

// asks are what waits for the user. They come oldest first, so that a new one never takes the place of one that is being read.
type asks struct {
	Approvals []api.Approval
	Questions []api.Question
	// Titles names, by id, the tasks that ask. On a task's own page it leaves that one out.
	Titles map[string]string
}

func (d *dashboard) nameAskers(ctx context.Context, a *asks, except string) error {
	var ids []string
	for _, waiting := range a.Approvals {
		ids = append(ids, waiting.TaskID)
	}
	for _, waiting := range a.Questions {
		ids = append(ids, waiting.TaskID)
	}
	if ids = slices.DeleteFunc(ids, func(id string) bool { return id == except }); len(ids) == 0 {
		return nil
	}
	askers, err := task.Reports(ctx, d.DB.Queries, ids)
	a.Titles = map[string]string{}
	for _, asker := range askers {
		a.Titles[asker.ID] = cmp.Or(asker.Title, "Untitled")
	}
	return err
}

type tasksBody struct {
	Asks  asks
	Show  string
	Tabs  []link
	Tasks []taskRow
	Pager pager
}

func (d *dashboard) tasks(v visit) (_ page, err error) {
	ctx := v.Context()
	var body tasksBody
	body.Show, body.Tabs, err = v.choose("show", choice{"", "Asked for"}, choice{"open", "Running"}, choice{"unfinished", "Unfinished"}, choice{"background", "Background"})
	if err != nil {
		return page{}, err
	}
	before, err := v.before()
	if err != nil {
		return page{}, err
	}
	rows, err := d.DB.TaskPage(ctx, store.TaskPageParams{Before: before, Which: body.Show, AtMost: pageSize + 1})
	if err != nil {
		return page{}, err
	}
	rows, body.Pager = pageByKey(v, rows, pageSize, func(row store.TaskPageRow) int64 { return row.Arrival })
	if body.Tasks, err = d.describeTasks(ctx, rows); err != nil {
		return page{}, err
	}
	if body.Asks.Approvals, err = d.Client.Approvals(ctx, starter.ApprovalFilter{Limit: maxApprovals}); err != nil {
		return page{}, err
	}
	slices.Reverse(body.Asks.Approvals)
	if body.Asks.Questions, err = d.Client.Questions(ctx); err != nil {
		return page{}, err
	}
	err = d.nameAskers(ctx, &body.Asks, "")
	return page{Template: "tasks", Section: "Tasks", Title: "Tasks", Live: true, Body: body}, err
}

func (d *dashboard) describeTasks(ctx context.Context, rows []store.TaskPageRow) ([]taskRow, error) {
	ids, sources := make([]string, len(rows)), map[string]string{}
	for i, row := range rows {
		ids[i], sources[row.ID] = row.ID, row.Source
	}
	reports, err := task.Reports(ctx, d.DB.Queries, ids)
	tasks := make([]taskRow, len(reports))
	for i, report := range reports {
		tasks[i] = taskRow{report, sources[report.ID]}
	}
	return tasks, err
}

type taskBody struct {
	taskRow
	HasTemporalUI bool
	Asks          asks
	Transcript    transcriptView
	// Unread was sent to the task, which has not come to it yet.
	Unread []entry
	// Settled are the approvals that wait no more.
	Settled []api.Approval
	// Children are its latest subagents, reviews and trials, and Changes what it and they have learned.
	Children []taskRow
	Changes  []changeRow
}

// CanSteer reports whether the task takes further words from the user.
func (t taskBody) CanSteer() bool { return t.Kind == api.KindTurn && !t.Status.Final() }

func (d *dashboard) task(v visit) (page, error) {
	ctx := v.Context()
	// The task is read first, so that no message of one that has ended can be missed.
	report, err := task.Report(ctx, d.DB.Queries, v.PathValue("id"))
	if err != nil {
		return page{}, err
	}
	row, err := d.DB.GetTask(ctx, report.ID)
	if err != nil {
		return page{}, err
	}
	body := taskBody{taskRow: taskRow{report, row.Source}, HasTemporalUI: d.Services.Temporal.UIURL != "" && row.RunID != ""}
	if body.Transcript, err = d.transcript(v, row.LogID, row.ID); err != nil {
		return page{}, err
	}
	for _, read := range []func(visit, *taskBody) error{d.readUnread, d.readAsks, d.readOutcome} {
		if err := read(v, &body); err != nil {
			return page{}, err
		}
	}
	p := page{Template: "task", Section: "Tasks", Title: report.Title, Live: true, Body: body}
	if !report.Status.Final() {
		p.TaskID = report.ID
	}
	return p, nil
}

func (d *dashboard) readUnread(v visit, body *taskBody) error {
	rows, err := d.DB.UnreadInbox(v.Context(), readChars, body.ID)
	for _, row := range rows {
		unread := entry{ID: row.ID, Kind: row.Kind}
		unread.Text, _ = d.shorten(row.Content, maxTextBytes)
		body.Unread = append(body.Unread, unread)
	}
	return err
}

func (d *dashboard) readAsks(v visit, body *taskBody) error {
	rows, err := d.DB.TaskApprovals(v.Context(), body.ID, maxApprovals)
	if err != nil {
		return err
	}
	for _, row := range slices.Backward(rows) {
		if row.Status == api.Pending {
			body.Asks.Approvals = append(body.Asks.Approvals, approval.Report(row))
		} else {
			body.Settled = append(body.Settled, approval.Report(row))
		}
	}
	if body.Asks.Questions, err = question.Open(v.Context(), d.DB.Queries, body.ID); err != nil {
		return err
	}
	return d.nameAskers(v.Context(), &body.Asks, body.ID)
}

func (d *dashboard) readOutcome(v visit, body *taskBody) error {
	children, err := d.DB.ChildTaskPage(v.Context(), body.ID, pageSize)
	if err != nil {
		return err
	}
	rows, ids := make([]store.TaskPageRow, len(children)), []string{body.ID}
	for i, child := range children {
		rows[i], ids = store.TaskPageRow(child), append(ids, child.ID)
	}
	if body.Children, err = d.describeTasks(v.Context(), rows); err != nil {
		return err
	}
	changes, err := d.DB.ChangePage(v.Context(), store.ChangePageParams{Before: newest, TaskIds: ids, NotBy: []string{}, AtMost: changesPerPage})
	if err != nil {
		return err
	}
	body.Changes, err = d.describeChanges(v.Context(), changes)
	return err
}

// openInTemporal makes its link only when asked, since one that signs the browser in works once and not for long.
func (d *dashboard) openInTemporal(w http.ResponseWriter, r *http.Request) error {
	found, err := task.Report(r.Context(), d.DB.Queries, r.PathValue("id"))
	if err != nil {
		return err
	}
	if d.Services.Temporal.UIURL == "" {
		return task.Invalid("Temporal runs elsewhere: set temporal.ui_url to the address of its UI")
	}
	address, err := d.Services.UILink(d.Home, found)
	if err == nil {
		http.Redirect(w, r, address, http.StatusSeeOther)
	}
	return err
}
