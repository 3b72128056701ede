package e2e

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/core"
)

func TestRunFindsAVerifiedWinner(t *testing.T) {
	t.Parallel()
	p := newProject(t, timed+"[space.params]\npasses = [2000, 1, 500]\n")
	run := p.tunerd(0, "tune.toml", "--json").says(`blend on cpu/.*: 3 configurations`, `default .*passes=2000`)
	run.prints(`"cache_hit":false`, `"interval":\[`, `"ties":\[\]`, `"elapsed_s":`, `"cached":false`)
	j := run.jobs()[0]
	equal(t, "winner", j.winner(), "passes=1")
	equal(t, "first trial", j.Trials[0].Config.String(), "passes=2000")
	equal(t, "statuses", j.statuses(), "ok ok ok")
	if best := j.Best; !best.Verified || *best.Speedup <= 1 || best.Value < best.Interval[0] || best.Value > best.Interval[1] {
		t.Errorf("winner: %+v", best)
	}
	p.tunerd(0, "run", "tune.toml").prints(`Winner +-Dpasses=1\n`, `× over the default's`, `against the default`, `answered from the cache`)
}

func TestFailuresCostOneTrialAndCanBeReproduced(t *testing.T) {
	t.Parallel()
	p := newProject(t, timed+"[space.params]\nfault = [0, 1, 2, 4]\npasses = [1, 2]\n[space]\nconstraints = ['passes == 1 or fault == 0']\n")
	run := p.tunerd(0, "run", "tune.toml", "--json")
	equal(t, "statuses", run.jobs()[0].statuses(), "ok ok build_failed run_failed wrong_result")

	command := regexp.MustCompile(`build failed.*\n +to reproduce: tunerd (.*)`).FindStringSubmatch(run.stderr.String())
	if command == nil {
		t.Fatalf("no way to reproduce in:\n%s", &run.stderr)
	}
	again := p.start("sh", "-c", `"$0" `+command[1], binary).exits(1).prints(`Trials +2`, `(?s)build failed with fault=1.*#error`)
	if strings.Contains(again.stdout.String()+run.stderr.String(), "\x1b") {
		t.Error("the compiler's output reached the terminal with a control code")
	}
}

func TestNothingWorks(t *testing.T) {
	t.Parallel()
	p := newProject(t, timed+"[space.params]\nfault = [1, 2]\n")
	j := p.tunerd(1, "tune.toml", "--json").says("no configuration worked").prints(`"best":null`).jobs()[0]
	equal(t, "statuses", j.statuses(), "build_failed run_failed")
	equal(t, "has an error", j.Error != "", true)
}

func TestUnverifiedAndUnbeaten(t *testing.T) {
	t.Parallel()
	p := newProject(t, priced+"[space.params]\ncost = [1, 2]\n[verify]\nenabled = false\n")
	p.tunerd(0, "tune.toml").prints("UNVERIFIED", "nothing beat the default")
}

func TestTimeLimitCancelsRunningWork(t *testing.T) {
	t.Parallel()
	// The second stage meets only the hang, whose own deadline is beyond the test's patience.
	p := newProject(t, timed+`[space.params]
fault = [0, 3]
[measure]
timeout = "1h"
[[search]]
strategy = "grid"
max_trials = 1
[[search]]
strategy = "grid"
time_limit = "1s"
`)
	j := p.tune()
	equal(t, "winner", j.winner(), "fault=0")
	equal(t, "statuses", j.statuses(), "ok")
}

func TestStagesRunInOrder(t *testing.T) {
	t.Parallel()
	p := newProject(t, priced+`[space.params]
cost = "range(9, 3, -1)"
[[search]]
strategy = "random"
max_trials = 2
[[search]]
strategy = "grid"
`)
	j := p.tune()
	equal(t, "winner", j.winner(), "cost=4")
	equal(t, "trials", len(j.Trials), 6)
	equal(t, "trials of the first stage", j.count(func(trial core.Trial) bool { return trial.Stage == 0 }), 2)
	equal(t, "trials under flags", len(p.tune("--strategy", "genetic", "--max-trials", "3", "--seed", "7", "--jobs", "1").Trials), 3)
}

func TestMetricsObjectiveAndRequirements(t *testing.T) {
	t.Parallel()
	p := newProject(t, priced+`[space.params]
cost = [8, 4, 2, 1]
[metrics]
doubled = "2 * rate"
rate = "N / time"
[objective]
maximize = "doubled"
require = ["rate < N / 1.5"]
`)
	j := p.tune("--strategy", "grid")
	equal(t, "winner", j.winner(), "cost=2")
	equal(t, "value", j.Best.Value, 4096)
	equal(t, "rate", j.Best.Metrics["rate"], 2048)
	equal(t, "speed-up", *j.Best.Speedup, 4)

	p.write("tune.toml", strings.Replace(p.read("tune.toml"), "rate < N / 1.5", "rate < 0", 1))
	p.tunerd(1, "tune.toml", "--strategy", "grid").says(`requirements.*rate < 0`)
}

func TestMatrix(t *testing.T) {
	t.Parallel()
	p := newProject(t, priced+`[space]
constraints = ["cost * 64 >= N"]
params = { cost = [4, 2, 1] }
[matrix]
N = [64, 128]
strategy = ["grid", "random"]
`)
	var got []string
	for _, j := range p.tunerd(0, "tune.toml", "--json").jobs() {
		got = append(got, j.Name+": "+j.winner())
		if strings.HasSuffix(j.Name, "random") {
			equal(t, "trials that the second strategy takes from the cache", j.count(isCached), len(j.Trials))
		}
	}
	equal(t, "jobs", strings.Join(got, "; "), "priced N=64 strategy=grid: cost=1; priced N=64 strategy=random: cost=1; "+
		"priced N=128 strategy=grid: cost=2; priced N=128 strategy=random: cost=2")
	p.tunerd(0, "tune.toml").prints(`job +best +speed-up`, `priced N=128 strategy=random +2 ms +2.00×`)
	equal(t, "job picked by --only", p.tune("--only", "N=128,cost=2").Name, "priced N=128")
}

func TestOneFailedJobLeavesTheOthers(t *testing.T) {
	t.Parallel()
	p := newProject(t, timed+"defines = { fault = '${F}' }\n[space.params]\npasses = [1]\n[matrix]\nF = [1, 0]\n")
	jobs := p.tunerd(1, "tune.toml", "--json").says("blend F=1: no configuration worked").jobs()
	equal(t, "winners", jobs[0].winner()+", "+jobs[1].winner(), "none, passes=1")
	equal(t, "second error", jobs[1].Error, "")
}

func TestWorkloadsShareOneWinner(t *testing.T) {
	t.Parallel()
	p := newProject(t, priced+`defines = { cost = "${1 + abs(tile - N // 64)}" }
[space]
constraints = ["N % (tile * 64) == 0"]
params = { tile = [1, 2, 3, 4] }
[workloads]
cases = [{ N = 128, weight = 1 }, { N = 384, weight = 3 }]
combine = "sum"
`)
	j := p.tune("--strategy", "grid")
	equal(t, "trials valid in every case", len(j.Trials), 2)
	equal(t, "winner", j.winner(), "tile=2")
	equal(t, "second workload's time", j.Workloads[1].Value, 5)
	equal(t, "second workload's loss", math.Abs(j.Workloads[1].Loss), 0)
	p.tunerd(0, "tune.toml", "--strategy", "grid").prints(`N=384 +5 ms +0.0%`)
}

func TestSetupRunsForEachWorkloadBeforeFilesAreRead(t *testing.T) {
	t.Parallel()
	p := newProject(t, priced+`setup = ["sh", "-c", "echo ${N} >> setups; (echo '#define cost ${N}'; cat template.c) > blend.c"]
[space.params]
passes = [1]
[workloads]
cases = [{ N = 64 }, { N = 128 }]
`)
	p.must(os.Rename(filepath.Join(p.dir, "blend.c"), filepath.Join(p.dir, "template.c")))
	p.tunerd(0, "check", "tune.toml")
	p.tunerd(0, "space", "tune.toml")
	j := p.tune()
	equal(t, "times that the two sources report", [2]float64{j.Workloads[0].Value, j.Workloads[1].Value}, [2]float64{64, 128})
	equal(t, "setups", p.read("setups"), "64\n128\n")
}

func TestSetupFailures(t *testing.T) {
	t.Parallel()
	p := newProject(t, timed+`setup = ["sh", "-c", "echo no data here; exit 7"]`)
	p.tunerd(1, "tune.toml", "--json").says(`tune.toml:\d+: setup failed`, "no data here").prints(`"trials":\[\]`, `"error":`)
	p.write("tune.toml", timed+"setup = ['sleep', '1000']\n[measure]\nbuild_timeout = '200ms'\n")
	p.tunerd(1, "tune.toml").says("did not end within 200ms")
}

func TestSharedCases(t *testing.T) {
	t.Parallel()
	shared := os.Getenv("TUNERD_SHARED")
	if shared == "" {
		t.Skip("no shared files")
	}
	needTool(t, "python3")
	cases, _ := filepath.Glob(filepath.Join(shared, "cases", "*", "want.toml"))
	if len(cases) == 0 {
		t.Fatal("no cases under " + shared)
	}
	for _, want := range cases {
		folder := filepath.Dir(want)
		if filepath.Base(folder) == "crashed-benchmark" {
			continue // It tunes a [command].
		}
		t.Run(filepath.Base(folder), func(t *testing.T) {
			t.Parallel()
			newProject(t, "").start("python3", filepath.Join(shared, "cases", "check"), binary, folder).exits(0).prints("1 passed")
		})
	}
}
