// Package report describes how a graph was fused, and lays that out in tables.
// Times are in milliseconds.
package report

import (
	"encoding/json"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
)

// Detail is the report's name among [core.Result.Details].
const Detail = "fusion"

// Report is the outcome of tuning a graph. Operators are counted as primitives, of
// which a softmax has five.
type Report struct {
	// Kernels counts the launches of the chosen plan, and Groups those of several operators.
	Kernels int `json:"kernels"`
	Groups  int `json:"groups"`
	// Speedup is UnfusedTime over Time. Both are nil if an operator could not be tuned on its own.
	Speedup     *float64 `json:"speedup"`
	Time        float64  `json:"time"`
	UnfusedTime *float64 `json:"unfused_time"`
	Verified    bool     `json:"verified"`

	Operators      int `json:"operators"`
	FusedOperators int `json:"fused_operators"`
	// FusionRate is the share of operators in groups, from 0 to 1.
	FusionRate float64 `json:"fusion_rate"`
	// Bytes is an estimate: the sizes of every kernel's arguments, added up. BytesSaved
	// is how much more that is without fusion.
	Bytes      int64 `json:"bytes"`
	BytesSaved int64 `json:"bytes_saved"`

	Patterns  []Pattern  `json:"patterns"`
	Decisions []Decision `json:"decisions"`
	// Plan holds the chosen kernels in the order of their launch.
	Plan []Kernel `json:"plan"`
	// Slowest names up to ten of the plan's kernels, the slowest first.
	Slowest []string `json:"slowest"`
	// Others holds the kernels that were tuned to compare the plan with.
	Others []Kernel `json:"other_kernels"`
}

// Pattern sums up the chosen kernels of one pattern, by their median times.
type Pattern struct {
	Pattern  string   `json:"pattern"`
	Count    int      `json:"count"`
	Total    float64  `json:"total"`
	Mean     float64  `json:"mean"`
	Least    float64  `json:"least"`
	Greatest float64  `json:"greatest"`
	Speedup  *float64 `json:"speedup"`
}

// Decision says whether some operators became one kernel, and why.
type Decision struct {
	// Chain names the operators, and Results the tensors that they give to others.
	Chain   []string `json:"chain"`
	Results []string `json:"results"`
	Pattern string   `json:"pattern"`
	Fused   bool     `json:"fused"`
	Reason  string   `json:"reason"`
}

// Kernel is one tuned group of operators.
type Kernel struct {
	// Name is its place in the plan, as in "k1", or among the others, as in "u1".
	Name    string   `json:"name"`
	Pattern string   `json:"pattern"`
	Chain   []string `json:"chain"`
	// Inputs and then Outputs are its arguments.
	Inputs  []string `json:"inputs"`
	Outputs []string `json:"outputs"`
	Bytes   int64    `json:"bytes"`
	Tuned
	// Speedup is over its operators' own kernels. It is nil for one operator.
	Speedup *float64 `json:"speedup,omitempty"`
}

// Tuned is what tuning found. Groups that differ only in their names share it.
type Tuned struct {
	// Job is the name of its run in the cache.
	Job string `json:"job"`
	// Error says why it has no configuration and no times.
	Error  string       `json:"error,omitempty"`
	Trials int          `json:"trials"`
	Config space.Config `json:"config"`
	// Launch is nil for a C function.
	Launch *Launch `json:"launch"`
	// Runs counts the fresh samples that the times are of.
	Runs      int        `json:"runs"`
	Median    float64    `json:"median"`
	Interval  [2]float64 `json:"interval"`
	Mean      float64    `json:"mean"`
	Deviation float64    `json:"deviation"`
	Verified  bool       `json:"verified"`
}

// Launch is a kernel's geometry.
type Launch struct {
	// Grid counts blocks, not threads.
	Grid  [3]int64 `json:"grid"`
	Block [3]int64 `json:"block"`
	// SharedMemory is the dynamic part, in bytes.
	SharedMemory int64 `json:"shared_memory"`
}

// Of returns the report of a graph's result, and false for any other.
func Of(result core.Result) (*Report, bool) {
	r := new(Report)
	if json.Unmarshal(result.Details[Detail], r) != nil {
		return nil, false
	}
	return r, true
}
