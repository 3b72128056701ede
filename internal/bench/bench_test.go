package bench

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
)

// record writes a recording in which x is an index into times, and a build takes a second.
func record(t *testing.T, kernel string, times ...any) string {
	t.Helper()
	entries := make([]string, len(times))
	for x, time := range times {
		entries[x] = fmt.Sprintf(`"%d": {"x": %[1]d, "time": %#v, "compile_time": 1000}`, x, time)
	}
	path := filepath.Join(t.TempDir(), "r.json")
	content := fmt.Sprintf(`{"kernel_name": %q, "tune_params_keys": ["x"], "cache": {%s}}`, kernel, strings.Join(entries, ","))
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// hinted tries the hints from the best on, or else every row in order.
type hinted struct{}

func (hinted) Identity() string { return "hinted" }

func (hinted) Start(ctx context.Context, p core.Problem) (core.Search, error) {
	var configs []space.Config
	for _, h := range slices.SortedFunc(slices.Values(p.Hints), func(a, b core.Hint) int { return int(a.Loss - b.Loss) }) {
		configs = append(configs, p.Space.Config(h.Point))
	}
	for i := len(configs); i < p.Space.Len(); i++ {
		configs = append(configs, p.Space.Config(p.Space.Row(i, nil)))
	}
	return core.Fixed(configs...).Start(ctx, p)
}

func compare(t *testing.T, settings Settings, paths ...string) Report {
	t.Helper()
	report, err := Run(t.Context(), paths, []Contender{{"hinted", hinted{}}}, settings, func(int, int) {})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestTheFiguresOfAKnownSearch(t *testing.T) {
	report := compare(t, Settings{Seeds: 2, Builds: 1, MaxTrials: 3, Budgets: []int{1, 3}, Hints: HintsNone},
		record(t, "hit", "RuntimeFailedConfig", 104, 300, 100), record(t, "missed", 200, 106, 294, 100))
	s := report.Strategies[0]
	hitS, missS := 2+4*0.104, 3*(1+7*0.175)
	for name, pair := range map[string][2]float64{
		"trials of the hit": {s.Recordings[0].Trials.Value, 2},
		"trials":            {s.Overall.Trials.Value, math.Sqrt(2 * 3)},
		"seconds":           {s.Overall.Seconds.Value, math.Sqrt(hitS * missS)},
		"misses":            {float64(s.Overall.Misses), 2},
		"first share":       {s.Overall.Shares[0].Value, (0 + 0.5) / 2},
		"last share":        {s.Overall.Shares[1].Value, (100.0/104 + 100.0/106) / 2},
	} {
		if math.Abs(pair[0]-pair[1]) > 1e-9 {
			t.Errorf("%s: got %v, want %v", name, pair[0], pair[1])
		}
	}
	if s.Overall.Charged.Value <= s.Overall.Seconds.Value {
		t.Errorf("computing is not charged: %+v", s.Overall)
	}
}

func TestHintsComeFromOtherRecordingsOfTheKernel(t *testing.T) {
	paths := []string{record(t, "k", 9, 8, 7, 6, 5, 4, 3, 2), record(t, "k", 9, 8, 7, 6, 5, 4, 2, 3), record(t, "other", 9, 8, 7, 6, 5, 4, 3, 2)}
	settings := Settings{Seeds: 40, Builds: 1, MaxTrials: 8, Budgets: []int{1}, Hints: HintsOthers}
	var trials []float64
	for _, figures := range compare(t, settings, paths...).Strategies[0].Recordings {
		trials = append(trials, figures.Trials.Value)
	}
	if !slices.Equal(trials, []float64{2, 2, 8}) {
		t.Errorf("got %v", trials)
	}
	settings.Hints = HintsShuffled
	if e := compare(t, settings, paths...).Strategies[0].Recordings[0].Trials; e.Value < 3 || e.Value > 6 || e.Interval[0] >= e.Interval[1] {
		t.Errorf("shuffled hints are no random order: %+v", e)
	}
}

func TestAnEstimateIsAGeometricMeanOfMedians(t *testing.T) {
	runs := [][]run{{{trials: 1}, {trials: 4}, {trials: 400}}, {{trials: 9}, {trials: 9}, {trials: 9}}}
	e := summarize(runs, nil).Trials
	if got := fmt.Sprintf("%.6g %.6g", e.Value, e.Interval); got != "6 [3 60]" {
		t.Errorf("got %s", got)
	}
}
