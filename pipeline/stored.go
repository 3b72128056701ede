package pipeline

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"sync"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/sdk/store"
)

// CachePath is the pipeline's cache file, or "" for the user's default one.
func (p *Pipeline) CachePath() string { return p.cachePath }

// Match is a stored run of one of a pipeline's jobs.
type Match struct {
	// Index is the run's place in the list that was searched.
	Index int
	// Outdated says what has changed since, as in "matmul.c has changed". It is empty if
	// the run still describes the job.
	Outdated string
}

// Matches returns, for each plan, the runs with its target, objective and constants, on
// any device and with any version of the files. Caches are the paths of those that hold the runs.
func (p *Pipeline) Matches(runs []core.Run, caches []string) [][]Match {
	tuned := make([][]core.Workload, len(runs))
	for i, run := range runs {
		tuned[i] = run.Workloads()
	}
	matches := make([][]Match, len(p.Plans))
	for n, plan := range p.Plans {
		// Files are read once for all of a plan's runs, and only if it has any.
		present := make([]func() (core.Target, error), len(plan.workloads))
		for i, w := range plan.workloads {
			present[i] = sync.OnceValues(func() (core.Target, error) {
				target, err := plan.target.spec.Target(p.dir, w.all, plan.Space)
				for _, path := range caches {
					leaveCacheOut(target, path)
				}
				return target, err
			})
		}
		for i, run := range runs {
			if !plan.owns(run.RunInfo, tuned[i]) {
				continue
			}
			match := Match{Index: i}
			for w, workload := range tuned[i] {
				match.Outdated = cmp.Or(match.Outdated, p.changeOf(plan, present[w], workload.Target))
			}
			match.Outdated = cmp.Or(match.Outdated, plan.objectionTo(run.Result, tuned[i]))
			matches[n] = append(matches[n], match)
		}
	}
	return matches
}

func (plan *Plan) owns(run core.RunInfo, tuned []core.Workload) bool {
	job := core.Job{Family: plan.target.family, Objective: plan.objective.Objective}
	if plan.target.replay != nil {
		job.Family = plan.target.replay.Family()
	}
	return plan.target.spec != nil && job.InFamily(run) && slices.EqualFunc(plan.workloads, tuned, func(w workload, tuned core.Workload) bool {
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

// objectionTo says why a stored winner could not win the plan as it is now, if so.
func (plan *Plan) objectionTo(result *core.Result, tuned []core.Workload) string {
	if result == nil || result.Best == nil {
		return ""
	}
	// Without parameters of its own, a pipeline's space follows the device.
	if len(plan.spaceSpec.Params) > 0 {
		if _, holds := plan.Space.Point(result.Best.Config); !holds {
			return "the space no longer holds the winner"
		}
	}
	if unmet := plan.objective.Unmet(result.Best.Standing, tuned); unmet != "" {
		return "the winner does not meet the requirement " + unmet
	}
	return ""
}

func (p *Pipeline) changeOf(plan *Plan, present func() (core.Target, error), tuned core.Target) string {
	now, err := present()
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
