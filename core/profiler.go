package core

import "context"

// A Profiler explains one configuration. It runs on the winner and the default,
// once measuring has stopped.
type Profiler interface {
	Profile(ctx context.Context, request ProfileRequest) (Profile, error)
}

// ProfileRequest names what to profile.
type ProfileRequest struct {
	Target    Target
	Device    Device
	Candidate Candidate
}

// Profile holds what a profiler found.
type Profile struct {
	Metrics map[string]float64 `json:"metrics,omitempty"`
	// Missing gives the reason for each figure that could not be had.
	Missing map[string]string `json:"missing,omitempty"`
}
