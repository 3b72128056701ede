package pipeline

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/fusion"
	"github.com/tunerd/tunerd/fusion/report"
)

// Emit writes the sources and launch settings of a [graph]'s chosen kernels to a folder.
func (o Outcome) Emit(dir string) error {
	if o.graph == nil || o.Best == nil {
		return errors.New("only a tuned [graph] has sources to write")
	}
	return o.graph.Emit(dir)
}

// generatedSpec is one kernel of a graph, whose files are in a folder of their own.
type generatedSpec struct {
	*kernel.Spec
	dir   string
	space space.Definition
	// part is as in "kernel 2 of 8".
	part string
}

func (s *generatedSpec) Target(_ string, constants map[string]expr.Value, sp *space.Space) (core.Target, error) {
	return s.Spec.Target(s.dir, constants, sp)
}

func (s *generatedSpec) DefaultSpace(core.Device) space.Definition { return s.space }

// Part says which of a graph's kernels the job is, as in "kernel 2 of 8". Such a plan is
// given to [Hooks.Before] alone. For any other job it is empty.
func (plan *Plan) Part() string {
	if spec, ok := plan.target.spec.(*generatedSpec); ok {
		return spec.part
	}
	return ""
}

// kernelTuner runs a graph's kernels as the pipeline runs any other.
type kernelTuner struct {
	*runner
	// model has the settings that the kernels share, and last is the plan of the latest.
	model Plan
	last  *Plan
}

func (t *kernelTuner) Prepare(ctx context.Context, k fusion.Kernel) (core.Job, error) {
	plan := t.model
	plan.Name, t.last = k.Name, &plan
	plan.target = target{spec: &generatedSpec{Spec: &k.Spec, dir: k.Dir, space: k.Space}, name: k.Name, family: k.Family}
	plan.workloads = []workload{{all: k.Space.Constants, weight: t.model.workloads[0].weight}}
	if err := plan.fitSpace(t.spaces, core.Device{}); err != nil {
		return core.Job{}, err
	}
	job, err := t.prepare(ctx, &plan)
	// A profile of each kernel would cost more than its search.
	job.Profiler = nil
	return job, err
}

func (t *kernelTuner) Tune(ctx context.Context, job core.Job, index, count int) (core.Result, error) {
	t.last.target.spec.(*generatedSpec).part = fmt.Sprintf("kernel %d of %d", index+1, count)
	return t.tuneJob(ctx, t.last, job)
}

func (r *runner) tuneGraph(ctx context.Context, plan *Plan) (fusion.Result, error) {
	spec := plan.target.spec.(*graphSpec)
	tuner := &kernelTuner{runner: r, model: *plan}
	tuner.model.spaceSpec, tuner.model.only, tuner.model.stages = spaceSpec{}, nil, spec.kernelStages(plan.stages, r.options)
	job := fusion.Job{
		Name: plan.Name, Family: plan.target.family, Graph: spec.graph, Constants: plan.workloads[0].all,
		Verify: spec.verify, Limits: spec.limits, KeepL2: spec.keepL2, DataSeed: plan.measure.DataSeed, Tuner: tuner,
	}
	var err error
	if job.Device, err = r.graphDevice(ctx, spec, &tuner.model.executor); err != nil {
		return fusion.Result{}, err
	}
	// A cluster's commonest kind of device can change between two kernels.
	tuner.model.executor.kind.word, tuner.model.executor.wholeLabel = job.Device.Label, true
	if job.Cache, err = r.cache(); err != nil {
		return fusion.Result{}, err
	}
	if job.Dir, err = r.host.TempDir("graph"); err != nil {
		return fusion.Result{}, err
	}
	defer os.RemoveAll(job.Dir)
	result, err := fusion.Tune(ctx, job)
	if spec.unused != nil {
		result.Notes = append(result.Notes, "No output needs "+strings.Join(spec.unused, ", ")+", so the plan leaves that out.")
	}
	if found, ok := report.Of(result.Result); ok {
		for _, decision := range found.Decisions {
			r.options.Log.Info("fusion: "+decision.String(), "job", plan.Name)
		}
	}
	return result, err
}

// graphDevice finds the device to plan for. If nothing names an executor, it changes
// the choice to one that has a GPU. A cluster would wait for such a worker, so it is not asked.
func (r *runner) graphDevice(ctx context.Context, spec *graphSpec, chosen *executorSpec) (core.Device, error) {
	if spec.anyExecutor && chosen.key == "executor.name" && !chosen.clustered {
		for _, word := range []string{"cuda", "opencl"} {
			other := *chosen
			other.word, other.own = word, r.options.Executors[word]
			if device, err := r.firstDevice(ctx, other); err == nil && !device.Host {
				*chosen = other
				return device, nil
			}
		}
	}
	return r.firstDevice(ctx, *chosen)
}

// firstDevice returns a device of the model that a job would use, and a free one if there is any.
func (r *runner) firstDevice(ctx context.Context, spec executorSpec) (core.Device, error) {
	executor, err := r.executor(spec)
	if err != nil {
		return core.Device{}, err
	}
	description, err := executor.Describe(ctx, core.Target{Options: spec.options})
	if err == nil {
		description, err = spec.narrow(description)
	}
	if err != nil {
		return core.Device{}, err
	} else if len(description.Devices) == 0 {
		return core.Device{}, fmt.Errorf("the executor %s has no device; see `tunerd devices`", spec.word)
	}
	all := description.Devices
	return all[max(0, slices.IndexFunc(all, func(d core.Device) bool { return d.Label == all[0].Label && !d.Busy }))], nil
}
