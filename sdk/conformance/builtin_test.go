package conformance_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/backends/replay"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/pipeline"
	"github.com/tunerd/tunerd/plugins"
	"github.com/tunerd/tunerd/sdk/conformance"
)

func TestMain(m *testing.M) {
	pipeline.ServeIfPlugin()
	m.Run()
}

func write(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// faults refuses to compile, gives a wrong result, or crashes.
const faults = `
#if mode == 2
#error two
#endif
	out[mode == 4 ? 1L << 44 : i] = i + 1 + (mode == 3);
}`

func TestKernelExecutors(t *testing.T) {
	for executor, file := range map[string][2]string{
		"cpu":    {"k.c", "void k(float *out) { for (int i = 0; i < 256; i++)" + faults},
		"opencl": {"k.cl", "__kernel void k(__global float *out) { int i = get_global_id(0);" + faults},
	} {
		t.Run(executor, func(t *testing.T) {
			t.Setenv("TUNERD_LOCK_DIR", t.TempDir())
			spec := kernel.Spec{
				Sources: []string{file[0]}, Name: "k", ProblemSize: []string{"256"},
				Args: []kernel.ArgSpec{{Name: "out", Type: "float32", Size: "256", Access: kernel.AccessWrite}},
			}
			empty, _ := space.New(space.Definition{})
			target, err := spec.Target(filepath.Dir(write(t, file[0], file[1])), nil, empty)
			if err != nil {
				t.Fatal(err)
			}
			restart := conformance.Plugin(t, plugins.Builtin(executor))
			_, err = restart().Describe(t.Context(), target)
			if _, missing := errors.AsType[*core.UnavailableError](err); missing {
				t.Skip("missing tool:", err)
			}
			withOptions := target
			withOptions.Options = []byte(`{"unknown": 1}`)
			conformance.Executor(t, conformance.Subject{
				New: restart, Target: target, BadTargets: []core.Target{withOptions},
				Working: []map[string]any{{"mode": 0}, {"mode": 1}},
				Failing: []map[string]any{{"mode": 2}, {"mode": 3}, {"mode": 4}},
			})
		})
	}
}

func TestReplayExecutor(t *testing.T) {
	executor, err := replay.Open(write(t, "k.json", `{"kernel_name": "k", "device_name": "A", "tune_params_keys": ["x"], "cache": {
		"1": {"x": 1, "time": 10, "joules": 4}, "2": {"x": 2, "time": 20, "joules": 3},
		"3": {"x": 3, "time": "CompilationFailedConfig"}, "4": {"x": 4, "time": "RuntimeFailedConfig"}}}`))
	if err != nil {
		t.Fatal(err)
	}
	conformance.Executor(t, conformance.Subject{
		New: func() core.Executor { return executor }, Target: executor.Target(),
		Working: []map[string]any{{"x": 1}, {"x": 2}}, Failing: []map[string]any{{"x": 3}, {"x": 4}},
	})
}
