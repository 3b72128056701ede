package release

import (
	"bytes"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/cache"
	"github.com/tunerd/tunerd/internal/cli"
)

// storedCaches stand for the files that users keep. Their digests are here so that
// none is ever made anew: a new format adds a file.
var storedCaches = map[string]string{
	"format1.sqlite": "8e1d8000016d226ea62566d287331e8fca4536299eb60a81c24337bbeb561ca7",
	// The command line wrote it: a profiled kernel, a program with workloads, a graph with its kernels, and an import.
	"format1-jobs.sqlite": "134d97e71c6ffbb40af79505ba007c651db04400aebfcacb4fa36b3ae10c49be",
}

func copyOf(t *testing.T, name string) string {
	t.Helper()
	content := must(os.ReadFile(filepath.Join("../../cache/testdata", name)))
	if fmt.Sprintf("%x", sha256.Sum256(content)) != storedCaches[name] {
		t.Fatalf("%s has changed; restore it", name)
	}
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func tunerd(t *testing.T, args ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if status := cli.Main(args, &stdout, &stderr); status != 0 {
		t.Fatalf("%v: exit status %d\n%s", args, status, &stderr)
	}
	return stdout.String()
}

// storedRuns gives each run of a format 1 file as `cache show --json` should, by SQL alone.
const storedRuns = `SELECT id, json_object('key', key, 'scope', scope, 'family', family, 'name', name, 'executor', executor,
	'device', device, 'hits', hits, 'result', json(result), 'setup', json(setup), 'trials', json((
		SELECT json_group_array(json_patch(details,
			json_object('status', status, 'value', value, 'config', json(config), 'samples', json(samples))) ORDER BY id)
		FROM trials WHERE run = runs.id))) FROM runs`

func TestStoredCachesAreReadWhole(t *testing.T) {
	for name := range storedCaches {
		t.Run(name, func(t *testing.T) {
			// SQL reads a copy of its own, since a later version may upgrade the file that it opens.
			db, path := must(sql.Open("sqlite", copyOf(t, name))), copyOf(t, name)
			defer db.Close()
			rows := must(db.Query(storedRuns))
			defer rows.Close()
			count := 0
			for ; rows.Next(); count++ {
				var id, text string
				if err := rows.Scan(&id, &text); err != nil {
					t.Fatal(err)
				}
				var stored, shown any
				decode(t, text, &stored)
				decode(t, tunerd(t, "cache", "show", id, "--json", "--cache", path), &shown)
				checkKept(t, "run "+id, stored, shown)
			}
			if count == 0 || rows.Err() != nil {
				t.Fatalf("read %d runs: %v", count, rows.Err())
			}
		})
	}
}

// checkKept allows later versions to add keys, and to leave out empty values.
func checkKept(t *testing.T, place string, stored, shown any) {
	t.Helper()
	switch stored := stored.(type) {
	case nil:
	case map[string]any:
		table, _ := shown.(map[string]any)
		for key, value := range stored {
			checkKept(t, place+"."+key, value, table[key])
		}
	case []any:
		list, _ := shown.([]any)
		if len(list) != len(stored) {
			t.Fatalf("%s has %d items, want %d", place, len(list), len(stored))
		}
		for i, value := range stored {
			checkKept(t, place+"."+strconv.Itoa(i), value, list[i])
		}
	default:
		if stored != shown {
			t.Errorf("%s is %v, want %v", place, shown, stored)
		}
	}
}

func TestStoredTrialsAreStillFound(t *testing.T) {
	for name := range storedCaches {
		c := must(cache.OpenSQLite(t.Context(), copyOf(t, name)))
		defer c.Close()
		for _, summary := range must(c.Runs(t.Context())) {
			run := must(c.Open(t.Context(), summary.RunInfo))
			if run.ID != summary.ID || len(run.Trials) == 0 {
				t.Errorf("%s: run %d opens as run %d, with %d trials", name, summary.ID, run.ID, len(run.Trials))
			}
			for _, trial := range run.Trials {
				if found := must(c.Find(t.Context(), run.Scope, trial.Config)); !bytes.Equal(must(json.Marshal(found)), must(json.Marshal(trial))) {
					t.Errorf("%s: run %d has %v, but looking it up gives %v", name, run.ID, trial, found)
				}
			}
		}
	}
}

func TestStoredJobsAreReportedAndExported(t *testing.T) {
	path := copyOf(t, "format1-jobs.sqlite")
	for command, wanted := range map[string][]string{
		"cache list":                       {"scale", "program", "plan=fused", "imported/test"},
		"report scale":                     {"-Dunroll=1 -Dmode=rows", "4.617 µs", "1 wrong result"},
		"report program --format markdown": {"level=2", "UNVERIFIED"},
		"report bias":                      {"elementwise_chain"},
		"report scale --format html":       {"<html", "unroll"},
		"export scale program":             {`"unroll"`, `"level"`},
	} {
		output := tunerd(t, append(strings.Fields(command), "--cache", path)...)
		for _, text := range wanted {
			if !strings.Contains(output, text) {
				t.Errorf("%s lacks %q:\n%.2000s", command, text, output)
			}
		}
	}
}
