// Package replay is an executor that answers from a recording, at the recorded cost.
package replay

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/internal/formats"
)

// Name is the executor's, and the kind of its targets. Its device's label starts with it.
const Name = "replay"

// Replayed reports whether a device's label is that of a replay.
func Replayed(device string) bool { return strings.HasPrefix(device, Name+"/") }

// Executor is a [core.Executor] for one recording. It is safe for concurrent use.
type Executor struct {
	recording *formats.Recording
	// stem is the file's name without its extensions.
	stem  string
	space *space.Space
	// entries follows the rows of the space.
	entries []*formats.Entry
}

// Open reads a Kernel Tuner cache or a T4 file.
func Open(path string) (*Executor, error) {
	recording, err := formats.Read(path)
	if err != nil {
		return nil, err
	}
	definition := space.Definition{Params: recording.Params}
	for _, entry := range recording.Entries {
		definition.Table = definition.Table.With(entry.Point)
	}
	e := &Executor{recording: recording, stem: Stem(filepath.Base(path)), entries: make([]*formats.Entry, len(recording.Entries))}
	if e.space, err = space.New(definition); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for i, entry := range recording.Entries {
		row, _ := e.space.Index(entry.Point)
		e.entries[row] = &recording.Entries[i]
	}
	return e, nil
}

// Stem returns a recording's path without its extensions.
func Stem(path string) string { return strings.TrimSuffix(strings.TrimSuffix(path, ".gz"), ".json") }

// Recording returns what was read, which must not be changed.
func (e *Executor) Recording() *formats.Recording { return e.recording }

// Space holds just the recorded configurations.
func (e *Executor) Space() *space.Space { return e.space }

// Kernel is the recorded kernel's name, or else the file's.
func (e *Executor) Kernel() string { return cmp.Or(e.recording.Kernel, e.stem) }

// Family is the kernel's name. A recording that does not give one is related to no other.
func (e *Executor) Family() string { return cmp.Or(e.recording.Kernel, string(e.recording.Digest)) }

// Target stands for the recording.
func (e *Executor) Target() core.Target {
	return core.Target{Kind: Name, Files: map[string]core.Digest{"recording": e.recording.Digest}}
}

// Describe implements [core.Executor].
func (e *Executor) Describe(_ context.Context, target core.Target) (core.Description, error) {
	if target.Kind != "" && target.Kind != Name {
		return core.Description{}, core.BadInput("executor", "the replay executor runs a [replay], not a [%s]", target.Kind)
	}
	return e.description(), nil
}

func (e *Executor) description() core.Description {
	device := core.Device{ID: Name, Label: Name + "/" + cmp.Or(e.recording.Device, e.stem)}
	return core.Description{Name: Name, Devices: []core.Device{device}, Metrics: slices.Clone(e.recording.Metrics)}
}

func (e *Executor) find(config space.Config) (*formats.Entry, error) {
	point, ok := e.space.Point(config)
	if !ok {
		return nil, fmt.Errorf("the recording does not hold %s", config)
	}
	row, _ := e.space.Index(point)
	return e.entries[row], nil
}

// Build implements [core.Executor].
func (e *Executor) Build(_ context.Context, request core.BuildRequest) (core.Build, error) {
	entry, err := e.find(request.Config)
	if err != nil {
		return core.Build{}, err
	}
	build := core.Build{Cost: duration(entry.CompileMS)}
	if f := entry.Failure; f != nil && (f.Status == core.StatusBuildFailed || f.Status == core.StatusOverLimit) {
		build.Failure = f
	}
	return build, nil
}

// Measure implements [core.Executor]. Every run gives the recorded metrics and costs
// the recorded time. Nothing is checked, so no result is verified.
func (e *Executor) Measure(_ context.Context, request core.MeasureRequest) (core.Measurement, error) {
	runs := request.Warmup + request.Rounds
	if request.Verify {
		runs++
	}
	var measurement core.Measurement
	for _, candidate := range request.Candidates {
		entry, err := e.find(candidate.Config)
		if err != nil {
			return core.Measurement{}, err
		}
		result, cost := core.Measured{Failure: entry.Failure}, duration(entry.RunMS)
		if entry.Failure == nil {
			cost = time.Duration(runs) * duration(entry.Metrics[formats.TimeMetric])
			for range request.Rounds {
				result.Samples = append(result.Samples, maps.Clone(entry.Metrics))
			}
		}
		measurement.Results, measurement.Cost = append(measurement.Results, result), measurement.Cost+cost
	}
	return measurement, nil
}

func duration(milliseconds float64) time.Duration {
	return time.Duration(milliseconds * float64(time.Millisecond))
}
