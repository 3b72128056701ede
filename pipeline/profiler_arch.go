package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/tunerd/tunerd/backends/cuda"
	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
)

// ProfileBuilds builds each job's CUDA kernel for an architecture such as "sm_90", which
// takes no GPU, and profiles that. Each result's Best is the default configuration, or
// that of [Options.Only], and has no value.
func (p *Pipeline) ProfileBuilds(ctx context.Context, arch string, hooks Hooks) ([]core.Result, error) {
	names, devices := cuda.Models()
	if !slices.Contains(names, arch) {
		return nil, core.BadInput("--arch", "unknown architecture %q; %s", arch, nearest(arch, names))
	}
	if err := p.checkPlans(); err != nil {
		return nil, err
	}
	r, err := newRunner(ctx, p.uncached(), hooks)
	if err != nil {
		return nil, err
	}
	defer r.close()
	var results []core.Result
	for _, plan := range p.Plans {
		result, err := r.profileBuild(ctx, plan, devices[slices.Index(names, arch)])
		if err != nil {
			return nil, p.blame(err, plan.label)
		}
		results = append(results, result)
	}
	return results, nil
}

func (r *runner) profileBuild(ctx context.Context, plan *Plan, device core.Device) (core.Result, error) {
	result := core.Result{Name: plan.Name, Device: device.Label, Best: &core.Winner{}}
	if spec, ok := plan.target.spec.(*kernel.Spec); !ok || spec.SourceLanguage() != kernel.CUDA {
		return result, core.BadInput("", "--arch is for a CUDA [kernel]")
	}
	if plan.only != nil {
		result.Best.Config = *plan.only
	} else {
		result.Best.Config, _ = plan.Space.Default()
	}
	w := plan.workloads[0]
	if plan.target.setup != nil {
		if err := r.setup(ctx, plan, w); err != nil {
			return result, err
		}
	}
	target, err := plan.target.spec.Target(r.dir, w.all, plan.Space)
	if err != nil {
		return result, err
	}
	executor, err := r.executor(executorSpec{choice: choice{word: "cuda"}})
	if err != nil {
		return result, err
	}
	job := core.Job{
		Space: plan.Space, Workloads: []core.Workload{{Target: target}}, Objective: core.Objective{Work: plan.objective.Work},
		Measure: plan.measure, Executor: executor, Description: core.Description{Devices: []core.Device{device}},
		Profiler: r.profilerOf(plan, executor),
	}
	if job.Profiler == nil {
		return result, core.BadInput("profiler.enabled", "--arch needs the profiler")
	}
	if err := core.Explain(ctx, job, &result); err != nil {
		return result, err
	}
	if profile := result.Best.Profile; profile.Metrics == nil {
		return result, fmt.Errorf("%s: %s", result.Best.Config, profile.Missing[core.WholeProfile])
	}
	return result, nil
}
