// Package plugins starts, watches and ends every subprocess of tunerd. Nothing
// that it starts outlives tunerd, even after SIGKILL.
package plugins

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/hashicorp/go-hclog"
)

// builtinVariable tells this binary, started again, which plugin to be.
const builtinVariable = "TUNERD_BUILTIN"

// longestSocketDir leaves room for a name within a Unix socket's 104-byte path.
const longestSocketDir = 80

// Command says how to start a plugin.
type Command struct {
	Path string
	Args []string
	// Env is added to tunerd's own environment.
	Env []string

	builtin string
}

// Builtin returns the command that starts this binary again, as the named plugin.
func Builtin(name string) Command { return Command{builtin: name} }

// Requested returns the name of the built-in plugin that this process was started
// to be, or "" in an ordinary process.
func Requested() string { return os.Getenv(builtinVariable) }

// Host owns a set of subprocesses and their private scratch folder.
type Host struct {
	log            hclog.Logger
	dir, socketDir string
	janitor        *watcher

	mu        sync.Mutex
	processes map[*Process]struct{} // nil once closed
}

// NewHost makes the scratch folder. The log may be nil.
func NewHost(log hclog.Logger) (*Host, error) {
	if Requested() != "" {
		return nil, errors.New("this process was started as a plugin: call pipeline.ServeIfPlugin first in main")
	}
	if log == nil {
		log = hclog.NewNullLogger()
	}
	dir, err := os.MkdirTemp("", "tunerd-")
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("making a scratch folder (TMPDIR sets its place): %w", err)
	}
	h := &Host{log: log, dir: dir, socketDir: dir, processes: map[*Process]struct{}{}}
	if len(dir) > longestSocketDir {
		h.socketDir, err = os.MkdirTemp("/tmp", "tunerd-")
	}
	if err == nil {
		// The second try follows a child that was still writing as it died.
		h.janitor, err = watch(`[ -e "$1" ] || [ -e "$2" ] || exit; rm -rf "$@" || { sleep 1; rm -rf "$@"; }`, h.dir, h.socketDir)
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	return h, nil
}

// TempDir makes a new folder that is removed with the host.
func (h *Host) TempDir(prefix string) (string, error) { return os.MkdirTemp(h.dir, prefix+"-") }

// Close ends every process and removes the scratch folder.
func (h *Host) Close() {
	h.mu.Lock()
	processes := h.processes
	h.processes = nil
	h.mu.Unlock()
	if processes == nil {
		return
	}
	KillAll(slices.Collect(maps.Keys(processes)))
	_ = os.RemoveAll(h.dir) // quicker than the janitor, who sees to whatever is left
	h.janitor.fire()
}

// KillAll ends processes side by side, since one that holds a GPU is slow to die.
func KillAll(processes []*Process) {
	var killing sync.WaitGroup
	for _, process := range processes {
		killing.Go(process.Kill)
	}
	killing.Wait()
}

func (h *Host) adopt(p *Process) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.processes != nil {
		h.processes[p] = struct{}{}
	}
	return h.processes != nil
}

func (h *Host) forget(p *Process) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.processes, p)
}
