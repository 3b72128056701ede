package cache

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"time"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
)

// patience is how long a call waits for other processes to unlock the file.
const patience = 2 * time.Minute

const dateLayout = "2006-01-02T15:04:05.000Z"

// SQLite is a [core.Cache] in a file, which several processes can share. A context
// only ends a wait for them: a finished trial is saved even after an interruption.
type SQLite struct {
	path string
	db   *sql.DB
	// statements holds the prepared ones by their text.
	statements sync.Map
}

// Close releases the file.
func (c *SQLite) Close() error { return c.explain(c.db.Close()) }

// do repeats an operation while the file is locked. SQLite's own waiting cannot be
// interrupted, and does not cover a change of journal.
func (c *SQLite) do(ctx context.Context, operation func() error) error {
	for start := time.Now(); ; time.Sleep(time.Millisecond) {
		err := operation()
		if resultCode(err) != sqlite3.SQLITE_BUSY || time.Since(start) > patience {
			return c.explain(err)
		}
		if ctx.Err() != nil {
			return c.explain(errors.Join(ctx.Err(), err))
		}
	}
}

func (c *SQLite) transact(readOnly bool, body func(*sql.Tx) error) error {
	tx, err := c.db.BeginTx(context.Background(), &sql.TxOptions{ReadOnly: readOnly})
	if err != nil {
		return err
	}
	if err := body(tx); err != nil {
		_ = tx.Rollback() // after some errors SQLite has already done so
		return err
	}
	return tx.Commit()
}

// prepared spares the statements of every trial from being compiled each time.
func (c *SQLite) prepared(query string) (*sql.Stmt, error) {
	if statement, ok := c.statements.Load(query); ok {
		return statement.(*sql.Stmt), nil
	}
	statement, err := c.db.Prepare(query)
	if err == nil {
		c.statements.Store(query, statement)
	}
	return statement, err
}

// scan reads a query's one row.
func (c *SQLite) scan(query string, arg any, into ...any) error {
	statement, err := c.prepared(query)
	if err != nil {
		return err
	}
	return statement.QueryRow(arg).Scan(into...)
}

// change runs a statement that changes one row if the run ?1 exists. ?2 is the date.
func (c *SQLite) change(query string, run int64, args ...any) error {
	statement, err := c.prepared(query)
	if err != nil {
		return err
	}
	result, err := statement.Exec(append([]any{run, now().Format(dateLayout)}, args...)...)
	if err != nil {
		return err
	}
	if changed, _ := result.RowsAffected(); changed == 0 {
		return noRun(run)
	}
	return nil
}

// Open implements [core.Cache].
func (c *SQLite) Open(ctx context.Context, info core.RunInfo) (core.Run, error) {
	return c.open(ctx, info, whole)
}

// Skim implements [core.Skimmer].
func (c *SQLite) Skim(ctx context.Context, info core.RunInfo) (core.Run, error) {
	return c.open(ctx, info, skimmed)
}

func (c *SQLite) open(ctx context.Context, info core.RunInfo, depth depth) (run core.Run, err error) {
	read := func(tx *sql.Tx) (err error) {
		run, err = readRun(tx, depth, "WHERE key = ? ORDER BY id DESC LIMIT 1", info.Key)
		return err
	}
	create := func(tx *sql.Tx) error {
		if err := createRun(tx, info); err != nil {
			return err
		}
		return read(tx)
	}
	err = c.do(ctx, func() error {
		if err := c.transact(true, read); !errors.Is(err, ErrNoRun) {
			return err
		}
		return c.transact(false, create)
	})
	return run, err
}

// createRun does nothing if a run has the key.
func createRun(tx *sql.Tx, info core.RunInfo) error {
	_, err := tx.Exec(`INSERT INTO runs (key, scope, family, name, executor, device, started, setup)
		SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, nullif(?8, '') WHERE NOT EXISTS (SELECT 1 FROM runs WHERE key = ?1)`,
		info.Key, info.Scope, info.Family, info.Name, info.Executor, info.Device, now().Format(dateLayout), string(info.Setup))
	return err
}

// Hit implements [core.Cache].
func (c *SQLite) Hit(ctx context.Context, run int64) error {
	return c.do(ctx, func() error {
		return c.change("UPDATE runs SET hits = hits + 1, last_hit = ?2 WHERE id = ?1", run)
	})
}

const saveTrial = `INSERT INTO trials (run, saved, fingerprint, revision, status, value, config, samples, details)
	SELECT id, ?2, ?3, (SELECT coalesce(max(revision), 0) + 1 FROM trials WHERE fingerprint = ?3), ?4, ?5, ?6, ?7, ?8
	FROM runs WHERE id = ?1
	ON CONFLICT (fingerprint, run) DO UPDATE SET saved = ?2, revision = excluded.revision,
		status = ?4, value = ?5, config = ?6, samples = ?7, details = ?8`

// Save implements [core.Cache].
func (c *SQLite) Save(ctx context.Context, run int64, trial core.Trial) error {
	r, err := newRecord(trial)
	if err != nil {
		return err
	}
	return c.do(ctx, func() error {
		var scope string
		if err := c.scan("SELECT scope FROM runs WHERE id = ?", run, &scope); errors.Is(err, sql.ErrNoRows) {
			return noRun(run)
		} else if err != nil {
			return err
		}
		key := fingerprintOf(scope, trial.Config)
		return c.change(saveTrial, run, key[:], r.status, r.value, r.config, r.samples, r.details)
	})
}

// Find implements [core.Cache].
func (c *SQLite) Find(ctx context.Context, scope string, config space.Config) (found *core.Trial, err error) {
	key := fingerprintOf(scope, config)
	err = c.do(ctx, func() error {
		var r record
		err := c.scan(selectTrials+"WHERE fingerprint = ? ORDER BY revision DESC LIMIT 1", key[:], r.columns()...)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		if err == nil {
			found = new(core.Trial)
			*found, err = r.trial()
		}
		return err
	})
	return found, err
}

// Finish implements [core.Cache].
func (c *SQLite) Finish(ctx context.Context, run int64, result core.Result) error {
	text, err := encodeResult(result)
	if err != nil {
		return err
	}
	return c.do(ctx, func() error {
		return c.change("UPDATE runs SET finished = ?2, result = ?3 WHERE id = ?1", run, text)
	})
}
