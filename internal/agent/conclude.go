package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/herma-agent/herma/api"
	"github.com/herma-agent/herma/internal/checkpoint"
	"github.com/herma-agent/herma/internal/config"
	"github.com/herma-agent/herma/internal/crashpoint"
	"github.com/herma-agent/herma/internal/policy"
	"github.com/herma-agent/herma/internal/process"
	"github.com/herma-agent/herma/internal/prompt"
	"github.com/herma-agent/herma/internal/site"
	"github.com/herma-agent/herma/internal/text"
)

// maxSendBacks is how often hooks may send one turn back to work.
const maxSendBacks = 3

// Conclude does what must be done on a turn's own machine when it ends: the hooks, and the
// closing snapshot. It comes before [Agent.Finish] for an answer, and after it for any other ending.
func (a *Agent) Conclude(ctx context.Context, request Conclusion) (Concluded, error) {
	r, err := a.load(ctx, request.TaskID)
	if err != nil {
		return Concluded{}, err
	}
	if r.Kind == api.KindReview && a.Reviewed != nil {
		return Concluded{}, a.tolerate(ctx, r, "the turn, to be kept as a case,", a.Reviewed(ctx, r.Task))
	}
	if r.fleeting() {
		a.release(ctx, r)
		return Concluded{}, nil
	}
	if !r.facesUser || r.StartedAt == nil {
		return Concluded{}, nil
	}
	if r.Status.Final() {
		// The user has been told, and what they edit from now on is not the turn's. So hooks come after.
		if err := a.lay(ctx, r); err != nil {
			return Concluded{}, err
		}
	}
	objection, err := a.endHooks(ctx, r, request.Ending)
	if err != nil {
		return Concluded{}, err
	}
	var concluded Concluded
	if objection != "" && r.Status == api.Running {
		if request.SentBack < maxSendBacks {
			next := Step{TaskID: r.ID, Number: request.Number + 1}
			return Concluded{Again: true}, addNotice(ctx, a.DB.Queries, r, next, hookNotice, prompt.HookObjection(objection))
		}
		concluded.Refusal = fmt.Sprintf("a hook refused the answer %d times: %s", maxSendBacks+1, text.Preview(objection, 500))
	}
	return concluded, a.seal(ctx, r)
}

// lay puts a task that has ended to rest on this machine, whichever worker closed it.
func (a *Agent) lay(ctx context.Context, r *run) error {
	a.halt(ctx, r.ID)
	if r.Status == api.Canceled || r.fleeting() {
		a.release(ctx, r)
	}
	return a.seal(ctx, r)
}

// release ends what would outlive a turn that is left to finish.
func (a *Agent) release(ctx context.Context, r *run) {
	process.StopTask(ctx, a.Home, r.ID)
	if r.fleeting() {
		a.Browsers.Release(r.SessionID)
	}
}

// seal takes a turn's closing snapshot, unless it has one.
func (a *Agent) seal(ctx context.Context, r *run) error {
	limits := r.settings.Policy.Checkpoints
	if limits == nil || !r.facesUser {
		return nil
	}
	err := policy.Checkpoints(a.Home, *limits).Seal(ctx, r.ID)
	crashpoint.Reach(crashpoint.SnapshotTaken)
	return a.toleratingCheckpoint(ctx, r, err)
}

// checkpoint snapshots a workspace on this machine, unless the turn or a subagent of its has done so.
func (a *Agent) checkpoint(ctx context.Context, r *run, s *site.Site, paths []string) error {
	limits, workspace := r.settings.Policy.Checkpoints, s.HostWorkspace()
	if limits == nil || workspace == "" {
		return nil
	}
	// A container has the workspace at another path.
	var inside []string
	for _, path := range paths {
		if below, ok := strings.CutPrefix(path, s.Workspace+"/"); ok {
			inside = append(inside, below)
		}
	}
	// By this folder the sweep finds a turn that no workflow lives to conclude.
	if err := os.MkdirAll(filepath.Join(a.Home.Spool(), r.RootID), 0o700); err != nil {
		return err
	}
	err := policy.Checkpoints(a.Home, *limits).Open(ctx, r.RootID, workspace, inside...)
	crashpoint.Reach(crashpoint.SnapshotTaken)
	return a.toleratingCheckpoint(ctx, r, err)
}

// toleratingCheckpoint lets the work go on without a snapshot, and tells the user.
func (a *Agent) toleratingCheckpoint(ctx context.Context, r *run, err error) error {
	skipped, isSkipped := errors.AsType[*checkpoint.SkippedError](err)
	switch {
	case err == nil, errors.Is(err, checkpoint.ErrNone), isSkipped && skipped.Repeated:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case isSkipped:
		return a.notify(ctx, r, skipped.Error())
	}
	return a.notify(ctx, r, "the checkpoint failed: "+err.Error())
}

// SweepCheckpoints drops snapshots that are old, or past the store's size.
func (a *Agent) SweepCheckpoints(ctx context.Context) error {
	cfg, err := config.Load(a.Home)
	if err != nil {
		return err // The default size might drop what the user means to keep.
	}
	return policy.Checkpoints(a.Home, policy.CheckpointLimits(cfg)).Prune(ctx, outputLifetime)
}
