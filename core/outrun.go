package core

import (
	"fmt"
	"time"
)

// A run is stopped at this many times the best so far. The margin keeps a hiccup of the
// machine from ending a short run that might have won.
const (
	outrunTimes  = 3
	outrunMargin = time.Second
)

// patience is the lowered deadline for a trial's next runs, or 0 for the job's own.
func (s *scheduler) patience(t *trial) time.Duration {
	objective := s.job.Objective
	if !s.job.StopEarly || s.best == nil || objective.expression() != timeMetric || objective.Maximize || len(s.job.Workloads) > 1 {
		return 0
	}
	// Others are compared with these, so they must finish.
	if t == s.baseline || s.needsReference() && t.group.anchor == t {
		return 0
	}
	best := duration(s.bar)
	if limit := max(outrunTimes*best, best+outrunMargin); limit < s.job.Measure.Timeout {
		return limit.Round(time.Millisecond)
	}
	return 0
}

// outrun says so in the failure of a run that met a lowered deadline.
func outrun(failure *Failure, patience time.Duration) *Failure {
	if failure == nil || failure.Status != StatusTimeout || patience == 0 {
		return failure
	}
	stopped := *failure
	stopped.Outrun = true
	stopped.Message = fmt.Sprintf("stopped after %s, far slower than the best so far", patience)
	return &stopped
}
