package cache

import (
	"context"
	"database/sql"
	"errors"
	"iter"

	"github.com/tunerd/tunerd/core"
)

// Import stores a run that has no result, with all of its trials or with none. If a run
// has info's key already, it changes nothing, and added is false.
func (c *SQLite) Import(ctx context.Context, info core.RunInfo, trials iter.Seq[core.Trial]) (id int64, added bool, err error) {
	store := func(tx *sql.Tx) error {
		err := tx.QueryRow("SELECT id FROM runs WHERE key = ?", info.Key).Scan(&id)
		if added = errors.Is(err, sql.ErrNoRows); !added {
			return err
		}
		if err := createRun(tx, info); err != nil {
			return err
		}
		if err := tx.QueryRow("SELECT last_insert_rowid()").Scan(&id); err != nil {
			return err
		}
		save, err := tx.Prepare(saveTrial)
		if err != nil {
			return err
		}
		defer save.Close()
		date := now().Format(dateLayout)
		for trial := range trials {
			r, err := newRecord(trial)
			if err == nil {
				key := fingerprintOf(info.Scope, trial.Config)
				_, err = save.Exec(id, date, key[:], r.status, r.value, r.config, r.samples, r.details)
			}
			if err = errors.Join(err, ctx.Err()); err != nil {
				return err
			}
		}
		return nil
	}
	err = c.do(ctx, func() error { return c.transact(false, store) })
	return id, added, err
}
