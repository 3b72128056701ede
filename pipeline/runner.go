package pipeline

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/tunerd/tunerd/backends/cluster"
	"github.com/tunerd/tunerd/backends/local"
	"github.com/tunerd/tunerd/cache"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/plugins"
)

// runner holds the processes and the cache that a pipeline's jobs share.
type runner struct {
	*Pipeline
	hooks     Hooks
	host      *plugins.Host
	executors map[choice]*local.Executor
	// coordinator is nil unless a job runs on a cluster.
	coordinator *cluster.Coordinator
	// store waits for the cache to open. It is nil when there is none.
	store func() (*cache.SQLite, error)
}

func newRunner(ctx context.Context, p *Pipeline, hooks Hooks) (*runner, error) {
	r := &runner{Pipeline: p, hooks: hooks, executors: map[choice]*local.Executor{}}
	err := r.joinCluster(ctx)
	if err == nil {
		r.host, err = plugins.NewHost(p.options.Log)
	}
	if err != nil {
		r.leaveCluster()
		return nil, err
	}
	if p.cached() && p.options.Cache == nil {
		r.store = sync.OnceValues(func() (*cache.SQLite, error) { return OpenCache(ctx, p.cachePath) })
		// The cache opens while the executor starts. Whoever needs it gets the error.
		go func() { _, _ = r.store() }()
	}
	if err := r.splitByKind(ctx); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (p *Pipeline) uncached() *Pipeline {
	copied := *p
	copied.options.NoCache = true
	return &copied
}

func (p *Pipeline) cached() bool { return !p.options.NoCache && p.options.Only == "" }

// OpenCache opens the cache file at path, or the user's default one for "".
func OpenCache(ctx context.Context, path string) (store *cache.SQLite, err error) {
	if path == "" {
		if path, err = cache.DefaultPath(); err != nil {
			return nil, err
		}
	}
	return cache.OpenSQLite(ctx, path)
}

func (r *runner) cache() (core.Cache, error) {
	if !r.cached() {
		return nil, nil
	} else if r.options.Cache != nil {
		return r.options.Cache, nil
	}
	store, err := r.store()
	if err != nil {
		return nil, err
	}
	return store, nil
}

func (r *runner) close() {
	var group sync.WaitGroup
	group.Go(r.closeCache)
	group.Go(r.leaveCluster)
	r.stopExecutors()
	r.host.Close()
	group.Wait()
}

// stopExecutors ends the executors' processes. They start again when needed.
func (r *runner) stopExecutors() {
	for _, executor := range r.executors {
		executor.Close()
	}
}

func (r *runner) closeCache() {
	if r.store == nil {
		return
	}
	if store, err := r.store(); err == nil {
		if err := store.Close(); err != nil {
			r.options.Log.Warn("closing the cache", "error", err)
		}
	}
}

func (r *runner) executor(spec executorSpec) (core.Executor, error) {
	if spec.own != nil {
		return spec.own, nil
	}
	if spec.clustered && r.coordinator != nil {
		return r.onCluster(spec), nil
	}
	if executor, ok := r.executors[spec.choice]; ok {
		return executor, nil
	}
	executor, err := local.New(r.host, spec.command())
	if err == nil {
		r.executors[spec.choice] = executor
	}
	return executor, err
}

// prepare makes a job of a plan: it runs setup, reads the files and finds the devices.
func (r *runner) prepare(ctx context.Context, plan *Plan) (core.Job, error) {
	job := core.Job{
		Name: plan.Name, Family: plan.target.family, Objective: plan.objective.Objective, Measure: plan.measure,
		Builds: r.options.Builds, ChargeCached: plan.compared, NoHints: plan.noHints,
	}
	var err error
	if plan.target.replay != nil {
		job.Executor = plan.target.replay
		err = r.addWorkload(ctx, plan, plan.workloads[0], &job)
	} else {
		err = r.addWorkloads(ctx, plan, &job)
	}
	if err != nil {
		return job, err
	}
	if job.Description, err = plan.executor.narrow(job.Description); err != nil {
		return job, err
	}
	if len(job.Description.Devices) == 0 {
		return job, fmt.Errorf("the executor %s has no device; see `tunerd devices`", plan.executor.word)
	}
	if len(plan.spaceSpec.Params) == 0 {
		if err := plan.fitSpace(r.spaces, job.Description.Devices[0]); err != nil {
			return job, err
		}
	}
	job.Space, job.Profiler = plan.Space, r.profilerOf(plan, job.Executor)
	if err := r.fitCommandJob(ctx, plan, &job); err != nil {
		return job, err
	}
	if plan.only != nil {
		job.Stages = []core.Stage{{Name: onlyFlag, Strategy: core.Fixed(*plan.only)}}
		return job, nil
	}
	for _, s := range plan.stages {
		loaded, err := s.load(r.host)
		if err != nil {
			return job, err
		}
		job.Stages = append(job.Stages, loaded)
	}
	return job, nil
}

// addWorkloads also gives the job its executor.
func (r *runner) addWorkloads(ctx context.Context, plan *Plan, job *core.Job) error {
	executor, err := r.executor(plan.executor)
	if err != nil {
		return err
	}
	job.Executor = executor
	for i, w := range plan.workloads {
		switch {
		case plan.target.setup == nil:
		case i > 0:
			// This workload's setup may write over the files of the one before.
			if plugin, ok := executor.(interface{ Provide(core.Target) error }); ok {
				err = plugin.Provide(job.Workloads[i-1].Target)
			} else {
				err = core.BadInput("kernel.setup", "an executor in Options.Executors keeps no copy of a workload's files, so setup can serve only one workload")
			}
		case plan.executor.word != "cpu":
			// Setup may be slow, and is for nothing if there is no device.
			_, err = executor.Describe(ctx, core.Target{})
		}
		if err != nil {
			return err
		}
		if err := r.addWorkload(ctx, plan, w, job); err != nil {
			return inContext(err, "workload", w.name)
		}
	}
	return nil
}

func (r *runner) addWorkload(ctx context.Context, plan *Plan, w workload, job *core.Job) error {
	if plan.target.setup != nil {
		if err := r.setup(ctx, plan, w); err != nil {
			return err
		}
	}
	target, err := plan.target.spec.Target(r.dir, w.all, plan.Space)
	if err != nil {
		return err
	}
	target.Options = plan.executor.options
	leaveCacheOut(target, r.cachePath)
	description, err := job.Executor.Describe(ctx, target)
	if err != nil {
		return err
	}
	if len(job.Workloads) == 0 {
		job.Description = description
	}
	job.Workloads = append(job.Workloads, core.Workload{Name: w.name, Target: target, Weight: w.weight})
	return plan.checkObjective(w, append([]string{}, description.Metrics...))
}

// setup runs the command that makes a workload's files, and then checks them.
func (r *runner) setup(ctx context.Context, plan *Plan, w workload) error {
	argv, err := plan.target.setupCommand(w.all)
	if err != nil {
		return err
	}
	if r.hooks.Setup != nil {
		r.hooks.Setup(argv)
	}
	deadline := plan.measure.BuildTimeout
	ctx, cancel := context.WithTimeoutCause(ctx, deadline,
		fmt.Errorf("it did not end within %s; raise build_timeout in [measure]", deadline))
	defer cancel()
	output, err := r.host.Run(ctx, r.dir, argv)
	if err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return fmt.Errorf("%s:%d: setup failed: %s: %w%s", r.doc.path, r.doc.lineOf("kernel.setup"),
			strings.Join(argv, " "), err, strings.TrimRight("\n"+output, "\n"))
	}
	r.options.Log.Debug("setup done", "output", output)
	return plan.target.spec.Check(r.dir, w.all, plan.Space, true)
}
