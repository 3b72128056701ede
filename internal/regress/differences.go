package regress

import (
	"encoding/json"
	"maps"
	"math"
	"path"
	"slices"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
)

// Kinds of [Difference].
const (
	KindMetric      = "metric"
	KindEnvironment = "environment"
	KindFile        = "file"
	KindSetting     = "setting"
)

// noticeable is the least change in a measured metric that is named.
const noticeable = 0.03

// Difference is one thing that is not as it was. Before and After are numbers for a
// metric and otherwise text, and nil where it was absent.
type Difference struct {
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Before any    `json:"before"`
	After  any    `json:"after"`
}

// differing lists the names whose values are not the same, in order.
func differing[T any](kind string, before, after map[string]T, same func(a, b T) bool) []Difference {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	var found []Difference
	for _, name := range slices.Compact(names) {
		d := Difference{Kind: kind, Name: name}
		was, had := before[name]
		is, has := after[name]
		if had {
			d.Before = was
		}
		if has {
			d.After = is
		}
		if had != has || !same(was, is) {
			found = append(found, d)
		}
	}
	return found
}

func equal(a, b string) bool { return a == b }

func metricDifferences(before, after map[string]float64, objective string) []Difference {
	found := differing(KindMetric, before, after, func(a, b float64) bool {
		// A small count, as of registers, has no noise.
		if a == math.Trunc(a) && b == math.Trunc(b) && max(a, b) < 256 {
			return a == b
		}
		return math.Abs(b-a) <= noticeable*math.Abs(a)
	})
	return slices.DeleteFunc(found, func(d Difference) bool { return d.Name == objective || d.Before == nil || d.After == nil })
}

func settingDifferences(before, after map[string]string) []Difference {
	return differing(KindEnvironment, before, after, equal)
}

// targetDifferences names the changed files, constants, parameters and keys of the target.
func targetDifferences(b *Baseline, job core.Job, config space.Config) []Difference {
	before, after := newInventory(b.Config), newInventory(config)
	for _, w := range b.Workloads {
		before.add(w.Name, w.Target)
	}
	for _, w := range job.Workloads {
		after.add(w.Name, w.Target)
	}
	return append(differing(KindFile, before.files, after.files, equal), differing(KindSetting, before.settings, after.settings, equal)...)
}

// inventory holds what makes up a job, as text by name.
type inventory struct{ files, settings map[string]string }

func newInventory(config space.Config) inventory {
	in := inventory{map[string]string{}, map[string]string{}}
	for i, name := range config.Names {
		in.settings["space.params."+name] = config.Values[i].String()
	}
	return in
}

func (in inventory) add(workload string, target core.Target) {
	for name, digest := range target.Files {
		in.files[name] = string(digest)
	}
	for name, value := range target.Constants {
		in.settings[path.Join(workload, "constants."+name)] = value.String()
	}
	var keys map[string]any
	_ = json.Unmarshal(target.Spec, &keys) // A spec that is no table has no keys to name.
	for name, value := range keys {
		text, _ := json.Marshal(value) // It was JSON.
		in.settings[target.Kind+"."+name] = string(text)
	}
}
