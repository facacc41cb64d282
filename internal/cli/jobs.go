package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"

	"golang.org/x/term"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/text"
)

// followJob shows a job's progress on stderr until it ends. Ctrl-C cancels the job, and a second one leaves at once.
func (a *app) followJob(ctx context.Context, id string) (api.Job, error) {
	var last string
	wipe := func() {
		if a.errTerm && last != "" {
			fmt.Fprint(os.Stderr, "\r\x1b[K")
		}
	}
	defer wipe()
	show := func(job api.Job) {
		if job.Progress.Note == "" || job.Status.Final() {
			return
		}
		if a.errTerm {
			line := bar(job.Progress) + job.Progress.Note
			if job.Trials > 0 {
				line += " · " + text.Count(job.Trials, "trial")
			}
			width, _, _ := term.GetSize(int(os.Stderr.Fd()))
			fmt.Fprint(os.Stderr, "\r\x1b[K"+text.Preview(text.Printable(line+" · "+spent(job.Usage)), cmp.Or(width, 80)-1))
		} else if job.Progress.Note != last {
			a.aside("%s", job.Progress.Note)
		}
		last = job.Progress.Note
	}
	notice := func(line string) {
		wipe()
		a.aside("herma: %s", line)
	}
	interruptible, stop := signal.NotifyContext(ctx, os.Interrupt)
	ended, err := a.client.FollowJob(interruptible, id, show, notice)
	interrupted := interruptible.Err() != nil
	if stop(); err == nil || !interrupted {
		return ended, err
	}
	notice("canceling")
	if err := a.client.Cancel(ctx, id); err != nil {
		return ended, err
	}
	return a.client.FollowJob(ctx, id, nil, notice)
}

func bar(progress api.Progress) string {
	const width = 10
	if progress.Total <= 0 {
		return ""
	}
	full := min(max(width*progress.Done/progress.Total, 0), width)
	return strings.Repeat("█", full) + strings.Repeat("░", width-full) + " "
}

// spent is money where the price is known, and otherwise tokens.
func spent(usage api.Usage) string {
	if usage.CostUSD != nil {
		return text.Dollars(*usage.CostUSD)
	}
	return text.Abridged(usage.InputTokens+usage.OutputTokens) + " tokens"
}
