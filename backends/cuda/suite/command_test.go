package suite

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/backends/cpu"
	"github.com/tunerd/tunerd/backends/cuda/internal/cudatest"
	"github.com/tunerd/tunerd/core"
)

func TestProgramsDeviceHoldsItsGPUs(t *testing.T) {
	if onGPU {
		t.Skip("it changes the GPUs, which needs the double")
	}
	w := newWorkspace(t, "")
	cudatest.Write(t, w.dir, "tune.toml", `cache.path = "trials.db"
search.strategy = "grid"
space.params.x = [1]
objective.minimize = "cost"
command = { run = ["echo", "${x}"], inputs = [], metrics.cost.regex = '\d' }
`)
	env := w.env
	for _, step := range []struct {
		setting, gpus string
		cached        bool
	}{
		{"DOUBLE_GPUS=1", " + Test Double", false},
		{"CUDA_VISIBLE_DEVICES=3", " + Test Double", true},
		{"DOUBLE_VERSION=12040", " + Test Double", false},
		{"DOUBLE_GPUS=2", " + 2 x Test Double", false},
		{"DOUBLE_GPUS=0", "", false},
	} {
		var document struct{ Jobs []core.Result }
		w.env = slices.Concat(env, []string{step.setting})
		if messages, ok := w.tunerd(&document, "run"); !ok {
			t.Fatal(messages)
		}
		if job := document.Jobs[0]; job.Device != cpu.Host().Label+step.gpus || job.CacheHit != step.cached {
			t.Errorf("with %s the device is %q, and a cache hit %t", step.setting, job.Device, job.CacheHit)
		}
	}
	if log, _ := os.ReadFile(w.log); strings.Contains(string(log), "context") {
		t.Errorf("a context was made:\n%s", log)
	}
}
