package main

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/herma-agent/herma/internal/scripted"
	"github.com/herma-agent/herma/internal/wait"
)

// openclawSettings names the model, opens the HTTP door, and turns off each feature that uses the network and has a switch.
//
//go:embed openclaw.json
var openclawSettings []byte

// openclaw is OpenClaw's gateway and command line.
type openclaw struct {
	program, home string
	env           []string
	api           endpoint
	// gateway is nil while none runs. ended is closed when it has exited.
	gateway *os.Process
	ended   chan struct{}
}

// newOpenClaw makes a home under dir. Of this program's environment, OpenClaw gets only the PATH.
// What it sends to any host but this one goes to proxy.
func newOpenClaw(program, dir, proxy string, m *model) (*openclaw, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	o := &openclaw{
		program: program,
		home:    filepath.Join(dir, "openclaw"),
		api:     endpoint{url: "http://" + listener.Addr().String(), token: rand.Text(), model: "openclaw"},
	}
	state, temp := filepath.Join(o.home, ".openclaw"), filepath.Join(o.home, "tmp")
	o.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + o.home, "OPENCLAW_HOME=" + o.home, "TMPDIR=" + temp,
		"OPENCLAW_GATEWAY_PORT=" + strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), "OPENCLAW_GATEWAY_TOKEN=" + o.api.token,
		"OPENCLAW_PROXY_URL=" + proxy, "SCRIPTED_URL=" + m.server.URL, "SCRIPTED_KEY=" + scripted.Key,
		"OPENCLAW_NO_AUTO_UPDATE=1", "DO_NOT_TRACK=1", "OPENCLAW_DISABLE_BONJOUR=1", "OPENCLAW_OFFLINE=1", "OPENCLAW_SKIP_CHANNELS=1",
		// It runs npm to learn how it was installed, and npm has an update check of its own.
		"NPM_CONFIG_UPDATE_NOTIFIER=false", "NPM_CONFIG_OFFLINE=true",
		// Its manual advises this for a small machine. It saves a launcher process.
		"OPENCLAW_NO_RESPAWN=1",
	}
	return o, errors.Join(os.MkdirAll(state, 0o700), os.Mkdir(temp, 0o700),
		os.WriteFile(filepath.Join(state, "openclaw.json"), openclawSettings, 0o600))
}

// startDeadEnd starts a proxy that refuses everything. The gateway fetches a feed of plugins when it starts, and no setting stops that.
func startDeadEnd() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		log.Printf("OpenClaw was kept from reaching %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
}

func (*openclaw) String() string { return "OpenClaw" }

func (*openclaw) shellTool() string { return "exec" }

func (o *openclaw) prepare(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, o.program, args...)
	cmd.Dir, cmd.Env = o.home, o.env
	return cmd
}

func (o *openclaw) up(ctx context.Context) error {
	if o.gateway != nil {
		return nil
	}
	out, err := os.OpenFile(filepath.Join(o.home, "gateway.out"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer out.Close()
	cmd := o.prepare(context.WithoutCancel(ctx), "gateway", "run") // It outlives the row that starts it.
	cmd.Stdout, cmd.Stderr = out, out
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	o.gateway, o.ended = cmd.Process, make(chan struct{})
	starting, abandon := context.WithCancel(ctx)
	defer abandon()
	go func(ended chan<- struct{}) {
		_ = cmd.Wait() // Its output says why.
		close(ended)
		abandon()
	}(o.ended)
	for !o.ready(starting) {
		// To ask more often would take time from the start that is being measured.
		if err := wait.For(starting, 100*time.Millisecond); err != nil {
			return errors.Join(fmt.Errorf("the gateway did not start: see %s", out.Name()), o.kill(ctx))
		}
	}
	return nil
}

func (o *openclaw) ready(ctx context.Context) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, o.api.url+"/readyz", nil)
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func (o *openclaw) down(ctx context.Context) error {
	const grace = time.Minute
	if o.gateway == nil {
		return nil
	}
	_ = o.gateway.Signal(syscall.SIGTERM) // It may have ended by itself.
	select {
	case <-o.ended:
	case <-time.After(grace):
	}
	return o.kill(ctx)
}

// kill takes the process group, since with some settings the gateway is the child of a launcher.
func (o *openclaw) kill(context.Context) error {
	if err := syscall.Kill(-o.gateway.Pid, syscall.SIGKILL); err != nil && !errors.Is(err, syscall.ESRCH) {
		return err
	}
	<-o.ended
	o.gateway = nil
	return nil
}

func (o *openclaw) stack() (stack, error) {
	if o.gateway == nil {
		return stack{}, errors.New("the gateway is not running")
	}
	return stack{name: "gateway", main: o.gateway.Pid}, nil
}

// drain has nothing to wait for: no command of OpenClaw's waits for its work in the background.
func (*openclaw) drain(context.Context) error { return nil }

func (o *openclaw) turn(ctx context.Context, j *job) *exec.Cmd {
	session := cmp.Or(j.conversation, fmt.Sprint("job-", j.id))
	return o.prepare(ctx, "agent", "--session-key", "agent:main:"+session, "--message", j.prompt())
}

func (o *openclaw) command(ctx context.Context, j *job) (string, error) {
	if err := o.up(ctx); err != nil {
		return "", err
	}
	return output(o.turn(ctx, j))
}

func (o *openclaw) post(ctx context.Context, j *job) (string, error) {
	return o.api.complete(ctx, j.prompt())
}

// detach leaves the command waiting, as it has no way to return early. It ends with the turn, or with the gateway.
func (o *openclaw) detach(ctx context.Context, j *job) error {
	cmd := o.turn(ctx, j)
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // The model sees how the turn ends.
	return nil
}
