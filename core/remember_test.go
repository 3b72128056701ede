package core_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tunerd/tunerd/cache"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

func cachedCount(result core.Result) (n int) {
	for _, trial := range result.Trials {
		if trial.Cached {
			n++
		}
	}
	return n
}

// remembering returns a function that runs a sweep of ten, changed as it is told, on one cache.
func remembering(t *testing.T) func(change func(*core.Job, *model)) (core.Result, *model) {
	memory := cache.NewMemory()
	return func(change func(*core.Job, *model)) (core.Result, *model) {
		m := newModel()
		job := jobOf(t, m, 10)
		if job.Cache = memory; change != nil {
			change(&job, m)
		}
		return tune(t, job), m
	}
}

func TestARepeatedJobDoesNoWork(t *testing.T) {
	run := remembering(t)
	first, _ := run(nil)
	second, m := run(nil)
	if !second.CacheHit || len(m.builds)+len(m.requests) > 0 || cachedCount(second) != 10 || second.Best.Value != first.Best.Value {
		t.Errorf("got %+v", second)
	}
}

func TestTrialsAreReusedOnlyIfNothingChanged(t *testing.T) {
	run := remembering(t)
	run(nil)
	for name, c := range map[string]struct {
		change func(*core.Job, *model)
		cached int
	}{
		"seed":      {func(j *core.Job, _ *model) { j.Stages[0].Seed = 5 }, 10},
		"budget":    {func(j *core.Job, _ *model) { j.Stages[0].MaxTrials = 4 }, 4},
		"objective": {func(j *core.Job, _ *model) { j.Objective.Expression = "time * x" }, 10},
		"place":     {func(j *core.Job, _ *model) { j.Workloads[0].Target.Dir, j.Description.Devices[0].ID = "/moved", "twin" }, 10},
		"compiler":  {func(j *core.Job, _ *model) { j.Description.Identity = map[string]string{"cc": "2"} }, 0},
		"driver":    {func(j *core.Job, _ *model) { j.Description.Devices[0].Driver = "new" }, 0},
		"file":      {func(j *core.Job, _ *model) { j.Workloads[0].Target.Files = map[string]core.Digest{"k.c": "1"} }, 0},
		"options":   {func(j *core.Job, _ *model) { j.Workloads[0].Target.Options = []byte(`{"a":1}`) }, 0},
		"warm-up":   {func(j *core.Job, _ *model) { j.Measure.Warmup = 2 }, 0},
	} {
		if result, _ := run(c.change); cachedCount(result) != c.cached {
			t.Errorf("another %s: %d trials were cached, want %d", name, cachedCount(result), c.cached)
		}
	}
	// Another default is another reference.
	result, _ := run(func(j *core.Job, _ *model) {
		definition := j.Space.Definition()
		definition.Params[0].Default = new(expr.Int(3))
		j.Space, _ = space.New(definition)
	})
	if cachedCount(result) != 0 {
		t.Errorf("another default: %d trials were cached", cachedCount(result))
	}
}

func TestPassingTroubleIsNotHeldAgainstAConfiguration(t *testing.T) {
	hang := func(_ *core.Job, m *model) {
		m.crash = func(x int64, _ core.MeasureRequest) *core.Failure { return failing(core.StatusTimeout, 9)(x) }
	}
	run := remembering(t)
	if first, _ := run(hang); !first.Unsettled {
		t.Error("a timeout left the job settled")
	}
	second, _ := run(nil)
	if wantWinner(t, second, 9); second.CacheHit || cachedCount(second) != 9 {
		t.Errorf("got %+v", second)
	}

	run = remembering(t)
	run(hang)
	run(hang)
	if third, _ := run(hang); !third.CacheHit {
		t.Error("a timeout that came twice still keeps the cache from answering")
	}
	other, _ := run(func(j *core.Job, _ *model) { j.Stages[0].Seed = 2 })
	wantWinner(t, other, 9)
}

func TestAJobWithNoWinnerIsAlwaysTriedAgain(t *testing.T) {
	run := remembering(t)
	for range 3 {
		run(func(_ *core.Job, m *model) { m.buildFail = failing(core.StatusTimeout, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9) })
	}
	mended, _ := run(nil)
	wantWinner(t, mended, 9)

	run = remembering(t)
	run(func(j *core.Job, m *model) { j.Stages[0].TimeLimit, m.buildCost = 2*time.Second, time.Minute })
	if again, _ := run(func(j *core.Job, _ *model) { j.Stages[0].TimeLimit = 2 * time.Second }); again.Best == nil {
		t.Errorf("got %+v", again)
	}
}

func TestGroupsKeepTheirTrialsInAnotherOrder(t *testing.T) {
	run := remembering(t)
	sweep := func(seed uint64) core.Result {
		result, _ := run(func(j *core.Job, _ *model) {
			definition := j.Space.Definition()
			definition.Params = append(definition.Params, space.Param{Name: "y", Values: []expr.Value{expr.Int(0), expr.Int(1), expr.Int(2)}})
			j.Space, _ = space.New(definition)
			var configs []space.Config
			for _, row := range rand.New(rand.NewPCG(seed, 0)).Perm(j.Space.Len()) {
				configs = append(configs, j.Space.Config(j.Space.Row(row, nil)))
			}
			j.Description.GroupBy, j.Stages[0].Strategy = []string{"y"}, core.Fixed(configs...)
		})
		return result
	}
	if sweep(1); cachedCount(sweep(2)) != 30 {
		t.Error("trials were measured again")
	}
}

func TestContendedTrialsServeOnlyWhileTheDeviceIsShared(t *testing.T) {
	shared := func(j *core.Job, m *model) { m.contended, j.Description.Devices[0].Busy = true, true }
	run := remembering(t)
	if first, _ := run(shared); !first.Contended {
		t.Error("the result is not marked as contended")
	}
	if second, _ := run(shared); !second.CacheHit || !second.Contended {
		t.Errorf("got %+v", second)
	}
	if alone, _ := run(nil); alone.Contended || cachedCount(alone) != 0 || len(alone.Trials) != 10 {
		t.Errorf("got %+v", alone)
	}
}

func TestAnInterruptedJobResumesWhereItStopped(t *testing.T) {
	memory := cache.NewMemory()
	ctx, interrupt := context.WithCancel(t.Context())
	job := jobOf(t, newModel(), 100)
	job.Cache, job.Stages[0].MaxTrials = memory, 20
	job.Observe = func(event core.Event) {
		if done, ok := event.(core.TrialFinished); ok && xOf(done.Trial.Config) == 7 {
			interrupt()
		}
	}
	first, err := core.Tune(ctx, job)
	if !errors.Is(err, core.ErrInterrupted) || !first.Interrupted || len(first.Trials) != 8 {
		t.Fatalf("got %v after %d trials", err, len(first.Trials))
	}
	wantWinner(t, first, 7)

	// The strategy now takes another way, and the earlier trials still count.
	x := int64(100)
	elsewhere := &scripted{next: func(int) []space.Point { x--; return []space.Point{{x}} }}
	job.Stages[0].Strategy, job.Observe = elsewhere, nil
	second := tune(t, job)
	if len(second.Trials) != 20 || cachedCount(second) != 8 || elsewhere.told[7].Point[0] != 7 || second.Trials[8].ElapsedS < first.Trials[7].ElapsedS {
		t.Errorf("%d trials, %d cached", len(second.Trials), cachedCount(second))
	}
}

func TestTrialsOfARelatedJobAreOnlyHints(t *testing.T) {
	run := remembering(t)
	on := func(label string, change func(*core.Job)) (core.Result, []core.Hint) {
		strategy := inOrder(2)
		result, _ := run(func(j *core.Job, m *model) {
			j.Family, j.Description.Devices[0].Label, m.buildFail = "kernel", label, failing(core.StatusBuildFailed, 4)
			if change != nil {
				j.Stages[0].Strategy = strategy
				change(j)
			}
		})
		return result, strategy.problem.Hints
	}
	on("first", nil)
	for name, change := range map[string]func(*core.Job){
		"switched off":      func(j *core.Job) { j.NoHints = true },
		"a comparison":      func(j *core.Job) { j.ChargeCached = true },
		"another objective": func(j *core.Job) { j.Objective.Maximize = true },
		"another kernel":    func(j *core.Job) { j.Family = "other" },
	} {
		if _, hints := on("second", change); hints != nil {
			t.Errorf("%s: got %v", name, hints)
		}
	}
	// The new version has one more parameter, and fewer values of x.
	result, hints := on("second", func(j *core.Job) {
		definition := j.Space.Definition()
		definition.Params[0].Range = &space.Range{Min: expr.Int(0), Max: expr.Int(5)}
		definition.Params = append(definition.Params, space.Param{Name: "y", Values: []expr.Value{expr.Int(7), expr.Int(8)}})
		j.Space, _ = space.New(definition)
		j.Stages[0].Strategy.(*scripted).next = func(int) []space.Point { return nil }
	})
	if len(hints) != 6 || !hints[4].Failed || hints[3].Loss != 25 || len(result.Trials) != 1 || result.Hints[0] != (core.HintSource{Device: "first", Trials: 6}) {
		t.Errorf("got %v from %v, and %d trials", hints, result.Hints, len(result.Trials))
	}
}

func TestARepeatableJobIgnoresSingleTrials(t *testing.T) {
	run := remembering(t)
	first, _ := run(nil)
	second, _ := run(func(j *core.Job, _ *model) { j.Repeatable = true })
	if cachedCount(second) != 0 || second.Spent.TotalS != first.Spent.TotalS {
		t.Errorf("got %+v", second)
	}
}

func TestAComparisonIsChargedForCachedTrials(t *testing.T) {
	run := remembering(t)
	limited := func(j *core.Job, _ *model) { j.Builds, j.ChargeCached, j.Stages[0].TimeLimit = 1, true, 5*time.Second }
	run(nil)
	if result, _ := run(limited); cachedCount(result) != len(result.Trials) || len(result.Trials) > 5 {
		t.Errorf("%d trials fitted in five seconds, at over a second each", len(result.Trials))
	}
}
