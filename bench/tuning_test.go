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

// BenchmarkSameWinner counts the fresh runs that name one configuration as their winner
// or among its ties. That configuration is the one that won most often.
func BenchmarkSameWinner(b *testing.B) {
	for _, name := range []string{"matmul-c", "reduction-opencl"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				var winners []*core.Winner
				wins, ties := map[string]int{}, 0
				for range 20 {
					best := tune(b, example(name), "--no-cache").Best
					winners, ties = append(winners, best), ties+len(best.Ties)
					wins[best.Config.Key()]++
				}
				usual := slices.MaxFunc(winners, func(x, y *core.Winner) int { return wins[x.Config.Key()] - wins[y.Config.Key()] }).Config
				agreeing := 0
				for _, w := range winners {
					if slices.ContainsFunc(append(w.Ties, w.Config), func(c space.Config) bool { return c.Key() == usual.Key() }) {
						agreeing++
					}
				}
				b.Log(wins)
				b.ReportMetric(float64(agreeing), "of-20")
				b.ReportMetric(float64(ties)/20, "ties")
			}
		})
	}
}
