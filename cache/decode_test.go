package cache

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"testing"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

func TestOutlinesAndSkimsArePartsOfTheWholeRun(t *testing.T) {
	const winner = 4
	ctx := t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	store, err := OpenSQLite(ctx, filepath.Join(t.TempDir(), "outline.db"))
	must(err)
	defer store.Close()
	run, err := store.Open(ctx, core.RunInfo{Key: "key", Scope: "scope"})
	must(err)
	for i := range int64(batchSize + 3) {
		trial := core.Trial{
			Config: space.Config{Names: []string{"tile"}, Values: []expr.Value{expr.Int(i)}}, Status: core.StatusOK,
			Value: new(float64(i)), Samples: []core.Sample{{"time": 1}}, Metrics: map[string]float64{"time": 1}, BuildMS: 2,
			ElapsedS: float64(i), Verified: i%2 == 0, Unmet: []string{"", "", "time < 1"}[i%3],
		}
		if i%7 == 0 {
			trial.Status, trial.Value, trial.Failure = core.StatusRunFailed, nil, core.Fail(core.StatusRunFailed, "no \xff\x00")
		}
		must(store.Save(ctx, run.ID, trial))
		if i == winner {
			must(store.Finish(ctx, run.ID, core.Result{Best: &core.Winner{Standing: core.Standing{Config: trial.Config}}}))
		}
	}
	whole, err := store.Run(ctx, run.ID)
	must(err)
	for i := range whole.Trials {
		whole.Trials[i].Samples = nil
	}
	outline, err := store.Outline(ctx, run.ID)
	must(err)
	want, _ := json.Marshal(whole)
	if got, _ := json.Marshal(outline); string(got) != string(want) {
		t.Errorf("got\n%.500s\nwant\n%.500s", got, want)
	}
	for i, x := range whole.Trials {
		if x.Failure == nil && x.Unmet == "" && i != winner {
			whole.Trials[i] = core.Trial{Config: x.Config, Status: x.Status, Value: x.Value}
		}
	}
	skim, err := store.Skim(ctx, run.RunInfo)
	must(err)
	same(t, skim, whole)
	if _, err := store.Outline(ctx, run.ID+1); !errors.Is(err, ErrNoRun) {
		t.Errorf("a run that is not there gives %v", err)
	}
}
