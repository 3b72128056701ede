package cache

import (
	"testing"
)

// BenchmarkRepeatedRun is all that the cache does for a job that it can answer.
func BenchmarkRepeatedRun(b *testing.B) {
	path := tempPath(b)
	c := must(OpenSQLite(ctx, path))
	saveAndHit(c, 0, 200)
	check(c.Finish(ctx, 1, result(1)))
	check(c.Close())
	for b.Loop() {
		c := must(OpenSQLite(ctx, path))
		check(c.Hit(ctx, must(c.Open(ctx, info("shared", "s"))).ID))
		check(c.Close())
	}
}

// BenchmarkFindAndSave is all that the cache does for a new trial.
func BenchmarkFindAndSave(b *testing.B) {
	for journal := range journals {
		b.Run(journal, func(b *testing.B) {
			c := openFile(b, tempPath(b), journal)
			run := must(c.Open(ctx, info("a", "s"))).ID
			for i := 0; b.Loop(); i++ {
				must(c.Find(ctx, "s", config(i)))
				check(c.Save(ctx, run, trial(i, 1.2345)))
			}
		})
	}
}
