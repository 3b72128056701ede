package core

import "time"

// An Event reports a job's progress. It is one of the types in this file.
type Event interface{ event() }

// JobStarted comes first, unless the cache answers the whole job.
type JobStarted struct {
	Name    string
	Devices []Device
	Builds  int
	// Resumed counts the trials taken over from an earlier attempt at the job.
	Resumed int
	Hints   []HintSource
}

// StageStarted opens a stage of the search.
type StageStarted struct {
	Index int
	Stage Stage
	// Elapsed is the job's clock when the stage's time limit starts to run.
	Elapsed time.Duration
}

// TrialFinished follows the storing of a trial.
type TrialFinished struct {
	Trial Trial
	// Default is set for the trial that serves as the default.
	Default bool
	// Best is set when the trial is the new best so far.
	Best bool
}

// Waiting marks the start or end of a wait for another tunerd process to leave
// the device, or for a worker. The job's clock stands still meanwhile.
type Waiting struct {
	Over bool
	// For is set at the start of a wait for a worker, and says what kind.
	For string
}

// FinalsStarted follows the last stage.
type FinalsStarted struct{ Finalists int }

func (JobStarted) event()    {}
func (StageStarted) event()  {}
func (TrialFinished) event() {}
func (Waiting) event()       {}
func (FinalsStarted) event() {}
