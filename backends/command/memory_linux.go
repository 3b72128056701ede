package command

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// handOver forks a command, which waits for a line before it starts, and prints its number.
const handOver = `(read -r _ <&3 && exec "$@" 3<&- 4>&-) & echo $! >&4`

// start starts a command. Linux counts the memory of the process that forks a command towards
// that command's peak. So where the peak is wanted, a small shell forks it and ends, and this
// process adopts it.
func start(cmd *exec.Cmd, wantsMemory bool) (running, error) {
	if _, err := exec.LookPath(cmd.Path); err != nil || !wantsMemory {
		return startDirectly(cmd)
	}
	gate, open, gateErr := os.Pipe()
	number, tell, numberErr := os.Pipe()
	for _, file := range []*os.File{gate, open, number, tell} {
		defer file.Close()
	}
	if err := errors.Join(gateErr, numberErr); err != nil {
		return running{}, err
	}
	cmd.Path, cmd.Args, cmd.ExtraFiles = "/bin/sh", append([]string{"sh", "-c", handOver, "sh"}, cmd.Args...), []*os.File{gate, tell}
	if err := cmd.Run(); err != nil {
		return running{}, err
	}
	var pid int
	if _, err := fmt.Fscanln(number, &pid); err != nil {
		return running{}, err
	}
	process, _ := os.FindProcess(pid) // it cannot fail on Unix
	at := time.Now()
	_, err := fmt.Fprintln(open)
	return running{process: process, at: at, fromShell: true}, err
}

// peakBytes is 0 where the figure may be this process's own.
func (r running) peakBytes(usage *syscall.Rusage) int64 {
	var own syscall.Rusage
	if !r.fromShell && (syscall.Getrusage(syscall.RUSAGE_SELF, &own) != nil || usage.Maxrss <= own.Maxrss) {
		return 0
	}
	return usage.Maxrss << 10
}
