package formats

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	cacheHeader = `"kernel_name": "k", "device_name": "GPU \u00e9", "tune_params_keys": ["x", "y"],
"tune_params": {"x": [4, 2, 1], "y": ["NaN", [1, 2], null]}`
	cacheEntries = `"cache": {
"a": {"x": 1, "y": "NaN", "time": 2.5, "times": [1, NaN], "compile_time": 10, "GFLOP/s": 7, "power": -Infinity},
"b": {"x": 2, "y": "NaN", "time": "RuntimeFailedConfig", "times": [1], "GFLOP/s": 7, "compile_time": 20, "benchmark_time": 3},
"c": {"x": 4, "y": "NaN", "time": 1, "GFLOP/s": "CompilationFailedConfig", "compile_time": null},
"d": {"x": 1.0, "y": [1, 2], "times": [1, 2]},
"e": {"x": 2, "y": [1,2], "time": NaN},
"f": {"x": 4, "y": [1, 2], "time": 1e20},
"g": {"x": 1, "y": null, "time": "InvalidConfig"},
"h": {"x": 2, "y": null, "time": Infinity},
"h": {"x": 2, "y": null, "time": 12}
}`
	cacheFile = "{" + cacheHeader + ",\n" + cacheEntries + "}"

	t4File = `{"results": [
{"configuration": {"x": 8}, "times": {"compilation": 2, "runtimes": [9]}, "invalidity": "correct", "correctness": 1,
 "measurements": [{"name": "time", "value": 0.5, "unit": ""}, {"value": 3, "name": "x"}]},
{"times": {"compilation_time": 1, "runtimes": [1, 2]}, "configuration": {"x": 16}},
{"configuration": {"x": 2}, "invalidity": "compile", "correctness": 0, "measurements": [{"name": "time", "value": 1}]},
{"configuration": {"x": 1}, "invalidity": "correct", "correctness": 0, "times": {"validation": 4, "runtimes": [1]}}
], "metadata": {"timeunit": "seconds"}}`
)

func lines(r *Recording) (all []string) {
	for _, e := range r.Entries {
		var line string
		for i, index := range e.Point {
			line += r.Params[i].Values[index].String() + " "
		}
		if e.Failure != nil {
			line += string(e.Failure.Status) + " "
		}
		all = append(all, line+fmt.Sprint(e.Metrics, e.CompileMS, e.RunMS))
	}
	return all
}

func zipped(content io.Reader) string {
	var packed strings.Builder
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = io.Copy(w, content)
	w.Close()
	return packed.String()
}

func parse(t *testing.T, content string) *Recording {
	t.Helper()
	r, err := Parse([]byte(content))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, content)
	}
	return r
}

func TestKernelTunerCaches(t *testing.T) {
	want := []string{
		"1 NaN map[GFLOP_s:7 time:2.5] 10 0", "2 NaN run_failed map[] 20 3", "4 NaN build_failed map[] 0 0",
		"1 [1, 2] map[time:1.5] 0 0", "2 [1, 2] run_failed map[] 0 0", "4 [1, 2] run_failed map[] 0 0",
		"1 None over_limit map[] 0 0", "2 None map[time:12] 0 0",
	}
	for name, content := range map[string]string{
		"plain":          cacheFile,
		"gzipped":        zipped(strings.NewReader(cacheFile)),
		"tightly packed": zipped(strings.NewReader(cacheFile + strings.Repeat(" ", 1<<20))),
		"from Windows":   "\ufeff" + strings.ReplaceAll(cacheFile, "\n", "\r\n"),
		"entries first":  "{" + cacheEntries + "," + cacheHeader + "}",
		"unclosed":       strings.TrimSuffix(cacheFile, "\n}}") + ",",
	} {
		r := parse(t, content)
		if diff := cmp.Diff(want, lines(r)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if got := fmt.Sprint(r.Kernel, r.Metrics, r.Device, r.Params[0].Values); got != "k[GFLOP_s]GPU é[4 2 1]" || r.Unclosed != (name == "unclosed") {
			t.Errorf("%s: got %s, unclosed %v", name, got, r.Unclosed)
		}
	}
}

func TestACacheCutAnywhereKeepsItsWholeEntries(t *testing.T) {
	for end := range len(cacheFile) {
		content := cacheFile[:end]
		_, entries, _ := strings.Cut(content, `"cache"`)
		whole := min(strings.Count(entries, "}"), 8)
		r, err := Parse([]byte(content))
		if whole == 0 && err == nil || whole > 0 && (err != nil || len(r.Entries) != whole || !r.Unclosed) {
			t.Fatalf("want %d entries, got %+v and %v of:\n%s", whole, r, err, content)
		}
	}
}

func TestT4(t *testing.T) {
	r := parse(t, t4File)
	want := []string{"8 map[_x:3 time:500] 2000 0", "16 map[time:1500] 1000 0", "2 build_failed map[] 0 0", "1 wrong_result map[] 0 4000"}
	if diff := cmp.Diff(want, lines(r)); diff != "" || fmt.Sprint(r.Params[0].Values) != "[1 2 8 16]" {
		t.Error(diff, r.Params)
	}
}

func TestDamageIsRefusedByPlace(t *testing.T) {
	edit := func(content, old, replacement string) string { return strings.Replace(content, old, replacement, 1) }
	packed := zipped(strings.NewReader(cacheFile))
	for _, c := range [][2]string{
		{"", "line 1, column 1: the file ends too early"},
		{"[]", "expected an object"},
		{`{"a": 1}`, "neither a Kernel Tuner cache"},
		{"\xff\xfe{", "UTF-16"},
		{packed[:len(packed)/2], "gzip data is damaged"},
		{packed[:len(packed)-6] + "broken", "gzip data is damaged"},
		{strings.Repeat(zipped(bytes.NewReader(make([]byte, 64<<20))), 17), "at most 1 GiB"},
		{cacheFile + "{}", "more after the end"},
		{edit(cacheFile, `"time": 1,`, `"time": 1;`), "line 6, column 36, in /cache/c: invalid character ';'"},
		{edit(cacheFile, `1e20}`, "1e20"), "in /cache/f/g: one entry is inside another"},
		{edit(cacheFile, `"x": 4, `, ""), "in /cache/c: the entry has no value for x"},
		{edit(cacheFile, `"x": 4`, `"x": NaN`), "in /cache/c/x: a value of x must be"},
		{edit(cacheFile, `, "time": NaN`, ""), "in /cache/e: the entry has no time"},
		{edit(cacheFile, `: 20`, `: -20`), "in /cache/b/compile_time: expected a duration, found -20"},
		{edit(cacheFile, `["x", "y"]`, `["x", "x"]`), `"x" is named twice`},
		{edit(cacheFile, "tune_params_keys", "keys"), `needs "tune_params_keys"`},
		{edit(cacheFile, "2.5", strings.Repeat("[", 20_000)), "max depth"},
		{t4File[:300], "in /results/1/configuration/x: the file ends too early"},
		{edit(t4File, `{"x": 2}`, `{"z": 2}`), "in /results/2/configuration/z: the first result has no such"},
		{edit(t4File, "seconds", "weeks"), `unknown unit "weeks"`},
		{`{"results": []}`, "no configuration"},
	} {
		if _, err := Parse([]byte(c[0])); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("got %v, want %q", err, c[1])
		}
	}
}

func TestAHugeFileIsRefusedUnread(t *testing.T) {
	path := filepath.Join(t.TempDir(), "huge.json")
	if os.WriteFile(path, nil, 0o644) != nil || os.Truncate(path, maxBytes+1) != nil {
		t.Fatal("cannot make the file")
	}
	if _, err := Read(path); err == nil || !strings.Contains(err.Error(), "huge.json: a recording may be at most") {
		t.Errorf("got %v", err)
	}
}

func TestBothFormatsOfARealRecordingAgree(t *testing.T) {
	shared := os.Getenv("TUNERD_SHARED")
	if shared == "" {
		t.Skip("no shared files")
	}
	var read [2][]string
	for i, name := range []string{"convolution_milo/A100", "t4/convolution_milo_A100"} {
		r, err := Read(filepath.Join(shared, "recordings", name+".json.gz"))
		if err != nil {
			t.Fatal(err)
		}
		for e := range r.Entries {
			delete(r.Entries[e].Metrics, "GFLOP_s")
			r.Entries[e].RunMS = 0
		}
		read[i] = lines(r)
	}
	if diff := cmp.Diff(read[0], read[1]); diff != "" || len(read[0]) != 4362 {
		t.Error(len(read[0]), diff)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{cacheFile, t4File, cacheFile[:400], zipped(strings.NewReader(t4File))} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		before := bytes.Clone(content)
		r, err := Parse(content)
		if !bytes.Equal(before, content) {
			t.Fatal("the content was changed")
		} else if err != nil {
			return
		}
		for i, line := range lines(r) {
			e := r.Entries[i]
			if _, timed := e.Metrics[TimeMetric]; timed == (e.Failure != nil) || len(e.Point) != len(r.Params) {
				t.Fatal(line)
			}
		}
	})
}
