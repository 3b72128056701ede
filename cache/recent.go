package cache

import (
	"context"
	"database/sql"
	"time"
)

// Used is a run, and when it last started, finished or answered for a job.
type Used struct {
	Summary
	At time.Time
}

// Recent returns every run, the one used last first. A job that goes back to an
// earlier source is answered by an old run, which is then the current one.
func (c *SQLite) Recent(ctx context.Context) (runs []Used, err error) {
	const used = "max(started, coalesce(finished, ''), coalesce(last_hit, ''))"
	const order = "ORDER BY " + used + " DESC, id DESC"
	err = c.do(ctx, func() error {
		return c.transact(true, func(tx *sql.Tx) error {
			summaries, err := collect(tx.Query, scanSummary, selectRuns+order)
			if err != nil {
				return err
			}
			times, err := collect(tx.Query, scanTime, "SELECT "+used+" FROM runs "+order)
			runs = make([]Used, len(times))
			for i, at := range times {
				runs[i] = Used{summaries[i], at}
			}
			return err
		})
	})
	return runs, err
}

func scanTime(rows *sql.Rows) (at time.Time, err error) {
	var text string
	if err = rows.Scan(&text); err == nil {
		at, err = time.Parse(time.RFC3339, text)
	}
	if err != nil {
		return at, damaged(err)
	}
	return at, nil
}
