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
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/plugins"
)

// lingering is how long a command's output may stay open after it has ended. A child
// such as tee needs a moment to finish, and one that was left behind never does.
const lingering = 100 * time.Millisecond

// ownVariable matches what tunerd adds to a plugin's environment.
var ownVariable = regexp.MustCompile(`^(TUNERD_(BUILTIN|STORE|PLUGIN)|PLUGIN_(M(IN|AX)_PORT|PROTOCOL_VERSIONS|UNIX_SOCKET_DIR))=`)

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
	role    string
	status  core.Status
	dir     string
	timeout time.Duration
	// These may be nil.
	stdin          io.Reader
	stdout, stderr io.Writer
}

// ending is how a launch went.
type ending struct {
	wall, cpu time.Duration
	peakBytes int64
	// log is the command and its output.
	log     string
	failure *core.Failure
}

// run ends the command at its deadline, and whatever it leaves running.
func (l *launcher) run(ctx context.Context, c launch) (e ending, err error) {
	env := slices.Concat(l.inherited, []string{"PWD=" + c.dir, "TMPDIR=" + l.scratch}, c.Env)
	cmd := &exec.Cmd{Args: c.Argv, Dir: c.dir, Env: env, Stdin: c.stdin, SysProcAttr: ownSession()}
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
	start := time.Now()
	if err := cmd.Start(); err != nil {
		e.failure = &core.Failure{Status: c.status, Message: "the " + c.role + " could not start: " + whyNotStarted(c.Argv[0], cmd.Path, err), Log: "$ " + c.String(), Transient: true}
		return e, nil
	}
	pid := cmd.Process.Pid
	kill := func() { _ = syscall.Kill(-pid, syscall.SIGKILL) }
	bounded, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	stop := context.AfterFunc(bounded, kill)
	err = l.guard.set("session", strconv.Itoa(pid))
	_ = cmd.Wait() // the process's state tells all
	e.wall = time.Since(start)
	timedOut := !stop()

	pipes.drain()
	kill()
	killOrphans()
	pipes.close()
	if err = cmp.Or(err, l.guard.set("session", ""), ctx.Err()); err != nil {
		return e, err
	}
	state := cmd.ProcessState
	e.cpu, e.peakBytes = state.UserTime()+state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss*maxrssUnit
	printed := output.String()
	e.log = "$ " + c.String() + "\n" + printed
	if timedOut {
		e.failure = core.Fail(core.StatusTimeout, "the %s took longer than %s", c.role, c.timeout.Round(time.Millisecond))
	} else if !state.Success() {
		e.failure = core.Fail(c.status, "the %s ended with %s%s", c.role, state, gist(printed))
		e.failure.Transient = passing.MatchString(state.String() + "\n" + printed)
	}
	if e.failure != nil {
		e.failure.Log = e.log
	}
	return e, nil
}

// passing matches the endings and last words that a configuration may be blameless for:
// a kill from outside, a shell's missing command, and a lack of memory or disk.
var passing = regexp.MustCompile(`(?i)\A(signal: (killed|terminated)|exit status (127|137|143))\n|` +
	`out of memory|cannot allocate memory|bad_alloc|MemoryError|no space left`)

var errorLine = regexp.MustCompile(`(?im)^.*\berror:.*$`)

// gist picks the line that best explains a failure: a compiler's first error, or the last.
func gist(output string) string {
	output = strings.TrimSpace(output)
	line := cmp.Or(errorLine.FindString(output), output[strings.LastIndexByte(output, '\n')+1:])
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

// pipes carry a command's output. Unlike those of an [exec.Cmd], they add nothing to the
// wait that is timed.
type pipes struct {
	readEnds, writeEnds []*os.File
	copying             sync.WaitGroup
}

func (p *pipes) open(log, also io.Writer) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.readEnds, p.writeEnds = append(p.readEnds, r), append(p.writeEnds, w)
	p.copying.Go(func() { _, _ = io.Copy(io.MultiWriter(log, cmp.Or(also, io.Discard)), r) })
	return w, nil
}

// drain waits a moment for the output to end.
func (p *pipes) drain() {
	for _, w := range p.writeEnds {
		_ = w.Close()
	}
	p.writeEnds = nil
	p.wait(lingering)
}

// close takes in what the pipes still hold. Only a process that could not be killed keeps them open.
func (p *pipes) close() {
	if p.readEnds == nil {
		return
	}
	p.drain()
	p.wait(killPatience)
	for _, r := range p.readEnds {
		_ = r.Close()
	}
	p.copying.Wait()
	p.readEnds = nil
}

func (p *pipes) wait(most time.Duration) {
	done := make(chan struct{})
	go func() {
		p.copying.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(most):
	}
}

// killPatience bounds the wait for killed processes, which a stuck driver can hold.
const killPatience = 10 * time.Second
