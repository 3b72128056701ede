package cache

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/tunerd/tunerd/core"
)

// Summary is a run without its trials.
type Summary struct {
	core.Run
	TrialCount int `json:"trial_count"`
}

// Runs returns every run, newest first.
func (c *SQLite) Runs(ctx context.Context) (runs []Summary, err error) {
	err = c.do(ctx, func() (err error) {
		runs, err = collect(c.db.Query, scanSummary, selectRuns+"ORDER BY id DESC")
		return err
	})
	return runs, err
}

// Run returns a run with its trials, or [ErrNoRun].
func (c *SQLite) Run(ctx context.Context, id int64) (core.Run, error) { return c.runOf(ctx, id, whole) }

// Outline is [SQLite.Run] without the trials' samples, and much faster for a large run.
func (c *SQLite) Outline(ctx context.Context, id int64) (core.Run, error) {
	return c.runOf(ctx, id, withoutSamples)
}

func (c *SQLite) runOf(ctx context.Context, id int64, depth depth) (run core.Run, err error) {
	err = c.do(ctx, func() error {
		return c.transact(true, func(tx *sql.Tx) (err error) {
			if run, err = readRun(tx, depth, "WHERE id = ?", id); errors.Is(err, ErrNoRun) {
				return noRun(id)
			}
			return err
		})
	})
	return run, err
}

// Clear removes runs with their trials, and returns how many it found. Without
// ids it removes all, and gives the disk space back.
func (c *SQLite) Clear(ctx context.Context, ids ...int64) (removed int, err error) {
	list, err := json.Marshal(ids)
	if err != nil {
		return 0, err
	}
	trials, runs := "DELETE FROM trials", "DELETE FROM runs"
	if len(ids) > 0 {
		listed := " IN (SELECT value FROM json_each(?))"
		trials, runs = trials+" WHERE run"+listed, runs+" WHERE id"+listed
	}
	err = c.do(ctx, func() error {
		return c.transact(false, func(tx *sql.Tx) error {
			for _, query := range []string{trials, runs} {
				if _, err := tx.Exec(query, string(list)); err != nil {
					return err
				}
			}
			return tx.QueryRow("SELECT changes()").Scan(&removed)
		})
	})
	if err != nil || len(ids) > 0 {
		return removed, err
	}
	return removed, c.do(ctx, func() error {
		_, err := c.db.Exec("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
		return err
	})
}

const selectRuns = `SELECT id, key, scope, family, name, executor, device, started, coalesce(finished, ''), hits,
	coalesce(result, ''), setup, (SELECT count(*) FROM trials WHERE run = runs.id) FROM runs `

func scanSummary(rows *sql.Rows) (s Summary, err error) {
	var started, finished, result string
	err = rows.Scan(&s.ID, &s.Key, &s.Scope, &s.Family, &s.Name, &s.Executor, &s.Device, &started, &finished, &s.Hits,
		&result, (*[]byte)(&s.Setup), &s.TrialCount)
	if err == nil {
		s.Started, err = time.Parse(time.RFC3339, started)
	}
	if err == nil && finished != "" {
		s.Finished, err = time.Parse(time.RFC3339, finished)
	}
	if err != nil {
		return s, damaged(err)
	}
	s.Result, err = decodeResult(result)
	return s, err
}

const selectTrials = "SELECT config, status, value, samples, details FROM trials "

func (r *record) columns() []any {
	return []any{&r.config, &r.status, &r.value, &r.samples, &r.details}
}

// readRun returns the first run that a clause selects, with its trials.
func readRun(tx *sql.Tx, depth depth, clause string, arg any) (core.Run, error) {
	runs, err := collect(tx.Query, scanSummary, selectRuns+clause, arg)
	if err != nil {
		return core.Run{}, err
	}
	if len(runs) == 0 {
		return core.Run{}, ErrNoRun
	}
	run := runs[0].Run
	run.Trials = slices.Grow(run.Trials, runs[0].TrialCount)[:runs[0].TrialCount]
	return run, readTrials(tx, run, depth)
}

func collect[T any](run func(string, ...any) (*sql.Rows, error), scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := run(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}
