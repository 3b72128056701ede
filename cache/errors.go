package cache

import (
	"errors"
	"fmt"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

var (
	errForeign  = errors.New("it is not a tunerd cache, and was left as it is; choose another file")
	errReadOnly = errors.New("it or its folder is read-only; choose another file")
)

func damaged(cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("it is damaged (%w); delete it, or choose another file", cause)
}

// resultCode is SQLite's primary one, or 0.
func resultCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}

// explain names the file, and says what SQLite's errors mean for a user.
func (c *SQLite) explain(err error) error {
	switch resultCode(err) {
	case sqlite3.SQLITE_NOTADB:
		err = errForeign
	case sqlite3.SQLITE_CORRUPT:
		err = damaged(err)
	case sqlite3.SQLITE_READONLY:
		err = errReadOnly
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR:
		err = fmt.Errorf("the disk is full, over quota or failing; what was saved before is kept: %w", err)
	case sqlite3.SQLITE_BUSY:
		err = fmt.Errorf("another program keeps it locked: %w", err)
	}
	if err == nil {
		return nil
	}
	return fmt.Errorf("cache %s: %w", c.path, err)
}
