package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/lazy"
	"github.com/tunerd/tunerd/plugins"
)

// ownVariable matches what tunerd adds to a plugin's environment.
var ownVariable = lazy.Regexp(`^(TUNERD_(BUILTIN|STORE|PLUGIN)|PLUGIN_(M(IN|AX)_PORT|PROTOCOL_VERSIONS|UNIX_SOCKET_DIR))=`)

// launcher runs commands, one at a time.
type launcher struct {
	guard     *guard
	inherited []string
	// scratch is the commands' TMPDIR.
	scratch string
}

// launch is a step, and how to run it.
type launch struct {
	step
	// role is "build", "run" or "check", and status is what its failure means.
	role        string
	status      core.Status
	dir         string
	timeout     time.Duration
	wantsMemory bool
	// These may be nil.
	stdin          *os.File
	stdout, stderr io.Writer
}

// running is a command that has started.
type running struct {
	process *os.Process
	at      time.Time
	// fromShell is set if a shell started it, and not this process.
	fromShell bool
}

func startDirectly(cmd *exec.Cmd) (running, error) {
	at := time.Now()
	err := cmd.Start()
	return running{process: cmd.Process, at: at}, err
}

// ending is how a launch went.
type ending struct {
	wall, cpu time.Duration
	// peakBytes is 0 if it is not known.
	peakBytes int64
	// log is the command and its output.
	log     string
	failure *core.Failure
}

// run ends the command at its deadline, and whatever it leaves running.
func (l *launcher) run(ctx context.Context, c launch) (e ending, err error) {
	env := slices.Concat(l.inherited, []string{"PWD=" + c.dir, "TMPDIR=" + l.scratch, l.guard.mark}, c.Env)
	cmd := &exec.Cmd{Args: c.Argv, Dir: c.dir, Env: env, SysProcAttr: ownSession()}
	if c.stdin != nil {
		cmd.Stdin = c.stdin
	}
	var output plugins.Output
	var pipes pipes
	defer pipes.close()
	if cmd.Stdout, err = pipes.open(&output, c.stdout); err != nil {
		return e, err
	}
	if cmd.Stderr, err = pipes.open(&output, c.stderr); err != nil {
		return e, err
	}
	cmd.Path, cmd.Err = findProgram(c.Argv[0], c.dir, env)
	started, err := start(cmd, c.wantsMemory)
	if err != nil {
		e.failure = &core.Failure{Status: c.status, Message: "the " + c.role + " could not start: " + whyNotStarted(c.Argv[0], cmd.Path, err), Log: "$ " + c.String(), Transient: true}
		return e, nil
	}
	pid := cmd.Process.Pid
	kill := func() { _ = syscall.Kill(-pid, syscall.SIGKILL) }
	bounded, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	stop := context.AfterFunc(bounded, kill)
	err = l.guard.set("session", strconv.Itoa(pid))
	state, waitErr := started.process.Wait()
	e.wall = time.Since(started.at)
	timedOut := !stop()

	pipes.drain()
	kill()
	killOrphans()
	pipes.close()
	if err = cmp.Or(err, waitErr, l.guard.set("session", ""), ctx.Err()); err != nil {
		return e, err
	}
	e.cpu, e.peakBytes = state.UserTime()+state.SystemTime(), started.peakBytes(state.SysUsage().(*syscall.Rusage))
	printed := output.String()
	e.log = "$ " + c.String() + "\n" + printed
	if timedOut {
		e.failure = core.Fail(core.StatusTimeout, "the %s took longer than %s", c.role, c.timeout.Round(time.Millisecond))
	} else if !state.Success() {
		e.failure = core.Fail(c.status, "the %s ended with %s%s", c.role, state, gist(printed))
		e.failure.Transient = passing().MatchString(state.String() + "\n" + printed)
	}
	if e.failure != nil {
		e.failure.Log = e.log
	}
	return e, nil
}

// passing matches the endings and last words that a configuration may be blameless for:
// a kill from outside, a shell's missing command, and a lack of memory or disk.
var passing = lazy.Regexp(`(?i)\A(signal: (killed|terminated)|exit status (127|137|143))\n|` +
	`out of memory|cannot allocate memory|bad_alloc|MemoryError|no space left`)

var errorLine = lazy.Regexp(`(?im)^.*\berror:.*$`)

// gist picks the line that best explains a failure: a compiler's first error, or the last.
func gist(output string) string {
	output = strings.TrimSpace(output)
	line := cmp.Or(errorLine().FindString(output), output[strings.LastIndexByte(output, '\n')+1:])
	if line == "" {
		return ""
	}
	return fmt.Sprintf(": %.200s", strings.TrimSpace(line))
}

// findProgram looks where a shell would, given the command's own folder and PATH.
func findProgram(name, dir string, env []string) (string, error) {
	inDir := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	if strings.Contains(name, "/") {
		return inDir(name), nil
	}
	var search string
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, "PATH="); ok {
			search = value
		}
	}
	for _, folder := range filepath.SplitList(search) {
		if path, err := exec.LookPath(inDir(filepath.Join(folder, name))); err == nil {
			return path, nil
		}
	}
	return "", exec.ErrNotFound
}

func whyNotStarted(name, path string, err error) string {
	_, missing := os.Stat(path)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return notOnPath(name)
	case missing != nil:
		return "there is no " + name + `; it must be made by the build or, if "inputs" is given, be among them`
	case errors.Is(err, os.ErrNotExist):
		return "the interpreter in the first line of " + name + " is missing, or that line ends in CRLF"
	case errors.Is(err, os.ErrPermission):
		return name + " is not executable"
	case errors.Is(err, syscall.ENOEXEC):
		return name + " is no program for this machine; a script must start with #!"
	}
	return fmt.Sprintf("%s: %v", name, cmp.Or(errors.Unwrap(err), err))
}

func notOnPath(name string) string {
	if strings.Contains(name, " ") {
		return fmt.Sprintf("there is no %q on PATH; give each argument as a string of its own", name)
	}
	return fmt.Sprintf("there is no %q on PATH; for a file of your own, write %q", name, "./"+name)
}
