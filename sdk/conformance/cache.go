package conformance

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/internal/cachetest"
)

// Cache checks the contract of [core.Cache], in a subtest for each clause. Each
// calls empty for a cache that holds nothing.
func Cache(t *testing.T, empty func(t *testing.T) core.Cache) {
	for _, name := range slices.Sorted(maps.Keys(cacheClauses)) {
		t.Run(name, func(t *testing.T) { cacheClauses[name](t, strictCache{empty(t), t}) })
	}
}

// strictCache adds calls that end the test at an error.
type strictCache struct {
	core.Cache
	t *testing.T
}

func (c strictCache) open(key, scope string) core.Run {
	c.t.Helper()
	run, err := c.Open(c.t.Context(), cachetest.Info(key, scope))
	must(c.t, err)
	return run
}

func (c strictCache) save(run int64, trials ...core.Trial) {
	c.t.Helper()
	for _, trial := range trials {
		must(c.t, c.Save(c.t.Context(), run, trial))
	}
}

func (c strictCache) find(scope string, config space.Config) *core.Trial {
	c.t.Helper()
	trial, err := c.Find(c.t.Context(), scope, config)
	must(c.t, err)
	return trial
}

var (
	config = cachetest.Config
	trial  = cachetest.Trial
	failed = cachetest.FailedTrial
	result = cachetest.Result
)

var cacheClauses = map[string]func(t *testing.T, c strictCache){
	"a key has one run": func(t *testing.T, c strictCache) {
		first := c.open("a", "s")
		cachetest.Same(t, first, core.Run{ID: first.ID, RunInfo: cachetest.Info("a", "s"), Started: first.Started})
		if time.Since(first.Started).Abs() > time.Hour {
			t.Errorf("started at %v", first.Started)
		}
		cachetest.Same(t, c.open("a", "s"), first)
		if other, err := c.Open(t.Context(), core.RunInfo{Key: "b"}); err != nil || other.ID == first.ID || other.Setup != nil {
			t.Errorf("another key gave %+v, %v", other, err)
		}
	},
	"related trials are a family's other scopes": func(t *testing.T, c strictCache) {
		c.save(c.open("too old", "oldest").ID, trial(1, 1))
		c.save(c.open("a", "twice").ID, trial(1, 1), failed(2))
		c.save(c.open("b", "long").ID, trial(1, 1), trial(2, 2), trial(3, 3), trial(4, 4))
		c.save(c.open("c", "twice").ID, trial(1, 5))
		c.save(c.open("d", "own").ID, trial(1, 1))
		own := c.open("e", "empty")
		foreign, err := c.Open(t.Context(), core.RunInfo{Key: "f", Scope: "foreign", Family: "other"})
		must(t, err)
		c.save(foreign.ID, trial(1, 1))
		related, err := c.Related(t.Context(), core.RelatedQuery{Family: own.Family, NotScope: "own", MostScopes: 2, MostTrials: 6})
		must(t, err)
		verdict := func(i int, value float64) core.Verdict { return core.Verdict{Config: config(i), Value: &value} }
		cachetest.Same(t, related, []core.Related{
			{Name: own.Name, Device: own.Device, Trials: []core.Verdict{verdict(1, 5), {Config: config(2)}}},
			{Name: own.Name, Device: own.Device, Trials: []core.Verdict{verdict(1, 1), verdict(2, 2), verdict(3, 3)}},
		})
	},
	"trials keep their first place": func(t *testing.T, c strictCache) {
		c.save(c.open("a", "s").ID, trial(9, 1), trial(2, 2), failed(5), trial(9, 3), failed(2))
		cachetest.Same(t, c.open("a", "s").Trials, []core.Trial{trial(9, 3), failed(2), failed(5)})
	},
	"find gives the latest in the scope": func(t *testing.T, c strictCache) {
		a, b, elsewhere := c.open("a", "s").ID, c.open("b", "s").ID, c.open("c", "t").ID
		for i, run := range []int64{a, b, a, a, b} {
			c.save(run, trial(1, float64(i)))
			c.save(elsewhere, trial(1, 99))
			cachetest.Same(t, c.find("s", config(1)), new(trial(1, float64(i))))
		}
		cachetest.Same(t, c.find("s", config(2)), nil)
		cachetest.Same(t, c.find("u", config(1)), nil)
	},
	"find ignores the order of names but not kinds": func(t *testing.T, c strictCache) {
		c.save(c.open("a", "s").ID, trial(1, 1))
		wanted := config(1)
		slices.Reverse(wanted.Names)
		slices.Reverse(wanted.Values)
		cachetest.Same(t, c.find("s", wanted), new(trial(1, 1)))
		wanted.Values[4] = expr.Float(1)
		cachetest.Same(t, c.find("s", wanted), nil)
	},
	"a result replaces the last, without its trials": func(t *testing.T, c strictCache) {
		ctx, id := t.Context(), c.open("a", "s").ID
		withTrials := result(2)
		withTrials.Trials = []core.Trial{trial(2, 1)}
		must(t, errors.Join(c.Finish(ctx, id, result(1)), c.Hit(ctx, id), c.Finish(ctx, id, withTrials), c.Hit(ctx, id)))
		run := c.open("a", "s")
		cachetest.Same(t, run.Result, new(result(2)))
		if run.Hits != 2 || run.Finished.Before(run.Started) || run.Trials != nil {
			t.Errorf("got %+v", run)
		}
	},
	"what is stored is a copy": func(t *testing.T, c strictCache) {
		saved := trial(1, 1)
		c.save(c.open("a", "s").ID, saved)
		*saved.Value, saved.Samples[0]["time"] = 7, 7
		found := c.find("s", config(1))
		cachetest.Same(t, found, new(trial(1, 1)))
		*found.Value = 8
		cachetest.Same(t, c.find("s", config(1)), new(trial(1, 1)))
	},
	"an unknown run is an error": func(t *testing.T, c strictCache) {
		ctx := t.Context()
		for call, err := range map[string]error{"Hit": c.Hit(ctx, 7), "Save": c.Save(ctx, 7, trial(1, 1)), "Finish": c.Finish(ctx, 7, result(1))} {
			if err == nil {
				t.Errorf("%s accepted a run that was never opened", call)
			}
		}
	},
	"a value that is no number is refused": func(t *testing.T, c strictCache) {
		bad := trial(1, 1)
		*bad.Value = math.NaN()
		if c.Save(t.Context(), c.open("a", "s").ID, bad) == nil {
			t.Error("Save accepted NaN")
		}
	},
	"an interruption loses no finished trial": func(t *testing.T, c strictCache) {
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		must(t, c.Save(ended, c.open("a", "s").ID, trial(1, 1)))
		cachetest.Same(t, c.find("s", config(1)), new(trial(1, 1)))
	},
	"calls may be concurrent": func(t *testing.T, c strictCache) {
		var group errgroup.Group
		for worker := range 4 {
			group.Go(func() error { return saveTen(t.Context(), c, worker*10) })
		}
		must(t, group.Wait())
		run := c.open("shared", "s")
		cachetest.Same(t, [2]int{len(run.Trials), run.Hits}, [2]int{40, 4})
	},
}

func saveTen(ctx context.Context, c core.Cache, first int) error {
	run, err := c.Open(ctx, cachetest.Info("shared", "s"))
	if err != nil {
		return err
	}
	for i := first; i < first+10; i++ {
		if err := c.Save(ctx, run.ID, trial(i, 1)); err != nil {
			return err
		}
		if found, err := c.Find(ctx, "s", config(i)); found == nil {
			return errors.Join(fmt.Errorf("trial %d was saved, but not found", i), err)
		}
	}
	return c.Hit(ctx, run.ID)
}
