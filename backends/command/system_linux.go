package command

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// ownSession also has a signal cover the instant before the guard knows of a command.
func ownSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

// adoptOrphans makes this process the parent of whatever a command leaves behind.
func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// killOrphans returns once they are gone, so that the next run has their cores, memory and ports.
func killOrphans() {
	for deadline := time.Now().Add(killPatience); time.Now().Before(deadline); {
		pid, err := unix.Wait4(-1, nil, unix.WNOHANG, nil)
		if err != nil {
			return
		}
		if pid == 0 {
			killChildren()
			time.Sleep(time.Millisecond)
		}
	}
}

func killChildren() {
	self := strconv.Itoa(os.Getpid())
	paths, _ := filepath.Glob("/proc/[0-9]*")
	for _, path := range paths {
		stat, _ := os.ReadFile(path + "/stat") // a process may end meanwhile
		// The state and the parent follow a name in brackets, which may hold anything.
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 && string(fields[1]) == self {
			pid, _ := strconv.Atoi(filepath.Base(path))
			_ = unix.Kill(pid, unix.SIGKILL)
		}
	}
}

// watchUse starts to watch files. Its result ends that, and returns those that were opened,
// moved or linked since. One that cannot be watched counts as used.
func watchUse(dir string, names []string) (used func() []string) {
	if len(names) == 0 {
		return func() []string { return nil }
	}
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return func() []string { return names }
	}
	var found []string
	watched := map[uint32]string{}
	for _, name := range names {
		id, err := unix.InotifyAddWatch(fd, filepath.Join(dir, name), unix.IN_OPEN|unix.IN_MOVE_SELF|unix.IN_ATTRIB|unix.IN_ONESHOT)
		if watched[uint32(id)] = name; err != nil {
			found = append(found, name)
		}
	}
	return func() []string {
		defer unix.Close(fd)
		// An event on a file carries no name, so each has the same size.
		event := make([]byte, unix.SizeofInotifyEvent)
		for n, _ := unix.Read(fd, event); n > 0; n, _ = unix.Read(fd, event) {
			if binary.NativeEndian.Uint32(event[4:])&unix.IN_Q_OVERFLOW != 0 {
				return names
			}
			found = append(found, watched[binary.NativeEndian.Uint32(event)])
		}
		return found
	}
}
