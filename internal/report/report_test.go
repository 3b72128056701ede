package report

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/google/go-cmp/cmp"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name+".txt")
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s (-want +got)\n%s", path, diff)
	}
}

func config(tile, unroll int64) space.Config {
	return space.Config{Names: []string{"tile", "unroll"}, Values: []expr.Value{expr.Int(tile), expr.Int(unroll)}}
}

// example returns a finished job in which every tile of 64 fails to build.
func example(t *testing.T) (core.Result, Context) {
	t.Helper()
	sp, err := space.New(space.Definition{Params: []space.Param{
		{Name: "tile", Values: []expr.Value{expr.Int(8), expr.Int(16), expr.Int(32), expr.Int(64)}},
		{Name: "unroll", Range: &space.Range{Min: expr.Int(1), Max: expr.Int(4)}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	result := core.Result{
		Name: "matmul", Device: "cuda/sm_90/Example", Objective: "time", Reference: core.ReferenceDefault,
		Default: &core.Standing{Config: config(8, 1), Value: 12.5},
		Best: &core.Winner{
			Standing: core.Standing{
				Config: config(32, 4), Value: 0.7812, Interval: [2]float64{0.775, 0.79}, Samples: 20,
				Metrics: map[string]float64{"time": 0.7812, "gflops": 2748.9, "registers": 40},
			},
			Speedup: new(16.0), Ties: []space.Config{config(32, 3)}, Verified: true,
		},
		Finalists: make([]core.Standing, 2),
		Spent:     core.Spent{TotalS: 75.2, BuildS: 130, MeasureS: 9.14, FinalsS: 0.8, StrategyS: 0.02},
	}
	for tile := int64(8); tile <= 64; tile *= 2 {
		for unroll := int64(1); unroll <= 4; unroll++ {
			trial := core.Trial{Config: config(tile, unroll), Status: core.StatusOK, Verified: true, ElapsedS: float64(len(result.Trials) + 1)}
			if tile < 64 {
				trial.Value = new(100 / float64(tile*unroll))
			} else {
				trial.Status = core.StatusBuildFailed
				trial.Failure = core.Fail(trial.Status, "k.cu:7: \x1b[31merror\x1b[0m: too big\x1b]0;title\a")
				trial.Failure.Log = "k.cu:7: error: too big\r\n\tfloat a[tile];\n"
			}
			result.Trials = append(result.Trials, trial)
		}
	}
	return result, Context{Space: sp, Reproduce: func(c space.Config) string { return "again " + c.String() }}
}

func TestSummaries(t *testing.T) {
	for name, change := range map[string]func(*core.Result, *Context){
		"plain": func(*core.Result, *Context) {},
		"doubtful": func(r *core.Result, _ *Context) {
			r.Best.Verified, r.Best.Samples, r.Interrupted, r.Contended, r.Retried, r.Throttled = false, 3, true, true, 4, 1
			r.Finalists, r.Notes = nil, []string{"The strategy was stopped early."}
			r.Spent.WaitS, r.Trials[0].Cached, r.Trials[1].Reused, r.Trials[2].Unmet = 3, true, true, "registers < 9"
		},
		"unbeaten": func(r *core.Result, _ *Context) {
			r.Default.Config, r.CacheHit, r.Best.Ties, r.Reference = r.Best.Config, true, nil, core.ReferenceFunction
			r.Objective, r.Maximize, r.Best.Value, r.Best.Interval = "gflops", true, 2748.9, [2]float64{2718, 2771}
		},
		"replay": func(r *core.Result, c *Context) {
			r.Device, r.Default, r.Best.Verified, c.Unclosed = "replay/Example", nil, false, true
			r.Hints = []core.HintSource{{Name: "matmul", Device: "replay/A", Trials: 1200}, {Name: "matmul", Device: "replay/B", Trials: 1}}
		},
		"workloads": func(r *core.Result, c *Context) {
			c.Combine = core.CombineGeomean
			r.Trials, r.Best.Metrics, r.Unsettled = r.Trials[:12], nil, true
			r.Workloads = []core.WorkloadResult{
				{Name: "N=512", Value: 0.21, Best: config(16, 4), BestValue: 0.2, Loss: 0.05},
				{Name: "N=16384", Value: 2900, Best: config(32, 4), BestValue: 2900},
			}
		},
		"unsound": func(r *core.Result, _ *Context) {
			r.Best.Verified, r.Notes = false, []string{"The best so far could not be verified on other data."}
		},
		"outrun": func(r *core.Result, _ *Context) {
			for i := range r.Trials[1:4] {
				stopped := &r.Trials[1+i]
				stopped.Status, stopped.Value, stopped.Failure = core.StatusTimeout, nil, core.Fail(core.StatusTimeout, "stopped")
				stopped.Failure.Outrun = true
			}
		},
		"only": func(r *core.Result, c *Context) { r.Best, r.Trials, c.Only = nil, r.Trials[15:], true },
	} {
		result, context := example(t)
		change(&result, &context)
		var plain, coloured strings.Builder
		Summary(&plain, false, result, context)
		golden(t, "summary_"+name, plain.String())
		if Summary(&coloured, true, result, context); Clean(coloured.String()) != plain.String() || coloured.Len() == plain.Len() {
			t.Errorf("%s: colour is missing, or changes the layout:\n%s", name, &coloured)
		}
	}
}

func TestComparison(t *testing.T) {
	result, _ := example(t)
	var out strings.Builder
	Comparison(&out, false, []core.Result{result, {Name: "行列 N=2"}})
	golden(t, "comparison", out.String())
}

// script shows the example job on a clock that only the test moves.
type script struct {
	*Progress
	out     strings.Builder
	clock   time.Time
	observe func(core.Event)
}

func newScript(t *testing.T, stage core.Stage) (*script, core.Result) {
	t.Helper()
	result, context := example(t)
	s := &script{clock: time.Unix(0, 0)}
	s.Progress = &Progress{out: &s.out, now: func() time.Time { return s.clock }}
	s.observe = s.Follow(core.Job{Name: result.Name, Space: context.Space, Stages: []core.Stage{stage}}, "job 1 of 2", context)
	s.observe(core.JobStarted{Devices: []core.Device{{Label: result.Device}}, Builds: 4})
	s.observe(core.StageStarted{Stage: stage})
	return s, result
}

func (s *script) finish(trials []core.Trial, each time.Duration) {
	for i, trial := range trials {
		s.clock = s.clock.Add(each)
		s.observe(core.TrialFinished{Trial: trial, Default: i == 0, Best: i < 4})
	}
}

func TestPlainLines(t *testing.T) {
	s, result := newScript(t, core.Stage{Name: "grid", TimeLimit: time.Hour})
	s.observe(core.Waiting{})
	s.clock = s.clock.Add(time.Minute)
	s.observe(core.Waiting{Over: true})
	s.finish(result.Trials, 2*time.Second)
	s.observe(core.FinalsStarted{Finalists: 3})
	s.End()
	golden(t, "lines", s.out.String())
}

func TestAResumedJobKeepsItsClockAndBudget(t *testing.T) {
	result, context := example(t)
	stages := []core.Stage{{Name: "random", MaxTrials: 4}, {Name: "grid", MaxTrials: 10, TimeLimit: 20 * time.Second}}
	now := time.Unix(0, 0)
	job := newTracker(core.Job{Space: context.Space, Stages: stages}, "", context, now)
	for i, trial := range result.Trials[:7] {
		trial.Cached, trial.Stage = true, i/4
		job.apply(core.TrialFinished{Trial: trial}, now)
	}
	job.apply(core.StageStarted{Index: 1, Stage: stages[1], Elapsed: 4 * time.Second}, now)
	if got := job.stamp(now) + job.timeLeft(now); got != "[3/10, 7s] 17s left" {
		t.Errorf("got %q", got)
	}
}

func TestABestThatReadsWorseIsExplained(t *testing.T) {
	s, result := newScript(t, core.Stage{Name: "grid"})
	s.finish([]core.Trial{result.Trials[0], result.Trials[2], result.Trials[1], result.Trials[3]}, time.Second)
	if lines := strings.Split(s.out.String(), "\n"); strings.Count(s.out.String(), "timed again") != 1 || !strings.Contains(lines[4], "timed again") {
		t.Errorf("got %q", lines)
	}
}

func TestEdgesLeaveOutSwitchesAndNaturalFloors(t *testing.T) {
	upFrom := func(name string, least, most int64) space.Param {
		return space.Param{Name: name, Range: &space.Range{Min: expr.Int(least), Max: expr.Int(most)}}
	}
	sp, err := space.New(space.Definition{Params: []space.Param{upFrom("a", 0, 9), upFrom("b", 1, 9), upFrom("c", 2, 3), upFrom("d", 2, 9)}})
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(edges(sp, sp.Config(sp.Row(0, nil))), " "); got != "d=2 is the smallest offered" {
		t.Errorf("got %q", got)
	}
}

func TestAHugeRunGivesFewLines(t *testing.T) {
	s, result := newScript(t, core.Stage{Name: "grid"})
	for range 10000 {
		s.clock = s.clock.Add(time.Millisecond)
		s.observe(core.TrialFinished{Trial: result.Trials[0], Best: true})
	}
	if lines := strings.Count(s.out.String(), "\n"); lines > 40 {
		t.Errorf("%d lines", lines)
	}
}

func TestPanel(t *testing.T) {
	s, result := newScript(t, core.Stage{Name: "bayesian", MaxTrials: 200, TimeLimit: 30 * time.Second})
	s.finish(result.Trials[:13], 2*time.Second)
	s.observe(core.Waiting{})
	s.clock = s.clock.Add(time.Minute)
	golden(t, "panel", strings.Join(s.job.panel(false, s.clock, 100), "\n")+"\n")

	s.out.Reset()
	s.style, s.size = true, func() (int, int) { return 30, 5 }
	fmt.Fprintln(s, "a log line")
	lines := strings.Split(Clean(s.out.String()), "\n")
	if len(lines) != 6 || lines[0] != "a log line" {
		t.Errorf("want the log line and four of the panel, got %q", lines)
	}
	for _, line := range lines {
		if widths.String(line) >= 30 {
			t.Errorf("%q does not fit", line)
		}
	}
	s.out.Reset()
	if s.End(); s.out.String() != "\r\x1b[4A\x1b[J" {
		t.Errorf("the panel is erased by %q", s.out.String())
	}
}

func TestCleanLeavesNoControlCode(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	pieces := []string{"\x1b", "[", "31", "m", "\x9b", "\u009b", "\a", "\r", "\n", "\x00", "\u202e", "é", "\xc2"}
	for range 2000 {
		var text string
		for range rng.IntN(8) {
			text += pieces[rng.IntN(len(pieces))]
		}
		clean := cleanLine(text)
		if strings.ContainsFunc(clean, unicode.IsControl) || strings.ToValidUTF8(clean, "") != clean {
			t.Fatalf("%q becomes %q", text, clean)
		}
	}
}

func TestFigures(t *testing.T) {
	for x, want := range map[float64]string{
		0: "0", 2: "2", 0.55: "0.5500", -12.345678: "-12.35", 1234.5: "1,235", 3e-7: "3e-07", 1.23456e15: "1.235e+15",
	} {
		if got := figure(x); got != want {
			t.Errorf("%v is shown as %s, want %s", x, got, want)
		}
	}
}
