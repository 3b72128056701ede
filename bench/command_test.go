package bench

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/tunerd/tunerd/core"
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

// noisyProgram waits for the milliseconds in its first argument, with normal noise of 3%.
const noisyProgram = `#include <math.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
int main(int argc, char **argv) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    srand48(now.tv_nsec ^ getpid());
    double normal = sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48());
    return usleep(1000 * atof(argv[1]) * (1 + 0.03 * normal));
}`

// tuneAtOnce runs searches side by side, as if on machines of their own. It suits a program that only waits.
func tuneAtOnce(b *testing.B, pipeline string, searches int) []core.Result {
	commands, outputs := make([]*exec.Cmd, searches), make([]bytes.Buffer, searches)
	for i := range commands {
		commands[i] = exec.CommandContext(b.Context(), binary, "run", pipeline, "--json", "--no-cache")
		commands[i].Env, commands[i].Stdout = append(os.Environ(), "TUNERD_LOCK_DIR="+b.TempDir()), &outputs[i]
		if err := commands[i].Start(); err != nil {
			b.Fatal(err)
		}
		time.Sleep(time.Second) // so that their starts do not disturb each other's first runs
	}
	var results []core.Result
	for i, command := range commands {
		var document struct{ Jobs []core.Result }
		if err := errors.Join(command.Wait(), json.Unmarshal(outputs[i].Bytes(), &document)); err != nil {
			b.Fatal(err)
		}
		results = append(results, document.Jobs[0])
	}
	return results
}

// BenchmarkSmallGain tunes eight configurations of a noisy program twenty times, by wall time.
// One of them is faster by the gain, if there is one. The noise that it reports includes the machine's.
func BenchmarkSmallGain(b *testing.B) {
	const searches = 20
	for _, gain := range []float64{0.04, 0} {
		b.Run(fmt.Sprint("gain=", gain), func(b *testing.B) {
			path := project(b, fmt.Sprintf(`space.params.x = "list(range(8))"
[command]
inputs = ["kernel.c"]
build = ["cc", "-O2", "kernel.c", "-o", "program", "-lm"]
run = ["./program", "${400 * (1 - %v * (x == 5))}", "${x}"]
`, gain), noisyProgram)
			for b.Loop() {
				var found, wrong, finals float64
				var plainTimes []float64
				for _, result := range tuneAtOnce(b, path, searches) {
					if winner := result.Best.Config.String(); winner == "x=5" && gain > 0 {
						found++
					} else if winner != "x=0" {
						wrong++
					}
					for _, finalist := range result.Finalists {
						finals += float64(finalist.Samples)
					}
					for _, trial := range result.Trials {
						for _, sample := range trial.Samples {
							if trial.Config.String() != "x=5" {
								plainTimes = append(plainTimes, sample["time"])
							}
						}
					}
				}
				if gain > 0 {
					b.ReportMetric(found, "found-of-20")
				}
				mean, deviation := stat.MeanStdDev(plainTimes, nil)
				b.ReportMetric(100*deviation/mean, "noise-%")
				b.ReportMetric(wrong, "false-claims-of-20")
				b.ReportMetric(finals/searches, "runs-in-finals")
			}
		})
	}
}
