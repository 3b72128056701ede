package opencl_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/pipeline"
)

// tune tries every configuration of a project on PoCL, through the real plugin.
func tune(t *testing.T, files map[string]string) (core.Result, error) {
	t.Helper()
	_, index := pocl(t)
	files["tune.toml"] += fmt.Sprintf("\n[executor]\ndevice = %d\n", index)
	loaded, err := pipeline.Load(project(t, files), pipeline.Options{Strategy: "grid", NoCache: true})
	must(t, err)
	outcomes, err := loaded.Run(t.Context(), pipeline.Hooks{})
	if len(outcomes) == 0 {
		return core.Result{}, err
	}
	return outcomes[0].Result, err
}

const faultySource = `#include "scale.h"
__kernel void scale(__global volatile float *out, __global const float *in, int zero) {
    const long i = get_global_id(0);
#if fault == 1
    out[i] = undeclared;
#endif
    out[i] = SCALE * in[i] + (fault == 2 && i == 77);
    if (fault == 3) out[i + (1L << 44)] = 1;
    if (fault == 4) while (out[i] >= 0) {}
    if (fault == 5 && i == 0) out[get_global_size(0)] = 1;
    if (fault == 6 && i == 0) out[-1] = 1;
#if fault == 7
    __local volatile float huge[1 << 26];
    huge[zero] = 1;
#endif
}
`

func TestEachFaultCostsOneTrial(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", home)
	result, err := tune(t, map[string]string{
		"my kernels/scale.cl": faultySource,
		"my headers/scale.h":  "#define SCALE 2\n#if fault == 8\n#error eight\n#endif\n",
		"tune.toml": `
[space.params]
fault = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
[kernel]
source = "my kernels/scale.cl"
name = "scale"
include = ["my headers"]
problem_size = [1024]
args = [
  { name = "out", type = "float32", size = 1024, access = "write" },
  { name = "in", type = "float32", size = 1024 },
  { name = "zero", type = "int32", value = 0 },
]
[measure]
timeout = "2s"`,
	})
	must(t, err)
	want := map[string]struct {
		status  core.Status
		message string
	}{
		"fault=1": {core.StatusBuildFailed, "my kernels/scale.cl:5:"},
		"fault=2": {core.StatusWrongResult, "77"},
		"fault=3": {core.StatusRunFailed, "crashed"},
		"fault=4": {core.StatusTimeout, "2s"},
		"fault=5": {core.StatusWrongResult, `outside "out"`},
		"fault=6": {core.StatusWrongResult, `outside "out"`},
		"fault=7": {core.StatusOverLimit, "local memory"},
		"fault=8": {core.StatusBuildFailed, "my headers/scale.h:3:"},
	}
	if len(result.Trials) != 11 || !result.Best.Verified {
		t.Fatalf("got %d trials and the winner %+v", len(result.Trials), result.Best)
	}
	for _, trial := range result.Trials {
		w, faulty := want[trial.Config.String()]
		if faulty != (trial.Failure != nil) || faulty && (trial.Status != w.status || !strings.Contains(trial.Failure.Message, w.message)) {
			t.Errorf("%s: got %s (%v), want %+v", trial.Config, trial.Status, trial.Failure, w)
		}
	}
	if _, err := os.Stat(filepath.Join(home, "pocl")); err == nil {
		t.Error("PoCL's cache is in the user's cache folder")
	}
}

func TestHalfStructLocalAndConstantArguments(t *testing.T) {
	result, err := tune(t, map[string]string{
		"reverse.cl": `
typedef struct { char unused; float offset; } Settings;
__kernel void reverse(__global half *out, __local float *staged, __global const half *in,
                      __constant float *gain, Settings settings) {
    const int i = get_local_id(0);
    staged[i] = vload_half(i, in);
    barrier(CLK_LOCAL_MEM_FENCE);
    vstore_half(staged[63 - i] * gain[0] + settings.offset * weight, i, out);
}`,
		"reference.c": `
#include <stdint.h>
typedef struct { char unused; float offset; } Settings;
void reference(uint16_t *out, const uint16_t *in, const float *gain, Settings settings) {
    for (int i = 0; i < 64; i++)
        out[i] = in[63 - i] + (1 << 10);  // doubles a normal float16
}`,
		"tune.toml": `
[space.params]
weight = [0, 1]
[kernel]
source = "reverse.cl"
name = "reverse"
reference = { source = "reference.c", name = "reference" }
block = [64]
grid = [1]
shared_memory = "64 * 4"
args = [
  { name = "out", type = "float16", size = 64, access = "write" },
  { name = "in", type = "float16", size = 64, fill = { uniform = [1, 8] } },
  { name = "gain", type = "float32", size = 1, fill = 2, symbol = "gain" },
  { name = "settings", fields = [{ name = "unused", type = "int8", value = 0 }, { name = "offset", type = "float32", value = 0.5 }] },
]`,
	})
	must(t, err)
	if result.Best.Config.String() != "weight=0" || !result.Best.Verified || result.Best.Metrics["shared_memory"] != 256 {
		t.Errorf("the winner is %+v", result.Best)
	}
	if last := result.Trials[1]; last.Status != core.StatusWrongResult {
		t.Errorf("%s adds the struct's offset, yet is %s", last.Config, last.Status)
	}
}

// Outputs this large are compared by a kernel, on the device.
func TestOneWrongElementInALargeOutput(t *testing.T) {
	result, err := tune(t, map[string]string{
		"k.cl": "__kernel void k(__global float *out) { int i = get_global_id(0); out[i] = 1 + (i == 8000001) * error; }",
		"tune.toml": `
[space.params]
error = [0.0, 2e-7, 0.5]
[kernel]
source = "k.cl"
name = "k"
problem_size = ["2**23"]
args = [{ name = "out", type = "float32", size = "2**23", access = "write" }]
[measure]
samples = 3`,
	})
	must(t, err)
	for _, trial := range result.Trials {
		if wrong := trial.Config.String() == "error=0.5"; wrong != (trial.Status == core.StatusWrongResult) || wrong == trial.Verified {
			t.Errorf("%s: got %s (%v)", trial.Config, trial.Status, trial.Failure)
		}
	}
}

func TestMismatchIsBadInput(t *testing.T) {
	_, err := tune(t, map[string]string{
		"k.cl": "__kernel void k(__global float *out, int n) { out[0] = n; }",
		"tune.toml": `[kernel]
source = "k.cl"
name = "k"
problem_size = [1]
args = [
  { name = "out", type = "float32", size = 1 },
  { name = "count", type = "float32", value = 1 },
]`,
	})
	if _, bad := errors.AsType[*pipeline.Error](err); !bad || !strings.Contains(err.Error(), "tune.toml:7") || !strings.Contains(err.Error(), `"count"`) {
		t.Errorf("got %v, want bad input that names the argument and its line", err)
	}
}

func TestMissingDriverSaysWhatToInstall(t *testing.T) {
	t.Setenv("OCL_ICD_VENDORS", t.TempDir())
	inventories, err := pipeline.Devices(t.Context(), nil)
	must(t, err)
	found := inventories[slices.Index(pipeline.Executors(), "opencl")]
	if len(found.Devices) > 0 {
		t.Skip("this system's OpenCL has no loader to take its drivers from")
	}
	if !strings.Contains(found.Remedy, "pocl-opencl-icd") {
		t.Errorf("got %+v", found)
	}
}
