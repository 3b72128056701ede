package report

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tunerd/tunerd/core"
)

// storedExample is the example job, profiled and with registers that pull against time.
func storedExample(t *testing.T) core.Run {
	t.Helper()
	result, _ := example(t)
	for i := range result.Trials[:12] {
		result.Trials[i].Metrics = map[string]float64{"time": *result.Trials[i].Value, "registers": float64(20 + i)}
	}
	result.Best.Ties = append(result.Best.Ties, config(16, 4))
	result.Default.Interval, result.Default.Samples = [2]float64{12.4, 12.9}, 3
	result.Finalists = []core.Standing{result.Best.Standing, {Config: config(32, 3), Value: 0.7901, Interval: [2]float64{0.77, 0.8}, Samples: 20}}
	result.Best.Profile = &core.Profile{Metrics: map[string]float64{
		core.MetricGflops: 2749, core.MetricEstimatedBandwidth: 500, core.MetricPeakGflops: 20000, core.MetricPeakBandwidth: 1000,
	}}
	return core.Run{
		ID: 7, Result: &result, Trials: result.Trials, Started: time.Date(2026, 3, 4, 5, 6, 0, 0, time.UTC),
		RunInfo: core.RunInfo{Name: result.Name, Device: result.Device, Setup: json.RawMessage(`{"workloads": [{"target": {"kind": "kernel"}}]}`)},
	}
}

var localTime = regexp.MustCompile(`2026-03-0\d \d\d:\d\d \S+`)

func TestReportsAsTextAndMarkdown(t *testing.T) {
	var text, markdown strings.Builder
	d := Describe(storedExample(t))
	d.Text(&text, false)
	d.Markdown(&markdown)
	golden(t, "report", localTime.ReplaceAllString(text.String(), "DATE"))
	golden(t, "report_markdown", localTime.ReplaceAllString(markdown.String(), "DATE"))
}

func TestAnUnfinishedRunHasABestButNoWinner(t *testing.T) {
	run := storedExample(t)
	run.Result, run.Family = nil, "k.cu:matmul, maximize rate"
	run.Trials[0].Unmet = "registers < 9"
	d := Describe(run)
	if d.State != Unfinished || !d.Maximize || d.Objective != "rate" || d.Best.Value != 6.25 || d.Best.Verified {
		t.Errorf("%s, maximize %v, %s: the best is %+v", d.State, d.Maximize, d.Objective, d.Best)
	}
	if brief := d.Brief(); brief.Tiles[0].Label != "Best rate" || brief.Tiles[1].Value != "UNVERIFIED" || len(brief.Warnings) != 1 {
		t.Errorf("got %+v", brief)
	}
}

func TestASlowWorkersTrialsAreLevelled(t *testing.T) {
	run := storedExample(t)
	run.Trials[10].Pace = &core.Pace{Times: 2, Objective: "time"}
	d := Describe(run)
	if last := d.Progress[len(d.Progress)-1]; last.Trial != 11 || last.Value != *d.Trials[10].Value/2 || len(d.Notes) != 1 {
		t.Errorf("the last step is %+v, with the notes %q", last, d.Notes)
	}
}

func TestAnImportedRunHasNoBest(t *testing.T) {
	run := storedExample(t)
	run.Result, run.RunInfo = nil, core.ImportedRun("matmul", "GFLOP/s", "digest")
	d := Describe(run)
	if d.State != Imported || d.Best != nil || len(d.Progress) > 0 || !d.Maximize || len(d.Effects) != 2 {
		t.Errorf("got %+v", d)
	}
}

func TestARunWithoutTrialsHasListsInItsJSON(t *testing.T) {
	d := Describe(core.Run{})
	d.Text(new(strings.Builder), true)
	data, err := json.Marshal(d)
	if nulls := regexp.MustCompile(`"\w+":null`).FindAllString(string(data), -1); err != nil || !slices.Equal(nulls, []string{`"front":null`, `"best":null`}) {
		t.Errorf("%v: %s", err, data)
	}
}

func TestJSONInBatchesIsPlainJSON(t *testing.T) {
	large := storedExample(t)
	large.Trials = slices.Repeat(large.Trials, 2*trialBatch/len(large.Trials)+1)
	documents := []*Document{Describe(large), Describe(core.Run{})}
	want, err := json.Marshal(map[string]any{"runs": documents})
	var got strings.Builder
	if err := errors.Join(err, WriteJSON(&got, documents)); err != nil || got.String() != string(want)+"\n" {
		t.Errorf("%v: got %.300s, want %.300s", err, &got, want)
	}
}

func TestTheFrontIsWhatNothingBeats(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 200 {
		var run core.Run
		for i := range 1 + random.Int64N(30) {
			run.Trials = append(run.Trials, core.Trial{
				Config: config(i, 1), Status: core.StatusOK, Value: new(float64(random.IntN(8))),
				Metrics: map[string]float64{"size": float64(random.IntN(8))},
			})
		}
		d := Describe(run)
		if err := d.ChooseFront([2]string{"objective", "max:size"}); err != nil {
			t.Fatal(err)
		}
		var want, got [][2]float64
		for _, trial := range run.Trials {
			x, y := *trial.Value, trial.Metrics["size"]
			if !slices.Contains(want, [2]float64{x, y}) && !slices.ContainsFunc(run.Trials, func(other core.Trial) bool {
				a, b := *other.Value, other.Metrics["size"]
				return a <= x && b >= y && (a < x || b > y)
			}) {
				want = append(want, [2]float64{x, y})
			}
		}
		slices.SortFunc(want, func(a, b [2]float64) int { return int(a[0] - b[0]) })
		for _, point := range d.Front.Points {
			got = append(got, point.Values)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("the front is %v, want %v", got, want)
		}
	}
}

// withoutCode takes code spans out of a line, by CommonMark's rule: a run of backticks
// ends at the next of the same length. It also returns the line with them unwrapped.
func withoutCode(line string) (outside, all string) {
	for {
		runs := backticks().FindAllStringIndex(line, -1)
		end := slices.IndexFunc(runs[min(1, len(runs)):], func(run []int) bool { return run[1]-run[0] == runs[0][1]-runs[0][0] }) + 1
		if end == 0 {
			return outside + line, all + line
		}
		outside, all = outside+line[:runs[0][0]], all+line[:runs[0][0]]+line[runs[0][1]:runs[end][0]]
		line = line[runs[end][1]:]
	}
}

func FuzzMarkdownKeepsTextAsText(f *testing.F) {
	for _, seed := range []string{
		"<img src=x onerror=alert(1)>", "[a](http://b) ![c](d)", "`a` ``b ` c", "*a* __b__ ~~c~~ $x$", "a|b \\| c\\", "@someone #12 :tada:",
		"www.example.com a@example.com", "&lt; &#60;", "one\n# two\r\n", "x `", "",
	} {
		f.Add(seed)
	}
	markup := regexp.MustCompile("[][<>*_~`$@#&!|\\\\\n]|www\\.|:\\S*[:/]")
	f.Fuzz(func(t *testing.T, text string) {
		outside, all := withoutCode(inline(text))
		if markup.MatchString(outside) || !slices.Equal(strings.Fields(all), strings.Fields(cleanLine(text))) {
			t.Errorf("%q becomes %q", text, inline(text))
		}
		if row := markdownRow([]string{text}); strings.Count(row, "|")-strings.Count(row, `\|`) != 2 || strings.Contains(row, `\\|`) {
			t.Errorf("%q becomes the row %q", text, row)
		}
	})
}
