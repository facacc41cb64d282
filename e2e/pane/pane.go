// Package pane runs a command on a real pseudo-terminal behind a terminal emulator, so that what a person would see can be read.
package pane

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"github.com/herma-agent/herma/e2e/rig"
)

// Pane is a running command and its screen.
type Pane struct {
	command *exec.Cmd
	tty     *os.File
	drained chan struct{}

	mu       sync.Mutex
	emulator *vt.Emulator
	raw      bytes.Buffer
}

// Start runs a command on a colour terminal of this size. NO_COLOR is up to the command's own environment.
func Start(command *exec.Cmd, columns, rows int) (*Pane, error) {
	// Under nohup the command would go on ignoring a hang-up. It inherits no signal that is caught here.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	command.Env = append(command.Environ(), "TERM=xterm-256color")
	tty, err := pty.StartWithSize(command, &pty.Winsize{Cols: uint16(columns), Rows: uint16(rows)})
	if err != nil {
		return nil, err
	}
	p := &Pane{command: command, tty: tty, drained: make(chan struct{}), emulator: vt.NewEmulator(columns, rows)}
	go func() {
		defer close(p.drained)
		_, _ = io.Copy(p, tty)
	}()
	// The emulator waits until its answers to queries are read, also when nobody is left to hear them.
	go func() {
		_, _ = io.Copy(tty, p.emulator)
		_, _ = io.Copy(io.Discard, p.emulator)
	}()
	return p, nil
}

// Write takes the command's output.
func (p *Pane) Write(output []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.raw.Write(output)
	return p.emulator.Write(output)
}

// Type sends keys as a terminal encodes them.
func (p *Pane) Type(keys string) error {
	_, err := io.WriteString(p.tty, keys)
	return err
}

// Raw returns every byte that the command has written.
func (p *Pane) Raw() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.raw.String()
}

// Lines returns the scrollback and then the screen, without the blank rows at its end.
func (p *Pane) Lines() (lines []uv.Line) {
	p.mu.Lock()
	defer p.mu.Unlock()
	lines = slices.Clone(p.emulator.Scrollback().Lines())
	for y := range p.emulator.Height() {
		line := make(uv.Line, p.emulator.Width())
		for x := range line {
			line[x] = *p.emulator.CellAt(x, y)
		}
		lines = append(lines, line)
	}
	for len(lines) > 0 && strings.TrimSpace(lines[len(lines)-1].String()) == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// Text is [Pane.Lines] without colours.
func (p *Pane) Text() string {
	var text strings.Builder
	for _, line := range p.Lines() {
		text.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return text.String()
}

// Until waits for the text to be as wanted, and returns it.
func (p *Pane) Until(ctx context.Context, wanted func(text string) bool) (text string, err error) {
	if err := rig.Until(ctx, func() bool { text = p.Text(); return wanted(text) }); err != nil {
		return text, fmt.Errorf("%w, with this on the screen:\n%s", err, text)
	}
	return text, nil
}

// Wait returns once the command has ended and all of its output is on the screen.
func (p *Pane) Wait() error {
	err := p.command.Wait()
	<-p.drained
	return err
}

// Close does what closing a terminal's window does.
func (p *Pane) Close() {
	_ = p.command.Process.Signal(syscall.SIGHUP)
	_ = p.tty.Close()
	_ = p.Wait()
	_ = p.emulator.Close()
}
