package bench

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/tunerd/tunerd/core"
	searches "github.com/tunerd/tunerd/internal/bench"
	"github.com/tunerd/tunerd/internal/clustertest"
)

// startCluster returns the flags that lead to a new server and its workers.
func startCluster(b *testing.B, size int) (*clustertest.Server, []*clustertest.Worker, []string) {
	server := clustertest.NewServer(b)
	var workers []*clustertest.Worker
	for i := range size {
		workers = append(workers, server.StartWorker(binary, fmt.Sprint("node", i)).Ready())
	}
	return server, workers, []string{"--executor=cluster", "--nats-url=" + server.URL(), scratchCache(b)}
}

// sweepOf is a grid over a program, with one run a trial.
func sweepOf(b *testing.B, trials int, command string) string {
	return project(b, fmt.Sprintf("space.params.x = { min = 1, max = %d }\nmeasure.samples = 1\nsearch.strategy = \"grid\"\n[command]\ninputs = [\"kernel.c\"]\n%s", trials, command), "")
}

// searchS is the time from a job's start to its last trial.
func searchS(result core.Result) float64 { return result.Trials[len(result.Trials)-1].ElapsedS }

// BenchmarkClusterSpeedUp gives each worker 30 trials that sleep for a second, and compares the
// search's rate with one worker's. The finals run on one device, whatever the cluster's size,
// so the objective leaves no doubt of the winner and they end soon.
func BenchmarkClusterSpeedUp(b *testing.B) {
	const each = 30
	var alone float64
	for _, size := range []int{1, 8, 32} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			_, _, flags := startCluster(b, size)
			result := tune(b, sweepOf(b, each*size, "run = [\"sleep\", \"1\"]\nenv.X = \"${x}\"\n[objective]\nminimize = \"time * x * x\""), flags...)
			if slices.ContainsFunc(result.Trials, func(trial core.Trial) bool { return trial.Reused || trial.Value == nil }) {
				b.Fatal("not every trial was run")
			}
			rate := float64(len(result.Trials)) / searchS(result)
			if size == 1 {
				alone = rate
			}
			b.ReportMetric(rate, "trials/s")
			if alone > 0 {
				b.ReportMetric(100*rate/alone/float64(size), "%-of-linear")
			}
		})
	}
}

// BenchmarkClusterAddedTime races trials that take no time, on one worker and without a cluster.
func BenchmarkClusterAddedTime(b *testing.B) {
	const trials = 2000
	self, err := os.Executable()
	if err != nil {
		b.Fatal(err)
	}
	path := project(b, fmt.Sprintf("executor.path = %q\nsearch = { strategy = \"random\", max_trials = %d }\nspace.params = { a = %[3]q, b = %[3]q, c = %[3]q }\n",
		self, trials, "list(range(20))")+smallKernel, smallSource)
	tune(b, path, "--no-cache", "--max-trials=2") // compiles the module
	_, _, flags := startCluster(b, 1)
	here, there := searchS(tune(b, path, scratchCache(b))), searchS(tune(b, path, flags...))
	b.ReportMetric(1000*there/trials, "ms/trial")
	b.ReportMetric(1000*(there-here)/trials, "added-ms/trial")
}

// BenchmarkClusterKilledWorkers sends SIGKILL to one of eight workers about twice a second,
// and starts another in its place.
func BenchmarkClusterKilledWorkers(b *testing.B) {
	const trials = 10_000
	server, workers, flags := startCluster(b, 8)
	path := sweepOf(b, trials, "run = [\"echo\", \"${x}\"]\nmetrics.cost.regex = '([0-9]+)'\n[objective]\nminimize = \"cost\"")
	stop, killed := make(chan struct{}), make(chan int)
	go func() {
		rng := rand.New(rand.NewPCG(1, 1))
		for kills := 0; ; kills++ {
			select {
			case <-stop:
				killed <- kills
				return
			case <-time.After(time.Duration(rng.Int64N(int64(time.Second)))):
			}
			i := rng.IntN(len(workers))
			workers[i].Kill()
			workers[i] = server.StartWorker(binary, fmt.Sprint("spare", kills))
		}
	}()
	defer func() {
		close(stop)
		b.ReportMetric(float64(<-killed), "kills")
	}()
	result := tune(b, path, append(flags, "--lease=2s")...)
	measured := map[string]bool{}
	for _, trial := range result.Trials {
		x, _ := trial.Config.Values[0].Float()
		measured[trial.Config.Key()] = trial.Value != nil && *trial.Value == x
	}
	lost := trials
	for _, right := range measured {
		if right {
			lost--
		}
	}
	b.ReportMetric(float64(lost), "lost")
	b.ReportMetric(float64(len(result.Trials)-len(measured)), "doubled")
	b.ReportMetric(float64(len(server.Streams())), "streams-left")
}

// BenchmarkClusterTimeToFivePercent replays recordings on more and more workers, each with one
// device and four builds, in modelled time.
func BenchmarkClusterTimeToFivePercent(b *testing.B) {
	shared := os.Getenv("TUNERD_SHARED")
	if shared == "" {
		b.Skip("no shared files: TUNERD_SHARED is not set")
	}
	recordings, _ := filepath.Glob(filepath.Join(shared, "recordings", "*", "*.json.gz"))
	recordings = slices.DeleteFunc(recordings, func(path string) bool { return filepath.Base(filepath.Dir(path)) == "t4" })
	for size := 1; size <= 64; size *= 4 {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			var report searches.Report
			args := []string{"bench", "--json", "--strategy=bayesian", "--seeds=3", "--budgets=1", "--jobs=4", fmt.Sprint("--workers=", size)}
			if err := json.Unmarshal(tunerd(b, append(args, recordings...)...), &report); err != nil {
				b.Fatal(err)
			}
			figures := report.Strategies[0].Overall
			b.ReportMetric(figures.Seconds.Value, "s-to-5%")
			b.ReportMetric(figures.Charged.Value, "s-with-computing")
			b.ReportMetric(figures.Trials.Value, "trials-to-5%")
			b.ReportMetric(float64(figures.Misses), "misses")
		})
	}
}
