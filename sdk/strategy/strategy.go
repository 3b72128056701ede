// Package strategy is the Go SDK for search strategies. It needs only the standard
// library.
//
// A strategy is a program that calls [Register] from an init function, built with
//
//	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -o strategy.wasm
//
// Package strategies/native runs the same code without WebAssembly, for tests and
// profiles.
package strategy

import "iter"

// A Strategy is one search. Its calls never overlap. A panic ends the search, and
// its message is shown to the user.
type Strategy interface {
	// Ask proposes a valid point, while earlier ones may still be pending. False
	// waits for the next outcome or, with none pending, ends the search.
	Ask() (Point, bool)
	// Tell gives an outcome, also of points that Ask never proposed. The strategy
	// may keep the outcome's point.
	Tell(Outcome)
}

// A Factory starts a search. It must read every option that the strategy knows:
// any other that the user set is an error.
type Factory func(Problem) (Strategy, error)

var registered Factory //nolint:unused // The exports read it, and they are built only for wasip1.

// Register makes start the module's strategy. Call it from an init function, since
// main does not run.
func Register(start Factory) { registered = start }

// Problem is what a strategy may ask of tunerd.
type Problem interface {
	Space
	// Uint64 gives seeded random bits, so that rand.New(problem) is a generator.
	Uint64() uint64
	// MaxTrials is the budget, or 0 if only time or the space bounds the search.
	MaxTrials() int
	// Parallel is the most trials that will be pending at once.
	Parallel() int
	// NumberOption reads a number, or a boolean as 0 or 1. Any other value is an
	// error, which tunerd reports once the factory returns.
	NumberOption(name string, fallback float64) float64
	// TextOption reads a string, or any other value as JSON.
	TextOption(name string) (value string, set bool)
	// Hints yields trials of related jobs, such as the same kernel on another device.
	Hints() iter.Seq[Hint]
	// Log writes a line to tunerd's log.
	Log(message string)
}

// Space is the set of valid points. The caller owns every point that it returns.
type Space interface {
	// Axes describes the parameters, in their declared order.
	Axes() []Axis
	// Width is the length of a point.
	Width() int
	// Number is a value of a list or range: 0 or 1 for a boolean, NaN for a string.
	Number(axis int, index int64) float64
	// Text is a value of a list or range, as a macro would have it.
	Text(axis int, index int64) string
	// Size counts the valid points. It may be an estimate unless the space is listed.
	Size() float64
	// Len counts the rows, or is -1 if the space is too large to list.
	Len() int
	// Rows gives up to count points of a listed space, in grid order.
	Rows(first, count int) []Point
	// Index is a point's row, or -1 if it has none.
	Index(Point) int
	Valid(Point) bool
	// Neighbours gives valid points that differ in one parameter, or a sample of
	// them if there are more than most.
	Neighbours(p Point, most int) []Point
	// Sample draws a valid point uniformly, and from a log range uniformly in the
	// logarithm. It fails if the constraints are too tight to find one.
	Sample() (Point, bool)
	// First and Next walk any space in grid order.
	First() (Point, bool)
	Next(Point) (Point, bool)
}

// A Point has one slot for each list or range, the index of its value, and n slots
// for a permutation of 0 to n-1.
type Point []int64

// Kind says what sort of parameter an axis is.
type Kind int32

// The kinds of axis. A range's values rise with their index; a list's need not.
const (
	List Kind = iota
	Range
	LogRange
	Permutation
)

// Axis is one parameter.
type Axis struct {
	Name string
	Kind Kind
	// Slot is its first slot in a point.
	Slot int
	// Count is the number of values, or of a permutation's items.
	Count int64
}

// Status says how a trial ended. Take any status not named here as a failure.
type Status int32

// The statuses of a trial. Pending is told of a point that was started without
// being proposed, and its real outcome follows.
const (
	OK Status = iota
	Pending
	OverLimit
	BuildFailed
	RunFailed
	Timeout
	WrongResult
)

// Outcome is what a strategy learns of a trial.
type Outcome struct {
	Point  Point
	Status Status
	// Loss is set for OK. Lower is better, and it may be zero or negative.
	Loss float64
	// BuildSeconds and MeasureSeconds are what the trial cost.
	BuildSeconds, MeasureSeconds float64
}

// Hint is a trial of a related job.
type Hint struct {
	Point Point
	// Source numbers the related jobs from 0. Only losses of one source compare.
	Source int
	Failed bool
	Loss   float64
}

// OptionError lets a [Factory] blame an option that the user set.
type OptionError struct {
	Name, Cause string
}

func (e *OptionError) Error() string { return e.Name + ": " + e.Cause }
