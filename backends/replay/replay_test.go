package replay_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/backends/replay"
	"github.com/tunerd/tunerd/cache"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
)

func open(t *testing.T, device string) *replay.Executor {
	t.Helper()
	path := filepath.Join(t.TempDir(), "k.json")
	if err := os.WriteFile(path, []byte(`{"kernel_name": "k", "device_name": "`+device+`", "tune_params_keys": ["x"], "cache": {
		"1": {"x": 1, "time": 10, "times": [1, 2], "compile_time": 1000, "J": 4},
		"2": {"x": 2, "time": 100, "compile_time": 500, "J": 3},
		"3": {"x": 3, "time": "CompilationFailedConfig", "compile_time": 200},
		"4": {"x": 4, "time": "RuntimeFailedConfig", "compile_time": 300, "benchmark_time": 7}}}`), 0o644); err != nil {
		t.Fatal(err)
	}
	executor, err := replay.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return executor
}

// tune tries the first n configurations in order.
func tune(t *testing.T, executor *replay.Executor, n int, job core.Job) core.Result {
	t.Helper()
	var configs []space.Config
	for i := range n {
		configs = append(configs, executor.Space().Config(executor.Space().Row(i, nil)))
	}
	job.Stages = []core.Stage{{Strategy: core.Fixed(configs...)}}
	result, err := core.Tune(t.Context(), executor.Job(job))
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func course(result core.Result) string {
	var steps []string
	for _, trial := range result.Trials {
		steps = append(steps, fmt.Sprintf("%s %s %.3f", trial.Config, trial.Status, trial.ElapsedS))
	}
	return strings.Join(steps, ", ")
}

func TestEveryBuildAndRunIsCharged(t *testing.T) {
	for want, job := range map[string]core.Job{
		// The first gets a verifying run and three samples, and the hopeless second only one.
		"x=1 ok 1.040, x=2 ok 1.740, x=3 build_failed 1.940, x=4 run_failed 2.247": {Builds: 1},
		"x=1 ok 1.080, x=2 ok 2.380, x=3 build_failed 2.580, x=4 run_failed 2.887": {Builds: 1, Measure: core.Measure{Warmup: 2, Samples: 5}},
		"x=3 build_failed 0.200, x=4 run_failed 0.307, x=2 ok 0.900, x=1 ok 1.040": {Builds: 4},
	} {
		result := tune(t, open(t, "A"), 4, job)
		if got := course(result); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		if result.Best.Value != 10 || result.Best.Verified || result.Default != nil || !replay.Replayed(result.Device) {
			t.Errorf("got %+v", result)
		}
	}
}

func TestARecordedMetricCanBeTheObjective(t *testing.T) {
	if best := tune(t, open(t, "A"), 4, core.Job{Objective: core.Objective{Expression: "J"}}).Best; best.Value != 3 {
		t.Errorf("got %+v", best)
	}
}

func TestOnlyOtherRecordingsInTheCacheChangeAReplay(t *testing.T) {
	executor, store := open(t, "A"), cache.NewMemory()
	tune(t, executor, 2, core.Job{Cache: store, Builds: 1})
	for _, job := range []core.Job{{Builds: 1}, {Builds: 4}, {Builds: 4, Measure: core.Measure{Warmup: 1}}} {
		want := course(tune(t, executor, 4, job))
		job.Cache = store
		if got := tune(t, executor, 4, job); course(got) != want || got.Hints != nil {
			t.Errorf("got %s with the hints %v, want %s", course(got), got.Hints, want)
		}
	}
	hints := tune(t, open(t, "B"), 1, core.Job{Cache: store}).Hints
	if !slices.Equal(hints, []core.HintSource{{Name: "k", Device: "replay/A", Trials: 4}}) {
		t.Errorf("got %v", hints)
	}
}

func BenchmarkOpen(b *testing.B) {
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("TUNERD_SHARED"), "recordings", "*", "*.json.gz"))
	if paths == nil {
		b.Skip("no shared files")
	}
	for _, path := range paths {
		b.Run(filepath.Base(filepath.Dir(path))+"/"+replay.Stem(filepath.Base(path)), func(b *testing.B) {
			for b.Loop() {
				if _, err := replay.Open(path); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
