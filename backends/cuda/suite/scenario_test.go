package suite

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"codeberg.org/sbinet/npyio"

	"github.com/tunerd/tunerd/backends/cuda/internal/cudatest"
	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
)

// A scenario is one kernel, and what must become of it.
type scenario struct {
	// name is also the kernel's, unless spec has one.
	name, source string
	// spec gets a first argument, out, of 1024 floats. That is the problem size too.
	spec kernel.Spec
	// want gives each element of out. reference is C that computes them instead.
	want      func(i int) float32
	reference string
	timeout   time.Duration

	// status defaults to ok. Otherwise message is a pattern for the failure's.
	status    core.Status
	message   string
	transient bool
	// logs holds patterns for lines of the double's log.
	logs []string
	// gpuOnly is set when only a kernel that really runs shows the point.
	gpuOnly bool
	// also checks the results further.
	also func(t *testing.T, o outcome)
}

const elements = 1024

type outcome struct {
	failure  *core.Failure
	built    map[string]float64
	measured core.Measured
	// busy is from before the measurement, and contended from during it.
	busy, contended bool
}

// times returns the samples in milliseconds, in ascending order.
func (o outcome) times() []float64 {
	var times []float64
	for _, sample := range o.measured.Samples {
		times = append(times, sample["time"])
	}
	slices.Sort(times)
	return times
}

const rounds = 5

func (s scenario) target(t *testing.T) core.Target {
	dir, spec := t.TempDir(), s.spec
	cudatest.Write(t, dir, "kernel.cu", "#define GID (blockIdx.x * blockDim.x + threadIdx.x)\n"+s.source)
	spec.Sources, spec.Name = []string{"kernel.cu"}, cmp.Or(spec.Name, s.name)
	if spec.ProblemSize == nil && spec.Grid == nil {
		spec.ProblemSize = []string{"1024"}
	}
	spec.Args = append([]kernel.ArgSpec{{Name: "out", Type: "float32", Size: "1024", Access: kernel.AccessWrite}}, spec.Args...)
	switch {
	case !onGPU || s.want == nil && s.reference == "":
		spec.Verify.Disabled = true
		if spec.Entry == kernel.EntryHost && !onGPU {
			spec.Flags = []string{"--cudart=none", "-L" + scratch, "-lruntime-double"}
		}
	case s.want != nil:
		values := make([]float32, elements)
		for i := range values {
			values[i] = s.want(i)
		}
		var file strings.Builder
		check(t, npyio.Write(&file, values))
		cudatest.Write(t, dir, "want.npy", file.String())
		spec.Args[0].Expect = "want.npy"
	default:
		cudatest.Write(t, dir, "reference.c", s.reference)
		spec.Reference = &kernel.ReferenceSpec{Source: "reference.c", Name: "reference"}
	}
	empty, err := space.New(space.Definition{})
	check(t, err)
	check(t, spec.Check(dir, nil, empty, true))
	target, err := spec.Target(dir, nil, empty)
	check(t, err)
	return target
}

// try builds and measures a scenario on the device with an index.
func (r *rig) try(t *testing.T, s scenario, device int) outcome {
	target := s.target(t)
	description, err := r.Describe(t.Context(), target)
	check(t, err)
	request := core.BuildRequest{Target: target, Device: description.Devices[device]}
	build, err := r.Build(t.Context(), request)
	check(t, err)
	if build.Failure != nil || s.gpuOnly && !onGPU {
		return outcome{failure: build.Failure}
	}
	measure := core.MeasureRequest{
		Target: target, Device: request.Device, Candidates: []core.Candidate{{Artifact: build.Artifact}},
		Verify: true, Rounds: rounds, Timeout: cmp.Or(s.timeout, 30*time.Second),
	}
	if description.Reference == core.ReferenceFunction {
		request.Reference = true
		reference, err := r.Build(t.Context(), request)
		check(t, err)
		if reference.Failure != nil {
			t.Fatalf("the reference does not build: %#v", reference.Failure)
		}
		measure.Reference = &core.Candidate{Artifact: reference.Artifact}
	}
	measurement, err := r.Measure(t.Context(), measure)
	check(t, err)
	o := outcome{failure: measurement.Failure, built: build.Artifact.Metrics, busy: request.Device.Busy, contended: measurement.Contended}
	if o.failure == nil {
		o.measured, o.failure = measurement.Results[0], measurement.Results[0].Failure
	}
	t.Logf("built in %s: %v; measured in %s: %v ms, verified %t, retried %d, busy %t, contended %t", build.Cost.Round(time.Millisecond),
		o.built, measurement.Cost.Round(time.Millisecond), o.times(), o.measured.Verified, o.measured.Retried, o.busy, o.contended)
	return o
}

// play tries a scenario and checks all that it expects.
func (r *rig) play(t *testing.T, s scenario) outcome {
	o := r.try(t, s, 0)
	if s.gpuOnly && !onGPU {
		if o.failure != nil {
			t.Fatalf("it does not build: %#v", o.failure)
		}
		t.Skip("no GPU, so it was only built")
	}
	switch f := o.failure; {
	case s.status != "":
		if f == nil || f.Status != s.status || f.Transient != s.transient || !regexp.MustCompile(s.message).MatchString(f.Message) {
			t.Fatalf("want %s matching %q, got %#v", s.status, s.message, f)
		}
		t.Logf("%s: %s", f.Status, f.Message)
	case f != nil:
		t.Fatalf("%s: %s\n%s", f.Status, f.Message, f.Log)
	case len(o.times()) != rounds || o.times()[0] <= 0 || o.measured.Verified != onGPU:
		t.Fatalf("got %+v", o.measured)
	}
	for _, pattern := range s.logs {
		if !onGPU && !slices.ContainsFunc(r.logged(""), regexp.MustCompile(pattern).MatchString) {
			t.Errorf("the log lacks %q; it has %q", pattern, r.logged(s.name))
		}
	}
	if s.also != nil {
		s.also(t, o)
	}
	return o
}

func scalar(name, of, value string) kernel.ArgSpec {
	return kernel.ArgSpec{Name: name, Type: of, Value: value}
}

func filled(name, of, size, fill string) kernel.ArgSpec {
	return kernel.ArgSpec{Name: name, Type: of, Size: size, Fill: fill}
}

func constant(name, symbol, size, fill string) kernel.ArgSpec {
	return kernel.ArgSpec{Name: name, Type: "float32", Size: size, Fill: fill, Symbol: symbol}
}

func args(list ...kernel.ArgSpec) []kernel.ArgSpec { return list }

func plus(offset float32) func(int) float32 {
	return func(i int) float32 { return float32(i) + offset }
}
