package core_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

// model is an executor over one parameter x, whose behaviour a test sets.
type model struct {
	time      func(x int64, r core.MeasureRequest) float64
	output    func(x int64, seed uint64) float64
	binary    func(x int64) int64
	buildFail func(x int64) *core.Failure
	crash     func(x int64, r core.MeasureRequest) *core.Failure
	buildCost time.Duration
	noise     float64
	contended bool

	mu       sync.Mutex
	rng      *rand.Rand
	builds   map[int64]int
	runs     map[int64]int
	requests []core.MeasureRequest
}

func newModel() *model {
	return &model{
		time:      func(x int64, _ core.MeasureRequest) float64 { return 100 / float64(1+x) },
		output:    func(int64, uint64) float64 { return 1 },
		binary:    func(x int64) int64 { return x },
		buildFail: func(int64) *core.Failure { return nil },
		crash:     func(int64, core.MeasureRequest) *core.Failure { return nil },
		buildCost: time.Second, rng: rand.New(rand.NewPCG(1, 2)), builds: map[int64]int{}, runs: map[int64]int{},
	}
}

func xOf(config space.Config) int64 {
	value, _ := config.Get("x")
	x, _ := value.Int()
	return x
}

func (m *model) Describe(context.Context, core.Target) (core.Description, error) {
	return core.Description{Name: "model", Reference: core.ReferenceDefault, Devices: []core.Device{{ID: "0", Label: "model"}}}, nil
}

func (m *model) Build(_ context.Context, r core.BuildRequest) (core.Build, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	x := xOf(r.Config)
	m.builds[x]++
	artifact := core.Artifact{Identity: fmt.Sprint(m.binary(x)), Metrics: map[string]float64{"registers": float64(x)}}
	if r.Reference {
		artifact.Data = []byte("function")
	}
	return core.Build{Artifact: artifact, Failure: m.buildFail(x), Cost: m.buildCost}, nil
}

func (m *model) Measure(_ context.Context, r core.MeasureRequest) (all core.Measurement, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests, all.Contended = append(m.requests, r), m.contended
	for _, c := range r.Candidates {
		x := xOf(c.Config)
		if failure := m.crash(x, r); failure != nil {
			return core.Measurement{Failure: failure, Cost: time.Millisecond}, nil
		}
		result := core.Measured{Verified: r.Reference != nil}
		if r.Reference != nil {
			want := 1.0
			if r.Reference.Artifact.Data == nil {
				want = m.output(xOf(r.Reference.Config), r.DataSeed)
			}
			if got := m.output(x, r.DataSeed); got != want {
				result.Failure = &core.Failure{Status: core.StatusWrongResult, Message: "differs", Signature: []float64{got}}
			}
		}
		for i := 0; i < r.Rounds && result.Failure == nil; i++ {
			ms := m.time(x, r) * (1 + m.noise*m.rng.NormFloat64())
			m.runs[x]++
			result.Samples, all.Cost = append(result.Samples, core.Sample{"time": ms}), all.Cost+time.Duration(ms*1e6)
		}
		all.Results = append(all.Results, result)
	}
	return all, nil
}

// scripted is a strategy that proposes what a function says, and notes what it is told.
type scripted struct {
	next    func(asked int) []space.Point
	told    []core.Outcome
	problem core.Problem
}

// inOrder proposes x = 0, 1, 2 and so on, below n.
func inOrder(n int64) *scripted {
	var x int64
	return &scripted{next: func(asked int) (points []space.Point) {
		for ; x < n && len(points) < asked; x++ {
			points = append(points, space.Point{x})
		}
		return points
	}}
}

func (s *scripted) Identity() string                                    { return "scripted" }
func (s *scripted) Ask(_ context.Context, n int) ([]space.Point, error) { return s.next(n), nil }
func (s *scripted) Close() error                                        { return nil }

func (s *scripted) Start(_ context.Context, problem core.Problem) (core.Search, error) {
	s.problem = problem
	return s, nil
}

func (s *scripted) Tell(_ context.Context, outcomes []core.Outcome) error {
	s.told = append(s.told, outcomes...)
	return nil
}

// jobOf returns a sweep of x below n, on a virtual clock.
func jobOf(t testing.TB, m *model, n int64) core.Job {
	sp, err := space.New(space.Definition{Params: []space.Param{{Name: "x", Range: &space.Range{Min: expr.Int(0), Max: expr.Int(n - 1)}}}})
	if err != nil {
		t.Fatal(err)
	}
	description, _ := m.Describe(t.Context(), core.Target{})
	description.Metrics = []string{"registers"}
	return core.Job{
		Space: sp, Workloads: []core.Workload{{}}, Stages: []core.Stage{{Name: "scripted", Strategy: inOrder(n)}},
		Executor: m, Description: description, Builds: 4, VirtualClock: true,
	}
}

func tune(t testing.TB, job core.Job) core.Result {
	t.Helper()
	result, err := core.Tune(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func byX(result core.Result) map[int64]core.Trial {
	trials := map[int64]core.Trial{}
	for _, trial := range result.Trials {
		trials[xOf(trial.Config)] = trial
	}
	return trials
}

func wantWinner(t *testing.T, result core.Result, x int64) {
	t.Helper()
	if result.Best == nil || xOf(result.Best.Config) != x {
		t.Fatalf("the winner is %+v, want x=%d", result.Best, x)
	}
}

func failing(status core.Status, xs ...int64) func(int64) *core.Failure {
	return func(x int64) *core.Failure {
		for _, bad := range xs {
			if x == bad {
				return core.Fail(status, "x is %d", x)
			}
		}
		return nil
	}
}

func timesOf(times ...float64) func(int64, core.MeasureRequest) float64 {
	return func(x int64, _ core.MeasureRequest) float64 { return times[x] }
}

func inFinals(r core.MeasureRequest) bool { return r.DataSeed != 0 }
