package suite

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/backends/cuda/internal/cudatest"
	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/plugins"
)

// These tests need scenes that only the double can set.
func needDouble(t *testing.T) {
	if onGPU {
		t.Skip("runs on the driver's double only")
	}
}

// steps returns the first word of each line logged from the first launch on.
func (r *rig) steps() string {
	var steps []string
	for _, line := range r.logged("") {
		steps = append(steps, strings.Fields(line)[0])
	}
	return strings.Join(steps[slices.Index(steps, "launch"):], " ")
}

func TestOrderOfASample(t *testing.T) {
	needDouble(t)
	eachBinding(t, func(t *testing.T, plugin plugins.Command) {
		const gated = " gate held-event launch held-event"
		for name, c := range map[string]struct {
			keepL2        bool
			setting, want string
		}{
			"flushed": {false, "", strings.Repeat(" fill flush"+gated, rounds)},
			"kept":    {true, "", strings.Repeat(" fill"+gated, rounds)},
			// The gate gives way once, and is not tried again.
			"blocking": {true, "DOUBLE_BLOCKING=1", " fill gate held-event stall launch event" + strings.Repeat(" fill event launch event", rounds-1)},
		} {
			r, s := newRig(t, plugin, strings.Fields(c.setting)...), plain
			s.spec.KeepL2 = c.keepL2
			// The double takes a millisecond for each 1024 threads in a block.
			if o := r.play(t, s); o.times()[0] != 0.25 || r.steps() != "launch event"+c.want {
				t.Errorf("%s: %v after the steps %s", name, o.times(), r.steps())
			}
		}
	})
}

func TestThrottlingAndContention(t *testing.T) {
	needDouble(t)
	for setting, want := range map[string]string{
		"DOUBLE_THROTTLED=0": "0 0 false",
		"DOUBLE_THROTTLED=2": "2 0 false",
		"DOUBLE_THROTTLED=4": "3 1 false",
		"DOUBLE_OTHERS=1":    "0 0 true",
		"DOUBLE_OTHERS=99":   "0 0 true",
		"DOUBLE_NVML=0 DOUBLE_OTHERS=1 DOUBLE_THROTTLED=4": "0 0 false",
	} {
		o := newRig(t, defaultPlugin(), strings.Fields(setting)...).play(t, plain)
		if got := fmt.Sprint(o.measured.Retried, o.measured.Throttled, o.contended); got != want || o.busy != o.contended {
			t.Errorf("%s: retried, throttled and contended are %s, not %s; busy is %t", setting, got, want, o.busy)
		}
	}
}

func TestTwoGPUs(t *testing.T) {
	needDouble(t)
	eachBinding(t, func(t *testing.T, plugin plugins.Command) {
		r := newRig(t, plugin, "DOUBLE_GPUS=2")
		for _, device := range []int{1, 0, 1} {
			if o := r.try(t, plain, device); o.failure != nil || len(r.logged(fmt.Sprint("gpu=", device))) == 0 {
				t.Fatalf("nothing ran on GPU %d: %+v", device, o.failure)
			}
		}
		contexts := r.logged("context")
		if len(contexts) != 2 || strings.Fields(contexts[0])[1] == strings.Fields(contexts[1])[1] {
			t.Errorf("want one process for each GPU, got %q", contexts)
		}
	})
}

func TestBuildersLeaveTheDriverAlone(t *testing.T) {
	needDouble(t)
	target := plain.target(t)
	description, err := newRig(t, defaultPlugin()).Describe(t.Context(), target)
	check(t, err)
	if driver := description.Devices[0].Driver; !strings.HasPrefix(driver, "999.1.2 CUDA") {
		t.Errorf("the driver's version is %q", driver)
	}
	r := newRig(t, defaultPlugin())
	build, err := r.Build(t.Context(), core.BuildRequest{Target: target, Device: description.Devices[0]})
	if err != nil || build.Artifact.Metrics[kernel.MetricOccupancy] != 1 || len(r.logged("")) > 0 {
		t.Errorf("got %+v and %v, with the log %q", build, err, r.logged(""))
	}
}

func TestWhatIsMissing(t *testing.T) {
	needDouble(t)
	elsewhere := plain
	elsewhere.spec.Compiler = "no-such-nvcc"
	for setting, want := range map[string]string{
		"DOUBLE_GPUS=0":        "CUDA_ERROR_NO_DEVICE); check CUDA_VISIBLE_DEVICES",
		"DOUBLE_SM=70":         "cannot compile for cuda/sm_70/Test Double; set CUDA_HOME to a CUDA 12 toolkit",
		"DOUBLE_SM=990":        "a newer toolkit",
		"DOUBLE_VERSION=12040": "the driver runs only CUDA 12; update the driver",
		"DOUBLE_GPUS=1":        `"no-such-nvcc" was not found; install the CUDA toolkit`,
	} {
		_, err := newRig(t, defaultPlugin(), setting).Describe(t.Context(), elsewhere.target(t))
		if _, ok := errors.AsType[*core.UnavailableError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", setting, err)
		}
	}
}

func TestPluginOnCUDA12Headers(t *testing.T) {
	needDouble(t)
	newRig(t, cuPlugin(t, cudatest.CUDA12)).play(t, structs)
}
