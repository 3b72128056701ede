package cache

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

var ctx = context.Background()

// journals gives what isLocal must say for each kind of journal.
var journals = map[string]func(string) bool{
	"wal":    func(string) bool { return true },
	"delete": func(string) bool { return false },
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// strictly tells 1 from 1.0 and True.
var strictly = cmp.Comparer(func(a, b expr.Value) bool { return a.Quoted() == b.Quoted() })

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, strictly); diff != "" {
		t.Fatalf("(-want +got)\n%s", diff)
	}
}

func tempPath(t testing.TB) string { return filepath.Join(t.TempDir(), "cache.db") }

func openFile(t testing.TB, path, journal string) *SQLite {
	t.Helper()
	c, err := openSQLite(ctx, path, journals[journal])
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

func info(key, scope string) core.RunInfo {
	return core.RunInfo{
		Key: key, Scope: scope, Family: "matmul", Name: "it's \"größer\"; --", Executor: "cpu", Device: "cpu/test",
		Setup: json.RawMessage(`{"flags":["-O3"]}`),
	}
}

func config(i int) space.Config {
	return space.Config{
		Names:  []string{"tile", "scale", "fast", "type", "order"},
		Values: []expr.Value{expr.Int(int64(i)), expr.Float(1), expr.Bool(true), expr.String("a'b"), expr.List(expr.Int(1), expr.Int(0))},
	}
}

func trial(i int, value float64) core.Trial {
	return core.Trial{
		Config: config(i), Status: core.StatusOK, Value: &value, ElapsedS: 0.25, Stage: 1, Verified: true,
		Metrics: map[string]float64{"time": value}, Built: map[string]float64{"registers": 32},
		Samples:  []core.Sample{{"time": value}, {"time": value * 1.0123456789}, {"time": value / 1.0123456789}},
		Artifact: "3f79bb7b435b05321651daefd374cdc681dc06faa65e374e38337b88ca046dea", DeviceID: "cpu0", BuildMS: 80.5, MeasureMS: 3.25,
	}
}

func failedTrial(i int) core.Trial {
	failure := core.Failure{Status: core.StatusBuildFailed, Message: "no", Log: "a.c:1: \x1b[31merror\x00\n", Transient: true}
	return core.Trial{Config: config(i), Status: failure.Status, Failure: &failure}
}

func result(best int) core.Result {
	winner := core.Winner{Standing: core.Standing{Config: config(best), Value: 1.5, Interval: [2]float64{1, 2}}, Ties: []space.Config{}}
	return core.Result{Name: "matmul", Objective: "time", Best: &winner}
}

var conformance = map[string]func(t *testing.T, c core.Cache){
	"a key has one run": func(t *testing.T, c core.Cache) {
		first := must(c.Open(ctx, info("a", "s")))
		same(t, first, core.Run{ID: first.ID, RunInfo: info("a", "s"), Started: first.Started})
		if time.Since(first.Started).Abs() > time.Hour {
			t.Errorf("started at %v", first.Started)
		}
		same(t, must(c.Open(ctx, info("a", "s"))), first)
		if other := must(c.Open(ctx, core.RunInfo{Key: "b"})); other.ID == first.ID || other.Setup != nil {
			t.Errorf("another key gave %+v", other)
		}
	},
	"related trials are a family's other scopes": func(t *testing.T, c core.Cache) {
		save := func(info core.RunInfo, trials ...core.Trial) {
			run := must(c.Open(ctx, info)).ID
			for _, saved := range trials {
				check(c.Save(ctx, run, saved))
			}
		}
		save(info("too old", "oldest"), trial(1, 1))
		save(info("a", "twice"), trial(1, 1), failedTrial(2))
		save(info("b", "long"), trial(1, 1), trial(2, 2), trial(3, 3), trial(4, 4))
		save(info("c", "twice"), trial(1, 5))
		save(info("d", "own"), trial(1, 1))
		save(info("e", "empty"))
		save(core.RunInfo{Key: "f", Scope: "foreign", Family: "other"}, trial(1, 1))
		verdict := func(i int, value float64) core.Verdict { return core.Verdict{Config: config(i), Value: &value} }
		name, device := info("", "").Name, info("", "").Device
		same(t, must(c.Related(ctx, core.RelatedQuery{Family: "matmul", NotScope: "own", MostScopes: 2, MostTrials: 6})), []core.Related{
			{Name: name, Device: device, Trials: []core.Verdict{verdict(1, 5), {Config: config(2)}}},
			{Name: name, Device: device, Trials: []core.Verdict{verdict(1, 1), verdict(2, 2), verdict(3, 3)}},
		})
	},
	"trials keep their first place": func(t *testing.T, c core.Cache) {
		run := must(c.Open(ctx, info("a", "s"))).ID
		for _, saved := range []core.Trial{trial(9, 1), trial(2, 2), failedTrial(5), trial(9, 3), failedTrial(2)} {
			check(c.Save(ctx, run, saved))
		}
		same(t, must(c.Open(ctx, info("a", "s"))).Trials, []core.Trial{trial(9, 3), failedTrial(2), failedTrial(5)})
	},
	"find gives the latest in the scope": func(t *testing.T, c core.Cache) {
		a, b := must(c.Open(ctx, info("a", "s"))).ID, must(c.Open(ctx, info("b", "s"))).ID
		elsewhere := must(c.Open(ctx, info("c", "t"))).ID
		for i, run := range []int64{a, b, a, a, b} {
			check(c.Save(ctx, run, trial(1, float64(i))))
			check(c.Save(ctx, elsewhere, trial(1, 99)))
			same(t, must(c.Find(ctx, "s", config(1))), new(trial(1, float64(i))))
		}
		same(t, must(c.Find(ctx, "s", config(2))), nil)
		same(t, must(c.Find(ctx, "u", config(1))), nil)
	},
	"find ignores the order of names but not kinds": func(t *testing.T, c core.Cache) {
		check(c.Save(ctx, must(c.Open(ctx, info("a", "s"))).ID, trial(1, 1)))
		wanted := config(1)
		slices.Reverse(wanted.Names)
		slices.Reverse(wanted.Values)
		same(t, must(c.Find(ctx, "s", wanted)), new(trial(1, 1)))
		wanted.Values[4] = expr.Float(1)
		same(t, must(c.Find(ctx, "s", wanted)), nil)
	},
	"a result replaces the last, without its trials": func(t *testing.T, c core.Cache) {
		id := must(c.Open(ctx, info("a", "s"))).ID
		withTrials := result(2)
		withTrials.Trials = []core.Trial{trial(2, 1)}
		check(errors.Join(c.Finish(ctx, id, result(1)), c.Hit(ctx, id), c.Finish(ctx, id, withTrials), c.Hit(ctx, id)))
		run := must(c.Open(ctx, info("a", "s")))
		same(t, run.Result, new(result(2)))
		if run.Hits != 2 || run.Finished.Before(run.Started) || run.Trials != nil {
			t.Errorf("got %+v", run)
		}
	},
	"what is stored is a copy": func(t *testing.T, c core.Cache) {
		saved := trial(1, 1)
		check(c.Save(ctx, must(c.Open(ctx, info("a", "s"))).ID, saved))
		*saved.Value, saved.Samples[0]["time"] = 7, 7
		*must(c.Find(ctx, "s", config(1))).Value = 8
		same(t, must(c.Find(ctx, "s", config(1))), new(trial(1, 1)))
	},
	"an unknown run is an error": func(t *testing.T, c core.Cache) {
		for _, err := range []error{c.Hit(ctx, 7), c.Save(ctx, 7, trial(1, 1)), c.Finish(ctx, 7, result(1))} {
			same(t, errors.Is(err, ErrNoRun), true)
		}
	},
	"a value that is no number is refused": func(t *testing.T, c core.Cache) {
		bad := trial(1, 1)
		*bad.Value = math.NaN()
		same(t, c.Save(ctx, must(c.Open(ctx, info("a", "s"))).ID, bad) != nil, true)
	},
	"an interruption loses no finished trial": func(t *testing.T, c core.Cache) {
		ended, cancel := context.WithCancel(ctx)
		cancel()
		check(c.Save(ended, must(c.Open(ctx, info("a", "s"))).ID, trial(1, 1)))
		same(t, must(c.Find(ctx, "s", config(1))), new(trial(1, 1)))
	},
	"calls may be concurrent": func(t *testing.T, c core.Cache) {
		var group sync.WaitGroup
		for worker := range 4 {
			group.Go(func() { saveAndHit(c, worker*10, 10) })
		}
		group.Wait()
		run := must(c.Open(ctx, info("shared", "s")))
		same(t, [2]int{len(run.Trials), run.Hits}, [2]int{40, 4})
	},
}

func saveAndHit(c core.Cache, first, count int) {
	run := must(c.Open(ctx, info("shared", "s"))).ID
	for i := first; i < first+count; i++ {
		if check(c.Save(ctx, run, trial(i, 1))); must(c.Find(ctx, "s", config(i))) == nil {
			panic(fmt.Sprint("lost trial ", i))
		}
	}
	check(c.Hit(ctx, run))
}

func TestConformance(t *testing.T) {
	for name, test := range conformance {
		t.Run("memory/"+name, func(t *testing.T) { test(t, NewMemory()) })
		for journal := range journals {
			t.Run(journal+"/"+name, func(t *testing.T) { test(t, openFile(t, tempPath(t), journal)) })
		}
	}
}
