package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/clustertest"
)

// turnstile is a program that costs what x says. Each run is logged, and that of x=7 stops at a
// gate until the test opens it, having written down its worker. A run fails if it can see NATS.
const (
	turnstile = `[cache]
path = "trials.db"
[space.params]
x = "list(range(12))"
[command]
run = ["sh", "../run.sh", "${x}"]
inputs = ["../run.sh"]
metrics = { cost = { regex = 'cost ([0-9]+)' } }
[objective]
minimize = "cost"
[search]
strategy = "grid"
`
	turnstileScript = `env | grep -e NATS_ -e ` + clustertest.Password + ` && exit 1
echo $1 >>"$SHARED/runs"
if [ $1 = 7 ]; then
  echo $WORKER >>"$SHARED/at-gate"
  until [ -e "$SHARED/open" ]; do sleep 0.02; done
  [ -e "$SHARED/fatal" ] && kill -9 $WORKER && sleep 60
fi
echo cost $((100 + ($1 - 7) * ($1 - 7) * 5))
`
)

// farm is a project with a server and workers.
type farm struct {
	*project
	server  *clustertest.Server
	workers []*clustertest.Worker
	shared  string
}

func newFarm(t *testing.T, pipeline string, workers int) *farm {
	t.Parallel()
	f := &farm{project: newProject(t, pipeline), server: clustertest.NewServer(t), shared: t.TempDir()}
	f.write("../run.sh", turnstileScript)
	f.env = append(f.env, "NATS_URL="+f.server.URL())
	for range workers {
		f.hire()
	}
	return f
}

func (f *farm) hire(env ...string) {
	w := f.server.StartWorker(binary, fmt.Sprint("node", len(f.workers)), append(env, "SHARED="+f.shared)...).Ready()
	f.workers = append(f.workers, w)
}

// coordinator is a run on the cluster that is still going.
type coordinator struct {
	*clustertest.Party
	farm   *farm
	stdout bytes.Buffer
}

func (f *farm) begin(args ...string) *coordinator {
	c := &coordinator{farm: f}
	command := exec.Command(binary, append([]string{"run", "tune.toml", "--json", "--executor", "cluster", "--lease", "2s"}, args...)...)
	command.Dir, command.Env, command.Stdout = f.dir, f.env, &c.stdout
	c.Party = clustertest.Start(f.TB, command)
	return c
}

func (c *coordinator) jobs() []job {
	c.farm.Helper()
	c.farm.must(c.Wait())
	var document struct{ Jobs []job }
	c.farm.must(json.Unmarshal(c.stdout.Bytes(), &document))
	if said := c.Said() + c.stdout.String(); strings.Contains(said, clustertest.Password) {
		c.farm.Errorf("the password is in:\n%s", said)
	}
	return document.Jobs
}

// finishes opens the gate, and wants each configuration once and nothing left on the server.
func (c *coordinator) finishes() job {
	f := c.farm
	f.Helper()
	f.signal("open")
	j := c.jobs()[0]
	equal(f, "statuses", j.statuses(), strings.TrimSpace(strings.Repeat("ok ", 12)))
	equal(f, "winner", j.winner(), "x=7")
	equal(f, "trials with a worker", j.count(func(trial core.Trial) bool { return strings.HasPrefix(trial.Worker, "node") }), 12)
	eventually(f, "the server is empty", func() bool { return f.server.Streams() == nil })
	return j
}

func (f *farm) signal(name string) { f.must(os.WriteFile(filepath.Join(f.shared, name), nil, 0o600)) }

func (f *farm) lines(name string) []string {
	text, _ := os.ReadFile(filepath.Join(f.shared, name))
	return strings.Fields(string(text))
}

// atGate waits for the nth run at the gate, from 0, and returns its worker.
func (f *farm) atGate(n int) *clustertest.Worker {
	f.Helper()
	eventually(f, "a run is at the gate", func() bool { return len(f.lines("at-gate")) > n })
	pid := f.lines("at-gate")[n]
	return f.workers[slices.IndexFunc(f.workers, func(w *clustertest.Worker) bool { return fmt.Sprint(w.Process.Pid) == pid })]
}

func TestClusterTunesAKernel(t *testing.T) {
	f := newFarm(t, timed+"[space.params]\nunused = [1, 2, 3, 4, 5, 6]\n[search]\nstrategy = \"grid\"\n", 2)
	f.hire("OMP_NUM_THREADS=1977")
	c := f.begin("--lease", "30s")
	j := c.jobs()[0]
	equal(t, "statuses", j.statuses(), "ok ok ok ok ok ok")
	equal(t, "verified", j.Best.Verified, true)
	equal(t, "streams left", len(f.server.Streams()), 0)
	c.Says(`not using the worker node2: for OMP_NUM_THREADS it has "1977"`)
	if j.FinalsWorker != "node0" && j.FinalsWorker != "node1" {
		t.Errorf("the finals ran on %q", j.FinalsWorker)
	}
	equal(t, "the same job on this machine is cached", f.tune().CacheHit, true)
	equal(t, "the cache holds the password", strings.Contains(f.read("trials.db"), clustertest.Password), false)
	for _, w := range f.workers {
		eventually(t, "the scratch folder is empty", func() bool { left, err := os.ReadDir(w.Scratch); return err == nil && len(left) == 0 })
		equal(t, "a worker said the password", strings.Contains(w.Said(), clustertest.Password), false)
	}
}

func TestClusterOutlivesItsWorkers(t *testing.T) {
	f := newFarm(t, turnstile, 0)
	c := f.begin()
	c.Says("waiting for a worker .* none has joined yet")
	f.hire()
	f.atGate(0).Kill()
	c.Says(`node0 has gone silent(.|\n)*waiting for a worker with cpu/`)
	f.hire()
	f.must(f.atGate(1).Process.Signal(syscall.SIGTERM))
	f.must(f.workers[1].Wait())
	c.Says("node1 has left")
	f.hire()
	equal(t, "the finals' worker", c.finishes().FinalsWorker, "node2")
}

func TestClusterStoresACutOffWorkersTrialOnce(t *testing.T) {
	f := newFarm(t, turnstile, 2)
	c := f.begin()
	cutOff := f.atGate(0)
	f.must(cutOff.Process.Signal(syscall.SIGSTOP))
	f.atGate(1)
	f.must(cutOff.Process.Signal(syscall.SIGCONT))
	c.finishes()
}

func TestClusterGivesUpOnAConfigurationThatKillsWorkers(t *testing.T) {
	f := newFarm(t, turnstile, 4)
	f.signal("fatal")
	f.signal("open")
	j := f.begin().jobs()[0]
	equal(t, "trials", len(j.Trials), 12)
	equal(t, "tries", len(f.lines("at-gate")), 3)
	for _, trial := range j.Trials {
		if (trial.Failure != nil) != (trial.Config.String() == "x=7") {
			t.Errorf("%s has the failure %v", trial.Config, trial.Failure)
		}
	}
}

func TestClusterOutlivesItsServer(t *testing.T) {
	f := newFarm(t, turnstile, 2)
	c := f.begin("--lease", "10s")
	f.atGate(0)
	f.server.Kill()
	c.Says("lost the NATS server")
	f.signal("open") // the reply waits for the server
	f.server.Restart()
	c.finishes()
	equal(t, "a worker was given up", strings.Contains(c.Said(), "gone silent"), false)
}

func TestClusterTakesWorkersAfterItsServerRestarts(t *testing.T) {
	f := newFarm(t, turnstile, 1)
	c := f.begin("--lease", "5s")
	first := f.atGate(0)
	f.server.Kill()
	first.Kill()
	f.server.Restart()
	f.hire()
	f.atGate(1)
	c.finishes()
}

func TestClusterCancelsRunsAtTheTimeLimit(t *testing.T) {
	f := newFarm(t, turnstile, 1)
	// The finals need the one device, which the run at the gate would hold for ever.
	f.write("tune.toml", strings.Replace(turnstile, "list(range(12))", "[0, 7]", 1)+"time_limit = \"10s\"\n[measure]\ntimeout = \"1h\"\n")
	equal(t, "statuses", f.begin().jobs()[0].statuses(), "ok")
}

func TestClusterOutlivesItsServersData(t *testing.T) {
	f := newFarm(t, turnstile, 2)
	c := f.begin()
	f.atGate(0)
	f.server.Kill()
	f.server.Store = t.TempDir()
	f.server.Restart()
	c.Says("opening it again")
	c.finishes()
}

func TestClusterOutlivesItsCoordinator(t *testing.T) {
	f := newFarm(t, turnstile, 1)
	c := f.begin()
	f.atGate(0)
	c.Kill()
	eventually(t, "the worker has cleared the server", func() bool { return f.server.Streams() == nil })
	equal(t, "resumed trials", f.begin().finishes().count(isCached), 7)
}

func TestClusterInterrupted(t *testing.T) {
	f := newFarm(t, turnstile, 1)
	c := f.begin()
	w := f.atGate(0)
	f.must(c.Process.Signal(os.Interrupt))
	_ = c.Wait()
	equal(t, "exit status", c.ProcessState.ExitCode(), 130)
	equal(t, "streams left", len(f.server.Streams()), 0)
	w.Says("left the job")
}

func TestClusterTunesEveryKindOfDevice(t *testing.T) {
	f := newFarm(t, "[executor]\npath = \"labelled\"\n[target]\n[space.params]\nx = [1, 2, 3, 4, 5]\n[search]\nstrategy = \"grid\"\n", 1)
	if output, err := exec.Command("go", "build", "-o", f.dir, "./testdata/labelled").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	f.hire("LABEL=AB")
	c := f.begin("--no-cache", "--lease", "10s", "--device-kind", "abcd")
	c.Says("waiting for a worker .*\n  not node[01].*\n  not node[01]").Says("no card found; plug one in").Says(`no device of the kind "abcd", only AB`)
	f.hire("LABEL=ABCD")
	equal(t, "the kind asked for", c.jobs()[0].Device, "ABCD")

	var winners []string
	for _, j := range f.begin("--no-cache", "--lease", "10s", "--device-kind", "all").jobs() {
		winners = append(winners, fmt.Sprint(j.Device, " ", j.FinalsWorker, " ", j.winner()))
	}
	equal(t, "winners", strings.Join(winners, ", "), "AB node1 x=2, ABCD node2 x=4")
}

func TestWorkerRefusesAnOpenServer(t *testing.T) {
	f := newFarm(t, turnstile, 1)
	f.server.Kill()
	f.server.RestartAs("")
	w := f.workers[0].Says("asks for no credentials")
	_ = w.Wait()
	equal(t, "exit status", w.ProcessState.ExitCode(), 2)
	f.tunerd(2, "worker").says("asks for no credentials")
	f.tunerd(2, "tune.toml", "--executor", "cluster").says("asks for no credentials")
	equal(t, "help shows the password", strings.Contains(f.tunerd(0, "worker", "--help").stdout.String(), clustertest.Password), false)
}
