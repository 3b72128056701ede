package pipeline

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/sdk/store"
)

// CachePath is the pipeline's cache file, or "" for the user's default one.
func (p *Pipeline) CachePath() string { return p.cachePath }

// Owns reports whether a stored run is of this job: it has the same target, objective
// and constants, on any device and with any version of the files.
func (plan *Plan) Owns(run core.RunInfo) bool {
	job := core.Job{Family: plan.target.family, Objective: plan.objective.Objective}
	if plan.target.replay != nil {
		job.Family = plan.target.replay.Family()
	}
	return job.InFamily(run) && slices.EqualFunc(plan.workloads, run.Workloads(), func(w workload, tuned core.Workload) bool {
		return maps.EqualFunc(w.all, tuned.Target.Constants, expr.Value.Equal) && plan.sameSource(tuned.Target)
	})
}

// sameSource tells apart what one family holds: a kernel's ports to other languages,
// and its recordings on other devices.
func (plan *Plan) sameSource(tuned core.Target) bool {
	if plan.target.replay != nil {
		return maps.Equal(plan.target.replay.Target().Files, tuned.Files)
	}
	spec, isKernel := plan.target.spec.(*kernel.Spec)
	stored := kernel.SpecOf(tuned)
	return !isKernel || stored != nil && stored.SourceLanguage() == spec.SourceLanguage()
}

// Outdated says what has changed since a run that the plan owns, as in "matmul.c has
// changed". It is empty if the run still describes the job.
func (p *Pipeline) Outdated(plan *Plan, run core.Run) string {
	for i, tuned := range run.Workloads() {
		if change := p.changeOf(plan, plan.workloads[i], tuned.Target); change != "" {
			return change
		}
	}
	// Without parameters of its own, a pipeline's space follows the device.
	if run.Result != nil && run.Result.Best != nil && len(plan.spaceSpec.Params) > 0 {
		if _, ok := plan.Space.Point(run.Result.Best.Config); !ok {
			return "the space no longer holds the winner"
		}
	}
	return ""
}

func (p *Pipeline) changeOf(plan *Plan, w workload, tuned core.Target) string {
	now, err := plan.target.spec.Target(p.dir, w.all, plan.Space)
	then, current := tuned.Files, now.Files
	if plan.HasSetup() || err != nil {
		// Data that setup makes may be gone, or be that of another job.
		then, current = kernel.Code(tuned), map[string]core.Digest{}
		for path := range then {
			current[path], _ = store.SumFile(filepath.Join(p.dir, path))
		}
	}
	for _, path := range slices.Sorted(maps.Keys(then)) {
		if current[path] != then[path] {
			return path + " has changed"
		}
	}
	switch {
	case len(current) > len(then):
		return "the " + tuned.Kind + " has new files"
	case err == nil && !reflect.DeepEqual(portableSettings(now), portableSettings(tuned)):
		return "[" + tuned.Kind + "] has changed"
	}
	return ""
}

// portableSettings leaves out what differs between machines that run one pipeline.
func portableSettings(target core.Target) (settings map[string]any) {
	if json.Unmarshal(target.Spec, &settings) == nil {
		delete(settings, "installed")
		delete(settings, "compiler")
	}
	return settings
}
