package remote

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/herma-agent/herma/internal/text"
)

// controlSocket is relative to the target's folder, where ssh runs: a socket's path has room for only 107 bytes.
const controlSocket = "ssh.sock"

var (
	// Some versions of ssh put the host and the user into a ProxyCommand unquoted.
	sshName = regexp.MustCompile(`^[\pL\pN_.:@%+/=\[\]-]+$`)
	// sshEscaper keeps a path whole in a quoted option.
	sshEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `%`, `%%`)
)

// ssh reaches another machine with the system's client, and so with the user's own configuration and agent.
type ssh struct {
	target
	// settings are the arguments that every call has.
	settings []string
}

func newSSH(t target) (*ssh, error) {
	place := t.place
	if place.NoNetwork {
		return nil, errors.New("it cannot cut commands off from the network")
	}
	if err := requireSSHName("host", place.Host); err != nil {
		return nil, err
	}
	// The first value of an option wins, so the user's come after what must hold, and before the defaults.
	settings := []string{"-T", "-oBatchMode=yes", "-oRemoteCommand=none", "-oClearAllForwardings=yes"}
	if place.User != "" {
		if err := requireSSHName("user", place.User); err != nil {
			return nil, err
		}
		settings = append(settings, "-l", place.User)
	}
	if place.Port != 0 {
		settings = append(settings, "-p", strconv.Itoa(place.Port))
	}
	if place.KeyFile != "" {
		if !filepath.IsAbs(place.KeyFile) && !inHome(place.KeyFile) {
			return nil, fmt.Errorf("the key's path %q must be absolute, or start with ~", place.KeyFile)
		}
		settings = append(settings, `-oIdentityFile="`+sshEscaper.Replace(place.KeyFile)+`"`, "-oIdentitiesOnly=yes")
	}
	for _, option := range place.SSHOptions {
		settings = append(settings, "-o", option)
	}
	settings = append(settings, "-oConnectTimeout=10", "-oServerAliveInterval=15", "-oServerAliveCountMax=3")
	return &ssh{t, settings}, nil
}

func requireSSHName(what, value string) error {
	if err := requireOperand(what, value); err != nil || sshName.MatchString(value) {
		return err
	}
	return fmt.Errorf("%q cannot be the %s", value, what)
}

func (s *ssh) exec(ctx context.Context, script string) ([]byte, error) {
	shared := []string{"-oControlMaster=auto", "-oControlPath=" + controlSocket, "-oControlPersist=600"}
	return s.client(s.path("")).feed(ctx, script, s.args(shared, "sh -c "+text.ShellWords(readScript))...)
}

func (s *ssh) check(ctx context.Context) error {
	return s.client("").do(ctx, s.args([]string{"-oControlPath=none"}, "sh -c :")...)
}

// The machine is not Herma's to start, and exec connects by itself.
func (*ssh) running(context.Context) (bool, error) { return true, nil }
func (*ssh) start(context.Context) error           { return nil }

func (s *ssh) stop(ctx context.Context) error {
	// This fails if the connection has ended already.
	_ = s.client(s.path("")).do(ctx, s.args([]string{"-oControlPath=" + controlSocket, "-O", "exit"})...)
	return os.RemoveAll(s.path(controlSocket))
}

func (s *ssh) args(first []string, command ...string) []string {
	return slices.Concat(first, s.settings, []string{"--", s.place.Host}, command)
}

func (s *ssh) client(dir string) client { return client{program: "ssh", env: s.options.Env, dir: dir} }
