package core

import (
	"encoding/json"
	"time"

	"github.com/tunerd/tunerd/core/space"
)

// Defaults for the zero values of [Measure].
const (
	DefaultTimeout      = 30 * time.Second
	DefaultBuildTimeout = 5 * time.Minute
)

// Job is one search for one winner.
type Job struct {
	Name string
	// Family is the same for one kernel across devices, sizes and versions.
	Family string
	Space  *space.Space
	// Workloads holds at least one. One winner is chosen for all of them.
	Workloads []Workload
	Objective Objective
	Measure   Measure
	// Stages run in order, and each is told all earlier trials.
	Stages []Stage

	Executor Executor
	// Description is the executor's answer for the first workload. The job uses
	// every device with the first one's label, less the busy ones if any is free.
	Description Description
	// Cache may be nil, to remember nothing.
	Cache Cache
	// Profiler may be nil.
	Profiler Profiler

	// Builds is how many run at once. The default is the number of CPUs.
	Builds int
	// NoDefault skips the default configuration, for targets that have none.
	NoDefault bool
	// NoHints starts the search cold, whatever the cache holds of the family.
	NoHints bool
	// ChargeCached moves the job's clock on by what each cached trial once cost, and
	// gives no hints, so that strategies which share a cache compare fairly.
	ChargeCached bool
	// VirtualClock makes time pass only by the costs that the executor reports, so
	// that a seed reproduces a run exactly.
	VirtualClock bool
	// Repeatable reuses no single trial and resumes nothing, since either would change
	// the course of the run. Trials are still stored, and a finished job still answers.
	Repeatable bool
	// StopEarly lowers the deadline of a run that can no longer win, when the objective is
	// time. It suits targets whose time is their run's wall time, and that are cheap to kill.
	StopEarly bool
	// Skim lets an answer from the cache hold only what a [Skimmer] gives of each trial.
	Skim bool
	// Observe receives events, one at a time. It may be nil.
	Observe func(Event)
}

// Workload is one shape of the target.
type Workload struct {
	// Name tells it from the job's others, as in "N=512".
	Name   string `json:"name,omitempty"`
	Target Target `json:"target"`
	// Weight defaults to 1.
	Weight float64 `json:"-"`
}

// Combine is a way to make one value of several workloads' objectives.
type Combine string

// The ways to combine workloads. Each takes their weights into account.
const (
	CombineGeomean Combine = "geomean"
	CombineSum     Combine = "sum"
	CombineWorst   Combine = "worst"
)

// Objective says what is best. The zero value minimizes time.
type Objective struct {
	// Expression is over metrics, parameters and constants.
	Expression string `json:"expression,omitempty"`
	Maximize   bool   `json:"maximize,omitempty"`
	// Require lists conditions that a winner must meet.
	Require []string `json:"require,omitempty"`
	// Metrics are expressions by name. They may use each other, in any order.
	Metrics map[string]string `json:"metrics,omitempty"`
	// Combine defaults to CombineGeomean.
	Combine Combine `json:"combine,omitempty"`
	Work    Work    `json:"work,omitzero"`
}

// Measure holds the settings for sampling.
type Measure struct {
	// Timeout bounds one run of one configuration.
	Timeout      time.Duration `json:"timeout"`
	BuildTimeout time.Duration `json:"build_timeout"`
	// Warmup counts untimed runs, beyond the one that verifies.
	Warmup int `json:"warmup,omitempty"`
	// Samples gives every trial this many, in place of a race.
	Samples int `json:"samples,omitempty"`
	// DataSeed seeds random arguments. It is separate from the search's seed.
	DataSeed uint64 `json:"data_seed,omitempty"`
}

// Stage is one strategy with its budget. A zero limit is no limit.
type Stage struct {
	// Name is the strategy's, for people.
	Name      string
	Strategy  Strategy
	Options   json.RawMessage
	Seed      uint64
	MaxTrials int
	// TimeLimit cancels running work when it passes. The finals come after it.
	TimeLimit time.Duration
}
