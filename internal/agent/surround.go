package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/crashpoint"
	"github.com/herma-agent/herma/internal/ledger"
	"github.com/herma-agent/herma/internal/memory"
	"github.com/herma-agent/herma/internal/model"
	"github.com/herma-agent/herma/internal/shell"
	"github.com/herma-agent/herma/internal/site"
	"github.com/herma-agent/herma/internal/skill"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/text"
	"github.com/herma-agent/herma/internal/todo"
	"github.com/herma-agent/herma/internal/tool"
)

const (
	// A result may show a byte for each three tokens of the window, within these bounds.
	minOutputBytes, maxOutputBytes = 2_000, 30_000
	// scriptOutputBytes is for a result that only a script reads.
	scriptOutputBytes = 1 << 20
)

// occasion is one call being carried out: one of a reply's, or one that such a call's script makes.
type occasion struct {
	Call
	// scripted counts a script's calls from 1.
	scripted int
	// fromWorkspace starts it in the task's folder, wherever the terminal has moved.
	fromWorkspace bool
	// intent is what this attempt found. setIntent replaces it, and counts 0 if another attempt has done so.
	intent    []byte
	setIntent func(ctx context.Context, q *store.Queries, found, intent []byte) (int64, error)
}

func (o occasion) key() string {
	if o.scripted > 0 {
		return fmt.Sprintf("%s/%d", o.Call.key(), o.scripted)
	}
	return o.Call.key()
}

func (o occasion) job() shell.Job {
	job := shell.Job{Task: o.TaskID, Name: fmt.Sprintf("%d.%d", o.Number, o.Position)}
	if o.scripted > 0 {
		return tool.ScriptJob(job, o.scripted)
	}
	return job
}

// surround gathers what a tool may use.
func (a *Agent) surround(ctx context.Context, r *run, session store.Session, o occasion) (*tool.Call, error) {
	latest, err := a.DB.LatestContext(ctx, r.SessionID)
	if err != nil {
		return nil, err
	}
	cause := "during the task: " + r.Title
	if r.settings.Trigger != "" {
		cause = r.settings.Trigger.Reason()
	} else if r.Kind == api.KindCurator {
		cause = "the curator's model judged it better so"
	}
	call := &tool.Call{
		Reach: a.reach(r), Conversation: r.SessionID, ID: o.key(), Job: o.job(),
		CommandTimeout: r.settings.CommandTimeout, Deadline: r.deadline(),
		OutputBytes: min(max(r.limits(latest).Window/3, minOutputBytes), maxOutputBytes),
		SpillPath:   filepath.Join(a.Home.Outputs(), r.family(), o.outputName(r)+".txt"),
		Seen:        seenFiles{db: a.DB, session: session}, Browsers: a.Browsers,
		Change: ledger.Change{Key: o.key(), Author: r.author, Cause: cause, TaskID: r.ID, SessionID: r.SessionID},
		Memory: memory.Files{Ledger: a.Ledger, Limits: r.settings.Memory, Audience: r.settings.Policy.Audience},
		Recall: a.Recall,
		Post:   tool.Post{DB: a.DB.Queries, TaskID: r.ID, SessionID: r.conversation()},
		Skills: skill.Library{Ledger: a.Ledger, Settings: r.settings.Skills},
		Intent: o.intent,
	}
	// Background work tends skills that it could not follow itself.
	if !r.author.Background() {
		call.Skills.Has = a.Tools.Offered(&call.Reach)
	}
	if o.scripted > 0 {
		call.OutputBytes, call.Scripted = scriptOutputBytes, true
	}
	a.empower(call, r, session, o)
	return call, json.Unmarshal(session.Todos, &call.Todos)
}

// outputName keeps apart the files of a turn and of its subagents, which share a folder so that each can read the others'.
func (o occasion) outputName(r *run) string {
	if r.ID == r.family() {
		return o.job().Name
	}
	return r.ID + "." + o.job().Name
}

// empower gives a call what only the runtime can do.
func (a *Agent) empower(call *tool.Call, r *run, session store.Session, o occasion) {
	call.Site = func(ctx context.Context) (*site.Site, error) {
		return a.Sites.Open(ctx, site.Task{ID: r.ID, RootID: r.family(), Policy: r.settings.Policy, Workdir: session.Workdir, Cwd: session.Cwd})
	}
	call.Env = func(ctx context.Context, s *site.Site) ([]string, error) { return a.commandEnv(ctx, r, s) }
	call.Admit = func(ctx context.Context, proposal tool.Proposal) (tool.Permit, error) {
		return a.admitCommand(ctx, r, o, proposal)
	}
	call.BeforeChange = func(ctx context.Context, s *site.Site, paths ...string) error { return a.checkpoint(ctx, r, s, paths) }
	call.Look = func(ctx context.Context, image []byte, asked string) (string, error) {
		return a.look(ctx, r, o, image, asked)
	}
	call.Digest = func(ctx context.Context, asked, material string) (string, error) {
		return a.digestHits(ctx, r, o, asked, material)
	}
	call.Meter = func(ctx context.Context, role, name string, request func(context.Context) (model.Usage, error)) error {
		return a.meter(ctx, r, o, role, name, request)
	}
	call.Ask = func(ctx context.Context, index int, asked tool.Question) (string, error) {
		return a.askUser(ctx, r, o, index, asked)
	}
	call.Delegate = func(ctx context.Context, assignments []tool.Assignment) ([]api.Task, error) {
		return a.delegate(ctx, r, session, o.key(), assignments)
	}
	call.Invoke = func(ctx context.Context, number int, request model.Call) (tool.Result, error) {
		return a.invoke(ctx, r, o.Call, number, request)
	}
	call.Jobs = func() tool.Jobs { return a.cronJobs(r, session.Workdir) }
	call.SetTodos = func(ctx context.Context, list todo.List) error {
		return a.DB.SetTodos(ctx, r.SessionID, []byte(text.JSON(list)))
	}
	call.Intend = func(ctx context.Context, intent any) error {
		encoded := []byte(text.JSON(intent))
		if stored, err := o.setIntent(ctx, a.DB.Queries, o.intent, encoded); err != nil {
			return err
		} else if stored == 0 {
			return errOvertaken
		}
		o.intent = encoded
		crashpoint.Reach(crashpoint.IntentStored)
		return nil
	}
}

func (a *Agent) reach(r *run) tool.Reach {
	return tool.Reach{
		Policy: r.settings.Policy, Config: sync.OnceValue(a.learnSecrets), Secrets: a.Keys, Path: r.settings.Path, MCP: a.MCP,
		Main: func() model.Endpoint {
			main, _ := a.withKey(r.settings.Models[0])
			return main
		},
	}
}

// seenFiles implements [tool.Versions] for one conversation.
type seenFiles struct {
	db      *store.Store
	session store.Session
}

func (s seenFiles) file(path string) string {
	return store.Hash([]byte(s.session.Place + "\x00" + path))
}

func (s seenFiles) Last(ctx context.Context, path string) (string, error) {
	return s.db.SeenFile(ctx, s.session.ID, s.file(path))
}

func (s seenFiles) Note(ctx context.Context, path, hash string) error {
	return s.db.NoteSeenFile(ctx, store.NoteSeenFileParams{SessionID: s.session.ID, File: s.file(path), Hash: hash})
}
