package core_test

import (
	"errors"
	"maps"
	"math"
	"testing"

	"github.com/tunerd/tunerd/cache"
	"github.com/tunerd/tunerd/core"
)

func TestStatedWorkGivesRates(t *testing.T) {
	// The winner is x = 4, which takes 20 ms.
	for name, c := range map[string]struct {
		objective core.Objective
		want      map[string]float64
	}{
		"stated": {
			core.Objective{Expression: "bandwidth", Maximize: true, Work: core.Work{Bytes: "4e7", Flops: "x * 1e8"}},
			map[string]float64{"bandwidth": 2, "gflops": 20},
		},
		"the job's own names win": {
			core.Objective{Metrics: map[string]string{"gflops": "7", "bytes": "9", "both": "bandwidth + bytes"}, Work: core.Work{Bytes: "4e7", Flops: "1e8"}},
			map[string]float64{"bandwidth": 2, "gflops": 7, "bytes": 9, "both": 11},
		},
		"no value": {core.Objective{Work: core.Work{Bytes: "1 / (x - 4)", Flops: "-1"}}, map[string]float64{}},
	} {
		job := jobOf(t, newModel(), 5)
		job.Objective = c.objective
		job.Profiler = profiler(func(core.ProfileRequest) (core.Profile, error) { return core.Profile{}, nil })
		best := tune(t, job).Best
		c.want["time"], c.want["registers"] = 20, 4
		if !maps.EqualFunc(best.Metrics, c.want, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) {
			t.Errorf("%s: got %v", name, best.Metrics)
		}
		if p := best.Profile; p.Metrics["gflops"] == 7 || (p.Metrics["bandwidth"] == 0) != (p.Missing["bandwidth"] != "") {
			t.Errorf("%s: the profile is %+v", name, p)
		}
	}
}

func TestWorkIsOverParametersAndConstants(t *testing.T) {
	err := core.Objective{Work: core.Work{Flops: "time * x"}}.Check([]string{"x"}, nil, []string{})
	if input, ok := errors.AsType[*core.InputError](err); !ok || input.Key != "kernel.flops" {
		t.Errorf("got %v", err)
	}
}

func TestExplainStoresAFullProfile(t *testing.T) {
	store := cache.NewMemory()
	var budgets []bool
	newJob := func() core.Job {
		job := jobOf(t, newModel(), 5)
		job.Cache, job.Profiler = store, profiler(func(r core.ProfileRequest) (core.Profile, error) {
			budgets = append(budgets, r.Budget > 0)
			return core.Profile{Metrics: map[string]float64{"calls": float64(len(budgets)), "undefined": math.NaN()}}, nil
		})
		return job
	}
	result := tune(t, newJob())
	if err := core.Explain(t.Context(), newJob(), &result); err != nil {
		t.Fatal(err)
	}
	again := tune(t, newJob())
	if want := map[string]float64{"calls": 3, "time": 20, "registers": 4}; !again.CacheHit || !maps.Equal(again.Best.Profile.Metrics, want) {
		t.Errorf("the cache answers %t with %v", again.CacheHit, again.Best.Profile.Metrics)
	}
	if len(budgets) != 4 || !budgets[0] || budgets[2] {
		t.Errorf("requests with a budget: %v", budgets)
	}
}
