package cache

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/core"
)

func execute(path, statements string) {
	db := must(sql.Open("sqlite", path))
	must(db.Exec(statements))
	check(db.Close())
}

func fill(t *testing.T, path string) {
	c := openFile(t, path, "wal")
	saveAndHit(c, 0, 100)
	check(c.Save(ctx, 1, failedTrial(100)))
	check(c.Finish(ctx, 1, result(1)))
	check(c.Close())
}

func TestOtherFilesAreRefusedAndLeftAlone(t *testing.T) {
	write := func(path string, data []byte) { check(os.WriteFile(path, data, 0o600)) }
	for name, test := range map[string]struct {
		prepare func(path string)
		want    string
	}{
		"one byte":  {func(path string) { write(path, []byte("\n")) }, "not a tunerd cache"},
		"text":      {func(path string) { write(path, bytes.Repeat([]byte("notes\n"), 999)) }, "not a tunerd cache"},
		"database":  {func(path string) { execute(path, "CREATE TABLE runs (x)") }, "not a tunerd cache"},
		"newer":     {func(path string) { fill(t, path); execute(path, "PRAGMA user_version = 2") }, "it has format 2"},
		"truncated": {func(path string) { fill(t, path); check(os.Truncate(path, 9000)) }, "it is damaged"},
		"bad JSON":  {func(path string) { fill(t, path); execute(path, "UPDATE trials SET details = '{'") }, "it is damaged"},
		"overwritten": {func(path string) {
			fill(t, path)
			data := must(os.ReadFile(path))
			clear(data[4096:])
			write(path, data)
		}, "it is damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			path := tempPath(t)
			test.prepare(path)
			before := must(os.ReadFile(path))
			c, err := openSQLite(ctx, path, journals["wal"])
			if err == nil {
				_, err = c.Open(ctx, info("shared", "s"))
				check(c.Close())
			}
			if err == nil || !strings.HasPrefix(err.Error(), "cache "+path+": ") || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %s", err, test.want)
			}
			if !bytes.Equal(must(os.ReadFile(path)), before) || len(must(os.ReadDir(filepath.Dir(path)))) != 1 {
				t.Error("the file or its folder changed")
			}
		})
	}
	if _, err := OpenSQLite(ctx, t.TempDir()); err == nil || !strings.HasSuffix(err.Error(), "it is not a file") {
		t.Errorf("a folder gave %v", err)
	}
}

func TestAnyPathWorksAndIsPrivate(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"new folder/größe?mode=ro#1%41.db", ":memory:", "file:x"} {
		c := openFile(t, path, "wal")
		saveAndHit(c, 0, 1)
		for _, suffix := range []string{"", "-wal", "-shm"} {
			same(t, must(os.Stat(path+suffix)).Mode(), 0o600)
		}
	}
	same(t, must(os.Stat("new folder")).Mode().Perm(), 0o700)
}

func TestAFileMovesBetweenFileSystems(t *testing.T) {
	path := tempPath(t)
	fill(t, path)
	checkHolds(t, path, "delete", 100)
	checkHolds(t, path, "wal", 100)
	same(t, isLocal(filepath.Join(path, "missing")), false)
}

func TestAWaitForALockEndsWithItsContext(t *testing.T) {
	path := tempPath(t)
	holder, waiter := openFile(t, path, "wal"), openFile(t, path, "wal")
	ended, cancel := context.WithCancel(ctx)
	cancel()
	check(holder.transact(false, func(*sql.Tx) error {
		_, err := waiter.Open(ended, info("a", "s"))
		same(t, errors.Is(err, context.Canceled), true)
		return nil
	}))
	same(t, must(waiter.Open(ctx, info("a", "s"))).ID, 1)
}

func TestListAndClear(t *testing.T) {
	forEachJournal(t, func(t *testing.T, path, journal string) {
		c := openFile(t, path, journal)
		saveAndHit(c, 0, 200)
		check(c.Save(ctx, must(c.Open(ctx, info("b", "t"))).ID, trial(1, 1)))
		must(c.Open(ctx, info("c", "t")))
		runs := must(c.Runs(ctx))
		same(t, [4]int{int(runs[0].ID), runs[0].TrialCount, runs[1].TrialCount, runs[2].TrialCount}, [4]int{3, 0, 1, 200})
		same(t, must(c.Run(ctx, 2)).Trials, []core.Trial{trial(1, 1)})

		same(t, must(c.Clear(ctx, 2, 99)), 1)
		_, err := c.Run(ctx, 2)
		same(t, errors.Is(err, ErrNoRun), true)
		same(t, must(c.Find(ctx, "t", config(1))), nil)
		same(t, must(c.Find(ctx, "s", config(1))), new(trial(1, 1)))

		same(t, must(c.Clear(ctx)), 2)
		size := must(os.Stat(path)).Size()
		if log, err := os.Stat(path + "-wal"); err == nil {
			size += log.Size()
		}
		same(t, size < 50_000, true)
		// A job that is still running must not write into a later run.
		same(t, must(c.Open(ctx, info("d", "t"))).ID, 4)
	})
}

// The file stands for those that users keep, so it must never be made anew.
func TestFormat1StaysReadable(t *testing.T) {
	path := tempPath(t)
	check(os.WriteFile(path, must(os.ReadFile("testdata/format1.sqlite")), 0o600))
	c := openFile(t, path, "wal")
	run := must(c.Open(ctx, info("shared", "s")))
	same(t, run.RunInfo, info("shared", "s"))
	same(t, run.Trials, []core.Trial{trial(0, 1), trial(1, 1), failedTrial(2)})
	same(t, run.Result, new(result(1)))
	same(t, must(c.Find(ctx, "s", config(1))), new(trial(1, 1)))
	check(c.Save(ctx, run.ID, trial(3, 1)))
}

func TestDocumentedQueriesRunInSQLite3(t *testing.T) {
	sqlite3, err := exec.LookPath("sqlite3")
	if err != nil {
		t.Skip("missing tool: sqlite3")
	}
	path := tempPath(t)
	fill(t, path)
	query := func(text string) string {
		command := exec.Command(sqlite3, "-batch", "-bail", "-list", "-noheader", path)
		command.Stdin, command.Stderr = strings.NewReader(text), os.Stderr
		return strings.TrimSpace(string(must(command.Output())))
	}
	same(t, query(`SELECT status, value, config, json_extract(samples, '$[0].time'), julianday(saved) >= julianday(started)
		FROM trials JOIN runs ON run = runs.id WHERE json_extract(config, '$.tile') = 0`),
		`ok|1.0|{"tile":0,"scale":1.0,"fast":true,"type":"a'b","order":[1,0]}|1|1`)
	blocks := regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllSubmatch(must(os.ReadFile("../docs/cache.md")), -1)
	for _, block := range blocks {
		if query(string(block[1])) == "" {
			t.Errorf("no rows from %s", block[1])
		}
	}
	same(t, len(blocks) > 0, true)
}
