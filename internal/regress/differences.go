package regress

import (
	"encoding/json"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/backends/kernel"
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

const (
	// noticeable is the least change in a measured metric that is named.
	noticeable = 0.03
	// noticeableEnergy is more, since that comes from one reading of the power.
	noticeableEnergy = 0.1

	constantPrefix = "constants."
)

// Difference is one thing that is not as it was. Before and After are numbers for a
// metric and otherwise text, and nil where it was absent.
type Difference struct {
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Before any    `json:"before"`
	After  any    `json:"after"`
}

func (d Difference) changesConstant() bool {
	return d.Kind == KindSetting && strings.HasPrefix(path.Base(d.Name), constantPrefix) && d.Before != nil && d.After != nil
}

// differing lists the names whose values are not the same, in order.
func differing[T any](kind string, before, after map[string]T, same func(name string, a, b T) bool) []Difference {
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
		if had != has || !same(name, was, is) {
			found = append(found, d)
		}
	}
	return found
}

func equal(_, a, b string) bool { return a == b }

// asSaved puts the saved figures of the build and the energy among those of the rebuilt
// baseline, so that what a new compiler or driver did to them shows.
func asSaved(rebuilt, saved map[string]float64) map[string]float64 {
	merged := map[string]float64{}
	maps.Copy(merged, rebuilt)
	for name, value := range saved {
		if _, measured := rebuilt[name]; !measured || slices.Contains(kernel.BuildMetrics, path.Base(name)) {
			merged[name] = value
		}
	}
	return merged
}

func metricDifferences(before, after map[string]float64, objective string) []Difference {
	found := differing(KindMetric, before, after, func(name string, a, b float64) bool {
		if path.Base(name) == core.MetricEnergy {
			return math.Abs(b-a) <= noticeableEnergy*a
		}
		// A small count, as of registers, has no noise.
		if a == math.Trunc(a) && b == math.Trunc(b) && max(a, b) < 256 {
			return a == b
		}
		return math.Abs(b-a) <= noticeable*math.Abs(a)
	})
	return slices.DeleteFunc(found, func(d Difference) bool { return d.Name == objective || d.Before == nil || d.After == nil })
}

func environmentDifferences(before, after map[string]string) []Difference {
	found := differing(KindEnvironment, before, after, equal)
	for i, d := range found {
		if name, is := strings.CutPrefix(d.Name, ownFile); is {
			found[i].Kind, found[i].Name = KindFile, name
		}
	}
	return found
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
		in.settings[path.Join(workload, constantPrefix+name)] = value.String()
	}
	var keys map[string]any
	_ = json.Unmarshal(target.Spec, &keys) // A spec that is no table has no keys to name.
	for name, value := range keys {
		text, _ := json.Marshal(value) // It was JSON.
		in.settings[target.Kind+"."+name] = string(text)
	}
}
