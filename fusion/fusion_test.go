package fusion_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/cache"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/fusion/internal/graphtest"
	"github.com/tunerd/tunerd/pipeline"
)

func source(text string) string { return graphtest.Parse(text).String() }

func TestMeasurementDecides(t *testing.T) {
	// The siblings are a close choice, between one kernel of three operators and two kernels.
	text := source("x 5 7; y = exp(x) + 1; z = sin(x); y z")
	for name, test := range map[string]struct {
		times    []float64
		kernels  int
		speedup  float64
		verdicts []bool
	}{
		"fused":   {[]float64{1, 1, 1}, 1, 3, []bool{true}},
		"mixed":   {[]float64{1, 1, 5}, 2, 1.5, []bool{false, true}},
		"unfused": {[]float64{1, 3, 5}, 3, 1, []bool{false, false}},
	} {
		got := run(t, t.TempDir(), text, rigged{time: func(operators int) float64 { return test.times[operators-1] }}.options(t))
		must(t, got.Err)
		var verdicts []bool
		for _, decision := range got.Decisions {
			verdicts = append(verdicts, decision.Fused)
		}
		if got.Kernels != test.kernels || *got.Speedup != test.speedup || !slices.Equal(verdicts, test.verdicts) ||
			got.Best.Config.String() != "plan="+name || got.Best.Value != got.Time || got.Default.Value != 3 || !got.Best.Verified || len(got.Best.Ties) > 0 {
			t.Errorf("%s: got %s with %+v", name, got.Best.Config, got.Report)
		}
	}
}

func TestGraphsShareCacheEntriesOnlyIfNamesAloneDiffer(t *testing.T) {
	options := rigged{time: launches}.options(t)
	options.Cache = cache.NewMemory()
	tune := func(text string, wantHit bool, wantStarted int) tuned {
		t.Helper()
		got := run(t, t.TempDir(), source(text), options)
		if must(t, got.Err); got.CacheHit != wantHit || len(got.started) != wantStarted {
			t.Errorf("%s: the cache answers: %t, after the jobs %v", text, got.CacheHit, got.started)
		}
		return got
	}
	// The two exponentials are one kernel.
	first := tune("x 5 7; y = exp(exp(x)); y", false, 2)
	renamed := tune("in 5 7; h = exp(in); out = exp(h); out", true, 0)
	if k := renamed.Report.Plan[0]; k.Inputs[0] != "in" || k.Outputs[0] != "out" || k.Job != first.Report.Plan[0].Job || k.Runs == 0 || *renamed.Speedup != 2 {
		t.Errorf("the renamed graph has %+v", k)
	}
	tune("x 7 5; y = exp(exp(x)); y", false, 2)
	tune("x float64 5 7; y = exp(x); y", false, 1)
	// Another graph shares the kernels that it has in common.
	tune("x 5 7; y = exp(exp(exp(x))); y", false, 1)
}

func TestABrokenGroupIsRejected(t *testing.T) {
	got := run(t, t.TempDir(), source("x 5 7; y = exp(exp(x)); y"), rigged{time: launches, before: func(operators int, _ *core.MeasureRequest) *core.Failure {
		if operators > 1 {
			return core.Fail(core.StatusWrongResult, "all wrong")
		}
		return nil
	}}.options(t))
	if must(t, got.Err); got.Kernels != 2 || got.Decisions[0].Fused || got.Decisions[0].Reason != "no configuration worked: all wrong" {
		t.Errorf("got %+v", got.Report)
	}
}

func TestAPlanThatDisagreesWithTheGraphHasNoWinner(t *testing.T) {
	var tunedIn string
	got := run(t, t.TempDir(), source("x 5 7; y = exp(x); y"), rigged{time: launches, before: func(_ int, request *core.MeasureRequest) *core.Failure {
		if tunedIn == "" {
			tunedIn = request.Target.Dir
		} else if tunedIn != request.Target.Dir {
			// The file must match its digest, whichever of the two reaches the store first.
			input, err := os.ReadFile(filepath.Join(request.Target.Dir, "input0.npy"))
			if err == nil {
				err = os.WriteFile(filepath.Join(request.Target.Dir, "expect0.npy"), input, 0o600)
			}
			if err != nil {
				t.Error(err)
			}
			request.Target.Files["expect0.npy"] = request.Target.Files["input0.npy"]
		}
		return nil
	}}.options(t))
	if got.Best != nil || got.Err == nil || !strings.Contains(got.Err.Error(), "the plan is wrong") {
		t.Errorf("got %+v, %v", got.Best, got.Err)
	}
}

func TestOnlyAMeaningfulCheckVerifies(t *testing.T) {
	for text, verified := range map[string]bool{
		// A right kernel differs from float64 wherever x / 3 * 3 rounds to another number than x.
		source("x 31 33; y = where(x > 0.5, x / 3 * 3 > x, x); y"): true,
		source("x 5 7; y = log(x); y"):                             true,
		source("x 5 7; y = log(x - 2); y"):                         false,
		"verify.enabled = false\n" + source("x 5 7; y = -x; y"):    false,
	} {
		got := run(t, t.TempDir(), text, rigged{time: launches}.options(t))
		if must(t, got.Err); got.Best.Verified != verified || got.Kernels != 1 {
			t.Errorf("%s: got %+v, noting %v", text, got.Report, got.Notes)
		}
	}
}

func TestReportHasEveryPart(t *testing.T) {
	got := run(t, t.TempDir(), source("x 5 7, w 7 7, spare 1; y = sum(relu(x @ w)); y"), rigged{time: launches}.options(t))
	must(t, got.Err)
	var text bytes.Buffer
	got.Text(&text)
	for _, want := range []string{
		"Speed-up 1.50× over the tuned unfused kernels, which take 3 ms",
		"Operators 3, of which 2 fused: a fusion rate of 67%",
		"Bytes saved 280 B of 916 B",
		"product_epilogue 1 1 ms 1 ms 1 ms 1 ms 2.00×",
		"fused product_epilogue matmul relu → relu(x @ w) measured 1 ms as one kernel and 2 ms as 2",
		"rejected product_epilogue matmul relu sum → y sum needs whole rows",
		"k2 1 ms 50% - sum → y",
		"k2 sum → y 3 1 ms 0 µs",
	} {
		if !strings.Contains(strings.Join(strings.Fields(text.String()), " "), want) {
			t.Errorf("the report lacks %q:\n%s", want, &text)
		}
	}
	if !slices.Equal(got.Notes, []string{"No output needs spare, so the plan leaves that out."}) {
		t.Errorf("got the notes %q", got.Notes)
	}
}

func TestFaultsAreFoundAtTheirLine(t *testing.T) {
	good := source("x 4 8, b 5; h = exp(x); y = h + 1; y")
	for text, want := range map[string]string{
		strings.Replace(good, "h + 1", "h + b", 1):     ":6: graph.ops[1]: add: h [4, 8] and b [5] do not fit",
		strings.Replace(good, "float32", "flaot32", 1): `:2: graph.inputs.x.type: unknown value "flaot32"; did you mean "float32"?`,
		strings.Replace(good, "[5]", "[0]", 1):         ":3: graph.inputs.b.shape[0]: expected a whole number that is 1 or more",
		good + "[space.params]\ntile = [1, 2]\n":       "space: this does not apply to a [graph]",
	} {
		if _, err := pipeline.Load(write(t, t.TempDir(), "tune.toml", text), pipeline.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
