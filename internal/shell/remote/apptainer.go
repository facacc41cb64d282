package remote

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"slices"

	"github.com/herma-agent/herma/internal/disk"
)

// apptainerFiles is the folder of all that an instance writes. The client runs in the target's folder
// and gets relative paths, since some of its flags split at commas and colons.
const apptainerFiles = "files"

var (
	// apptainerVariable matches what the client needs. Processes in the instance can read its environment, so it gets no more.
	apptainerVariable = regexp.MustCompile(`(?i)^(PATH|HOME|USER|TMPDIR|XDG_RUNTIME_DIR|DBUS_SESSION_BUS_ADDRESS|SSL_CERT_\w+|(HTTPS?|NO)_PROXY|(APPTAINER|SINGULARITY)_(CACHEDIR|CONFIGDIR|TMPDIR))=`)
	noCgroups         = regexp.MustCompile(`(?i)cgroup`)
)

// apptainer is an instance of Apptainer, or of Singularity.
type apptainer struct {
	target
	client client
}

func newApptainer(t target) (*apptainer, error) {
	env := slices.DeleteFunc(slices.Clone(t.options.Env), func(variable string) bool { return !apptainerVariable.MatchString(variable) })
	c := client{program: "apptainer", env: env, dir: t.path("")}
	if older := (client{"singularity", env, c.dir}); !c.installed() && older.installed() {
		c = older
	}
	return &apptainer{t, c}, t.requireContainerSettings()
}

func (a *apptainer) exec(ctx context.Context, script string) ([]byte, error) {
	return a.client.feed(ctx, script, "--quiet", "exec", "--no-privs", "--cleanenv", "--pwd=/", "instance://"+a.name, "sh", "-c", readScript)
}

func (a *apptainer) check(ctx context.Context) error {
	anywhere := a.client
	anywhere.dir = ""
	return anywhere.do(ctx, "instance", "list")
}

func (a *apptainer) running(ctx context.Context) (bool, error) {
	listing, err := a.client.run(ctx, "instance", "list", "--json", a.name)
	if err != nil {
		return false, err
	}
	var found struct{ Instances []struct{} }
	if err := json.Unmarshal(listing, &found); err != nil {
		return false, fmt.Errorf("read the list of instances: %w", err)
	}
	return len(found.Instances) > 0, nil
}

func (a *apptainer) start(ctx context.Context) error {
	overlay, scratch, workspace := apptainerFiles+"/overlay", apptainerFiles+"/scratch", apptainerFiles+"/workspace"
	for _, dir := range []string{overlay, scratch, workspace} {
		if err := os.MkdirAll(a.path(dir), 0o700); err != nil {
			return err
		}
	}
	flags, err := a.mountFlags("--bind")
	if err != nil {
		return err
	}
	if a.place.Mount == "" {
		flags = slices.Insert(flags, 0, bind{source: a.path(workspace), destination: workspaceMount}.flag())
	}
	if a.place.NoNetwork {
		flags = append(flags, "--net", "--network=none")
	}
	head := append([]string{
		"--quiet", "instance", "start", "--containall", "--no-privs", "--no-mount=hostfs,cwd", "--overlay=" + overlay, "--workdir=" + scratch,
	}, flags...)
	tail := []string{"--", a.place.Image, a.name}
	err = a.client.do(ctx, slices.Concat(head, limitFlags(a.place), tail)...)
	if err == nil || !noCgroups.MatchString(err.Error()) {
		return err
	}
	// Most clusters give users no cgroups, and leave limits to their scheduler.
	slog.Warn("the instance runs without its limits", "place", a.place.String(), "error", err)
	return a.client.do(ctx, slices.Concat(head, tail)...)
}

func (a *apptainer) stop(ctx context.Context) error {
	running, err := a.running(ctx)
	if running {
		err = a.client.do(ctx, "instance", "stop", "--signal=TERM", "--timeout=2", a.name)
	}
	if err != nil || a.place.Persistent {
		return err
	}
	return disk.RemoveAll(a.path(apptainerFiles))
}
