package core_test

import (
	"testing"
	"time"

	"github.com/tunerd/tunerd/core"
)

// killable returns a job whose runs end at their deadline.
func killable(t *testing.T, times ...float64) core.Job {
	m := newModel()
	m.time = timesOf(times...)
	m.crash = func(x int64, r core.MeasureRequest) *core.Failure {
		if times[x] > float64(r.Timeout.Milliseconds()) {
			return core.Fail(core.StatusTimeout, "took longer than %s", r.Timeout)
		}
		return nil
	}
	job := jobOf(t, m, int64(len(times)))
	job.Builds, job.StopEarly = 1, true
	return job
}

func TestARunThatCannotWinIsStopped(t *testing.T) {
	// The default is far slower than the best, and still runs to its end in the finals.
	result := tune(t, killable(t, 20_000, 2000, 5900, 6100))
	wantWinner(t, result, 1)
	trials := byX(result)
	if stopped := trials[3].Failure; stopped == nil || !stopped.Outrun || stopped.Message != "stopped after 6s, far slower than the best so far" {
		t.Errorf("got %+v", stopped)
	}
	if trials[2].Status != core.StatusOK || result.Default.Value != 20_000 || result.Unsettled {
		t.Errorf("got %+v", result)
	}
}

func TestAShortRunHasAMarginForHiccups(t *testing.T) {
	if trials := byX(tune(t, killable(t, 10, 1000, 1020))); trials[1].Status != core.StatusOK || trials[2].Status != core.StatusTimeout {
		t.Errorf("got %+v", trials)
	}
}

func TestRunsAreStoppedEarlyOnlyWhenTheirTimeDecides(t *testing.T) {
	for name, change := range map[string]func(*core.Job){
		"not asked for":     func(j *core.Job) { j.StopEarly = false },
		"another objective": func(j *core.Job) { j.Objective.Expression = "time / (1 + 100 * x)" },
		"maximized":         func(j *core.Job) { j.Objective.Maximize = true },
		"several workloads": func(j *core.Job) { j.Workloads = []core.Workload{{Name: "a"}, {Name: "b"}} },
	} {
		job := killable(t, 2000, 20_000)
		change(&job)
		if trial := byX(tune(t, job))[1]; trial.Status != core.StatusOK {
			t.Errorf("%s: got %+v", name, trial.Failure)
		}
	}
}

func TestTheJobsOwnDeadlineIsNeverRaised(t *testing.T) {
	job := killable(t, 2000, 5000)
	job.Measure.Timeout = 4 * time.Second
	if failure := byX(tune(t, job))[1].Failure; failure == nil || failure.Outrun {
		t.Errorf("got %+v", failure)
	}
}
