// Package local runs an executor plugin on this machine: a process for each build
// in progress, and one for each device. A process that crashes or passes its
// deadline costs one trial, and is replaced.
package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/plugins"
	"github.com/tunerd/tunerd/sdk/executor"
	"github.com/tunerd/tunerd/sdk/store"
)

const (
	describeTimeout = 2 * time.Minute
	// slack is added to a measurement's deadline, for the work between runs.
	slack = time.Second
	// backstop is the slack, for each run, of an executor that times its runs out itself. It may need
	// long to prepare large arguments and their reference, or to build and check a program in place.
	backstop = 30 * time.Minute
	// cancelGrace lets a cancelled measurement end by itself. That is quicker than
	// opening the device again for the finals.
	cancelGrace = 250 * time.Millisecond
)

// builders is the pool's role for processes that hold no device.
const builders = ""

// Executor is a [core.Executor] whose work is done by plugin processes.
type Executor struct {
	pool            *pool
	files           *files
	enforcesTimeout atomic.Bool
}

// New returns an executor that starts command as it needs processes.
func New(host *plugins.Host, command plugins.Command) (*Executor, error) {
	dir, err := host.TempDir("store")
	if err != nil {
		return nil, err
	}
	command.Env = append(slices.Clone(command.Env), store.Variable+"="+dir)
	return &Executor{pool: newPool(host, command), files: newFiles(store.Store(dir), storeCap)}, nil
}

// Close ends the idle processes. A later request starts new ones.
func (e *Executor) Close() { e.pool.drain() }

// Provide copies a target's files now, and not at its first build, for a caller
// that is about to overwrite them.
func (e *Executor) Provide(target core.Target) error { return e.files.provide(target) }

// Describe implements [core.Executor].
func (e *Executor) Describe(ctx context.Context, target core.Target) (d core.Description, err error) {
	_, fault, err := e.call(ctx, builders, describeTimeout, func(ctx context.Context, client executor.Client) (bool, error) {
		d, err = client.Describe(ctx, target)
		return false, err
	})
	if fault != nil {
		return d, fmt.Errorf("looking for devices, the executor %s\n%s", fault.Message, fault.Log)
	}
	e.enforcesTimeout.Store(d.EnforcesTimeout)
	return d, err
}

// WithBinary adds a foreign executor's program to the identity that it gives itself.
func WithBinary(description core.Description, program string) (core.Description, error) {
	digest, err := store.SumFile(program)
	identity := map[string]string{}
	maps.Copy(identity, description.Identity)
	identity["executor_binary"], description.Identity = string(digest), identity
	return description, err
}

// Build implements [core.Executor].
func (e *Executor) Build(ctx context.Context, request core.BuildRequest) (b core.Build, err error) {
	if err := e.files.provide(request.Target); err != nil {
		return b, err
	}
	// Compilers share the CPU with each other, but not with anyone's timing.
	unlock, err := lock(ctx, hostID, shared, request.Waiting)
	if err != nil {
		return b, err
	}
	defer unlock()
	timeout := cmp.Or(request.Timeout, core.DefaultBuildTimeout)
	cost, fault, err := e.call(ctx, builders, timeout, func(ctx context.Context, client executor.Client) (bool, error) {
		b, err = client.Build(ctx, request)
		return false, err
	})
	if fault != nil {
		fault.Message = "the build " + fault.Message
		if fault.Status == core.StatusRunFailed {
			fault.Status = core.StatusBuildFailed
		}
		b.Failure = fault
	}
	b.Cost = cmp.Or(b.Cost, cost)
	e.files.keep(b.Artifact.Digest, request)
	return b, err
}

// Measure implements [core.Executor].
func (e *Executor) Measure(ctx context.Context, request core.MeasureRequest) (m core.Measurement, err error) {
	if err := e.files.provide(request.Target); err != nil {
		return m, err
	}
	if failure, err := e.rebuildEvicted(ctx, &request); failure != nil || err != nil {
		return core.Measurement{Failure: failure}, err
	}
	id := request.Device.ID
	if request.Device.Host {
		id = hostID
	}
	unlock, err := lock(ctx, id, exclusive, request.Waiting)
	if err != nil {
		return m, err
	}
	defer unlock()

	request.Timeout = cmp.Or(request.Timeout, core.DefaultTimeout)
	runs := (len(request.Candidates) + 1) * (request.Rounds + request.Warmup + 1)
	deadline := min(request.Timeout, 24*time.Hour)*time.Duration(runs) + slack
	if e.enforcesTimeout.Load() {
		deadline += backstop * time.Duration(runs)
	}
	patient, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(cancelGrace, cancel) })()
	cost, fault, err := e.call(patient, "device "+request.Device.ID, deadline, func(ctx context.Context, client executor.Client) (bool, error) {
		m, err = client.Measure(ctx, request)
		return m.Restart, err
	})
	m.Failure, m.Cost = cmp.Or(fault, m.Failure), cmp.Or(m.Cost, cost)
	return m, err
}

// rebuildEvicted replaces the request's artifacts that have left the store.
func (e *Executor) rebuildEvicted(ctx context.Context, request *core.MeasureRequest) (*core.Failure, error) {
	request.Candidates = slices.Clone(request.Candidates)
	var needed []*core.Candidate
	for i := range request.Candidates {
		needed = append(needed, &request.Candidates[i])
	}
	if request.Reference != nil {
		request.Reference = new(*request.Reference)
		needed = append(needed, request.Reference)
	}
	for _, candidate := range needed {
		recipe := e.files.use(candidate.Artifact.Digest)
		if recipe == nil {
			continue
		}
		build, err := e.Build(ctx, *recipe)
		if build.Failure != nil || err != nil {
			return build.Failure, err
		}
		// The recipe may be that of another launch of this binary, so the rest stays.
		candidate.Artifact.Digest = build.Artifact.Digest
	}
	return nil, nil
}

// call makes one request of a process in that role. A fault says that the process
// died or ran out of time.
func (e *Executor) call(ctx context.Context, role string, timeout time.Duration,
	request func(context.Context, executor.Client) (restart bool, err error),
) (cost time.Duration, fault *core.Failure, err error) {
	process, err := e.pool.take(ctx, role)
	if err != nil {
		return 0, nil, err
	}
	// The deadline is not sent, so that the plugin cannot end first with an error.
	bounded, cancel := context.WithCancel(ctx)
	defer cancel()
	timer := time.AfterFunc(timeout, cancel)
	start := time.Now()
	restart, err := request(bounded, executor.NewClient(process.Conn()))
	cost = time.Since(start)
	timedOut := !timer.Stop()

	switch {
	case err != nil && ctx.Err() != nil:
		process.Kill()
		return cost, nil, ctx.Err()
	case err != nil && timedOut:
		process.Kill()
		fault = core.Fail(core.StatusTimeout, "took longer than %s", timeout)
	case errors.Is(err, executor.ErrDisconnected):
		ending := process.Died()
		fault = core.Fail(core.StatusRunFailed, "crashed (%s)", ending)
		// Only something outside sends SIGKILL, such as the out-of-memory killer.
		fault.Transient = ending == "signal: killed" || ending == "signal: terminated"
	case restart || err != nil:
		process.Kill()
		return cost, nil, err
	default:
		e.pool.put(role, process)
		return cost, nil, nil
	}
	fault.Log = process.Stderr()
	return cost, fault, nil
}
