package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
)

// BenchmarkTwoBuildsAtOnce sweeps a kernel whose unrolled loop is slow to compile.
func BenchmarkTwoBuildsAtOnce(b *testing.B) {
	for _, configurations := range []int{40, 160} {
		b.Run(fmt.Sprint(configurations), func(b *testing.B) { compareBuilds(b, 160/configurations) })
	}
}

func compareBuilds(b *testing.B, step int) {
	path := project(b, fmt.Sprintf(`space.params.unroll = "list(range(100, 260, %d))"`, step)+smallKernel, `
#define PRAGMA(text) _Pragma(#text)
#define UNROLL(count) PRAGMA(GCC unroll count)
void f(float *out, const float *in) {
    for (int i = 0; i < 256; i++) {
        float y = 1;
        UNROLL(unroll)
        for (int k = 0; k < 1000; k++) y = y * 0.5f + in[(i + k) % 256];
        out[i] = y;
    }
}`)
	tune(b, path, "--no-cache", "--strategy=grid", "--max-trials=2")
	var took [3]time.Duration
	for b.Loop() {
		for _, jobs := range []int{1, 2, 2, 1} {
			start := time.Now()
			tune(b, path, "--no-cache", "--strategy=grid", fmt.Sprint("--jobs=", jobs))
			took[jobs] += time.Since(start)
		}
	}
	b.ReportMetric(took[1].Seconds()/took[2].Seconds(), "times")
}

func BenchmarkExamples(b *testing.B) {
	for _, name := range []string{"matmul-c", "shapes-c", "spmv-c", "stencil-fortran", "matmul-opencl", "convolution-opencl", "reduction-opencl"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				best := tune(b, example(name), "--no-cache").Best
				if !best.Verified {
					b.Fatal("the winner is not verified")
				}
				b.ReportMetric(*best.Speedup, "speed-up")
			}
		})
	}
}

// BenchmarkSameWinner takes the configuration that wins most of 20 fresh runs. It counts
// the runs whose winner is that one or a tie that its first win stated, and the runs that
// name it as their own winner or tie.
func BenchmarkSameWinner(b *testing.B) {
	for _, name := range []string{"matmul-c", "reduction-opencl"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				var runs []core.Result
				wins, ties := map[string]int{}, 0
				for range 20 {
					run := tune(b, example(name), "--no-cache")
					runs, ties = append(runs, run), ties+len(run.Best.Ties)
					wins[run.Best.Config.Key()]++
				}
				usual := slices.MaxFunc(runs, func(x, y core.Result) int { return wins[x.Best.Config.Key()] - wins[y.Best.Config.Key()] }).Best
				var agreeing, naming float64
				for i, run := range runs {
					if names(usual, run.Best.Config) {
						agreeing++
					}
					if names(run.Best, usual.Config) {
						naming++
						continue
					}
					tried := slices.ContainsFunc(run.Trials, func(t core.Trial) bool { return t.Config.Key() == usual.Config.Key() })
					b.Logf("run %d does not name %s; it tried it: %t", i+1, usual.Config, tried)
				}
				b.ReportMetric(agreeing, "agree-of-20")
				b.ReportMetric(naming, "name-it-of-20")
				b.ReportMetric(float64(ties)/20, "ties")
			}
		})
	}
}

func names(w *core.Winner, config space.Config) bool {
	return w.Config.Key() == config.Key() || slices.ContainsFunc(w.Ties, func(c space.Config) bool { return c.Key() == config.Key() })
}
