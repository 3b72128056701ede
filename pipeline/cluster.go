package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/tunerd/tunerd/backends/cluster"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/plugins"
)

// joinCluster connects to the server, if any job runs on a cluster. That comes before any
// child starts, since it also takes the server's credentials out of the environment.
func (r *runner) joinCluster(ctx context.Context) (err error) {
	if !slices.ContainsFunc(r.Plans, func(plan *Plan) bool { return plan.executor.clustered }) {
		return nil
	}
	if r.coordinator, err = cluster.Connect(ctx, r.options.Cluster, r.options.Log); err != nil {
		return err
	}
	inPlace := slices.ContainsFunc(r.Plans, func(plan *Plan) bool {
		spec, is := plan.target.spec.(commandSpec)
		return is && spec.InPlace && plan.executor.clustered
	})
	if say := r.options.Cluster.Say; inPlace && say != nil {
		say(`[command] has no "inputs", so workers get no files and run it in an empty folder`)
	}
	return nil
}

func (r *runner) leaveCluster() {
	if r.coordinator == nil {
		return
	}
	if err := r.coordinator.Close(); err != nil {
		r.options.Log.Warn("leaving the cluster", "error", err)
	}
}

// onCluster returns an executor for one job.
func (r *runner) onCluster(spec executorSpec) *cluster.Executor {
	job := cluster.Job{Executor: spec.word, Narrow: spec.keepDevices}
	if spec.isPath() {
		job.Program = spec.path()
	}
	return r.coordinator.Executor(job)
}

// ServeWorker runs a cluster's worker with this machine's executors, until ctx ends.
func ServeWorker(ctx context.Context, worker cluster.Worker) error {
	worker.Find = func(name string) (plugins.Command, error) {
		spec := executorSpec{choice: choice{word: name}}
		if spec.isPath() || !isBuiltin(name) && spec.program() == "" {
			return plugins.Command{}, fmt.Errorf("it has no executor %q (there is no %s on its PATH)", name, installedPrefix+name)
		}
		return spec.command(), nil
	}
	return worker.Serve(ctx)
}

// splitByKind replaces each plan that asks for every kind of device with one for each.
func (r *runner) splitByKind(ctx context.Context) error {
	var plans []*Plan
	for _, plan := range r.Plans {
		if plan.executor.kind.word != everyKind || plan.target.replay != nil {
			plans = append(plans, plan)
			continue
		}
		labels, err := r.labels(ctx, plan.executor)
		if err != nil {
			return r.blame(err, plan.label)
		}
		for _, label := range labels {
			own := *plan
			own.executor.kind.word, own.executor.wholeLabel = label, true
			plans = append(plans, &own)
		}
	}
	r.Plans = plans
	return nil
}

// labels returns those of the devices that an executor has now, each once.
func (r *runner) labels(ctx context.Context, spec executorSpec) (labels []string, err error) {
	executor, err := r.executor(spec)
	if err != nil {
		return nil, err
	}
	var devices []core.Device
	if spread, ok := executor.(*cluster.Executor); ok {
		devices, err = spread.Devices(ctx)
	} else {
		var description core.Description
		if description, err = executor.Describe(ctx, core.Target{}); err == nil {
			description, err = spec.keepDevices(description)
		}
		devices = description.Devices
	}
	return labelsOf(devices), err
}
