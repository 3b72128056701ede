package core_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tunerd/tunerd/cache"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

func TestBuildsOverlapOnEveryCore(t *testing.T) {
	seconds := func(builds int, host bool) float64 {
		job := jobOf(t, newModel(), 128)
		job.Builds, job.Description.Devices[0].Host = builds, host
		spent := tune(t, job).Spent
		return spent.TotalS - spent.FinalsS
	}
	for _, host := range []bool{false, true} {
		if gain := seconds(1, host) / seconds(8, host); gain < 6.5 {
			t.Errorf("host %t: eight builds at once gain %.1f times in modelled time", host, gain)
		}
	}
}

// exclusive fails a test if a measurement overlaps anything else.
type exclusive struct {
	*model
	t                   *testing.T
	building, measuring atomic.Int32
}

func (e *exclusive) Build(ctx context.Context, r core.BuildRequest) (core.Build, error) {
	e.building.Add(1)
	defer e.building.Add(-1)
	if time.Sleep(time.Duration(xOf(r.Config)%3) * time.Millisecond); e.measuring.Load() > 0 {
		e.t.Error("a build ran during a measurement")
	}
	return e.model.Build(ctx, r)
}

func (e *exclusive) Measure(ctx context.Context, r core.MeasureRequest) (core.Measurement, error) {
	defer e.measuring.Add(-1)
	if e.measuring.Add(1) > 1 || e.building.Load() > 0 {
		e.t.Error("a measurement began during other work")
	}
	time.Sleep(100 * time.Microsecond)
	return e.model.Measure(ctx, r)
}

func TestTheHostBuildsAndMeasuresInTurns(t *testing.T) {
	m := newModel()
	job := jobOf(t, m, 40)
	job.Executor, job.VirtualClock, job.Description.Devices[0].Host = &exclusive{model: m, t: t}, false, true
	wantWinner(t, tune(t, job), 39)
}

func TestTheNextNearestServesWhenTheDefaultFails(t *testing.T) {
	m := newModel()
	m.buildFail = failing(core.StatusBuildFailed, 0)
	m.crash = func(x int64, _ core.MeasureRequest) *core.Failure { return failing(core.StatusRunFailed, 1)(x) }
	result := tune(t, jobOf(t, m, 10))
	for i := range 3 {
		if x := xOf(result.Trials[i].Config); x != int64(i) {
			t.Errorf("trial %d is x=%d", i, x)
		}
	}
	if xOf(result.Default.Config) != 2 || *result.Best.Speedup != 100.0/3/10 {
		t.Errorf("default %+v, speed-up %v", result.Default, *result.Best.Speedup)
	}
}

func TestArgumentsThatDoNotFitTheDefaultStopTheJob(t *testing.T) {
	m := newModel()
	m.buildFail = func(int64) *core.Failure {
		return &core.Failure{Status: core.StatusBuildFailed, InputKey: "kernel.args[1]"}
	}
	result, err := core.Tune(t.Context(), jobOf(t, m, 50))
	if input, ok := errors.AsType[*core.InputError](err); !ok || input.Key != "kernel.args[1]" || len(result.Trials) != 1 {
		t.Errorf("got %v after %d trials", err, len(result.Trials))
	}
}

func TestIdenticalBinariesAreMeasuredOnce(t *testing.T) {
	m := newModel()
	m.binary, m.time = func(x int64) int64 { return x / 2 }, timesOf(9, 9, 5, 5, 7, 7)
	result := tune(t, jobOf(t, m, 6))
	wantWinner(t, result, 2)
	if m.runs[1]+m.runs[3]+m.runs[5] != 0 || !byX(result)[3].Reused || len(result.Best.Ties) != 1 || xOf(result.Best.Ties[0]) != 3 {
		t.Errorf("runs %v, ties %v", m.runs, result.Best.Ties)
	}
}

func TestStagesHaveBudgetsAndHearOfEarlierTrials(t *testing.T) {
	job := jobOf(t, newModel(), 100)
	second := inOrder(100)
	job.Stages = []core.Stage{{Strategy: inOrder(100), MaxTrials: 5}, {Strategy: second, MaxTrials: 3}}
	result := tune(t, job)
	if len(result.Trials) != 8 || result.Trials[4].Stage != 0 || result.Trials[5].Stage != 1 {
		t.Fatalf("got %+v", result.Trials)
	}
	for i, outcome := range second.told[:5] {
		if outcome.Loss != *result.Trials[i].Value || outcome.BuildCost != time.Second {
			t.Errorf("told %+v of %+v", outcome, result.Trials[i])
		}
	}
}

func TestATimeLimitCancelsRunningWork(t *testing.T) {
	for _, host := range []bool{false, true} {
		job := jobOf(t, newModel(), 1000)
		job.Stages[0].TimeLimit, job.Description.Devices[0].Host = 3500*time.Millisecond, host
		result := tune(t, job)
		if search := result.Spent.TotalS - result.Spent.FinalsS; search < 3.499 || search > 3.501 || len(result.Trials) < 8 || result.Best == nil {
			t.Errorf("host %t: %d trials in %v s", host, len(result.Trials), search)
		}
	}
}

func TestNonsenseFromAStrategyEndsTheJobAndKeepsTrials(t *testing.T) {
	for want, last := range map[string][]space.Point{"no valid point": {{99}}, "when asked for": make([]space.Point, 50)} {
		job, good := jobOf(t, newModel(), 10), inOrder(6)
		job.Stages[0].Strategy = &scripted{next: func(n int) []space.Point {
			if points := good.next(n); points != nil {
				return points
			}
			return last
		}}
		job.Builds = 1
		result, err := core.Tune(t.Context(), job)
		if err == nil || !strings.Contains(err.Error(), want) || len(result.Trials) != 6 || result.Best == nil {
			t.Errorf("got %v with %d trials, want %q", err, len(result.Trials), want)
		}
	}
}

func TestFruitlessAsksAreCapped(t *testing.T) {
	job := jobOf(t, newModel(), 10)
	job.Stages[0].Strategy = &scripted{next: func(int) []space.Point { return []space.Point{{3}} }}
	if result := tune(t, job); len(result.Trials) != 2 || len(result.Notes) != 1 {
		t.Errorf("%d trials, notes %q", len(result.Trials), result.Notes)
	}
	job.Stages[0].Strategy = &scripted{next: func(int) []space.Point { return []space.Point{{0}} }}
	if _, err := core.Tune(t.Context(), job); err == nil || !strings.Contains(err.Error(), "nothing new") {
		t.Errorf("got %v", err)
	}
}

func TestObjectiveMetricsAndRequirements(t *testing.T) {
	job := jobOf(t, newModel(), 10)
	job.Workloads[0].Target.Constants = map[string]expr.Value{"N": expr.Int(1000)}
	job.Objective = core.Objective{
		Expression: "rate", Maximize: true, Require: []string{"registers <= 6"},
		Metrics: map[string]string{"rate": "work / time", "work": "2 * N"},
	}
	result := tune(t, job)
	wantWinner(t, result, 6)
	if best := result.Best; best.Value != 2000/(100.0/7) || byX(result)[9].Unmet != "registers <= 6" || *best.Speedup < 6.99 {
		t.Errorf("got %+v", best)
	}
}

func TestBadObjectivesNameTheirKey(t *testing.T) {
	for key, objective := range map[string]core.Objective{
		"objective":            {Expression: "unknown"},
		"objective.require[1]": {Require: []string{"x > 1", "x >"}},
		"metrics.a":            {Metrics: map[string]string{"a": "b", "b": "a"}},
		"metrics.x":            {Metrics: map[string]string{"x": "1"}},
		"workloads.combine":    {Combine: "mean"},
	} {
		if input, ok := errors.AsType[*core.InputError](objective.Check([]string{"x"}, nil, []string{})); !ok || input.Key != key {
			t.Errorf("got %v, want an error at %s", input, key)
		}
	}
}

func TestIdenticalFreeDevicesShareAJobAndOneHoldsTheFinals(t *testing.T) {
	m := newModel()
	m.buildCost = time.Millisecond
	job := jobOf(t, m, 30)
	job.Description.Devices = []core.Device{{ID: "busy", Label: "a", Busy: true}, {ID: "1", Label: "a"}, {ID: "other", Label: "b"}, {ID: "2", Label: "a"}}
	wantWinner(t, tune(t, job), 29)
	search, finals := map[string]bool{}, map[string]bool{}
	for _, r := range m.requests {
		map[bool]map[string]bool{false: search, true: finals}[inFinals(r)][r.Device.ID] = true
	}
	if !reflect.DeepEqual(search, map[string]bool{"1": true, "2": true}) || len(finals) != 1 {
		t.Errorf("the search used %v and the finals %v", search, finals)
	}
}

// Whatever fails, every configuration is tried once, the best that works wins, and a
// seed reproduces the run.
func TestRandomJobsEndWhole(t *testing.T) {
	for seed := range uint64(400) {
		memory := cache.NewMemory()
		run := func(remember core.Cache, budget int) (core.Result, int, float64) {
			rng := rand.New(rand.NewPCG(seed, 0))
			n, m := 1+rng.Int64N(45), newModel()
			fates, failShare, best := make([]int, n), rng.Float64(), 0.0
			twins := 1 + rng.Int64N(3)
			for x := range n {
				if fates[x] = fates[x-x%twins]; x%twins == 0 && rng.Float64() < failShare {
					fates[x] = 1 + rng.IntN(2)
				}
				if fates[x] == 0 {
					best = 100 / float64(1+x/twins*2)
				}
			}
			m.binary = func(x int64) int64 { return x / twins }
			m.time = func(x int64, _ core.MeasureRequest) float64 { return 100 / float64(1+x/twins*2) }
			m.buildFail = func(x int64) *core.Failure { return failing(core.StatusBuildFailed, 1)(int64(fates[x])) }
			m.crash = func(x int64, _ core.MeasureRequest) *core.Failure {
				return failing(core.StatusRunFailed, 2)(int64(fates[x]))
			}
			job := jobOf(t, m, n)
			order := rng.Perm(int(n))
			job.Stages[0].Strategy = &scripted{next: func(asked int) (points []space.Point) {
				for ; len(order) > 0 && len(points) < asked; order = order[1:] {
					points = append(points, space.Point{int64(order[0])})
				}
				return points
			}}
			job.Builds, job.Cache, job.Stages[0].MaxTrials, job.NoDefault = 1+rng.IntN(6), remember, budget, rng.IntN(8) == 0
			job.Description.Reference = []core.ReferenceKind{core.ReferenceNone, core.ReferenceDefault, core.ReferenceFunction}[rng.IntN(3)]
			if rng.IntN(4) == 0 {
				job.Description.GroupBy = []string{"x"}
			}
			if job.Description.Devices[0].Host = rng.IntN(2) == 0; !job.Description.Devices[0].Host && rng.IntN(2) == 0 {
				job.Description.Devices = append(job.Description.Devices, core.Device{ID: "1", Label: "model"})
			}
			result := tune(t, job)
			result.Spent.StrategyS = 0
			return result, int(n), best
		}
		cold, n, best := run(nil, 0)
		if again, _, _ := run(nil, 0); !reflect.DeepEqual(cold, again) {
			t.Errorf("seed %d: two runs differ", seed)
		}
		if part, _, _ := run(memory, 7); len(part.Trials) != min(n, 7) {
			t.Errorf("seed %d: a budget of 7 gave %d trials of %d", seed, len(part.Trials), n)
		}
		warm, _, _ := run(memory, 0)
		for _, result := range []core.Result{cold, warm} {
			if len(result.Trials) != n || len(byX(result)) != n || (result.Best == nil) != (best == 0) || best > 0 && result.Best.Value != best {
				t.Errorf("seed %d: %d trials of %d, winner %+v, want %v", seed, len(result.Trials), n, result.Best, best)
			}
		}
	}
}
