package core_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tunerd/tunerd/cache"
	"github.com/tunerd/tunerd/core"
)

// farm is a fleet of the model's devices, on a virtual clock.
type farm struct {
	*model
	workers []core.Worker
	hired   int
	host    bool
	// slowness is how many times longer a run takes on each worker that is not normal.
	slowness map[string]float64
	// fatal says whether a request about x kills its worker, whose place a new one takes.
	fatal func(x int64, r *core.MeasureRequest) bool
}

func newFarm(workers int, host bool) *farm {
	f := &farm{model: newModel(), host: host, slowness: map[string]float64{}, fatal: func(int64, *core.MeasureRequest) bool { return false }}
	for range workers {
		f.hire()
	}
	return f
}

func (f *farm) hire() {
	id := fmt.Sprint("w", f.hired)
	f.hired++
	f.workers = append(f.workers, core.Worker{ID: id, Name: id, Builds: 4, Devices: []core.Device{{ID: "0", Worker: id, Label: "model", Host: f.host}}})
}

func (f *farm) Workers() []core.Worker { return f.workers }
func (f *farm) Wanted() string         { return "a model" }

func (f *farm) survives(d core.Device, fatal bool) bool {
	i := slices.IndexFunc(f.workers, func(w core.Worker) bool { return w.ID == d.Worker })
	if i >= 0 && fatal {
		f.workers = slices.Delete(slices.Clone(f.workers), i, i+1)
		f.hire()
	}
	return i >= 0 && !fatal
}

func (f *farm) Build(ctx context.Context, r core.BuildRequest) (core.Build, error) {
	if !f.survives(r.Device, f.fatal(xOf(r.Config), nil)) {
		return core.Build{Cost: time.Second}, core.ErrWorkerLost
	}
	return f.model.Build(ctx, r)
}

func (f *farm) Measure(ctx context.Context, r core.MeasureRequest) (core.Measurement, error) {
	if !f.survives(r.Device, slices.ContainsFunc(r.Candidates, func(c core.Candidate) bool { return f.fatal(xOf(c.Config), &r) })) {
		return core.Measurement{Cost: time.Second}, core.ErrWorkerLost
	}
	m, err := f.model.Measure(ctx, r)
	if times := f.slowness[r.Device.Worker]; times != 0 {
		m.Cost = time.Duration(times * float64(m.Cost))
		for _, result := range m.Results {
			for _, sample := range result.Samples {
				sample["time"] *= times
			}
		}
	}
	return m, err
}

func (f *farm) job(t testing.TB, n int64) core.Job {
	job := jobOf(t, f.model, n)
	job.Executor = f
	return job
}

func eachOnce(t *testing.T, result core.Result, n int) {
	t.Helper()
	if len(result.Trials) != n || len(byX(result)) != n {
		t.Fatalf("%d trials of %d configurations, want %d of each", len(result.Trials), len(byX(result)), n)
	}
}

func TestSlowWorkerNeitherDropsNorPicksTheWinner(t *testing.T) {
	var onSlow int
	for best := range int64(24) {
		f := newFarm(4, false)
		f.slowness = map[string]float64{"w0": 3, "w2": 5}
		f.time = func(x int64, _ core.MeasureRequest) float64 {
			if x == best {
				return 90
			}
			return 100 + float64(x)/10
		}
		result := tune(t, f.job(t, 24))
		wantWinner(t, result, best)
		trial := byX(result)[best]
		if times := f.slowness[trial.Worker]; times != 0 {
			if onSlow++; *trial.Value != 90*times || len(trial.Samples) < 3 {
				t.Errorf("x=%d on %s: %v from %d samples", best, trial.Worker, *trial.Value, len(trial.Samples))
			}
		}
		if result.Best.Value != 90 || f.slowness[result.FinalsWorker] != 0 || result.Notes != nil {
			t.Errorf("the finals gave %v on %q, noting %q", result.Best.Value, result.FinalsWorker, result.Notes)
		}
	}
	if onSlow == 0 {
		t.Error("no winner was tried on a slow worker")
	}
}

func TestDisturbedPaceSetsNoBar(t *testing.T) {
	f := newFarm(3, false)
	f.time = func(x int64, r core.MeasureRequest) float64 {
		if x == 0 && r.Device.Worker == "w1" && r.Verify {
			return 500
		}
		return 100 - float64(x)/4
	}
	result := tune(t, f.job(t, 30))
	wantWinner(t, result, 29)
	for _, trial := range result.Trials {
		if len(trial.Samples) < 3 {
			t.Errorf("%s was dropped on %s", trial.Config, trial.Worker)
		}
	}
}

func TestWorkersAddUp(t *testing.T) {
	for _, host := range []bool{false, true} {
		for _, build := range []time.Duration{0, 5 * time.Second} {
			search := func(workers int) float64 {
				f := newFarm(workers, host)
				f.buildCost, f.time = build, func(int64, core.MeasureRequest) float64 { return 1000 }
				result := tune(t, f.job(t, 32*40))
				return result.Spent.TotalS - result.Spent.FinalsS
			}
			if speedup := search(1) / search(32); speedup < 0.9*32 {
				t.Errorf("host %v, builds of %v: 32 workers are %.1f times one", host, build, speedup)
			}
		}
	}
}

func TestKillerIsGivenUpAndItsNeighboursAreNot(t *testing.T) {
	for _, killer := range []int64{0, 17} {
		for _, building := range []bool{false, true} {
			f := newFarm(4, false)
			f.fatal = func(x int64, r *core.MeasureRequest) bool { return x == killer && building == (r == nil) }
			result := tune(t, f.job(t, 40))
			eachOnce(t, result, 40)
			for x, trial := range byX(result) {
				if given := trial.Failure != nil && strings.HasPrefix(trial.Failure.Message, "given up"); given != (x == killer) {
					t.Errorf("with the killer %d, x=%d has %+v", killer, x, trial.Failure)
				}
			}
			if f.hired != 4+3 {
				t.Errorf("x=%d killed %d workers", killer, f.hired-4)
			}
		}
	}
}

func TestFinalsStartOverOnAnotherWorker(t *testing.T) {
	f := newFarm(2, false)
	f.noise = 0.05
	var lost string
	f.fatal = func(_ int64, r *core.MeasureRequest) bool {
		if lost == "" && r != nil && inFinals(*r) && !r.Verify {
			lost = r.Device.Worker
			return true
		}
		return false
	}
	result := tune(t, f.job(t, 8))
	var rounds int
	for _, r := range f.requests {
		if inFinals(r) && r.Device.Worker == result.FinalsWorker {
			rounds += r.Rounds
		}
	}
	if lost == "" || lost == result.FinalsWorker || result.Best.Samples != rounds {
		t.Errorf("lost %q; the winner has %d samples, and %s took %d", lost, result.Best.Samples, result.FinalsWorker, rounds)
	}

	f = newFarm(2, false)
	f.fatal = func(_ int64, r *core.MeasureRequest) bool { return r != nil && inFinals(*r) }
	if _, err := core.Tune(t.Context(), f.job(t, 8)); err == nil || !strings.Contains(err.Error(), "lost during the finals") {
		t.Errorf("finals that kill every worker gave %v", err)
	}
}

// The first worker is given the default, before anything shows what the others can do.
func TestBrokenWorkerIsLeftOut(t *testing.T) {
	for i := range 4 {
		f, broken := newFarm(3, i < 2), fmt.Sprint("w", i%2)
		f.crash = func(_ int64, r core.MeasureRequest) *core.Failure {
			if r.Device.Worker == broken {
				return core.Fail(core.StatusRunFailed, "no such library")
			}
			return nil
		}
		result := tune(t, f.job(t, 20))
		eachOnce(t, result, 20)
		if slices.ContainsFunc(result.Trials, func(trial core.Trial) bool { return trial.Failure != nil }) ||
			len(result.Notes) != 1 || !strings.Contains(result.Notes[0], broken+" was left out") {
			t.Errorf("%s broken: notes %q, trials %+v", broken, result.Notes, result.Trials)
		}
	}
}

func TestBrokenWorkerCannotFailAResumedJobsFinalists(t *testing.T) {
	f := newFarm(2, false)
	job := f.job(t, 10)
	job.Cache = cache.NewMemory()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	job.Observe = func(event core.Event) {
		if _, finals := event.(core.FinalsStarted); finals {
			stop()
		}
	}
	_, _ = core.Tune(ctx, job)
	f.crash = func(_ int64, r core.MeasureRequest) *core.Failure {
		if r.Device.Worker == "w0" {
			return core.Fail(core.StatusRunFailed, "no such library")
		}
		return nil
	}
	job.Stages[0].Strategy = inOrder(10)
	result := tune(t, job)
	if result.FinalsWorker != "w1" || slices.ContainsFunc(result.Trials, func(trial core.Trial) bool { return trial.Failure != nil }) {
		t.Errorf("the finals ran on %q, and left %+v", result.FinalsWorker, result.Trials)
	}
}

// Every kind of job ends with each configuration once, whenever workers die and the coordinator restarts.
func TestRandomLossesLoseNothing(t *testing.T) {
	for seed := range uint64(80) {
		rng := rand.New(rand.NewPCG(seed, 1))
		f := newFarm(1+rng.IntN(6), rng.IntN(2) == 0)
		f.buildCost, f.buildFail = time.Duration(rng.IntN(3))*20*time.Millisecond, failing(core.StatusBuildFailed, rng.Int64N(3), 5)
		f.binary = func(x int64) int64 { return max(x, x%2*11) }
		f.fatal = func(_ int64, r *core.MeasureRequest) bool { return (r == nil || !inFinals(*r)) && rng.IntN(25) == 0 }
		job := f.job(t, 30)
		job.Description.Reference = []core.ReferenceKind{core.ReferenceNone, core.ReferenceDefault, core.ReferenceFunction}[rng.IntN(3)]
		job.NoDefault, job.Cache = rng.IntN(4) == 0, cache.NewMemory()
		if rng.IntN(4) == 0 {
			job.Description.GroupBy = []string{"x"}
		}
		ctx, stop := context.WithCancel(t.Context())
		left := rng.IntN(40)
		job.Observe = func(core.Event) {
			if left--; left == 0 {
				stop()
			}
		}
		_, _ = core.Tune(ctx, job)
		stop()
		job.Stages[0].Strategy = inOrder(30)
		result, err := core.Tune(t.Context(), job)
		if err != nil && strings.Contains(err.Error(), "3 workers in turn") {
			continue
		}
		if err != nil || len(result.Trials) != 30 || len(byX(result)) != 30 || result.Best == nil || xOf(result.Best.Config) < 28 {
			t.Fatalf("seed %d: %d trials, the winner %+v, %v", seed, len(result.Trials), result.Best, err)
		}
	}
}

// late is a fleet that has no worker until the job has said so.
type late struct {
	*farm
	told bool
}

func (l *late) Workers() []core.Worker {
	if !l.told {
		return nil
	}
	return l.workers
}

func TestJobSaysWhatItWaitsFor(t *testing.T) {
	fleet := &late{farm: newFarm(1, false)}
	job := fleet.job(t, 3)
	var waits []core.Waiting
	job.Executor, job.VirtualClock = fleet, false
	job.Observe = func(event core.Event) {
		if wait, ok := event.(core.Waiting); ok {
			waits, fleet.told = append(waits, wait), true
		}
	}
	result := tune(t, job)
	eachOnce(t, result, 3)
	if !slices.Equal(waits, []core.Waiting{{For: "a model"}, {Over: true}}) || result.Spent.WaitS == 0 {
		t.Errorf("waits %+v, of %v s", waits, result.Spent.WaitS)
	}
}
