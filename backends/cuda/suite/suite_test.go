package suite

import (
	"regexp"
	"slices"
	"testing"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/plugins"
)

func TestSuite(t *testing.T) {
	eachBinding(t, func(t *testing.T, plugin plugins.Command) {
		// Scenarios build at once, and take turns in one measuring process.
		r := newRig(t, plugin)
		t.Run("describe", r.describes)
		t.Run("kernels", func(t *testing.T) {
			for _, s := range slices.Concat(timings, kernels, refusals) {
				t.Run(s.name, func(t *testing.T) {
					t.Parallel()
					r.play(t, s)
				})
			}
		})
		for _, s := range faults {
			t.Run(s.name, func(t *testing.T) {
				r.play(t, s)
				r.play(t, plain)
			})
		}
	})
}

func (r *rig) describes(t *testing.T) {
	description, err := r.Describe(t.Context(), core.Target{})
	check(t, err)
	t.Logf("%+v", description)
	for _, device := range description.Devices {
		if !regexp.MustCompile(`^cuda/sm_\d+/\w.* gpu-[0-9a-f]{32} .*CUDA 1\d\.\d$`).MatchString(device.Label+" "+device.ID+" "+device.Driver) ||
			device.Limits[kernel.LimitThreads] != 1024 || device.Limits[kernel.LimitSharedMemory] < 48<<10 {
			t.Errorf("got %+v", device)
		}
	}
	if len(description.Devices) == 0 || description.Identity["nvrtc"] == "" || len(r.logged("context")) > 0 {
		t.Errorf("no device or no NVRTC, or contexts were made: %q", r.logged("context"))
	}
}
