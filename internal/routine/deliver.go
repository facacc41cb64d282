package routine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/outbox"
	"github.com/herma-agent/herma/internal/store"
	"github.com/herma-agent/herma/internal/task"
)

// everywhere stands for the home chat of each app that is set up.
const everywhere = "all"

// address checks where a routine delivers, and turns "origin", which is the default, into the chat that it is made from.
// An app's home chat is looked up at each run.
func (b Book) address(ctx context.Context, r *Routine) error {
	var places []string
	for spec := range strings.SplitSeq(cmp.Or(strings.TrimSpace(r.Deliver), outbox.Origin), ",") {
		var to outbox.Address
		var err error
		switch strings.ToLower(strings.TrimSpace(spec)) {
		case everywhere:
			places = append(places, everywhere)
		case outbox.Origin:
			if to, err = outbox.OriginOf(ctx, b.DB, b.TaskID); err != nil && !errors.Is(err, outbox.ErrNowhere) {
				return err
			}
		default:
			if to, err = outbox.Parse(spec); err != nil {
				return task.Invalid("%v", err)
			}
		}
		if !to.IsLocal() && !slices.Contains(places, to.String()) {
			places = append(places, to.String())
		}
	}
	if len(places) > maxItems {
		return task.Invalid("a routine delivers to at most %d chats", maxItems)
	}
	r.Deliver = cmp.Or(strings.Join(places, ","), outbox.Local)
	return nil
}

// chats returns where the routine delivers as things stand, and why any of its places is no chat.
func (r Routine) chats(ctx context.Context, q *store.Queries, cfg *config.Config) (chats []outbox.Address, faults []string) {
	for spec := range strings.SplitSeq(r.Deliver, ",") {
		specs := []string{spec}
		if spec == everywhere {
			if specs = slices.DeleteFunc(config.ChatApps(), func(app string) bool { return !cfg.Bot(app).On }); len(specs) == 0 {
				faults = append(faults, "no chat app is set up, which `herma gateway setup` does")
			}
		}
		for _, spec := range specs {
			if to, err := outbox.Resolve(ctx, q, cfg, spec, ""); err != nil {
				faults = append(faults, err.Error())
			} else if !to.IsLocal() && !slices.Contains(chats, to) {
				chats = append(chats, to)
			}
		}
	}
	return chats, faults
}

// isSilent reports whether an answer asks not to be delivered. A marker inside a report does not.
func isSilent(answer string) bool {
	lines := strings.Split(strings.ToUpper(strings.TrimSpace(answer)), "\n")
	isMarker := func(line string) bool {
		return slices.Contains([]string{"[SILENT]", "SILENT", "NO_REPLY", "NO REPLY"}, strings.Trim(line, " \t\r*`."))
	}
	return lines[0] == "" || strings.HasPrefix(lines[0], "[SILENT]") || isMarker(lines[0]) || isMarker(lines[len(lines)-1])
}

// message is what the owner is sent of a run, or nothing.
func (r Routine) message(run api.RoutineRun) string {
	var head string
	switch run.Status {
	case api.RunOK:
		head = r.Name
	case api.RunFailed:
		head = fmt.Sprintf("%s failed: %s", r.Title(), run.Error)
	case api.RunBudget, api.RunBlocked:
		head = fmt.Sprintf("%s stopped: %s", r.Title(), run.Error)
	default:
		return ""
	}
	parts := slices.Concat([]string{head, run.Output}, run.Notes)
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

// noteDelivery says in a run's report what has come of its messages. A result that has not arrived is not "ok".
func noteDelivery(ctx context.Context, q *store.Queries, run *api.RoutineRun, keys []string) error {
	failed, pending := run.DeliveryError != "", false
	for _, key := range keys {
		state, err := outbox.StateOf(ctx, q, key)
		if errors.Is(err, store.ErrNotFound) || state.Status == outbox.Sent {
			continue
		} else if err != nil {
			return err
		}
		failed, pending = failed || state.Status == outbox.Failed, true
		run.DeliveryError = cmp.Or(run.DeliveryError, state.Why)
	}
	switch {
	case run.Status != api.RunOK:
	case failed:
		run.Status = api.RunUndelivered
	case pending:
		run.Status = api.RunDelivering
	}
	return nil
}
