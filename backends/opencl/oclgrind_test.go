package opencl_test

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/pipeline"
)

// useOclgrind makes the simulator the plugins' only driver, and returns a function
// that gives all it has reported.
func useOclgrind(t *testing.T) (reports func() string) {
	t.Helper()
	program, err := exec.LookPath("oclgrind")
	if err != nil {
		t.Skip("missing tool: oclgrind")
	}
	var drivers []string
	for _, folder := range []string{"../lib*", "../lib*/oclgrind"} {
		found, err := filepath.Glob(filepath.Join(filepath.Dir(program), folder, "liboclgrind-rt-icd.so"))
		must(t, err)
		drivers = append(drivers, found...)
	}
	if len(drivers) == 0 {
		t.Skip("missing tool: Oclgrind's driver, liboclgrind-rt-icd.so")
	}
	vendors, logs := t.TempDir(), t.TempDir()
	must(t, os.WriteFile(filepath.Join(vendors, "oclgrind.icd"), []byte(drivers[0]), 0o644))
	t.Setenv("OCL_ICD_VENDORS", vendors)
	t.Setenv("OCLGRIND_DATA_RACES", "1")
	t.Setenv("OCLGRIND_UNIFORM_WRITES", "1")
	t.Setenv("OCLGRIND_MAX_ERRORS", "3")
	t.Setenv(reportsVariable, logs)
	return func() string {
		entries, err := os.ReadDir(logs)
		must(t, err)
		var all strings.Builder
		for _, entry := range entries {
			log, err := os.ReadFile(filepath.Join(logs, entry.Name()))
			must(t, err)
			all.Write(log)
		}
		return all.String()
	}
}

// simulate verifies the default and some random configurations. It stands in for the
// search, whose many samples would take a simulator minutes.
func simulate(t *testing.T, path string, others int) {
	t.Helper()
	loaded, err := pipeline.Load(path, pipeline.Options{NoCache: true})
	must(t, err)
	ctx, skipSearch := context.WithCancel(t.Context())
	_, err = loaded.Run(ctx, pipeline.Hooks{Before: func(_ *pipeline.Plan, job *core.Job) {
		defer skipSearch()
		request := core.MeasureRequest{Target: job.Workloads[0].Target, Device: job.Description.Devices[0], Verify: true, Timeout: time.Minute}
		if !strings.Contains(request.Device.Label, "Oclgrind") {
			t.Fatalf("the device is %s", request.Device.Label)
		}
		for _, point := range choose(t, job.Space, others) {
			config := job.Space.Config(point)
			build, err := job.Executor.Build(ctx, core.BuildRequest{Target: request.Target, Device: request.Device, Config: config})
			if err != nil || build.Failure != nil {
				t.Fatalf("building %s: %v, %v", config, err, build.Failure)
			}
			request.Candidates = append(request.Candidates, core.Candidate{Config: config, Artifact: build.Artifact})
		}
		request.Reference = &request.Candidates[0]
		measurement, err := job.Executor.Measure(ctx, request)
		if err != nil || measurement.Failure != nil {
			t.Fatalf("measuring: %v, %v", err, measurement.Failure)
		}
		for i, result := range measurement.Results {
			if !result.Verified {
				t.Errorf("%s is not verified: %v", request.Candidates[i].Config, result.Failure)
			}
		}
	}})
	if !errors.Is(err, core.ErrInterrupted) {
		t.Fatalf("the job was not reached: %v", err)
	}
}

func choose(t *testing.T, from *space.Space, others int) (points []space.Point) {
	for point := range from.Defaults() {
		points = append(points, point)
		break
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for range others {
		point, err := from.Sample(rng)
		must(t, err)
		points = append(points, point)
	}
	return points
}

// shrunk gives pairs of text in an example's pipeline, and what replaces it.
var shrunk = map[string][]string{
	"cmssw-opencl":       {"hits = 1000000", "hits = 1003", "[1, 8, 64, 512, 4096]", "[1, 8]"},
	"matmul-opencl":      {"N = 512", "N = 32"},
	"convolution-opencl": {"N = 1024", "N = 32", "FILTER = 9", "FILTER = 3"},
	"reduction-opencl":   {"N = 10_000_000", "N = 5003", "[16, 64, 256, 1024], default = 256", "[2, 3]"},
}

func TestExamplesAreCleanUnderOclgrind(t *testing.T) {
	examples := t.TempDir()
	must(t, os.CopyFS(examples, os.DirFS("../../examples")))
	paths, err := filepath.Glob(filepath.Join(examples, "*-opencl", "tune.toml"))
	if err != nil || len(paths) != len(shrunk) {
		t.Fatalf("found %v (%v), but can shrink %v", paths, err, shrunk)
	}
	for _, path := range paths {
		name := filepath.Base(filepath.Dir(path))
		t.Run(name, func(t *testing.T) {
			reports := useOclgrind(t)
			text, err := os.ReadFile(path)
			must(t, err)
			for pair := range slices.Chunk(shrunk[name], 2) {
				if !bytes.Contains(text, []byte(pair[0])) {
					t.Fatalf("the pipeline no longer has %q", pair[0])
				}
				text = bytes.Replace(text, []byte(pair[0]), []byte(pair[1]), 1)
			}
			must(t, os.WriteFile(path, text, 0o644))
			simulate(t, path, 20)
			if log := reports(); log != "" {
				t.Errorf("Oclgrind reports:\n%s", log)
			}
		})
	}
}

// Neither fault changes the output, so only the simulator can see it.
func TestOclgrindSeesSilentFaults(t *testing.T) {
	for report, statement := range map[string]string{
		"Invalid read": "in[i + 1];",
		"data race":    "__local volatile int shared; shared = i;",
	} {
		t.Run(report, func(t *testing.T) {
			reports := useOclgrind(t)
			simulate(t, project(t, map[string]string{
				"k.cl": "__kernel void k(__global float *out, __global volatile float *in) { int i = get_global_id(0); " + statement + " out[i] = in[i]; }",
				"tune.toml": `
[space.params]
block_size_x = [8]
[kernel]
source = "k.cl"
name = "k"
problem_size = [8]
args = [{ name = "out", type = "float32", size = 8, access = "write" }, { name = "in", type = "float32", size = 8 }]`,
			}), 0)
			if log := reports(); !strings.Contains(log, report) {
				t.Errorf("Oclgrind reports:\n%s", log)
			}
		})
	}
}
