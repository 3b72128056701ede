package bench

import (
	"fmt"
	"testing"
	"time"
)

// BenchmarkCostOfACommandsTrial is the whole process's wall time, less that of the runs, over
// its trials. Each renders a template, is raced, reads a metric and is stored in SQLite.
func BenchmarkCostOfACommandsTrial(b *testing.B) {
	for _, c := range []struct{ name, inputs string }{{"private", "inputs = []"}, {"in place", ""}} {
		b.Run(c.name, func(b *testing.B) {
			path := project(b, `space.params = { a = "list(range(100))", b = "list(range(100))" }
search = { strategy = "random", max_trials = 1000 }
objective.maximize = "rate"
[command]
templates = { config = "kernel.c" }
run = ["cat", "config"]
metrics = { rate = { regex = 'rate: (\d+)' } }
`+c.inputs, "rate: ${20000 + 100 * a + b}\n")
			tune(b, path, "--no-cache", "--max-trials=2") // compiles the module
			for b.Loop() {
				start := time.Now()
				result := tune(b, path, scratchCache(b))
				own, runs := time.Since(start).Seconds()*1000, 0
				for _, trial := range result.Trials {
					for _, sample := range trial.Samples {
						own, runs = own-sample["time"], runs+1
					}
				}
				for _, finalist := range result.Finalists {
					own -= finalist.Metrics["time"] * float64(finalist.Samples)
				}
				b.ReportMetric(own/float64(len(result.Trials)), "own-ms/trial")
				b.ReportMetric(float64(runs)/float64(len(result.Trials)), "runs/trial")
			}
		})
	}
}

// noisyProgram takes the milliseconds in its first argument, with normal noise of 3%.
const noisyProgram = `#include <math.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1e3 + t.tv_nsec / 1e6;
}
int main(int argc, char **argv) {
    double start = now();
    srand48((long)(start * 1e6) ^ getpid());
    double normal = sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48());
    for (double end = start + atof(argv[1]) * (1 + 0.03 * normal); now() < end;) {}
}`

// BenchmarkSmallGain tunes eight configurations of a noisy program twenty times, by wall time.
// One of them is faster by the gain, if there is one.
func BenchmarkSmallGain(b *testing.B) {
	const searches = 20
	for _, gain := range []float64{0.04, 0} {
		b.Run(fmt.Sprint("gain=", gain), func(b *testing.B) {
			path := project(b, fmt.Sprintf(`space.params.x = "list(range(8))"
[command]
inputs = ["kernel.c"]
build = ["cc", "-O2", "kernel.c", "-o", "program", "-lm"]
run = ["./program", "${30 * (1 - %v * (x == 5))}", "${x}"]
`, gain), noisyProgram)
			for b.Loop() {
				var found, wrong, finals float64
				for range searches {
					result := tune(b, path, "--no-cache")
					if winner := result.Best.Config.String(); winner == "x=5" && gain > 0 {
						found++
					} else if winner != "x=0" {
						wrong++
					}
					for _, finalist := range result.Finalists {
						finals += float64(finalist.Samples)
					}
				}
				if gain > 0 {
					b.ReportMetric(found, "found-of-20")
				}
				b.ReportMetric(wrong, "false-claims-of-20")
				b.ReportMetric(finals/searches, "runs-in-finals")
			}
		})
	}
}
