package fusion_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/tunerd/tunerd/backends/local"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/fusion/report"
	"github.com/tunerd/tunerd/pipeline"
	"github.com/tunerd/tunerd/plugins"
)

func TestMain(m *testing.M) {
	pipeline.ServeIfPlugin()
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, dir, name, text string) (path string) {
	t.Helper()
	path = filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// tuned is a graph's outcome, with the names of the jobs that the cache did not answer.
type tuned struct {
	pipeline.Outcome
	*report.Report
	started []string
}

// run tunes a pipeline, trying only each kernel's default, on the CPU unless the options say otherwise.
func run(t *testing.T, dir, text string, options pipeline.Options) (result tuned) {
	t.Helper()
	if _, err := exec.LookPath("cc"); err != nil {
		t.Skip("missing tool: cc")
	}
	path := write(t, dir, "tune.toml", "measure.samples = 1\n"+text)
	options.Strategy, options.Strategies, options.NoCache = "default", map[string]core.Strategy{"default": core.Fixed()}, options.Cache == nil
	if options.Executor == "" {
		options.Executor = "cpu"
	}
	p, err := pipeline.Load(path, options)
	must(t, err)
	outcomes, err := p.Run(t.Context(), pipeline.Hooks{Before: func(_ *pipeline.Plan, job *core.Job) {
		job.Observe = func(event core.Event) {
			if _, ok := event.(core.JobStarted); ok {
				result.started = append(result.started, job.Name)
			}
		}
	}})
	if len(outcomes) == 0 {
		t.Fatal(err)
	}
	result.Outcome = outcomes[0]
	result.Report, _ = report.Of(result.Result)
	return result
}

func needOpenCL(t *testing.T) {
	t.Helper()
	inventories, err := pipeline.Devices(t.Context(), nil)
	must(t, err)
	for _, found := range inventories {
		if found.Executor == "opencl" && len(found.Devices) == 0 {
			t.Skip("missing tool: " + found.Error)
		}
	}
}

// rigged is the cpu executor with a say in each measurement.
type rigged struct {
	core.Executor
	// time is what a kernel of so many operators takes.
	time func(operators int) float64
	// before may change a request, and fail it.
	before func(operators int, request *core.MeasureRequest) *core.Failure
}

func (r rigged) options(t *testing.T) pipeline.Options {
	host, err := plugins.NewHost(hclog.NewNullLogger())
	must(t, err)
	t.Cleanup(host.Close)
	r.Executor, err = local.New(host, plugins.Builtin("cpu"))
	must(t, err)
	return pipeline.Options{Executors: map[string]core.Executor{"cpu": r}}
}

func (r rigged) Measure(ctx context.Context, request core.MeasureRequest) (core.Measurement, error) {
	source, err := os.ReadFile(filepath.Join(request.Target.Dir, "kernel.c"))
	if err != nil {
		return core.Measurement{}, err
	}
	// A source starts with a list of its operators.
	operators := strings.Count(string(source), "\n//   t")
	if r.before != nil && len(request.Candidates) > 0 {
		if failure := r.before(operators, &request); failure != nil {
			return core.Measurement{Results: []core.Measured{{Failure: failure}}}, nil
		}
	}
	m, err := r.Executor.Measure(ctx, request)
	for _, result := range m.Results {
		for _, sample := range result.Samples {
			sample["time"] = r.time(operators)
		}
	}
	return m, err
}

// launches makes every kernel cost the same, so that fusing always wins.
func launches(int) float64 { return 1 }
