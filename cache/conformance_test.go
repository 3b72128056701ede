package cache

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/cachetest"
	"github.com/tunerd/tunerd/sdk/conformance"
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

var (
	info        = cachetest.Info
	config      = cachetest.Config
	trial       = cachetest.Trial
	failedTrial = cachetest.FailedTrial
	result      = cachetest.Result
)

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	cachetest.Same(t, got, want)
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
	caches := map[string]func(*testing.T) core.Cache{"memory": func(*testing.T) core.Cache { return NewMemory() }}
	for journal := range journals {
		caches[journal] = func(t *testing.T) core.Cache { return openFile(t, tempPath(t), journal) }
	}
	for name, open := range caches {
		t.Run(name, func(t *testing.T) {
			conformance.Cache(t, open)
			c := open(t)
			for _, err := range []error{c.Hit(ctx, 7), c.Save(ctx, 7, trial(1, 1)), c.Finish(ctx, 7, result(1))} {
				same(t, errors.Is(err, ErrNoRun), true)
			}
		})
	}
}
