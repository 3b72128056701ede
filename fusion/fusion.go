// Package fusion tunes an operator graph as plain kernel jobs, and decides by their
// measured times which operators share a kernel.
package fusion

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/fusion/graph"
	"github.com/tunerd/tunerd/fusion/planner"
)

// Kind is the kind of target under which a graph is stored.
const Kind = "graph"

// Job is a graph to tune for one device.
type Job struct {
	Name, Family string
	Graph        *graph.Graph
	// Constants are stored with the run, for people. The graph already has their values.
	Constants map[string]expr.Value
	Device    core.Device
	// Verify, Limits and KeepL2 apply to every kernel.
	Verify   kernel.VerifySpec
	Limits   kernel.LimitsSpec
	KeepL2   bool
	DataSeed uint64
	// Dir is an empty folder for sources and data.
	Dir string
	// Cache may be nil.
	Cache core.Cache
	Tuner Tuner
}

// A Tuner runs the jobs of a graph's kernels.
type Tuner interface {
	// Prepare makes a job of a kernel.
	Prepare(ctx context.Context, k Kernel) (core.Job, error)
	// Tune runs the job that was prepared last, which is one of count, as [core.Tune] does.
	Tune(ctx context.Context, job core.Job, index, count int) (core.Result, error)
}

// Kernel is a generated kernel, whose files are in Dir.
type Kernel struct {
	Name, Family string
	Dir          string
	Spec         kernel.Spec
	Space        space.Definition
}

// Result is the outcome of a graph's job. Its trials are the plans that were compared.
type Result struct {
	core.Result
	chosen []launch
	graph  *graph.Graph
}

// tuning is a job under way.
type tuning struct {
	Job
	plan *planner.Plan
	// candidates holds each distinct kernel once, and of finds a choice's.
	candidates []*candidate
	of         map[*planner.Choice]*candidate
	result     core.Result
}

// Tune tunes every kernel that the graph could use, and keeps the fastest plan.
func Tune(ctx context.Context, job Job) (Result, error) {
	start := time.Now()
	t := &tuning{Job: job, result: core.Result{Name: job.Name, Device: job.Device.Label, Objective: "time", Trials: []core.Trial{}}}
	if !job.Verify.Disabled {
		t.result.Reference = core.ReferenceGiven
	}
	run, err := t.open(ctx)
	if err == nil {
		t.result.CacheHit = t.recall(run.Result)
	}
	if err == nil && !t.result.CacheHit {
		err = t.measure(ctx)
	}
	if err != nil {
		return Result{Result: t.result}, err
	}
	v, err := t.decide()
	if err == nil && !t.result.CacheHit && !job.Verify.Disabled {
		err = t.verify(ctx, v.chosen)
	}
	if err != nil {
		return Result{Result: t.result}, err
	}
	if !t.result.CacheHit {
		t.result.Spent.TotalS = time.Since(start).Seconds() - t.result.Spent.WaitS
	}
	err = t.conclude(v)
	if err == nil && job.Cache != nil {
		err = t.store(context.WithoutCancel(ctx), run.ID)
	}
	return Result{t.result, v.chosen, job.Graph}, err
}

// open plans the graph, and finds its run in the cache.
func (t *tuning) open(ctx context.Context) (run core.Run, err error) {
	if t.plan, err = Plan(t.Graph, t.Device, t.Limits); err != nil {
		return run, err
	}
	t.generate()
	if t.Cache == nil {
		return run, nil
	}
	info, err := t.runInfo(ctx)
	if err != nil {
		return run, err
	}
	return t.Cache.Open(ctx, info)
}

// runInfo keys the graph as one of its kernels' jobs is keyed, with the graph and all
// that was generated for it in place of that kernel's data. No name goes in.
func (t *tuning) runInfo(ctx context.Context) (core.RunInfo, error) {
	var first *candidate
	generated := []any{revision, t.Graph.Signature()}
	for _, c := range t.candidates {
		if generated = append(generated, c.code); c.Error == "" {
			first = cmp.Or(first, c)
		}
	}
	if first == nil {
		return core.RunInfo{}, t.candidates[0].failure()
	}
	k, err := t.lay(ctx, first, nil)
	if err != nil {
		return core.RunInfo{}, err
	}
	job, err := t.Tuner.Prepare(ctx, k)
	if err != nil {
		return core.RunInfo{}, err
	}
	spec, err := json.Marshal(generated)
	if err != nil {
		return core.RunInfo{}, fmt.Errorf("keying the graph: %w", err)
	}
	job.Workloads = append(job.Workloads, core.Workload{Target: core.Target{Kind: Kind, Spec: spec}})
	keyed, err := job.RunInfo()
	if err != nil {
		return keyed, err
	}
	// What is shown has the graph as its target.
	job.Name, job.Family, job.Workloads = t.Name, t.Family, []core.Workload{{Target: Target(t.Graph, t.Constants)}}
	info, err := job.RunInfo()
	info.Key, info.Scope = keyed.Key, keyed.Scope
	return info, err
}

// revision goes up with any change to the data, the checks or the choice of a plan.
const revision = 2

// Target describes a graph in a cache.
func Target(g *graph.Graph, constants map[string]expr.Value) core.Target {
	spec, _ := json.Marshal(map[string][]string{"graph": strings.Split(g.Signature(), "\n")}) // Strings cannot fail.
	return core.Target{Kind: Kind, Spec: spec, Constants: constants}
}

func (t *tuning) store(ctx context.Context, run int64) error {
	if t.result.CacheHit {
		return t.Cache.Hit(ctx, run)
	}
	for _, trial := range t.result.Trials {
		if err := t.Cache.Save(ctx, run, trial); err != nil {
			return err
		}
	}
	return t.Cache.Finish(ctx, run, t.result)
}
