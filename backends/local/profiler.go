package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/plugins"
	"github.com/tunerd/tunerd/sdk/executor"
	"github.com/tunerd/tunerd/sdk/store"
)

const (
	profilerRole = "profiler"
	// briefBudget is too short for a profiler to run the kernel. Its process can then serve
	// the next request too, where starting another would be most of the cost.
	briefBudget = time.Second
)

// profiler is a [core.Profiler] whose work is done by a plugin process.
type profiler struct {
	executor *Executor
	command  plugins.Command
	timeout  time.Duration
}

// Profiler returns one that runs command with the executor's store and the device to
// itself, and kills it after the timeout.
func (e *Executor) Profiler(command plugins.Command, timeout time.Duration) core.Profiler {
	command.Env = append(slices.Clone(command.Env), store.Variable+"="+string(e.files.store))
	return profiler{e, command, timeout}
}

func (p profiler) Profile(ctx context.Context, request core.ProfileRequest) (core.Profile, error) {
	e := p.executor
	if err := e.files.provide(request.Target); err != nil {
		return core.Profile{}, err
	}
	needed := core.MeasureRequest{Candidates: []core.Candidate{request.Candidate}}
	if failure, err := e.rebuildEvicted(ctx, &needed); err != nil {
		return core.Profile{}, err
	} else if failure != nil {
		return core.Profile{}, failure
	}
	request.Candidate, request.Timeout = needed.Candidates[0], p.timeout
	// An idle measurer would keep the device's memory, and look like a rival.
	process := e.pool.drainBut(profilerRole)
	unlock, err := lock(ctx, lockOf(request.Device), exclusive, request.Waiting)
	if err != nil {
		return core.Profile{}, err
	}
	defer unlock()

	// The deadline is not sent, so that the plugin cannot end first with an error.
	bounded, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer time.AfterFunc(p.timeout, func() {
		cancel(fmt.Errorf("the profiler took longer than %s; raise timeout in [profiler]", p.timeout))
	}).Stop()
	if process == nil {
		if process, err = e.pool.host.Start(bounded, p.command); err != nil {
			return core.Profile{}, cmp.Or(context.Cause(bounded), err)
		}
	}
	profile, err := executor.NewProfilerClient(process.Conn()).Profile(bounded, request)
	switch {
	case err == nil && request.Budget > 0 && request.Budget < briefBudget:
		e.pool.put(profilerRole, process)
		return profile, nil
	case err != nil && bounded.Err() != nil:
		err = context.Cause(bounded)
	case errors.Is(err, executor.ErrDisconnected):
		err = fmt.Errorf("the profiler crashed (%s)", process.Died())
	}
	process.Kill()
	return profile, err
}

// drainBut ends the idle processes, but returns that of one role if there is one.
func (p *pool) drainBut(role string) (kept *plugins.Process) {
	p.mu.Lock()
	if idle := p.idle[role]; len(idle) > 0 {
		kept, p.idle[role] = idle[0], idle[1:]
	}
	p.mu.Unlock()
	p.drain()
	return kept
}

func lockOf(device core.Device) string {
	if device.Host {
		return hostID
	}
	return device.ID
}
