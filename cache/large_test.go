package cache

import (
	"fmt"
	"testing"

	"github.com/tunerd/tunerd/core"
)

// openLarge returns a cache of finished runs of 200 trials, all of one family.
func openLarge(b *testing.B, runs int) (c *SQLite, path string) {
	path = tempPath(b)
	c = openFile(b, path, "wal")
	saveAndHit(c, 0, 200)
	check(c.Finish(ctx, 1, result(1)))
	for i := 2; i <= runs; i++ {
		copyFirstRun(c, fmt.Sprint("scope ", i))
	}
	return c, path
}

func copyFirstRun(c *SQLite, scope string) int64 {
	run, key := must(c.Open(ctx, info(scope, scope))).ID, fingerprintOf(scope, config(0))
	must(c.db.Exec(`INSERT INTO trials (run, fingerprint, revision, saved, status, value, config, samples, details)
		SELECT ?, unhex(hex(?) || hex(randomblob(12))), 1, saved, status, value, config, samples, details FROM trials WHERE run = 1`, run, key[:scopeBytes]))
	check(c.Finish(ctx, run, result(1)))
	return run
}

// BenchmarkLargeCache shows what grows with the cache. Only a list of all its runs should.
func BenchmarkLargeCache(b *testing.B) {
	for _, runs := range []int{50, 5000} {
		c, path := openLarge(b, runs)
		measure := func(name string, operation func(b *testing.B)) {
			b.Run(fmt.Sprintf("%s/%d trials", name, 200*runs), func(b *testing.B) {
				for b.Loop() {
					operation(b)
				}
			})
		}
		measure("Open", func(*testing.B) {
			again := must(OpenSQLite(ctx, path))
			must(again.Open(ctx, info("shared", "s")))
			check(again.Close())
		})
		measure("Find", func(*testing.B) { must(c.Find(ctx, "s", config(7))) })
		measure("Save", func(*testing.B) { check(c.Save(ctx, 1, trial(7, 1))) })
		measure("Related", func(*testing.B) {
			must(c.Related(ctx, core.RelatedQuery{Family: info("", "").Family, MostScopes: 8, MostTrials: 200_000}))
		})
		measure("Runs", func(*testing.B) { must(c.Runs(ctx)) })
		measure("Clear", func(b *testing.B) {
			b.StopTimer()
			run := copyFirstRun(c, "cleared")
			b.StartTimer()
			must(c.Clear(ctx, run))
		})
	}
}
