package examples

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/cli"
	"github.com/tunerd/tunerd/pipeline"
)

func TestMain(m *testing.M) {
	pipeline.ServeIfPlugin()
	m.Run()
}

func names(t *testing.T) []string {
	t.Helper()
	found, err := filepath.Glob("*/tune.toml")
	if err != nil || len(found) == 0 {
		t.Fatalf("found no examples: %v", err)
	}
	for i, path := range found {
		found[i] = filepath.Dir(path)
	}
	return found
}

func tunerd(t *testing.T, args ...string) []byte {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if status := cli.Main(args, &stdout, &stderr); status != 0 {
		t.Fatalf("tunerd %s exits with %d:\n%s", strings.Join(args, " "), status, &stderr)
	}
	return stdout.Bytes()
}

// needsMake is the example that the tests of `tunerd new` build and run.
const needsMake = "compare"

func skipWithoutPython(t *testing.T, name string) {
	t.Helper()
	if strings.HasSuffix(name, "-python") && exec.Command("python3", "-c", "import grpc, google.protobuf, numpy").Run() != nil {
		t.Skip("missing tool: python3 with grpcio, protobuf and numpy")
	}
}

func TestEveryExampleIsValidAndListed(t *testing.T) {
	page, err := os.ReadFile("../docs/examples.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range names(t) {
		if !bytes.Contains(page, []byte("["+name+"]")) {
			t.Errorf("docs/examples.md lacks %s", name)
		}
		if name != needsMake {
			t.Run(name, func(t *testing.T) {
				skipWithoutPython(t, name)
				tunerd(t, "check", name+"/tune.toml")
			})
		}
	}
}

var programsNeeded = map[string]string{"flags-gcc": "gcc", "spmv-c": "python3", "stencil-fortran": "gfortran"}

func skipUnlessRunnable(t *testing.T, name string) {
	t.Helper()
	skipWithoutPython(t, name)
	if program, ok := programsNeeded[name]; ok {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("missing tool: " + program)
		}
	}
	if !strings.HasSuffix(name, "-opencl") {
		return
	}
	inventories, err := pipeline.Devices(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, inventory := range inventories {
		if inventory.Executor == "opencl" && inventory.Remedy != "" {
			t.Skip("missing tool: " + inventory.Error)
		}
	}
}

func TestEveryTrialIsOK(t *testing.T) {
	// Setup commands write beside their pipeline.
	root := t.TempDir()
	copied := filepath.Join(root, "examples")
	if err := errors.Join(os.CopyFS(copied, os.DirFS(".")), os.CopyFS(root+"/sdk/executor/python", os.DirFS("../sdk/executor/python"))); err != nil {
		t.Fatal(err)
	}
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	for _, name := range names(t) {
		// The trials of a graph are its plans, and it has tests of its own.
		if strings.HasSuffix(name, "-cuda") || strings.HasPrefix(name, "graph-") || name == "triton-python" || name == needsMake {
			continue
		}
		t.Run(name, func(t *testing.T) {
			skipUnlessRunnable(t, name)
			output := tunerd(t, "run", filepath.Join(copied, name, "tune.toml"), "--strategy", "random", "--max-trials", "4", "--no-cache", "--json")
			var report struct{ Jobs []core.Result }
			if err := json.Unmarshal(output, &report); err != nil {
				t.Fatal(err)
			}
			job := report.Jobs[0]
			if len(job.Trials) != 4 || job.Best.Verified == (name == "replay") {
				t.Errorf("got %d trials and the winner %+v", len(job.Trials), job.Best)
			}
			for _, trial := range job.Trials {
				if trial.Status != core.StatusOK {
					t.Errorf("%s is %s: %v", trial.Config, trial.Status, trial.Failure)
				}
			}
		})
	}
}
