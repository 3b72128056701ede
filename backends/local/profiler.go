package local

import (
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

// profiler is a [core.Profiler] whose work is done by a plugin process.
type profiler struct {
	executor *Executor
	command  plugins.Command
	timeout  time.Duration
}

// Profiler returns one that starts command for each request, with the executor's store
// and the device to itself, and kills it after the timeout.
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
	e.Close()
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
	var profile core.Profile
	process, err := e.pool.host.Start(bounded, p.command)
	if err == nil {
		defer process.Kill()
		profile, err = executor.NewProfilerClient(process.Conn()).Profile(bounded, request)
	}
	switch {
	case err != nil && bounded.Err() != nil:
		err = context.Cause(bounded)
	case errors.Is(err, executor.ErrDisconnected):
		err = fmt.Errorf("the profiler crashed (%s)", process.Died())
	}
	return profile, err
}

func lockOf(device core.Device) string {
	if device.Host {
		return hostID
	}
	return device.ID
}
