package cache

import (
	"context"
	"database/sql"
	"errors"
	"runtime"
	"slices"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/tunerd/tunerd/core"
)

// outlineBatch is how many trials one goroutine decodes.
const outlineBatch = 512

// Outline is [SQLite.Run] without the trials' samples, and much faster for a large run.
func (c *SQLite) Outline(ctx context.Context, id int64) (run core.Run, err error) {
	err = c.do(ctx, func() error {
		return c.transact(true, func(tx *sql.Tx) error {
			found, err := collect(tx.Query, scanSummary, selectRuns+"WHERE id = ?", id)
			if err != nil {
				return err
			} else if len(found) == 0 {
				return noRun(id)
			}
			run = found[0].Run
			run.Trials = make([]core.Trial, found[0].TrialCount)
			return readOutlines(tx, id, run.Trials)
		})
	})
	return run, err
}

// readOutlines fills in all of a run's trials, decoding some while it reads others.
func readOutlines(tx *sql.Tx, run int64, trials []core.Trial) error {
	rows, err := tx.Query("SELECT config, status, value, details FROM trials WHERE run = ? ORDER BY id", run)
	if err != nil {
		return err
	}
	defer rows.Close()
	var decoders errgroup.Group
	decoders.SetLimit(runtime.GOMAXPROCS(0))
	for batch := range slices.Chunk(trials, outlineBatch) {
		records := make([]record, len(batch))
		for i := 0; i < len(records) && err == nil && rows.Next(); i++ {
			r := &records[i]
			err = damaged(rows.Scan(&r.config, &r.status, &r.value, &r.details))
		}
		if err != nil || rows.Err() != nil {
			break
		}
		decoders.Go(func() error { return decodeOutlines(records, batch) })
	}
	return errors.Join(err, rows.Err(), decoders.Wait())
}

func decodeOutlines(records []record, trials []core.Trial) error {
	for i, r := range records {
		trial := &trials[i]
		if err := errors.Join(json.Unmarshal([]byte(r.details), trial), trial.Config.UnmarshalJSON([]byte(r.config))); err != nil {
			return damaged(err)
		}
		trial.Status, trial.Value = core.Status(r.status), r.value
		if slices.Equal(trial.Config.Names, trials[0].Config.Names) {
			trial.Config.Names = trials[0].Config.Names
		}
	}
	return nil
}
