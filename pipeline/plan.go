package pipeline

import (
	"cmp"
	"strings"

	"github.com/tunerd/tunerd/backends/replay"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
)

// Plan is one job of a pipeline, as far as it is known without a device.
type Plan struct {
	// Name is the target's, followed by the job's place in a matrix, as in "matmul N=512".
	Name string
	// Space is the job's. If the pipeline has no parameters, it is the default space
	// of a typical device until the job starts.
	Space *space.Space

	label     settings
	target    target
	spaceSpec spaceSpec
	workloads []workload
	executor  executorSpec
	profiler  profilerSpec
	stages    []stage
	objective objectiveSpec
	measure   core.Measure
	// compared is set in a matrix of strategies.
	compared bool
	noHints  bool
	// only replaces the search, if it is set.
	only *space.Config
}

// readPlan reads the whole document under one combination's constants.
func (p *Pipeline) readPlan(base constants, of combination) (*Plan, error) {
	r := &reader{doc: p.doc, constants: base.with(of.constants.constants()), dir: p.dir, recordings: p.recordings}
	root := r.root()
	workloads := root.get("workloads").table(workloadsShape)
	plan := &Plan{
		label:     of.label,
		compared:  of.strategy.present(),
		noHints:   !readHints(root.get("search")) || p.options.NoHints,
		measure:   readMeasure(root.get("measure").table(measureShape)),
		workloads: readWorkloads(workloads),
		target:    readTarget(root),
		objective: readObjective(root.get("objective").table(objectiveShape), root.get("metrics"), workloads),
		stages:    readStages(root.get("search"), of.strategy, p.dir, p.options),
	}
	plan.Name = strings.TrimSpace(plan.target.name + " " + of.label.String())
	plan.fitCommand(root.get("measure"))
	plan.spaceSpec = readSpace(root.get("space"), plan.workloads)
	plan.executor = readExecutor(root.get("executor"), of.executor, p.dir, plan.target.executor, p.options)
	plan.readProfiler(root, p.dir)
	if r.err != nil {
		return nil, r.err
	}
	return plan, plan.fitSpace(p.spaces, core.Device{})
}

// HasSetup reports whether a command makes the job's files, which checking then leaves unread.
func (plan *Plan) HasSetup() bool { return plan.target.setup != nil }

// Unclosed reports whether the job replays the cache of an interrupted run.
func (plan *Plan) Unclosed() bool {
	return plan.target.replay != nil && plan.target.replay.Recording().Unclosed
}

// Combine is how the job's workloads make one value. It is empty if there is only one.
func (plan *Plan) Combine() core.Combine {
	if len(plan.workloads) == 1 {
		return ""
	}
	return cmp.Or(plan.objective.Combine, core.CombineGeomean)
}

// fitSpace builds the space. The device matters only to a pipeline without parameters.
func (plan *Plan) fitSpace(known spaces, device core.Device) (err error) {
	spec := plan.spaceSpec
	if len(spec.Params) == 0 {
		if plan.target.unusable != nil {
			return plan.target.unusable
		}
		spec = spec.over(plan.target.spec.DefaultSpace(device))
	}
	plan.Space, err = known.build(spec)
	return err
}

func readMeasure(table node) core.Measure {
	return core.Measure{
		Timeout:      table.get("timeout").duration(core.DefaultTimeout),
		BuildTimeout: table.get("build_timeout").duration(core.DefaultBuildTimeout),
		Warmup:       table.get("warmup").whole(0, 0),
		Samples:      table.get("samples").whole(1, 0),
		DataSeed:     uint64(table.get("data_seed").whole(0, 0)),
	}
}

// check validates all that needs no device. Files that setup makes are not read.
func (plan *Plan) check(dir string) error {
	if plan.target.unusable != nil {
		return plan.target.unusable
	}
	for _, s := range plan.stages {
		if err := s.check(); err != nil {
			return err
		}
	}
	for _, w := range plan.workloads {
		_, err := plan.target.setupCommand(w.all)
		if err == nil {
			err = plan.checkObjective(w, plan.possibleMetrics())
		}
		if err == nil {
			err = plan.target.spec.Check(dir, w.all, plan.Space, plan.target.setup == nil)
		}
		if err != nil {
			return inContext(err, "workload", w.name)
		}
	}
	if plan.FreeForm() && (plan.executor.word == "" || isBuiltin(plan.executor.word)) {
		return core.BadInput(freeFormKind, `a [target] needs an executor of your own: give its "path" or "name" in [executor]`)
	}
	if plan.IsCommand() && backends[plan.executor.word] != nil {
		return core.BadInput(plan.executor.key, "the executor %s runs kernels, not a [command]", plan.executor.word)
	}
	if plan.target.replay == nil {
		return cmp.Or(plan.executor.check(), plan.profiler.check())
	} else if plan.executor.word != replay.Name {
		return core.BadInput(plan.executor.key, "a [replay] runs on no executor but its own")
	}
	return nil
}
