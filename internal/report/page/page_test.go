package page

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
	fusion "github.com/tunerd/tunerd/fusion/report"
	"github.com/tunerd/tunerd/internal/browsertest"
	"github.com/tunerd/tunerd/internal/report"
)

const markup = `</script><!--<script><img src=x onerror="alert(1)">{{.Data}}&amp;`

// madeUp returns a finished run in which p0 counts the trials, the last is best, and
// every tenth fails.
func madeUp(trials, params int) core.Run {
	random := rand.New(rand.NewPCG(1, 2))
	run := core.Run{RunInfo: core.RunInfo{Name: "made up"}, Result: &core.Result{Objective: "time"}}
	var worked []core.Standing
	for i := range trials {
		trial := core.Trial{Config: space.Config{Names: []string{"p0"}, Values: []expr.Value{expr.Int(int64(i))}}, ElapsedS: float64(i)}
		for p := 1; p < params; p++ {
			trial.Config.Names, trial.Config.Values = append(trial.Config.Names, fmt.Sprint("p", p)), append(trial.Config.Values, expr.Int(random.Int64N(3)))
		}
		if i%10 == 5 {
			trial.Status, trial.Failure = core.StatusBuildFailed, core.Fail(core.StatusBuildFailed, "too big")
		} else {
			trial.Status, trial.Value = core.StatusOK, new(float64(trials-i))
			trial.Metrics = map[string]float64{"registers": float64(i + random.IntN(20)), "size": random.Float64()}
			worked = append(worked, report.StandingOf(trial))
		}
		run.Trials = append(run.Trials, trial)
	}
	best := worked[len(worked)-1]
	run.Result.Best, run.Result.Default, run.Result.Finalists = &core.Winner{Standing: best}, &worked[0], []core.Standing{best, worked[0]}
	return run
}

func open(tab *browsertest.Tab, runs ...core.Run) {
	tab.Helper()
	var documents []*report.Document
	for _, run := range runs {
		documents = append(documents, report.Describe(run))
	}
	var content bytes.Buffer
	path := filepath.Join(tab.TempDir(), "report.html")
	if err := errors.Join(Write(&content, documents), os.WriteFile(path, content.Bytes(), 0o600)); err != nil {
		tab.Fatal(err)
	}
	tab.OpenFile(path)
}

// TestInABrowser shares one browser among its cases, since starting it takes longest.
func TestInABrowser(t *testing.T) {
	tab := browsertest.New(t)
	for _, check := range []func(*browsertest.Tab){
		tableSortsFiltersAndPages, aDotOpensItsTrial, frontFollowsTheReader, usersTextStaysText, rooflineAndFusionAreShown, manyParametersFit, everyStateIsShown,
	} {
		check(tab)
	}
	for _, address := range tab.Requested() {
		if !strings.HasPrefix(address, "file:") && !strings.HasPrefix(address, "data:") {
			t.Errorf("the page asked for %s", address)
		}
	}
}

func tableSortsFiltersAndPages(tab *browsertest.Tab) {
	starts := func(want ...string) {
		tab.Helper()
		if got := tab.Texts("#trials td:first-child"); len(got) < len(want) || !slices.Equal(got[:len(want)], want) {
			tab.Errorf("the table starts with trials %v, want %v", got, want)
		}
	}
	open(tab, madeUp(50, 2))
	starts("50", "49", "48", "47", "45")
	tab.Click("#trials th:nth-child(3) button")
	starts("1", "2", "3", "4", "5", "7") // Failures stay last.
	tab.Click("#trials th:nth-child(4) button")
	starts("1", "2", "3", "4", "5", "6") // Values sort as numbers.
	tab.Click("#trials .controls button:last-child")
	starts("21")
	tab.Set("#trials input", "BIG failed")
	starts("6", "16")
	tab.Shows("#trials .note", "1 to 5 of 5 trials")
	tab.Set("#trials input", "p0=1")
	tab.Shows("#trials .note", "of 1 trial.")
	tab.Click("#trials .link")
	tab.Shows("dialog", "Trial 2", "p0=1", "49 ms")
}

func aDotOpensItsTrial(tab *browsertest.Tab) {
	open(tab, madeUp(4000, 1))
	tab.Click("#progress circle.default")
	if len(tab.Texts("dialog")) != 1 {
		tab.Error("a click on the default's dot opens no trial")
	}
}

func frontFollowsTheReader(tab *browsertest.Tab) {
	run := madeUp(60, 2)
	run.Trials[58].Unmet = "size < 0"
	open(tab, run)
	tab.Click("#front summary")
	agrees := func(first, second string) {
		tab.Helper()
		d := report.Describe(run)
		if err := d.ChooseFront([2]string{first, second}); err != nil {
			tab.Fatal(err)
		}
		var want []string
		for _, point := range d.Front.Points {
			want = append(want, strconv.Itoa(point.Trial))
		}
		if got := tab.Texts("#front td:first-child"); !slices.Equal(got, want) {
			tab.Errorf("the front of %s and %s is %v in the page, and %v in text", first, second, got, want)
		}
	}
	agrees("time", "registers")
	tab.Set(`[aria-label="First metric"]`, "size")
	agrees("size", "registers")
	tab.Set(`[aria-label="Second metric's goal"]`, "most")
	agrees("size", "max:registers")
}

func usersTextStaysText(tab *browsertest.Tab) {
	run := madeUp(10, 2)
	run.Name, run.Device, run.Result.Objective, run.Result.Notes = markup, markup, markup, []string{markup}
	run.Result.Workloads = []core.WorkloadResult{{Name: markup}}
	run.Trials[5].Failure.Message, run.Trials[5].Failure.Log = markup, "\x1b[31m"+markup
	for i, trial := range run.Trials {
		trial.Config.Names[1], trial.Config.Values[1] = markup, expr.String(markup+strconv.Itoa(i%2))
	}
	open(tab, run)
	tab.Click("#failures .link")
	for _, selector := range []string{
		"h1", ".tiles", ".winning", ".warning", "#progress svg", "#standings", "#tables", "#effects", "#front", "#failures pre", "#trials td", "dialog .log",
	} {
		tab.Shows(selector, markup)
	}
	if n := browsertest.Eval[int](tab, `document.querySelectorAll("img, script").length`); n != 2 {
		tab.Errorf("the page has %d scripts and images, and not just its own two", n)
	}
	fitsANarrowWindow(tab)
}

func fitsANarrowWindow(tab *browsertest.Tab) {
	tab.Helper()
	tab.Resize(360)
	if width := browsertest.Eval[int](tab, "document.documentElement.scrollWidth"); width > 360 {
		tab.Errorf("the page is %d pixels wide in a window of 360", width)
	}
	tab.Resize(1200)
}

func rooflineAndFusionAreShown(tab *browsertest.Tab) {
	run := madeUp(3, 1)
	run.Result.Best.Profile = &core.Profile{Metrics: map[string]float64{
		core.MetricGflops: 100, core.MetricBandwidth: 400, core.MetricPeakGflops: 5000, core.MetricPeakBandwidth: 800,
	}}
	open(tab, run)
	tab.Shows("#roofline", "50.0% of the memory roof")
	tab.Shows("#roofline svg", "winner", "GFLOP/s")

	details, err := json.Marshal(fusion.Report{Decisions: []fusion.Decision{{Chain: []string{"add", "relu"}, Reason: markup}}})
	if err != nil {
		tab.Fatal(err)
	}
	run.Result.Details = map[string]json.RawMessage{fusion.Detail: details}
	open(tab, run)
	tab.Shows("#tables", "rejected", "add relu", markup)
}

func manyParametersFit(tab *browsertest.Tab) {
	open(tab, madeUp(40, 500))
	tab.Click("#effects button")
	if cards := len(tab.Texts("#effects article")); cards != 500 {
		tab.Errorf("%d parameters have an effect", cards)
	}
	tab.Shows("#trials th", "p499")
	fitsANarrowWindow(tab)
}

func everyStateIsShown(tab *browsertest.Tab) {
	unfinished, imported, failed := madeUp(8, 2), madeUp(8, 2), madeUp(8, 2)
	unfinished.Result, imported.Result, imported.RunInfo = nil, nil, core.ImportedRun("theirs", "time", "digest")
	failed.Trials, failed.Result = failed.Trials[5:6], &core.Result{}
	open(tab, unfinished, imported, failed, core.Run{}, madeUp(1, 1))
	for i, want := range [][]string{{"unfinished", "Best time", "UNVERIFIED"}, {"another tuner"}, {"no trial has worked"}, {"no trial has finished"}, {"Winner's time"}} {
		tab.Set("nav select", browsertest.Eval[string](tab, fmt.Sprintf(`document.querySelector("nav select")[%d].value`, i)))
		tab.Shows("#overview", want...)
	}
}

func TestLogsAreBounded(t *testing.T) {
	run := madeUp(3000, 1)
	for i, trial := range run.Trials {
		if trial.Failure != nil {
			trial.Failure.Log = strconv.Itoa(i) + strings.Repeat("x", 1<<16)
		}
	}
	var content bytes.Buffer
	if err := Write(&content, []*report.Document{report.Describe(run)}); err != nil || content.Len() > mostLogBytes+1<<20 {
		t.Errorf("%d bytes: %v", content.Len(), err)
	}
}
