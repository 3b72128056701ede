package suite

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/backends/cuda/internal/cudatest"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/analysis"
	"github.com/tunerd/tunerd/internal/nsight"
)

// Neighbouring threads read 32 floats apart, and then hit one bank of shared memory.
const clumsy = `__global__ void clumsy(float *out, const float *in) {
  __shared__ float tile[32 * 256];
  size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
  tile[32 * threadIdx.x] = in[32 * i];
  __syncthreads();
  out[i] = 2 * tile[32 * (threadIdx.x ^ 1)];
}
`

// workspace is a folder with that kernel, for the real binary.
type workspace struct {
	*testing.T
	dir, log string
	env      []string
}

// newWorkspace takes more of the pipeline, and settings of the environment.
func newWorkspace(t *testing.T, more string, settings ...string) *workspace {
	w, threads := &workspace{T: t, dir: t.TempDir()}, 1<<22
	w.log, w.env = filepath.Join(w.dir, "log"), append(os.Environ(), "XDG_CACHE_HOME="+filepath.Join(scratch, "cache"))
	if !onGPU {
		threads = 1 << 10
		w.env = append(w.env, "LD_LIBRARY_PATH="+buildDouble(t), "DOUBLE_LOG="+w.log)
	}
	w.env = append(w.env, settings...)
	cudatest.Write(t, w.dir, "clumsy.cu", clumsy)
	cudatest.Write(t, w.dir, "tune.toml", fmt.Sprintf(`constants = { N = %d }
verify = { enabled = %t }
cache = { path = "trials.db" }
search = { strategy = "grid" }
space = { params = { block_size_x = [256] } }
%s
[kernel]
source = "clumsy.cu"
name = "clumsy"
problem_size = "N"
flops = "N"
args = [{ name = "out", type = "float32", size = "N", access = "write" }, { name = "in", type = "float32", size = "32 * N" }]
`, threads, onGPU, more))
	return w
}

// tunerd decodes the binary's output, and returns its messages and whether it succeeded.
func (w *workspace) tunerd(into any, args ...string) (string, bool) {
	var messages strings.Builder
	command := exec.Command(tunerdBinary(w.T), append(args, "tune.toml", "--json")...)
	command.Dir, command.Env, command.Stderr = w.dir, w.env, &messages
	output, err := command.Output()
	return messages.String(), err == nil && json.Unmarshal(output, into) == nil
}

func (w *workspace) analyze(args ...string) analysis.Kernel {
	var found analysis.Report
	if messages, ok := w.tunerd(&found, append([]string{"analyze"}, args...)...); !ok {
		w.Fatal(messages)
	}
	w.Logf("%+v", found.Kernels[0].Profile)
	return found.Kernels[0]
}

func (w *workspace) run() *core.Winner {
	var document struct{ Jobs []core.Result }
	if messages, ok := w.tunerd(&document, "run"); !ok {
		w.Fatal(messages)
	}
	return document.Jobs[0].Best
}

// standIn returns the setting that makes a script the ncu.
func standIn(t *testing.T, script string) string {
	return "PATH=" + filepath.Dir(cudatest.Write(t, t.TempDir(), "ncu", "#!/bin/sh\n"+script)) + ":" + os.Getenv("PATH")
}

func within(t *testing.T, metrics map[string]float64, bounds map[string][2]float64) {
	t.Helper()
	for name, bound := range bounds {
		if value, ok := metrics[name]; !ok || value < bound[0] || value > bound[1] {
			t.Errorf("%s is %v (%t), not in %v", name, value, ok, bound)
		}
	}
}

func kinds(k analysis.Kernel) (text string) {
	for _, f := range k.Findings {
		text += f.Kind + " "
	}
	return text
}

func TestEnergyAsAnObjective(t *testing.T) {
	best := newWorkspace(t, `objective = { minimize = "energy" }`+"\nmetrics = { power = 1 }").run()
	t.Log(best.Metrics)
	watts := best.Value / best.Metrics["time"]
	if watts < 20 || watts > 1500 || !onGPU && math.Abs(watts-300) > 100 {
		t.Errorf("the GPU draws %v W", watts)
	}
	within(t, best.Metrics, map[string][2]float64{"power": {1, 1}, "sm_clock": {200, 4000}, "memory_clock": {200, 20000}})
}

func TestNoEnergyCounter(t *testing.T) {
	needDouble(t)
	for setting, want := range map[string]string{"DOUBLE_WATTS=-1": "no energy counter", "DOUBLE_NVML=0": "libnvidia-ml.so.1"} {
		if messages, ok := newWorkspace(t, `objective = { require = ["power < 200"] }`, setting).tunerd(nil, "run"); ok || !strings.Contains(messages, want) {
			t.Errorf("%s: got %s", setting, messages)
		}
	}
}

func TestProfileOnAGPU(t *testing.T) {
	if !onGPU {
		t.Skip("no GPU")
	}
	k := newWorkspace(t, "").analyze()
	within(t, k.Profile.Metrics, map[string][2]float64{
		"peak_bandwidth": {50, 20_000}, "peak_gflops": {1000, 500_000}, "power": {20, 1500}, "sm_clock": {200, 4000},
		// The kernel moves at least a quarter of its arguments.
		"estimated_bandwidth": {1, 4.2 * k.Profile.Metrics["peak_bandwidth"]},
	})
	if reason := k.Profile.Missing["sm_utilization"]; strings.Contains(reason, "not installed") || strings.Contains(reason, "ERR_NVGPUCTRPERM") {
		t.Skip("missing tool: " + reason)
	}
	for _, name := range nsight.Figures {
		within(t, k.Profile.Metrics, map[string][2]float64{name: {0, math.Inf(1)}})
	}
	within(t, k.Profile.Metrics, map[string][2]float64{
		"sectors_per_load": {31, 32}, "sectors_per_store": {4, 4}, "load_efficiency": {0.12, 0.13}, "warp_efficiency": {0.99, 1},
		"achieved_occupancy": {0.01, 1.01 * k.Profile.Metrics["occupancy"]},
	})
	if found := kinds(k); !strings.Contains(found, "uncoalesced") || !strings.Contains(found, "bank_conflicts") {
		t.Errorf("the findings are %s", found)
	}
}

func TestProfileWithRecordedCounters(t *testing.T) {
	needDouble(t)
	recorded := filepath.Join(os.Getenv("TUNERD_SHARED"), "counters", "transposeCoalesced.raw.csv")
	if _, err := os.Stat(recorded); err != nil {
		t.Skip("no shared files")
	}
	w := newWorkspace(t, "", "RECORDED="+recorded, standIn(t, `while [ "$1" != --metrics ]; do shift; done; shift 2
echo "==PROF== Connected"; DOUBLE_LOG=$DOUBLE_LOG.watched "$@" && cat "$RECORDED"`))
	short := w.run().Profile
	if _, err := os.Stat(w.log + ".watched"); err == nil || !strings.Contains(short.Missing["l2_hit_rate"], "tunerd analyze") ||
		short.Facts["occupancy_limiter"] != "shared_memory" {
		t.Errorf("a short run's profile is %+v", short)
	}
	k := w.analyze()
	within(t, k.Profile.Metrics, map[string][2]float64{
		"bank_conflicts": {65011712, 65011712}, "sm_utilization": {0.2259, 0.2261}, "time": {0.25, 0.25}, "blocks": {4, 4},
		"occupancy": {0.75, 0.75}, "energy": {50, 100}, "memory_clock": {2600, 2600}, "peak_bandwidth": {4294, 4295}, "peak_gflops": {1, math.Inf(1)},
	})
	if !strings.Contains(kinds(k), "bank_conflicts") || k.Profile.Missing["warp_efficiency"] == "" {
		t.Errorf("the findings are %s", kinds(k))
	}
	if launches := (&rig{log: w.log + ".watched"}).logged("launch"); len(launches) != 1 || !strings.Contains(launches[0], "clumsy") {
		t.Errorf("ncu saw %q", launches)
	}
}

func TestCountersThatCannotBeHad(t *testing.T) {
	needDouble(t)
	for script, want := range map[string]string{
		`echo "==ERROR== ERR_NVGPUCTRPERM - no permission"; exit 1`: "administrators (ERR_NVGPUCTRPERM)",
		`echo "==ERROR== The device is not supported." >&2; exit 9`: "ncu failed: The device is not supported.",
	} {
		profile := newWorkspace(t, "profiler = { full = true }", standIn(t, script), "DOUBLE_WATTS=-1").run().Profile
		if !strings.Contains(profile.Missing["bank_conflicts"], want) || !strings.Contains(profile.Missing["energy"], "no energy counter") ||
			profile.Metrics["peak_bandwidth"] == 0 {
			t.Errorf("%s: got %+v", script, profile)
		}
	}
}

func TestBuildsAreProfiledWithoutADriver(t *testing.T) {
	w := newWorkspace(t, "", "DOUBLE_GPUS=0", "CUDA_VISIBLE_DEVICES=")
	k := w.analyze("--arch", "sm_75")
	within(t, k.Profile.Metrics, map[string][2]float64{"shared_memory": {32768, 32768}, "occupancy": {0.5, 0.5}, "registers": {4, 32}})
	if k.Profile.Facts["occupancy_limiter"] != "shared_memory" || !strings.Contains(k.Profile.Missing["peak_gflops"], "only built") {
		t.Errorf("got %+v", k.Profile)
	}
}
