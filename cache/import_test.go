package cache

import (
	"math"
	"slices"
	"testing"

	"github.com/tunerd/tunerd/core"
)

func TestAnImportIsWholeAndHappensOnce(t *testing.T) {
	c, imported := openFile(t, tempPath(t), "wal"), core.ImportedRun("k", "time", "digest")
	trials := []core.Trial{trial(2, 1), trial(1, 2)}
	if _, _, err := c.Import(ctx, imported, slices.Values(append(trials, trial(3, math.NaN())))); err == nil {
		t.Fatal("a trial that cannot be stored was imported")
	}
	same(t, len(must(c.Runs(ctx))), 0)
	for _, first := range []bool{true, false} {
		id, added, err := c.Import(ctx, imported, slices.Values(trials))
		check(err)
		run := must(c.Run(ctx, id))
		same(t, []any{added, run.Trials, run.Result == nil, run.Imported(), len(must(c.Runs(ctx)))}, []any{first, trials, true, true, 1})
	}
}
