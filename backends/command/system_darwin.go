package command

import (
	"os/exec"
	"syscall"
)

func start(cmd *exec.Cmd, _ bool) (running, error) { return startDirectly(cmd) }

func (running) peakBytes(usage *syscall.Rusage) int64 { return usage.Maxrss }

func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// Orphans cannot be adopted here, so only those in a command's process group are killed.
func adoptOrphans() error { return nil }
func killOrphans()        {}

// watchUse takes every file for used.
func watchUse(_ string, names []string) (used func() []string) {
	return func() []string { return names }
}
