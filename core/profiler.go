package core

import (
	"context"
	"time"
)

// A Profiler explains one configuration. It runs on the winner and the default,
// once measuring has stopped. Its error costs only the profile.
type Profiler interface {
	Profile(ctx context.Context, request ProfileRequest) (Profile, error)
}

// ProfileRequest names what to profile.
type ProfileRequest struct {
	Target    Target
	Device    Device
	Candidate Candidate
	// Measured holds the medians of what the executor measured in the finals, such as "time",
	// and the rates that follow from that, such as "gflops".
	Measured map[string]float64
	// Budget is how long the answer may take before the user would notice the wait.
	// A profiler leaves out what costs more, and says so. Zero asks for everything.
	Budget time.Duration
	// Timeout is when the profiler's process is killed. Whoever starts that sets it.
	Timeout time.Duration
	Waiting Waiter
}

// Profile holds what a profiler found, by the names in metrics.go and any of its own.
type Profile struct {
	Metrics map[string]float64 `json:"metrics,omitempty"`
	// Facts holds findings that are words, not numbers.
	Facts map[string]string `json:"facts,omitempty"`
	// Missing gives the reason for each figure that could not be had.
	Missing map[string]string `json:"missing,omitempty"`
}

// WholeProfile is the key of [Profile.Missing] that stands for all a profiler would have added.
const WholeProfile = "profile"

// Lacks gives the reason why the named figures are missing.
func (p *Profile) Lacks(reason string, names ...string) {
	if p.Missing == nil {
		p.Missing = map[string]string{}
	}
	for _, name := range names {
		p.Missing[name] = reason
	}
}
