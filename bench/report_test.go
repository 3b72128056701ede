package bench

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tunerd/tunerd/cache"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/internal/browsertest"
)

// BenchmarkReport times the whole process as it writes a run from a cache file in each
// format, and Chromium from being given the page's address until it has painted it.
func BenchmarkReport(b *testing.B) {
	for _, size := range []struct{ trials, params int }{{100_000, 8}, {2000, 500}} {
		b.Run(fmt.Sprintf("%d-trials-%d-parameters", size.trials, size.params), func(b *testing.B) {
			dir := b.TempDir()
			path, page := filepath.Join(dir, "cache.db"), filepath.Join(dir, "report.html")
			storeGPULikeRun(b, path, size.trials, size.params)
			for _, name := range []string{"report.html", "report.json", "report.md", "report.txt"} {
				b.Run(name, func(b *testing.B) {
					output := filepath.Join(dir, name)
					for b.Loop() {
						tunerd(b, "report", "--cache", path, "-o", output)
					}
					b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s-to-write")
					if info, err := os.Stat(output); err == nil {
						b.ReportMetric(float64(info.Size())/1e6, "MB")
					}
				})
			}
			b.Run("open", func(b *testing.B) {
				tunerd(b, "report", "--cache", path, "-o", page)
				tab := browsertest.New(b)
				for b.Loop() {
					tab.Open("about:blank")
					tab.OpenFile(page)
				}
				b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s-to-open")
				if rows := len(tab.Texts("#trials tbody tr")); rows == 0 {
					b.Fatal("the page shows no trials")
				}
			})
		})
	}
}

// BenchmarkDashboard is the time that --dashboard adds to 100,000 trials which take none of their own.
func BenchmarkDashboard(b *testing.B) {
	self, err := os.Executable()
	if err != nil {
		b.Fatal(err)
	}
	path := project(b, fmt.Sprintf("executor.path = %q\nspace.params = { a = %[2]q, b = %[2]q, c = %[2]q }\n", self, "list(range(50))")+smallKernel, smallSource)
	seconds := func(flags ...string) float64 {
		start := time.Now()
		tunerd(b, append([]string{"run", path, "--no-cache", "--strategy=random", "--max-trials=100000"}, flags...)...)
		return time.Since(start).Seconds()
	}
	seconds("--max-trials=2") // compiles the module
	var without, with float64
	for b.Loop() {
		without, with = without+seconds(), with+seconds("--dashboard")
	}
	b.ReportMetric(100*(with/without-1), "%-added")
}

// storeGPULikeRun stores trials as large as a CUDA kernel's: five samples and six metrics
// each, with a tenth failing and each of those with a log of its own.
func storeGPULikeRun(b *testing.B, path string, trials, params int) {
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	ctx, random := b.Context(), rand.New(rand.NewPCG(1, 2))
	store, err := cache.OpenSQLite(ctx, path)
	check(err)
	defer store.Close()
	run, err := store.Open(ctx, core.RunInfo{Key: "key", Scope: "scope", Name: "large", Device: "made up"})
	check(err)
	names := make([]string, params)
	for p := range names {
		names[p] = fmt.Sprint("parameter_", p)
	}
	result := core.Result{Objective: "time"}
	for i := range trials {
		trial := core.Trial{Config: space.Config{Names: names}, ElapsedS: float64(i) * 0.0731, BuildMS: 200 + 100*random.Float64()}
		ms := 1 + random.Float64()/10
		for p, digits := 0, i*7919%100_000; p < params; p, digits = p+1, digits/10 {
			level := digits % 10 // The first five tell the configurations apart.
			if p >= 5 {
				level = random.IntN(10)
			}
			trial.Config.Values = append(trial.Config.Values, expr.Int(int64(1)<<level))
			ms *= 1 + float64((level-4)*(level-4))/float64(10+10*p*p)
		}
		if i%10 == 9 {
			trial.Status, trial.Failure = core.StatusBuildFailed, core.Fail(core.StatusBuildFailed, "too much shared data")
			trial.Failure.Log = fmt.Sprintf("ptxas error: Entry function 'large' uses too much shared data (%#x bytes, 0xc000 max)\n", 1<<16+i)
		} else {
			trial.Status, trial.Value, trial.Verified, trial.MeasureMS = core.StatusOK, &ms, true, 6*ms
			trial.Artifact, trial.DeviceID = fmt.Sprintf("%064x", i), "GPU-0"
			trial.Reference = `{"parameter_0":1,"parameter_1":1,"parameter_2":1,"parameter_3":1,"parameter_4":1}`
			registers := float64(24 + random.IntN(200))
			trial.Built = map[string]float64{"registers": registers, "spill_bytes": 0, "shared_memory": float64(i % 48 << 10)}
			trial.Metrics = map[string]float64{"time": ms, "gflops": 2147 / ms, "occupancy": 24 / registers}
			maps.Copy(trial.Metrics, trial.Built)
			for range 5 {
				trial.Samples = append(trial.Samples, core.Sample{"time": ms * (1 + random.NormFloat64()/100)})
			}
			standing := core.Standing{Config: trial.Config, Value: ms, Interval: [2]float64{ms * 0.99, ms * 1.01}, Samples: 9}
			if result.Best == nil || ms < result.Best.Value {
				result.Default = cmp.Or(result.Default, &standing)
				result.Best, result.Finalists = &core.Winner{Standing: standing}, append([]core.Standing{standing}, result.Finalists...)
			}
		}
		check(store.Save(ctx, run.ID, trial))
	}
	check(store.Finish(ctx, run.ID, result))
}
