// Package cachetest holds the records that tests of caches store.
package cachetest

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

// strictly tells 1 from 1.0 and True.
var strictly = cmp.Comparer(func(a, b expr.Value) bool { return a.Quoted() == b.Quoted() })

// Same ends the test unless got equals want.
func Same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, strictly); diff != "" {
		t.Fatalf("(-want +got)\n%s", diff)
	}
}

// Info identifies a run, under a name that needs quoting.
func Info(key, scope string) core.RunInfo {
	return core.RunInfo{
		Key: key, Scope: scope, Family: "matmul", Name: "it's \"größer\"; --", Executor: "cpu", Device: "cpu/test",
		Setup: json.RawMessage(`{"flags":["-O3"]}`),
	}
}

// Config has a value of every kind.
func Config(i int) space.Config {
	return space.Config{
		Names:  []string{"tile", "scale", "fast", "type", "order"},
		Values: []expr.Value{expr.Int(int64(i)), expr.Float(1), expr.Bool(true), expr.String("a'b"), expr.List(expr.Int(1), expr.Int(0))},
	}
}

// Trial is one that worked.
func Trial(i int, value float64) core.Trial {
	return core.Trial{
		Config: Config(i), Status: core.StatusOK, Value: &value, ElapsedS: 0.25, Stage: 1, Verified: true,
		Metrics: map[string]float64{"time": value}, Built: map[string]float64{"registers": 32},
		Samples:  []core.Sample{{"time": value}, {"time": value * 1.0123456789}, {"time": value / 1.0123456789}},
		Artifact: "3f79bb7b435b05321651daefd374cdc681dc06faa65e374e38337b88ca046dea", DeviceID: "cpu0", BuildMS: 80.5, MeasureMS: 3.25,
	}
}

// FailedTrial has control characters in its log.
func FailedTrial(i int) core.Trial {
	failure := core.Failure{Status: core.StatusBuildFailed, Message: "no", Log: "a.c:1: \x1b[31merror\x00\n", Transient: true}
	return core.Trial{Config: Config(i), Status: failure.Status, Failure: &failure}
}

// Result has the given winner.
func Result(best int) core.Result {
	winner := core.Winner{Standing: core.Standing{Config: Config(best), Value: 1.5, Interval: [2]float64{1, 2}}, Ties: []space.Config{}}
	return core.Result{Name: "matmul", Objective: "time", Best: &winner}
}
