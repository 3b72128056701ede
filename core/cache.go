package core

import (
	"context"
	"encoding/json"
	"time"

	"github.com/tunerd/tunerd/core/space"
)

// A Cache remembers runs and their trials. What a call has stored survives the
// death of the process. It is safe for concurrent use.
type Cache interface {
	// Open returns the newest run with info's key, with its trials in the order
	// they were first saved, or else stores and returns a new one.
	Open(ctx context.Context, info RunInfo) (Run, error)
	// Hit counts one more answer given from a finished run.
	Hit(ctx context.Context, run int64) error
	// Save adds a trial to a run, or replaces the run's trial of that configuration.
	Save(ctx context.Context, run int64, trial Trial) error
	// Find returns the trial of config that was saved last, by any run of the
	// scope, or nil.
	Find(ctx context.Context, scope string, config space.Config) (*Trial, error)
	// Related returns the trials of a family's other scopes, the newest scope first.
	Related(ctx context.Context, query RelatedQuery) ([]Related, error)
	// Finish stores a run's result, replacing any earlier one. The result's trials
	// were given to Save, and are not stored again.
	Finish(ctx context.Context, run int64, result Result) error
}

// RelatedQuery selects the trials that may serve as hints.
type RelatedQuery struct {
	Family, NotScope string
	// MostTrials is shared evenly among the scopes. Each gives its oldest.
	MostScopes, MostTrials int
}

// Related is one scope's trials, under the name and device of its newest run.
type Related struct {
	Name, Device string
	Trials       []Verdict
}

// Verdict is the gist of a trial.
type Verdict struct {
	Config space.Config
	// Value is nil after a failure.
	Value *float64
}

// RunInfo identifies a job to a cache.
type RunInfo struct {
	// Key covers everything that decides the job's result.
	Key string `json:"key"`
	// Scope covers everything that decides one trial's result.
	Scope string `json:"scope"`
	// Family is the same for one kernel and objective across devices, sizes and versions.
	Family   string `json:"family"`
	Name     string `json:"name"`
	Executor string `json:"executor"`
	Device   string `json:"device"`
	// Setup is a JSON object of what went into Scope, for people and for queries.
	Setup json.RawMessage `json:"setup"`
}

// Run is a job as a cache holds it.
type Run struct {
	ID int64 `json:"id"`
	RunInfo
	Started time.Time `json:"started"`
	// Finished is zero, and Result nil, until the run is finished.
	Finished time.Time `json:"finished,omitzero"`
	Hits     int       `json:"hits"`
	// Result is without its trials.
	Result *Result `json:"result,omitempty"`
	Trials []Trial `json:"trials,omitempty"`
}
