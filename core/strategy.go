package core

import (
	"context"
	"encoding/json"
	"time"

	"github.com/tunerd/tunerd/core/space"
)

// A Strategy chooses which configurations to try.
type Strategy interface {
	// Identity changes whenever the algorithm does. It is part of a job's cache key.
	Identity() string
	// Start begins one search. The context bounds the call, not the search.
	Start(ctx context.Context, problem Problem) (Search, error)
}

// Problem is all that a strategy knows at the start.
type Problem struct {
	Space *space.Space
	Seed  uint64
	// Options is a JSON object, or empty.
	Options json.RawMessage
	// MaxTrials is this search's budget, or 0 if only time or the space bounds it.
	MaxTrials int
	// Parallel is the most trials that will be pending at once.
	Parallel int
	Hints    []Hint
}

// Hint is a trial from a related job, such as the same kernel on another device.
type Hint struct {
	Point space.Point
	// Source numbers the related jobs from 0. Only losses of one source compare.
	Source int
	Failed bool
	Loss   float64
}

// A Search is one run of a strategy. Its calls never overlap. An error stops the job,
// and is shown as it is.
type Search interface {
	// Ask proposes up to n valid points, while earlier ones may still be pending.
	// An empty answer waits for the next outcome or, with none pending, ends the
	// search. A point that was proposed before costs nothing: its outcome is told again.
	Ask(ctx context.Context, n int) ([]space.Point, error)
	// Tell gives outcomes, also of points that this search did not propose: the
	// default, earlier stages, and the trials before an interruption.
	Tell(ctx context.Context, outcomes []Outcome) error
	Close() error
}

// Outcome is what a strategy learns of a trial.
type Outcome struct {
	Point space.Point
	// Status is StatusPending for a point that was started without being proposed;
	// its real outcome follows. One that misses a requirement is StatusOverLimit.
	Status Status
	// Loss is the objective, negated if that is maximized. It is set for StatusOK.
	Loss float64
	// BuildCost and MeasureCost are as first recorded, for a cached trial.
	BuildCost, MeasureCost time.Duration
}
