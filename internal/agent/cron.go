package agent

import (
	"github.com/herma-agent/herma/internal/routine"
	"github.com/herma-agent/herma/internal/tool"
)

// cronJobs returns the user's jobs, as far as a task that works in workdir may handle them.
func (a *Agent) cronJobs(r *run, workdir string) tool.Jobs {
	book := routine.Book{DB: a.DB.Queries, Home: a.Home, Config: a.learnSecrets(), Host: r.Host, TaskID: r.ID}
	return routine.NewDelegate(book, r.settings, workdir)
}
