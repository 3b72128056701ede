package core_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

func TestTheRaceSpendsSamplesOnContenders(t *testing.T) {
	m := newModel()
	m.time, m.noise = timesOf(10, 25, 15, 9.5), 0.04
	job := jobOf(t, m, 4)
	job.Builds = 1
	trials := byX(tune(t, job))
	if hopeless, behind, contender := len(trials[1].Samples), len(trials[2].Samples), len(trials[3].Samples); hopeless != 1 || behind != 3 || contender <= 3 {
		t.Errorf("got %d, %d and %d samples", hopeless, behind, contender)
	}
}

func TestTheBarFollowsDrift(t *testing.T) {
	m := newModel()
	// The device becomes three times slower, and only then is the best one tried.
	m.time = func(x int64, _ core.MeasureRequest) float64 {
		slowdown := 1.0
		if len(m.builds) > 5 {
			slowdown = 3
		}
		return slowdown*map[int64]float64{0: -0.1, 50: -0.3}[x] + slowdown
	}
	job := jobOf(t, m, 60)
	job.Builds = 1
	wantWinner(t, tune(t, job), 50)
}

func TestAnUnsteadyMachineIsNoted(t *testing.T) {
	m := newModel()
	m.time = func(x int64, r core.MeasureRequest) float64 { return float64(x+10) * float64(1+r.DataSeed) }
	if notes := tune(t, jobOf(t, m, 3)).Notes; len(notes) != 1 || !strings.Contains(notes[0], "2.0 times") {
		t.Errorf("got %q", notes)
	}
}

func TestTheFieldWidensOnAMachineThatChangesPace(t *testing.T) {
	m := newModel()
	// The device runs at half speed while the best configuration is raced.
	m.time = func(x int64, r core.MeasureRequest) float64 {
		ms := map[int64]float64{30: -0.1}[x] + 1
		if raced := len(m.builds); raced > 20 && raced < 40 && !inFinals(r) {
			return 2 * ms
		}
		return ms + float64(x%5)/2
	}
	job := jobOf(t, m, 60)
	job.Builds = 1
	wantWinner(t, tune(t, job), 30)
}

func TestALuckySampleCannotWin(t *testing.T) {
	m := newModel()
	m.time = func(x int64, r core.MeasureRequest) float64 {
		if x == 1 && !inFinals(r) {
			return 4
		}
		return []float64{10, 9, 6}[x]
	}
	result := tune(t, jobOf(t, m, 3))
	if wantWinner(t, result, 2); result.Best.Value != 6 || len(result.Best.Ties) != 0 {
		t.Errorf("got %+v", result.Best)
	}
}

func TestFinalistsThatFailOnOtherDataMakeWay(t *testing.T) {
	m := newModel()
	m.output = func(x int64, seed uint64) float64 {
		if x >= 17 && seed != 0 {
			return 2
		}
		return 1
	}
	m.crash = func(x int64, r core.MeasureRequest) *core.Failure {
		if x == 16 && inFinals(r) {
			return core.Fail(core.StatusRunFailed, "crashed")
		}
		return nil
	}
	m.time = func(x int64, _ core.MeasureRequest) float64 { return 1000 / float64(int64(1)<<x) }
	result := tune(t, jobOf(t, m, 20))
	wantWinner(t, result, 15)
	if trials := byX(result); trials[19].Status != core.StatusWrongResult || trials[19].Value != nil || trials[16].Status != core.StatusRunFailed {
		t.Errorf("got %+v and %+v", trials[19], trials[16])
	}
}

func TestSmallGainsAreFoundAndNoneIsInvented(t *testing.T) {
	var found, invented int
	for seed := range uint64(100) {
		for _, gain := range []float64{0, 0.05} {
			m := newModel()
			m.time, m.noise, m.rng = timesOf(1, 1, 1, 1-gain, 1, 1), 0.03, rand.New(rand.NewPCG(seed, 1))
			best := tune(t, jobOf(t, m, 6)).Best
			defaultIsAsGood := xOf(best.Config) == 0 || slices.ContainsFunc(best.Ties, func(c space.Config) bool { return xOf(c) == 0 })
			if gain > 0 && xOf(best.Config) == 3 && !defaultIsAsGood {
				found++
			} else if gain == 0 && !defaultIsAsGood {
				invented++
			}
		}
	}
	if found < 95 || invented > 5 {
		t.Errorf("of 100, %d gains were found and %d invented", found, invented)
	}
}

func TestAJobStopsWhenMostDisagreeWithTheDefault(t *testing.T) {
	m := newModel()
	m.output = func(x int64, _ uint64) float64 { return float64(min(x, 1)) }
	for _, n := range []int64{3, 500} {
		result, err := core.Tune(t.Context(), jobOf(t, m, n))
		split, ok := errors.AsType[*core.DisagreementError](err)
		if !ok || len(split.Camps) != 2 || result.Best != nil || len(result.Trials) > 20 || !strings.Contains(err.Error(), "separated by x") {
			t.Errorf("after %d trials: %v", len(result.Trials), err)
		}
	}
}

func TestAReferenceFunctionCanFaultTheDefault(t *testing.T) {
	m := newModel()
	m.output = func(x int64, _ uint64) float64 { return float64(min(x, 1)) }
	job := jobOf(t, m, 4)
	job.Description.Reference = core.ReferenceFunction
	if result := tune(t, job); result.Trials[0].Status != core.StatusWrongResult || xOf(result.Default.Config) != 1 || !result.Best.Verified {
		t.Errorf("got %+v", result)
	}
}

func TestEachGroupHasItsOwnReference(t *testing.T) {
	m := newModel()
	m.output = func(x int64, _ uint64) float64 { return float64(x) }
	job := jobOf(t, m, 4)
	job.Description.GroupBy = []string{"x"}
	// Here each group has one member, which nothing can confirm.
	result := tune(t, job)
	if wantWinner(t, result, 3); result.Best.Verified || len(result.Notes) != 1 {
		t.Errorf("got %+v with the notes %q", result.Best, result.Notes)
	}
}

func TestAnInterruptedJobDoesNotVouchForAnOutvotedDefault(t *testing.T) {
	m := newModel()
	m.output = func(x int64, _ uint64) float64 { return float64(min(x, 1)) }
	ctx, interrupt := context.WithCancel(t.Context())
	job := jobOf(t, m, 50)
	job.Observe = func(event core.Event) {
		if done, ok := event.(core.TrialFinished); ok && xOf(done.Trial.Config) == 5 {
			interrupt()
		}
	}
	if result, _ := core.Tune(ctx, job); result.Best.Verified {
		t.Errorf("got %+v", result.Best)
	}
}

func TestOneWinnerForSeveralWorkloads(t *testing.T) {
	for _, c := range []struct {
		combine core.Combine
		weight  float64
		winner  int64
	}{{core.CombineGeomean, 1, 1}, {core.CombineSum, 1, 2}, {core.CombineWorst, 1, 3}, {core.CombineSum, 50, 1}} {
		m := newModel()
		m.time = func(x int64, r core.MeasureRequest) float64 {
			return map[string][]float64{"small": {9, 1, 3, 8}, "large": {50, 40, 20, 19}}[r.Target.Kind][x]
		}
		job := jobOf(t, m, 4)
		job.Objective.Combine = c.combine
		job.Workloads = []core.Workload{{Name: "small", Target: core.Target{Kind: "small"}, Weight: c.weight}, {Name: "large", Target: core.Target{Kind: "large"}}}
		result := tune(t, job)
		wantWinner(t, result, c.winner)
		if large := result.Workloads[1]; xOf(large.Best) != 3 || large.Loss != large.Value/19-1 {
			t.Errorf("%s: got %+v", c.combine, large)
		}
	}
}

type profiler func(core.ProfileRequest) (core.Profile, error)

func (p profiler) Profile(_ context.Context, r core.ProfileRequest) (core.Profile, error) {
	return p(r)
}

func TestTheWinnerAndTheDefaultAreProfiled(t *testing.T) {
	job := jobOf(t, newModel(), 5)
	job.Profiler = profiler(func(r core.ProfileRequest) (core.Profile, error) {
		if xOf(r.Candidate.Config) == 0 {
			return core.Profile{}, errors.New("refused")
		}
		return core.Profile{Metrics: r.Candidate.Artifact.Metrics}, nil
	})
	if result := tune(t, job); result.Best.Profile.Metrics["registers"] != 4 || result.Default.Profile.Missing["profile"] != "refused" {
		t.Errorf("got %+v and %+v", result.Best.Profile, result.Default.Profile)
	}
}

func TestFailuresAreExplainedByAParameter(t *testing.T) {
	var trials []core.Trial
	for a := range int64(4) {
		for b := range int64(4) {
			trial := core.Trial{Status: core.StatusOK, Config: space.Config{Names: []string{"a", "b"}, Values: []expr.Value{expr.Int(a), expr.Int(b)}}}
			if b >= 2 || a == 1 && b == 0 {
				trial.Status = core.StatusBuildFailed
			}
			trials = append(trials, trial)
		}
	}
	causes := core.ExplainFailures(trials)
	if len(causes) != 2 || causes[0].Param != "b" || causes[0].Count != 8 || len(causes[0].Values) != 2 || causes[1].Param != "" || causes[1].Count != 1 {
		t.Errorf("got %+v", causes)
	}
}
