// Package command tunes whole programs from outside: it renders their arguments and
// configuration files, builds and runs them, and reads figures from what they print.
package command

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/sdk/store"
)

// Kind is that of the targets, and the name of the executor.
const Kind = "command"

// The metrics of every run. A metric of the user's may take any of these names.
const (
	// metricTime is the wall time in milliseconds.
	metricTime = "time"
	// metricWallTime is the wall time when the user has a "time" of their own.
	metricWallTime = "wall_time"
	// metricCPUTime is user and system time in milliseconds, over all threads.
	metricCPUTime = "cpu_time"
	// MetricPeakMemory is the resident bytes of the largest process.
	MetricPeakMemory = "peak_memory"
)

// Spec is a [core.Target]'s description of a program. Its commands, environment, templates
// and the names of the files that it writes may hold ${expression}.
type Spec struct {
	Build []string          `json:"build,omitempty"`
	Run   []string          `json:"run"`
	Check []string          `json:"check,omitempty"`
	Env   map[string]string `json:"env,omitempty"`
	// Templates maps each file to write to its source among the target's files.
	Templates map[string]string `json:"templates,omitempty"`
	// Outputs are files that a run must write afresh.
	Outputs []string          `json:"outputs,omitempty"`
	Metrics map[string]Metric `json:"metrics,omitempty"`
	Flags   map[string]Group  `json:"flags,omitempty"`

	// InPlace runs trials in the target's own folder, and not in copies of its files.
	InPlace bool `json:"in_place,omitempty"`
	// WantsMemory measures the peak memory of small programs too, by starting runs from a shell.
	WantsMemory bool `json:"wants_memory,omitempty"`
	// Executable lists those of the target's files that are.
	Executable []string `json:"executable,omitempty"`
	// Shared holds the files that results depend on, but that are read where they lie.
	Shared map[string]core.Digest `json:"shared,omitempty"`
}

// Metric says where to find a number. It has a Regex or the path of a JSON field.
type Metric struct {
	Regex string `json:"regex,omitempty"`
	JSON  string `json:"json,omitempty"`
	// File is read in place of the run's output.
	File string `json:"file,omitempty"`
}

// Group is parameters that expand to a list of arguments.
type Group struct {
	// Params holds names, and prefixes that end in "*".
	Params []string `json:"params"`
	// Format holds each parameter's arguments, over name, flag and value.
	Format []string `json:"format,omitempty"`
}

// InPlace reports whether a target is a program that must run in its own folder, one
// trial at a time, and so on this machine.
func InPlace(target core.Target) bool {
	var spec Spec
	return target.Kind == Kind && json.Unmarshal(target.Spec, &spec) == nil && spec.InPlace
}

// CheckShared returns an error unless this machine has the files that a program reads where
// they lie, as the machine that described the target had them.
func CheckShared(target core.Target) error {
	var spec Spec
	if target.Kind != Kind {
		return nil
	} else if err := json.Unmarshal(target.Spec, &spec); err != nil {
		return err
	}
	for _, path := range sortedKeys(spec.Shared) {
		if digest, err := store.SumFile(path); err != nil {
			return fmt.Errorf("an input with an absolute path is not sent: %w", err)
		} else if digest != spec.Shared[path] {
			return fmt.Errorf("its own %s differs from the job's", path)
		}
	}
	return nil
}

// TimedOutside reports whether the metric "time" is the wall time of a run.
func (s *Spec) TimedOutside() bool {
	_, own := s.Metrics[metricTime]
	return !own
}

// MetricNames returns what a sample holds, beyond "time".
func (s *Spec) MetricNames() []string {
	names := slices.AppendSeq([]string{metricCPUTime, MetricPeakMemory}, maps.Keys(s.Metrics))
	if !s.TimedOutside() {
		names[slices.Index(names, metricTime)] = metricWallTime
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func sortedKeys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }
