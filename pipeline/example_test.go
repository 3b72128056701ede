package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"sync/atomic"

	"github.com/tunerd/tunerd/cache"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/pipeline"
)

// sumInLanes is the code to tune. It is wrong unless lanes divides the length.
func sumInLanes(numbers []int, lanes int) (sum int) {
	for i := 0; i+lanes <= len(numbers); i += lanes {
		for _, number := range numbers[i : i+lanes] {
			sum += number
		}
	}
	return sum
}

func ExampleFunction() {
	pipeline.ServeIfPlugin() // first in main

	numbers := slices.Repeat([]int{1}, 1<<12)
	type params struct{ Lanes int }
	best, result, err := pipeline.Function[params, int]{
		Name:     "sum",
		Pipeline: "space.params.lanes = [1, 100, 256]",
		Run:      func(_ context.Context, p params) (int, error) { return sumInLanes(numbers, p.Lanes), nil },
		Check: func(sum int) error {
			if sum != len(numbers) {
				return errors.New("the sum is wrong")
			}
			return nil
		},
	}.Tune(context.Background(), pipeline.Options{Strategy: "grid", NoCache: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("the sum:", sumInLanes(numbers, best.Lanes), "verified:", result.Best.Verified)
	// Output: the sum: 4096 verified: true
}

func ExampleLoad() {
	pipeline.ServeIfPlugin() // first in main

	p, err := pipeline.Load("../examples/replay/tune.toml", pipeline.Options{Strategy: "grid", MaxTrials: 10, NoCache: true})
	if err != nil {
		log.Fatal(err)
	}
	outcomes, err := p.Run(context.Background(), pipeline.Hooks{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(outcomes[0].Trials), "trials, verified:", outcomes[0].Best.Verified)
	// Output: 10 trials, verified: false
}

// backwards is a strategy that tries a listed space from its end.
type backwards struct {
	space *space.Space
	left  int
}

func (backwards) Identity() string { return "backwards 1" }

func (backwards) Start(_ context.Context, problem core.Problem) (core.Search, error) {
	return &backwards{problem.Space, problem.Space.Len()}, nil
}

func (b *backwards) Ask(_ context.Context, n int) (points []space.Point, _ error) {
	for ; b.left > 0 && len(points) < n; b.left-- {
		points = append(points, b.space.Row(b.left-1, nil))
	}
	return points, nil
}

func (*backwards) Tell(context.Context, []core.Outcome) error { return nil }
func (*backwards) Close() error                               { return nil }

// simulator is an executor that estimates times from a model. It checks no output.
type simulator struct{}

func (simulator) Describe(context.Context, core.Target) (core.Description, error) {
	return core.Description{Name: "simulator", Devices: []core.Device{{ID: "model", Label: "simulator/estimate"}}}, nil
}

func (simulator) Build(context.Context, core.BuildRequest) (core.Build, error) {
	return core.Build{}, nil
}

func (simulator) Measure(_ context.Context, request core.MeasureRequest) (m core.Measurement, _ error) {
	for _, candidate := range request.Candidates {
		value, _ := candidate.Config.Get("workers")
		workers, _ := value.Float()
		sample := core.Sample{"time": 36/workers + workers}
		m.Results = append(m.Results, core.Measured{Samples: slices.Repeat([]core.Sample{sample}, request.Rounds)})
	}
	return m, nil
}

// counting is a cache that counts the trials saved to another.
type counting struct {
	core.Cache
	saved atomic.Int64
}

func (c *counting) Save(ctx context.Context, run int64, trial core.Trial) error {
	c.saved.Add(1)
	return c.Cache.Save(ctx, run, trial)
}

// The file names the strategy "backwards" and the executor "simulator".
func ExampleOptions() {
	own := &counting{Cache: cache.NewMemory()}
	p, err := pipeline.Load("testdata/own.toml", pipeline.Options{
		Strategies: map[string]core.Strategy{"backwards": backwards{}},
		Executors:  map[string]core.Executor{"simulator": simulator{}},
		Cache:      own,
	})
	if err != nil {
		log.Fatal(err)
	}
	for range 2 {
		outcomes, err := p.Run(context.Background(), pipeline.Hooks{})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(outcomes[0].Best.Config, "cached:", outcomes[0].CacheHit, "saved:", own.saved.Load())
	}
	// Output:
	// workers=6 cached: false saved: 5
	// workers=6 cached: true saved: 5
}
