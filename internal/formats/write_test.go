package formats

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

type writer func(io.Writer, core.Run) error

func written(t *testing.T, write writer, run core.Run) string {
	t.Helper()
	var out bytes.Buffer
	if err := write(&out, run); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func sampleRun() core.Run {
	run := core.Run{RunInfo: core.RunInfo{
		Name: "k N=8", Device: "cuda/sm_90/GPU 1/2", Family: "file:k, maximize 8 / time",
		Setup: json.RawMessage(`{"workloads": [{"target": {"kind": "kernel", "constants": {"N": 8}, "spec": {"name": "k", "problem_size": ["N * 2", "x"]}}}]}`),
	}}
	for i, status := range []core.Status{core.StatusOK, core.StatusOverLimit, core.StatusBuildFailed, core.StatusTimeout, core.StatusWrongResult} {
		config := space.Config{Names: []string{"x", "status"}, Values: []expr.Value{expr.Int(int64(-i)), expr.String("-O3")}}
		run.Trials = append(run.Trials, core.Trial{Config: config, Status: status, Failure: core.Fail(status, " =1+1,\n\"a\""), BuildMS: 5})
	}
	first := &run.Trials[0]
	first.Failure, first.Value, first.Metrics, first.Samples = nil, new(4.0), map[string]float64{"time": 2}, []core.Sample{{"time": 1}, {"time": 3}}
	return run
}

func TestWrittenTrialsAreReadBack(t *testing.T) {
	for _, c := range []struct {
		write    writer
		failures string
		holds    []string
	}{
		{WriteT4, "over_limit build_failed timeout wrong_result", []string{`"runtimes":[1.0,3.0]`, `"objectives":["objective"]`}},
		{WriteKernelTuner, "over_limit build_failed run_failed run_failed", []string{`"problem_size":[16,"x"]`, `"0,-O3":{`, `"time":2.0`, `"x":[-4,-3,-2,-1,0]`}},
	} {
		text := written(t, c.write, sampleRun())
		want := []string{"0 -O3 map[objective:4 time:2] 5 0"}
		for i, status := range strings.Fields(c.failures) {
			want = append(want, fmt.Sprintf("%d -O3 %s map[] 5 0", -1-i, status))
		}
		r := parse(t, text)
		if diff := cmp.Diff(want, lines(r)); diff != "" || r.Kernel != "k" || r.Device != "GPU 1/2" {
			t.Errorf("%s\n%s", diff, text)
		}
		for _, part := range c.holds {
			if !strings.Contains(text, part) {
				t.Errorf("no %s in:\n%s", part, text)
			}
		}
	}
}

func TestAPermutationComesBackFromT4(t *testing.T) {
	run := sampleRun()
	run.Trials[0].Config.Values[1] = expr.List(expr.Int(1), expr.Int(0))
	if got := slices.Collect(parse(t, written(t, WriteT4, run)).Trials(TimeMetric))[0].Config; got.Key() != run.Trials[0].Config.Key() {
		t.Error(got.Key())
	}
}

func TestSeveralWorkloadsHaveOneTime(t *testing.T) {
	run := sampleRun()
	run.Trials[0].Metrics = map[string]float64{"0/time": 1, "1/time": 16}
	for family, want := range map[string]float64{"k, minimize time": 4, "k, maximize gflops": 17} {
		run.Family = family
		if got := parse(t, written(t, WriteT4, run)).Entries[0].Metrics[TimeMetric]; got != want {
			t.Errorf("%s: the time is %v, want %v", family, got, want)
		}
	}
}

func TestCSVKeepsTextFromBeingAFormula(t *testing.T) {
	rows, err := csv.NewReader(strings.NewReader(written(t, WriteCSV, sampleRun()))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([][]string{
		strings.Fields("x status status_ value time samples verified build_ms measure_ms unmet message"),
		{"0", "'-O3", "ok", "4", "2", "2", "False", "5", "0", "", ""},
		{"-1", "'-O3", "over_limit", "", "", "0", "False", "5", "0", "", "' =1+1,\n\"a\""},
	}, rows[:3]); diff != "" {
		t.Error(diff)
	}
}

func TestWhatAFormatCannotHoldIsRefused(t *testing.T) {
	for _, write := range []writer{WriteT4, WriteKernelTuner, WriteCSV} {
		if err := write(io.Discard, core.Run{ID: 3}); fmt.Sprint(err) != "run 3 has no trials" {
			t.Error(err)
		}
	}
	run := sampleRun()
	run.Trials[0].Config.Names[1] = "times"
	if err := WriteKernelTuner(io.Discard, run); !strings.Contains(fmt.Sprint(err), `parameter named "times"`) {
		t.Error(err)
	}
}

func TestAGzipFileMayHaveSeveralMembers(t *testing.T) {
	for _, cut := range []int{0, 1, len(cacheFile) / 2, len(cacheFile) - 1, len(cacheFile)} {
		packed := zipped(strings.NewReader(cacheFile[:cut])) + zipped(strings.NewReader(cacheFile[cut:]))
		if parse(t, packed).Digest != parse(t, cacheFile).Digest {
			t.Errorf("cut at %d, it reads as another file", cut)
		}
	}
}

// FuzzImportAndExport holds that whatever is read can be imported, written out and read again.
func FuzzImportAndExport(f *testing.F) {
	for _, seed := range []string{
		cacheFile, cacheFile[:len(cacheFile)-20], zipped(strings.NewReader(cacheFile)),
		`{"metadata": {"timeunit": "seconds"}, "results": [{"configuration": {"x": 1, "y": "a"}, "times": {"compilation": 1, "runtimes": [1, 2]}},
		{"configuration": {"x": 2.5, "y": true}, "invalidity": "compile", "correctness": 0, "measurements": [{"name": "time", "value": 3}]}]}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		r, err := Parse(content)
		if err != nil {
			return
		}
		run := core.Run{RunInfo: core.ImportedRun("k", TimeMetric, r.Digest), Trials: slices.Collect(r.Trials(TimeMetric))}
		if _, err := json.Marshal(run); err != nil || len(run.Trials) != len(r.Entries) {
			t.Fatalf("%d trials of %d entries, and %v", len(run.Trials), len(r.Entries), err)
		}
		if again := parse(t, written(t, WriteT4, run)); len(again.Entries) != len(r.Entries) {
			t.Fatalf("%d entries became %d", len(r.Entries), len(again.Entries))
		}
	})
}
