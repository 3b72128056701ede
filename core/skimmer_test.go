package core_test

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	"github.com/tunerd/tunerd/cache"
	"github.com/tunerd/tunerd/core"
)

func TestOnlyAnAnswerFromTheCacheIsSkimmed(t *testing.T) {
	store, err := cache.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "cache.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	job := jobOf(t, newModel(), 10)
	job.Cache, job.Skim = store, true
	job.Observe = func(event core.Event) {
		if done, ok := event.(core.TrialFinished); ok && xOf(done.Trial.Config) == 3 {
			interrupt()
		}
	}
	if _, err := core.Tune(ctx, job); !errors.Is(err, core.ErrInterrupted) {
		t.Fatal(err)
	}
	job.Stages, job.Observe = jobOf(t, newModel(), 10).Stages, nil
	for _, c := range []struct{ skim, hit, samples bool }{{true, false, true}, {true, true, false}, {false, true, true}} {
		job.Skim = c.skim
		result := tune(t, job)
		first := result.Trials[0]
		if result.CacheHit != c.hit || len(result.Trials) != 10 || !first.Cached || first.Status != core.StatusOK || (len(first.Samples) > 0) != c.samples {
			t.Errorf("%+v: hit is %v, and the first of %d trials is %+v", c, result.CacheHit, len(result.Trials), first)
		}
	}
}
