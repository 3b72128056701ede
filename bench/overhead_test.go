package bench

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tunerd/tunerd/core"
)

// instant is an executor plugin that does no work, so that all the time is tunerd's.
type instant struct{}

func (instant) Describe(context.Context, core.Target) (core.Description, error) {
	return core.Description{Name: "instant", Devices: []core.Device{{ID: "instant", Label: "instant"}}}, nil
}

func (instant) Build(context.Context, core.BuildRequest) (core.Build, error) {
	return core.Build{}, nil
}

// Measure gives times within a factor of two, so that every trial is raced.
func (instant) Measure(_ context.Context, r core.MeasureRequest) (core.Measurement, error) {
	results := make([]core.Measured, len(r.Candidates))
	for i, c := range r.Candidates {
		level := 1.0
		for _, value := range c.Config.Values {
			x, _ := value.Float()
			level += (x - 7) * (x - 7) / 1000
		}
		for range r.Rounds {
			results[i].Samples = append(results[i].Samples, core.Sample{"time": level * (1 + rand.Float64()/50)})
		}
	}
	return core.Measurement{Results: results}, nil
}

// BenchmarkCostOfATrial is the whole process's wall time over its trials: the strategy
// in its sandbox, plugin calls, locks, the race, and storing in SQLite.
func BenchmarkCostOfATrial(b *testing.B) {
	self, err := os.Executable()
	if err != nil {
		b.Fatal(err)
	}
	path := project(b, fmt.Sprintf("executor.path = %q\nspace.params = { a = %[2]q, b = %[2]q, c = %[2]q, d = %[2]q }\n", self, "list(range(20))")+smallKernel, smallSource)
	for _, c := range []struct {
		strategy string
		trials   int
	}{{"random", 2000}, {"random", 20000}, {"genetic", 2000}, {"bayesian", 200}} {
		b.Run(fmt.Sprint(c.strategy, "/", c.trials), func(b *testing.B) {
			tune(b, path, "--no-cache", "--strategy", c.strategy, "--max-trials=2") // compiles the module
			for b.Loop() {
				tunerd(b, "run", path, scratchCache(b), "--strategy", c.strategy, fmt.Sprint("--max-trials=", c.trials))
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*c.trials), "ms/trial")
		})
	}
}

func BenchmarkRepeatedRun(b *testing.B) {
	cache := scratchCache(b)
	if tune(b, example("matmul-c"), cache); !tune(b, example("matmul-c"), cache).CacheHit {
		b.Fatal("the cache did not answer")
	}
	for b.Loop() {
		tunerd(b, "run", example("matmul-c"), cache)
	}
}

// BenchmarkStartInAHugeSpace times the whole process up to the first trial that the
// strategy chose, in 10^30 points whose parameters are all tied together.
func BenchmarkStartInAHugeSpace(b *testing.B) {
	var params, constraints []string
	for i := range 30 {
		params = append(params, fmt.Sprintf(`p%d = "list(range(1, 11))"`, i))
		constraints = append(constraints, fmt.Sprintf(`"p%d * p%d <= 24"`, i, (i+1)%30))
	}
	// Each new best is announced, and any point beats the default's ones.
	path := project(b, fmt.Sprintf("objective.maximize = 'p0 + p1 + p2'\n[space]\nconstraints = [%s]\n[space.params]\n%s\n",
		strings.Join(constraints, ", "), strings.Join(params, "\n"))+smallKernel, smallSource)
	tune(b, path, "--no-cache", "--max-trials=2")
	var waited time.Duration
	var megabytes float64
	for b.Loop() {
		start, cmd := time.Now(), exec.Command(binary, "run", path, "--no-cache", "--max-trials=100000")
		progress, _ := cmd.StderrPipe()
		if err := cmd.Start(); err != nil {
			b.Fatal(err)
		}
		for lines := bufio.NewScanner(progress); !strings.Contains(lines.Text(), "] best "); {
			if !lines.Scan() {
				b.Fatal("the run ended early")
			}
		}
		waited += time.Since(start)
		megabytes = max(megabytes, treeMegabytes(cmd.Process.Pid))
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
	}
	b.ReportMetric(waited.Seconds()*1000/float64(b.N), "ms-to-tuning")
	b.ReportMetric(megabytes, "MB")
}

// treeMegabytes adds up the memory of a process and its children, on Linux: each
// one's peak, less the part of the mapped files that it shares with others.
func treeMegabytes(pid int) (total float64) {
	children, _ := exec.Command("pgrep", "-P", strconv.Itoa(pid)).Output()
	for _, member := range append(strings.Fields(string(children)), strconv.Itoa(pid)) {
		for _, part := range []struct {
			file, field string
			sign        float64
		}{{"status", "VmHWM", 1}, {"status", "RssFile", -1}, {"smaps_rollup", "Pss_File", 1}} {
			text, _ := os.ReadFile("/proc/" + member + "/" + part.file)
			if match := regexp.MustCompile(part.field + `:\s*(\d+)`).FindSubmatch(text); match != nil {
				kilobytes, _ := strconv.ParseFloat(string(match[1]), 64)
				total += part.sign * kilobytes * 1024 / 1e6
			}
		}
	}
	return total
}
