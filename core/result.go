package core

import (
	"encoding/json"

	"github.com/tunerd/tunerd/core/space"
)

// Result is the outcome of a job.
type Result struct {
	Name     string `json:"name"`
	Device   string `json:"device"`
	CacheHit bool   `json:"cache_hit"`
	// Best is nil when nothing worked.
	Best *Winner `json:"best"`
	// Default is the configuration that served as the default, if one ran.
	Default *Standing `json:"default,omitempty"`
	// Finalists are best first. There are none after an interruption.
	Finalists []Standing `json:"finalists,omitempty"`
	// FinalsWorker names the machine of a cluster that measured them.
	FinalsWorker string `json:"finals_worker,omitempty"`
	// Workloads is set when the job has several.
	Workloads []WorkloadResult `json:"workloads,omitempty"`

	// Objective is the expression that values are of.
	Objective string        `json:"objective"`
	Maximize  bool          `json:"maximize"`
	Reference ReferenceKind `json:"reference"`
	// Grouped is set when some parameters rightly change the output.
	Grouped bool `json:"grouped,omitempty"`
	// Interrupted is set when the job ended early. Best then comes from the race.
	Interrupted bool `json:"interrupted,omitempty"`
	// Contended is set when another process used the device during a measurement.
	Contended bool `json:"contended,omitempty"`
	// Retried and Throttled total those of every [Measured].
	Retried   int `json:"retried,omitempty"`
	Throttled int `json:"throttled,omitempty"`
	// Unsettled is set when some failures were transient. Running the same job again
	// tries those configurations once more, before the cache answers for it.
	Unsettled bool `json:"unsettled,omitempty"`
	// Hints lists the related jobs that started the search warm.
	Hints []HintSource `json:"hints,omitempty"`
	// Notes holds anything else that a user should know, as sentences.
	Notes []string `json:"notes,omitempty"`
	Spent Spent    `json:"spent"`
	// Details holds what a layer above the core found, by its name, such as "fusion".
	Details map[string]json.RawMessage `json:"details,omitempty"`

	// Trials are in the order they finished, each configuration once.
	Trials []Trial `json:"trials"`
}

// Standing is a configuration's figures from the finals.
type Standing struct {
	Config space.Config `json:"config"`
	// Value is the median of the objective.
	Value float64 `json:"value"`
	// Interval is a 95% confidence interval of the median or, with fewer than six
	// samples, their range.
	Interval [2]float64         `json:"interval"`
	Samples  int                `json:"samples"`
	Metrics  map[string]float64 `json:"metrics,omitempty"`
	Profile  *Profile           `json:"profile,omitempty"`
}

// Winner is the best configuration.
type Winner struct {
	Standing
	// Speedup is how many times better than the default it is, or nil if there is
	// no default or the values are not both positive.
	Speedup *float64 `json:"speedup"`
	// Ties are the configurations that cannot be told from it. It is never nil.
	Ties     []space.Config `json:"ties"`
	Verified bool           `json:"verified"`
}

// WorkloadResult compares the winner with the best configuration for one workload.
type WorkloadResult struct {
	Name      string       `json:"name"`
	Value     float64      `json:"value"`
	Best      space.Config `json:"best_config"`
	BestValue float64      `json:"best_value"`
	// Loss is the share by which the winner is worse: 0.05 is 5%.
	Loss float64 `json:"loss"`
}

// Spent says where the time went. Parts overlap, and Build sums over all cores.
type Spent struct {
	TotalS    float64 `json:"total_s"`
	BuildS    float64 `json:"build_s"`
	MeasureS  float64 `json:"measure_s"`
	FinalsS   float64 `json:"finals_s"`
	StrategyS float64 `json:"strategy_s"`
	// WaitS was spent waiting for other processes, and is not part of TotalS.
	WaitS float64 `json:"wait_s"`
}
