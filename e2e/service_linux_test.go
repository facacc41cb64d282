package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/herma-agent/herma/e2e/rig"
)

// systemctl stands in for systemd. It runs the unit's command with the unit's variables alone, and notes how that ends.
const systemctl = `#!/bin/sh
cd "$(dirname "$0")"
running() { test -f pid && ! test -f exit; }
case $2 in
start)
	running && exit
	unit="$XDG_CONFIG_HOME/systemd/user/$3"
	rm -f pid exit
	(
		eval "exec env -i HOME='$HOME' $(sed -n 's/^Environment=//p; s/^ExecStart=//p' "$unit" | tr '\n' ' ')" &
		echo $! >pid; wait $!; echo $? >exit
	) >>journal 2>&1 &
	until test -s pid; do sleep 0.05; done ;;
stop | disable)
	running && kill "$(cat pid)"
	while running; do sleep 0.05; done ;;
show)
	echo UnitFileState=enabled
	running && echo "MainPID=$(cat pid)" ;;
esac
exit 0
`

type serviceStatus struct {
	Installed, Running bool
	AtBoot             bool `json:"at_boot"`
	PID                int
	Name               string
}

func TestAServiceRunsTheDaemonAndAgreesWithUpAndDown(t *testing.T) {
	u := onOwnHome(t)
	for name, script := range map[string]string{"systemctl": systemctl, "loginctl": "#!/bin/sh\necho Linger=yes\n"} {
		require.NoError(t, os.WriteFile(filepath.Join(u.dir, name), []byte(script), 0o700))
	}
	withoutService := u.Herma
	u.withEnv("PATH="+u.dir+":"+os.Getenv("PATH"), "XDG_CONFIG_HOME="+u.dir, "OPENAI_API_KEY=only-in-this-shell")
	assert.Contains(t, u.With("HERMA_POSTGRES_DSN=postgres://db/herma").Run(u.ctx, "service", "install").Stderr, "other storage")
	assert.False(t, get[serviceStatus](u, "service", "status").Installed)

	unmounted := rig.Herma{Binary: u.Binary, Home: filepath.Join(u.dir, "unmounted")}
	assert.Contains(t, unmounted.Run(u.ctx, "serve", "--service").Stderr, "makes no home")
	assert.NoDirExists(t, unmounted.Home)

	installed := u.try("service", "install")
	require.NoError(t, installed.Err())
	assert.Contains(t, installed.Stderr, "OPENAI_API_KEY")
	service := get[serviceStatus](u, "service", "status")
	assert.Equal(t, serviceStatus{Installed: true, Running: true, AtBoot: true, PID: u.status().PID, Name: service.Name}, service)

	u.must("down")
	assert.Equal(t, "0\n", u.read("exit"), "so it is not restarted")

	// At boot a command may come first. The service then stands by, and takes over after a crash.
	outside, err := rig.JSON[rig.Status](u.ctx, withoutService, "up")
	require.NoError(t, err)
	boot := u.Command(u.ctx)
	boot.Path, boot.Args = filepath.Join(u.dir, "systemctl"), []string{"systemctl", "--user", "start", service.Name}
	require.NoError(t, boot.Run())
	assert.Contains(t, u.must("service", "status"), "standing by")
	require.NoError(t, syscall.Kill(outside.PID, syscall.SIGKILL))
	standby := get[serviceStatus](u, "service", "status").PID
	u.until("the service's daemon is ready", func() bool { return u.status().PID == standby })

	u.must("down")
	assert.Equal(t, get[rig.Status](u, "up").PID, get[serviceStatus](u, "service", "status").PID)
	assert.False(t, get[serviceStatus](u, "service", "uninstall").Installed)
	assert.False(t, u.status().Running)
}
