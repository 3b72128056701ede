package plugins

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/tunerd/tunerd/sdk/handshake"
)

// exitWait bounds the wait for a killed process, which a stuck driver can hold.
const exitWait = 10 * time.Second

// Process is a running plugin.
type Process struct {
	host   *Host
	cmd    *exec.Cmd
	group  group
	client *plugin.Client
	conn   *grpc.ClientConn
	dir    string
	stderr Output

	kill   sync.Once
	ending string
}

// Start starts a plugin and connects to it. The context bounds only the start.
func (h *Host) Start(ctx context.Context, command Command) (*Process, error) {
	name := cmp.Or(command.builtin, command.Path)
	p, err := h.prepare(command)
	if err != nil {
		return nil, fmt.Errorf("starting the plugin %s: %w", name, err)
	}
	client, err := p.connect(ctx)
	if err == nil && !h.adopt(p) {
		err = errors.New("tunerd is closing")
	}
	if err != nil {
		p.Kill()
		return nil, cmp.Or(ctx.Err(), errors.New(strings.TrimSpace(fmt.Sprintf("the plugin %s did not start: %s\n%s", name, p.diagnose(err), p.Stderr()))))
	}
	p.conn = client.(*plugin.GRPCClient).Conn
	h.log.Debug("plugin started", "plugin", name, "pid", p.cmd.Process.Pid)
	return p, nil
}

// diagnose says why a plugin that has been killed failed its handshake.
func (p *Process) diagnose(err error) string {
	// The library's advice after the first line is for its own developers.
	cause, _, _ := strings.Cut(err.Error(), "\n")
	printed, unrecognized := strings.CutPrefix(cause, "Unrecognized remote plugin message: ")
	switch {
	case unrecognized && printed != "":
		return fmt.Sprintf("its first line of standard output must be the handshake, but is %.200q", printed)
	case unrecognized && strings.Contains(err.Error(), "Failed to read any lines"), strings.HasPrefix(cause, "plugin exited"):
		return fmt.Sprintf("it ended before its handshake (%s)", p.ending)
	case unrecognized:
		return "its first line of standard output must be the handshake, but is empty"
	}
	return cause
}

// connect starts the process and waits for its handshake, or for ctx to end.
func (p *Process) connect(ctx context.Context) (client plugin.ClientProtocol, err error) {
	done := make(chan struct{})
	go func() {
		client, err = p.client.Client()
		close(done)
	}()
	select {
	case <-done:
		return client, err
	case <-ctx.Done():
	}
	// The process may not have joined its group yet, so one signal is not enough.
	for {
		p.group.signal()
		select {
		case <-done:
			return nil, ctx.Err()
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func (h *Host) prepare(command Command) (p *Process, err error) {
	if command.builtin != "" {
		if command.Path, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	p = &Process{host: h, cmd: exec.Command(command.Path, command.Args...)}
	if p.dir, err = h.TempDir("tmp"); err != nil {
		return nil, err
	}
	p.cmd.Env = slices.Concat(os.Environ(), command.Env,
		[]string{"TMPDIR=" + p.dir, plugin.EnvUnixSocketDir + "=" + h.socketDir, builtinVariable + "=" + command.builtin})
	if p.group, err = newGroup(p.cmd); err != nil {
		return nil, err
	}
	p.client = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  handshake.Config,
		Plugins:          plugin.PluginSet{},
		Cmd:              p.cmd,
		SkipHostEnv:      true,
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		Logger:           h.logFor(command.builtin),
		Stderr:           &p.stderr,
		SyncStderr:       &p.stderr,
	})
	return p, nil
}

// Conn returns the connection to the plugin's services.
func (p *Process) Conn() *grpc.ClientConn { return p.conn }

// Kill ends the plugin and all that it started. It is safe to repeat.
func (p *Process) Kill() {
	p.kill.Do(func() {
		p.group.kill()
		ended := make(chan string, 1)
		go func() {
			p.client.Kill()
			ended <- p.cmd.ProcessState.String()
		}()
		select {
		case p.ending = <-ended:
		case <-time.After(exitWait):
			p.ending = "not answering"
		}
		_ = os.RemoveAll(p.dir) // else it goes with the host's folder
		p.host.forget(p)
	})
}

// crashLine matches the line with which the Go runtime opens a crash report, also
// for a fault in C code.
var crashLine = regexp.MustCompile(`(?m)^(SIG[A-Z]+: |panic: |fatal error: |\[signal SIG).*`)

// Died kills the plugin if it still runs, and says in one line how it ended.
func (p *Process) Died() string {
	p.Kill()
	return cmp.Or(crashLine.FindString(p.stderr.String()), p.ending)
}

// Stderr returns the plugin's capped standard error, up to the first line of any
// crash report: the stacks after that are tunerd's, and hide the user's messages.
func (p *Process) Stderr() string {
	text := p.stderr.String()
	if at := crashLine.FindStringIndex(text); at != nil && !strings.HasPrefix(text[at[0]:], "panic") {
		text = text[:at[1]]
	}
	return strings.TrimSpace(text)
}
