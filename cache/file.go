package cache

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	// applicationID is "tunr", and tells a cache from other SQLite files.
	applicationID = 0x74756e72
	// FormatVersion rises only with a change that older releases would misread.
	FormatVersion = 1
)

//go:embed schema.sql
var schema string

// DefaultPath is in the user's cache folder.
func DefaultPath() (string, error) {
	folder, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no folder for the cache: %w", err)
	}
	return filepath.Join(folder, "tunerd", "cache.db"), nil
}

// OpenSQLite opens a cache file, and creates it and its folder if they are missing.
// It never changes a file that is not a cache of a format it knows.
func OpenSQLite(ctx context.Context, path string) (*SQLite, error) {
	return openSQLite(ctx, path, isLocal)
}

func openSQLite(ctx context.Context, path string, isLocal func(path string) bool) (*SQLite, error) {
	c := &SQLite{path: path}
	resolved, err := prepareFile(path)
	if err != nil {
		return nil, c.explain(err)
	}
	// WAL needs shared memory, which processes on different machines do not have.
	// There, a commit is only safe from a power cut if it waits for the disk.
	journal, synchronous := "delete", "full"
	if isLocal(resolved) {
		journal, synchronous = "wal", "normal"
	}
	options := url.Values{
		"mode": {"rw"}, "_txlock": {"immediate"},
		// The system caches the file too, and a page of fresh memory costs more than a read.
		"_pragma": {"busy_timeout(100)", "cache_size(50)", "synchronous(" + synchronous + ")"},
	}
	address := url.URL{Scheme: "file", Path: resolved, RawQuery: options.Encode()}
	if c.db, err = sql.Open("sqlite", address.String()); err != nil {
		return nil, c.explain(err)
	}
	c.db.SetMaxOpenConns(1)
	if err := c.do(ctx, func() error { return c.adopt(journal) }); err != nil {
		c.db.Close()
		return nil, err
	}
	return c, nil
}

// creating keeps others in this process from locking a new file before its creator
// has closed it, since closing any descriptor of a file drops all locks on it.
var creating sync.Mutex

// prepareFile makes a missing file, which SQLite would let others read, and returns
// its real path.
func prepareFile(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return "", err
	}
	creating.Lock()
	defer creating.Unlock()
	const smallestPage = 512
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
		if err != nil {
			return "", err
		}
		file.Close()
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", errors.New("it is not a file")
	case 0 < info.Size() && info.Size() < smallestPage:
		// SQLite takes a file of one byte for an empty one.
		return "", errForeign
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return "", err
	}
	// Otherwise SQLite opens it for reading, and the first trial is lost.
	if unix.Access(path, unix.W_OK) != nil || unix.Access(filepath.Dir(path), unix.W_OK) != nil {
		return "", errReadOnly
	}
	return path, nil
}

// adopt checks that the file is a cache, makes an empty file into one, and sets
// its kind of journal.
func (c *SQLite) adopt(journal string) error {
	empty, err := inspect(c.db.QueryRow)
	if err == nil && empty {
		err = c.transact(false, func(tx *sql.Tx) error {
			// Another process may have come first.
			if empty, err := inspect(tx.QueryRow); err != nil || !empty {
				return err
			}
			_, err := tx.Exec(fmt.Sprintf("%sPRAGMA application_id = %d; PRAGMA user_version = %d;", schema, applicationID, FormatVersion))
			return err
		})
	}
	if err == nil {
		_, err = c.db.Exec("PRAGMA journal_mode = " + journal)
	}
	return err
}

func inspect(query func(string, ...any) *sql.Row) (empty bool, err error) {
	var application, version, tables int
	err = query(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&application, &version, &tables)
	switch {
	case err != nil:
		return false, err
	case application == 0 && version == 0 && tables == 0:
		return true, nil
	case application != applicationID:
		return false, errForeign
	case version > FormatVersion:
		return false, fmt.Errorf("it has format %d, and this tunerd reads up to format %d; upgrade tunerd, or choose another file", version, FormatVersion)
	}
	return false, nil
}
