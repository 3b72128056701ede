package plugins

import (
	"fmt"
	"io"
	"os/exec"
	"syscall"
)

// A watcher is a shell that runs a script once its input closes, which the kernel
// sees to however tunerd dies. Unlike a parent-death signal, that reaches
// grandchildren and works on every Unix.
type watcher struct {
	shell    *exec.Cmd
	lifeline io.Closer
}

func watch(script string, args ...string) (*watcher, error) {
	shell := exec.Command("/bin/sh", append([]string{"-c", "trap '' HUP INT TERM; read -r _; " + script, "tunerd-watcher"}, args...)...)
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := shell.StdinPipe()
	if err == nil {
		err = shell.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("starting a watcher for subprocesses: %w", err)
	}
	return &watcher{shell, lifeline}, nil
}

// fire runs the script now and waits for it.
func (w *watcher) fire() {
	_ = w.lifeline.Close()
	_ = w.shell.Wait() // a group's watcher ends by its own signal
}

// A group is a process group that dies with tunerd. Its watcher leads it, so the
// group's number cannot pass to a stranger before it is killed.
type group struct{ *watcher }

func newGroup(member *exec.Cmd) (group, error) {
	leader, err := watch("kill -9 0")
	if err != nil {
		return group{}, err
	}
	member.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: leader.shell.Process.Pid}
	return group{leader}, nil
}

func (g group) signal() { _ = syscall.Kill(-g.shell.Process.Pid, syscall.SIGKILL) }

func (g group) kill() {
	g.signal()
	g.fire()
}
