package suite

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/backends/cpu"
	"github.com/tunerd/tunerd/backends/cuda"
	"github.com/tunerd/tunerd/backends/cuda/internal/cudatest"
	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/backends/local"
	"github.com/tunerd/tunerd/plugins"
)

var onGPU = os.Getenv("TUNERD_TEST_GPU") == "1"

// scratch holds what is built once for all tests.
var scratch string

func TestMain(m *testing.M) {
	if plugins.Requested() != "" {
		kernel.Serve(cuda.New(), cpu.Backend{})
		return
	}
	var err error
	if scratch, err = os.MkdirTemp("", "cuda-suite-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

// once returns the path of a file in scratch, which build makes if it is not there.
func once(name string, build func(path string)) string {
	path := filepath.Join(scratch, name)
	if _, err := os.Stat(path); err != nil {
		build(path)
	}
	return path
}

// buildDouble returns the folder of the doubles, compiled against the real headers.
func buildDouble(t *testing.T) string {
	include := cudatest.Include(t, cudatest.CUDA13)
	for library, sources := range map[string]string{
		"libcuda.so.1":         "context.c memory.c module.c launch.c",
		"libnvidia-ml.so.1":    "nvml.c",
		"libruntime-double.so": "runtime.c",
	} {
		once(library, func(path string) {
			argv := []string{"cc", "-Wall", "-Werror", "-shared", "-fPIC", "-I" + include, "-o", path}
			for source := range strings.FieldsSeq(sources) {
				argv = append(argv, filepath.Join("testdata", source))
			}
			cudatest.Run(t, argv...)
		})
	}
	return scratch
}

func tunerdBinary(t *testing.T) string {
	if binary := os.Getenv("TUNERD_TEST_BINARY"); binary != "" {
		return binary
	}
	return once("tunerd", func(path string) { cudatest.Run(t, "go", "build", "-o", path, "../../../cmd/tunerd") })
}

func defaultPlugin() plugins.Command {
	if binary := os.Getenv("TUNERD_TEST_BINARY"); binary != "" {
		return plugins.Command{Path: "env", Args: []string{"TUNERD_BUILTIN=cuda", binary}}
	}
	return plugins.Builtin("cuda")
}

// cuPlugin builds the other binding's plugin on the toolkit that variable names.
func cuPlugin(t *testing.T, variable string) plugins.Command {
	if path := os.Getenv("TUNERD_TEST_CU_PLUGIN"); path != "" && variable == cudatest.CUDA13 {
		return plugins.Command{Path: path}
	}
	cudatest.Include(t, variable)
	return plugins.Command{Path: once("cu-"+variable, func(path string) {
		cudatest.Run(t, "env", "CUDA_HOME="+os.Getenv(variable), "../../../cmd/tunerd-cuda-cu/build.sh", path)
	})}
}

func eachBinding(t *testing.T, test func(t *testing.T, plugin plugins.Command)) {
	t.Run("default", func(t *testing.T) { test(t, defaultPlugin()) })
	t.Run("cu", func(t *testing.T) { test(t, cuPlugin(t, cudatest.CUDA13)) })
}

// rig is an executor with its own processes, and on the double its own log.
type rig struct {
	*local.Executor
	log string
}

// newRig takes the double's settings, which testdata/double.h lists.
func newRig(t *testing.T, plugin plugins.Command, settings ...string) *rig {
	r := &rig{log: filepath.Join(t.TempDir(), "log")}
	if !onGPU {
		plugin.Env = append([]string{"LD_LIBRARY_PATH=" + buildDouble(t), "DOUBLE_LOG=" + r.log}, settings...)
	}
	host, err := plugins.NewHost(nil)
	check(t, err)
	t.Cleanup(host.Close)
	r.Executor, err = local.New(host, plugin)
	check(t, err)
	return r
}

// logged returns the lines of the double's log that contain text.
func (r *rig) logged(text string) []string {
	log, _ := os.ReadFile(r.log)
	var lines []string
	for line := range strings.Lines(string(log)) {
		if strings.Contains(line, text) {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
