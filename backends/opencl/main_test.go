package opencl_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tunerd/tunerd/backends/cpu"
	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/backends/opencl"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/pipeline"
	"github.com/tunerd/tunerd/plugins"
)

// reportsVariable names the folder where each plugin leaves Oclgrind's reports.
const reportsVariable = "TEST_OCLGRIND_REPORTS"

func TestMain(m *testing.M) {
	if reports := os.Getenv(reportsVariable); reports != "" && plugins.Requested() == "opencl" {
		os.Setenv("OCLGRIND_LOG", filepath.Join(reports, fmt.Sprint(os.Getpid())))
		kernel.Serve(opencl.NewUnguarded(), cpu.Backend{})
		return
	}
	pipeline.ServeIfPlugin()

	// Tests that use the backend in this process need a private folder as a plugin does.
	scratch, err := os.MkdirTemp("", "opencl test ")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	os.Setenv("TMPDIR", scratch)
	m.Run()
}

var backend = sync.OnceValue(opencl.New)

// pocl returns PoCL's device, and its index among all.
func pocl(t testing.TB) (core.Device, int) {
	t.Helper()
	platform, err := backend().Describe(context.Background(), nil)
	if _, missing := errors.AsType[*core.UnavailableError](err); err != nil && !missing {
		t.Fatal(err)
	}
	for index, device := range platform.Devices {
		if device.Host && strings.HasPrefix(device.Label, "opencl/Portable Computing Language/") {
			return device, index
		}
	}
	t.Skip("missing tool: PoCL")
	return core.Device{}, 0
}

// project writes files into a new folder with a space and an accent in its name, and
// returns the path of its tune.toml.
func project(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "mon café")
	for name, content := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(content), 0o644))
	}
	return filepath.Join(dir, "tune.toml")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
