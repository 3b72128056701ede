package export

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

func tile(n int) space.Config {
	return space.Config{Names: []string{"tile"}, Values: []expr.Value{expr.Int(int64(n))}}
}

// job describes a run. A time of 0 is a failure, and the least time wins.
type job struct {
	name, device, source string
	cases                []string
	times                map[int]float64
}

func (j job) run(id int) Run {
	var workloads []map[string]any
	for _, constants := range j.cases {
		target := map[string]any{"kind": "kernel", "constants": json.RawMessage(constants), "files": map[string]string{"k.c": j.source}}
		workloads = append(workloads, map[string]any{"target": target})
	}
	setup, _ := json.Marshal(map[string]any{"workloads": workloads})
	run := core.Run{ID: int64(id), RunInfo: core.RunInfo{Name: j.name, Device: j.device, Setup: setup, Scope: j.device + string(setup)}}
	run.Result = &core.Result{Objective: "time"}
	for _, n := range slices.Sorted(maps.Keys(j.times)) {
		trial := core.Trial{Config: tile(n)}
		if time := j.times[n]; time > 0 {
			trial.Value, trial.Verified = &time, true
			if best := run.Result.Best; best == nil || time < best.Value {
				run.Result.Best = &core.Winner{Standing: core.Standing{Config: tile(n), Value: time}, Verified: true}
			}
		}
		run.Trials = append(run.Trials, trial)
	}
	return Run{Run: run}
}

// runsOf takes the newest first.
func runsOf(jobs ...job) (runs []Run) {
	for i, j := range jobs {
		runs = append(runs, j.run(len(jobs)-i))
	}
	return runs
}

func sized(device string, n int, times map[int]float64) job {
	return job{name: fmt.Sprint("k N=", n), device: device, cases: []string{fmt.Sprintf(`{"N":%d,"SEED":1}`, n)}, times: times}
}

// outline gives a line for each entry, and then one for each warning or error.
func outline(runs []Run, options Options) string {
	var lines, warnings []string
	options.Warn = func(message string) { warnings = append(warnings, message) }
	for _, run := range runs {
		options.History = append(options.History, run.Run)
	}
	table, err := Build(runs, options)
	if err != nil {
		return strings.Join(append(warnings, err.Error()), "\n")
	}
	for _, k := range table.Kernels {
		for i := range k.Entries {
			lines = append(lines, fmt.Sprintf("%s: %s: %s", k.Name, Describe(k, &k.Entries[i]), Config(&k.Entries[i])))
		}
	}
	return strings.Join(append(lines, warnings...), "\n")
}

func expect(t *testing.T, got string, want ...string) {
	t.Helper()
	for _, part := range want {
		if absent, not := strings.CutPrefix(part, "!"); strings.Contains(got, absent) == not {
			t.Errorf("want %q in:\n%s", part, got)
		}
	}
}

func TestEntriesGoFromMostToLeastSpecific(t *testing.T) {
	got := outline(runsOf(
		sized("cuda/sm_75/T4", 512, map[int]float64{1: 9, 2: 1}),
		sized("cpu/amd64/X (a/b)", 64, map[int]float64{1: 1}),
		sized("cuda/sm_75/T4", 64, map[int]float64{1: 1, 2: 9}),
	), Options{})
	const want = `k: cpu/amd64/X \(a/b\), N=64: tile=1
k: cuda/sm_75/T4, N=64: tile=1
k: cuda/sm_75/T4, N=512: tile=2
k: cpu/amd64, N=64: tile=1
k: cuda/sm_75, N=64: tile=1
k: cuda/sm_75, N=512: tile=2
k: cpu, N=64: tile=1
k: cuda, N=64: tile=1
k: cuda, N=512: tile=2
k: any device, N=64: tile=1
k: any device, N=512: tile=2`
	if got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestFallbackSuitsAllOfItsDevices(t *testing.T) {
	for why, c := range map[string]struct {
		a, b map[int]float64
		want int
	}{
		"good on both beats best on one":      {map[int]float64{1: 1, 2: 1.1, 3: 5}, map[int]float64{1: 50, 2: 11, 3: 10}, 2},
		"a failure rules out":                 {map[int]float64{1: 1, 2: 9}, map[int]float64{1: 0, 2: 1}, 2},
		"a slow default is no safe choice":    {map[int]float64{1: 9, 2: 1, 3: 2}, map[int]float64{1: 9, 4: 1, 5: 3}, 4},
		"known to be good beats unknown":      {map[int]float64{1: 9, 2: 1, 3: 1.1, 6: 9}, map[int]float64{1: 9, 3: 1.1, 4: 1, 5: 9}, 3},
		"something serves when all fail once": {map[int]float64{1: 1, 2: 0}, map[int]float64{1: 0, 2: 1}, 1},
	} {
		t.Run(why, func(t *testing.T) {
			got := outline(runsOf(sized("cuda/sm_75/A", 8, c.a), sized("cuda/sm_90/B", 8, c.b)), Options{})
			expect(t, got, fmt.Sprint("k: cuda, N=8: tile=", c.want), fmt.Sprint("any device, N=8: tile=", c.want))
		})
	}
}

func TestFallbackFollowsAMaximizedObjective(t *testing.T) {
	runs := runsOf(sized("a/x", 8, map[int]float64{1: 10, 2: 9, 3: 1}), sized("a/y", 8, map[int]float64{1: 1, 2: 9, 3: 10}))
	for i, run := range runs {
		run.Result.Maximize, run.Result.Best.Config = true, tile(1+2*i)
	}
	expect(t, outline(runs, Options{}), "k: a/x, N=8: tile=1", "k: a, N=8: tile=2")
}

func TestOlderSourcesAreLeftOutOrMarked(t *testing.T) {
	old, other := sized("cpu", 64, map[int]float64{4: 1}), sized("gpu", 512, map[int]float64{4: 1})
	old.source, other.source = "before", "before"
	runs := runsOf(sized("cpu", 512, map[int]float64{2: 5}), old, other)
	expect(t, outline(runs, Options{}), "!tile=4", "left out run 2 (k N=64 on cpu): k.c had changed by run 3")
	expect(t, outline(runs, Options{AllowStale: true}), "cpu, N=64, STALE: tile=4", "any device, N=512: tile=2", "run 2 (k N=64 on cpu) is stale")
	runs[1].ByID = true
	expect(t, outline(runs, Options{}), "cpu, N=64, STALE: tile=4", "!gpu, N")

	runs = runsOf(sized("cpu", 64, map[int]float64{2: 5}), old)
	runs[1].ByID = true
	expect(t, outline(runs, Options{}), "cpu, N=64: tile=2", "!tile=4", "the table takes the first")

	runs[0].Result, runs[1].ByID = nil, false
	expect(t, outline(runs, Options{}), "k.c had changed by run 2", "no winner is left")
}

func TestUnverifiedWinnersAreMarked(t *testing.T) {
	runs := runsOf(sized("cpu", 64, map[int]float64{4: 1}))
	runs[0].Result.Best.Verified = false
	expect(t, outline(runs, Options{}), "cpu, N=64, UNVERIFIED", "any device, N=64, UNVERIFIED", "is UNVERIFIED")
}

func TestRunsWithNothingToShipAreNamed(t *testing.T) {
	runs := runsOf(sized("cpu", 1, map[int]float64{1: 0}), sized("cpu", 2, nil))
	runs[1].Result = nil
	expect(t, outline(runs, Options{}), "it has no winner", "it is unfinished", "no winner is left")
}

func TestUnlikeWinnersAreNeverMixed(t *testing.T) {
	runs := runsOf(sized("cpu", 1, map[int]float64{1: 1}), sized("cpu", 2, map[int]float64{2: 1}))
	runs[1].Result.Objective = "energy"
	expect(t, outline(runs, Options{}), "!tile=2", "different objectives")
	runs[1].Result.Best.Config.Names, runs[1].ByID = []string{"block"}, true
	expect(t, outline(runs, Options{}), "different parameters, so one table cannot hold both")
}

func TestConstantsBecomeDimensionsOrKernels(t *testing.T) {
	typed := func(kind string, winner int) job {
		return job{
			name: "k rows=8 columns=2 type=" + kind, device: "cpu", times: map[int]float64{winner: 1},
			cases: []string{`{"columns":2,"depth":3,"rows":8,"type":"` + kind + `"}`},
		}
	}
	runs := runsOf(typed("half", 1), typed("float", 2))
	expect(t, outline(runs, Options{}), "k type=half: cpu, rows=8, columns=2: tile=1", "k type=float: cpu, rows=8, columns=2: tile=2")
	expect(t, outline(runs, Options{Size: []string{"depth", "rows"}}), "k columns=2 type=half: cpu, depth=3, rows=8: tile=1")
	expect(t, outline(runs, Options{Size: []string{"type"}}), "type is not a positive integer")
	expect(t, outline(runs, Options{Size: []string{"rose"}}), `no run has a constant named "rose"`)
}

func TestOneWinnerForEachSize(t *testing.T) {
	shared := job{name: "k", device: "cpu", cases: []string{`{"N":8}`, `{"N":64}`}, times: map[int]float64{1: 1}}
	worse, better := sized("cpu", 64, map[int]float64{2: 5}), sized("cpu", 64, map[int]float64{3: 4})
	worse.name, better.name = "k N=64 strategy=grid", "k N=64 strategy=random"
	expect(t, outline(runsOf(shared, worse, better), Options{}), "k: cpu, N=8: tile=1", "k: cpu, N=64: tile=3", "!tile=2")
	worse.name, better.name = "k N=64 executor=cpu", "k N=64 executor=./clang"
	expect(t, outline(runsOf(worse, better), Options{}), "k executor=cpu: cpu, N=64: tile=2", "k executor=./clang: cpu, N=64: tile=3")
}
