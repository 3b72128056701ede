package opencl_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/backends/opencl"
	"github.com/tunerd/tunerd/core"
)

func launchOf(groups, items int64) kernel.Launch {
	return kernel.Launch{Grid: [3]int64{groups, 1, 1}, Block: [3]int64{items, 1, 1}}
}

func compile(t testing.TB, unit kernel.Unit) (kernel.Binary, error) {
	t.Helper()
	device, _ := pocl(t)
	unit.Dir, unit.Name = t.TempDir(), "k"
	t.Chdir(unit.Dir)
	return backend().Compile(t.Context(), unit, device)
}

func open(t testing.TB) kernel.Device {
	t.Helper()
	described, _ := pocl(t)
	device, err := backend().Open(described)
	must(t, err)
	return device
}

func TestDescribe(t *testing.T) {
	device, _ := pocl(t)
	if device.ID != "host" || strings.Count(device.Label, "/") != 2 || device.Driver == "" {
		t.Errorf("got %+v", device)
	}
	for _, limit := range []string{kernel.LimitThreads, kernel.LimitSharedMemory, kernel.LimitBlock + "z"} {
		if device.Limits[limit] < 1 {
			t.Errorf("%s is %d", limit, device.Limits[limit])
		}
	}
	t.Setenv("POCL_WORK_GROUP_METHOD", "loops")
	platform, err := backend().Describe(t.Context(), nil)
	must(t, err)
	if _, private := platform.Identity["POCL_CACHE_DIR"]; private || platform.Identity["POCL_WORK_GROUP_METHOD"] != "loops" {
		t.Errorf("the identity is %v", platform.Identity)
	}
	_, err = backend().Describe(t.Context(), &kernel.Spec{Compiler: "nvcc"})
	if bad, ok := errors.AsType[*core.InputError](err); !ok || bad.Key != "kernel.compiler" {
		t.Errorf("a compiler gives %v", err)
	}
}

func TestArgumentsAreCheckedAgainstTheSignature(t *testing.T) {
	array := func(of kernel.Type) kernel.Param { return kernel.Param{Name: "x", Type: of, Array: true} }
	scalar := func(of kernel.Type) kernel.Param { return kernel.Param{Name: "x", Type: of, Size: of.Size()} }
	pair := kernel.Param{Name: "x", Size: 8, Fields: []kernel.Param{scalar(kernel.Float32), scalar(kernel.Float32)}}
	const fits, count, first = "", "kernel.args", "kernel.args[0]"
	for _, c := range []struct {
		signature string
		arg       kernel.Param
		key       string
	}{
		{"__global float4 *p", array(kernel.Float32), fits},
		{"__global float4 *p", array(kernel.Float64), first},
		{"__global float4 *p", scalar(kernel.Int64), first},
		{"__global real *p", array(kernel.Float32), fits},
		{"__global uchar *p", array(kernel.Float32), fits},
		{"__global ushort *p", array(kernel.BFloat16), fits},
		{"__global half *p", array(kernel.BFloat16), first},
		{"unsigned int p", scalar(kernel.Int32), fits},
		{"unsigned int p", scalar(kernel.Int64), first},
		{"unsigned int p", scalar(kernel.Float32), first},
		{"unsigned int p", array(kernel.Int32), first},
		{"real p", scalar(kernel.Float32), fits},
		{"real p", scalar(kernel.Float64), first},
		{"float2 p", pair, fits},
		{"float2 p", scalar(kernel.Float32), first},
		{"Pair p", pair, fits},
		{"Triple p", pair, first},
		{"int p, int q", scalar(kernel.Int32), count},
		{"__local int *q, int p", scalar(kernel.Int32), fits},
		{"int p, __local int *q, __local int *r", scalar(kernel.Int32), count},
	} {
		_, err := compile(t, kernel.Unit{
			Source: "typedef float real; typedef struct { float a, b; } Pair; typedef struct { float a, b, c; } Triple;\n" +
				"__kernel void k(" + c.signature + ") {}",
			Params: []kernel.Param{c.arg},
		})
		if failure, _ := errors.AsType[*core.Failure](err); (err == nil) != (c.key == fits) || err != nil && (failure == nil || failure.InputKey != c.key) {
			t.Errorf("%s given %+v: got %v, want a fault at %q", c.signature, c.arg, err, c.key)
		}
	}
}

func TestBadNameAndFlagAreBlamed(t *testing.T) {
	for key, unit := range map[string]kernel.Unit{
		"kernel.name":  {Source: "__kernel void other() {}"},
		"kernel.flags": {Source: "__kernel void k() {}", Flags: []string{"--other"}},
	} {
		_, err := compile(t, unit)
		if failure, ok := errors.AsType[*core.Failure](err); !ok || failure.InputKey != key || !strings.Contains(failure.Message, "other") {
			t.Errorf("%s: got %v", key, err)
		}
	}
}

func TestInspectRefusesWhatCannotRun(t *testing.T) {
	device, _ := pocl(t)
	binary, err := compile(t, kernel.Unit{Source: `
__kernel __attribute__((reqd_work_group_size(8, 1, 1))) void k() { __local volatile int staged[100]; staged[get_local_id(0)] = 1; }`})
	must(t, err)
	metrics, err := backend().Inspect(binary, launchOf(4, 8), device)
	if err != nil || metrics[kernel.MetricSharedMemory] != 400 {
		t.Errorf("got %v, %v", metrics, err)
	}
	for words, launch := range map[string]kernel.Launch{
		"kernel's limit":       launchOf(1, 1<<20),
		"reqd_work_group_size": launchOf(1, 16),
		"overflow":             launchOf(1<<61, 8),
	} {
		_, err := backend().Inspect(binary, launch, device)
		if failure, ok := errors.AsType[*core.Failure](err); !ok || failure.Status != core.StatusOverLimit || !strings.Contains(failure.Message, words) {
			t.Errorf("%v: got %v, want %q", launch, err, words)
		}
	}
}

func TestLaunchingOnPoCLCompilesNothing(t *testing.T) {
	device := open(t)
	machineCode := func() []string {
		paths, err := filepath.Glob(filepath.Join(os.Getenv("POCL_CACHE_DIR"), "*/*/k/*/k.so"))
		must(t, err)
		return paths
	}
	// The last two lie either side of PoCL's limit for a small grid.
	for i, launch := range []kernel.Launch{launchOf(4, 8), launchOf(4, 16), launchOf(65534, 1), launchOf(65535, 1)} {
		binary, err := compile(t, kernel.Unit{Source: fmt.Sprintf("enum { distinct = %d }; __kernel void k() {}", i), Launch: launch})
		must(t, err)
		built := machineCode()
		loaded, err := device.Load(binary, launch, nil)
		must(t, err)
		_, err = loaded.Run(kernel.RunOptions{})
		must(t, err)
		loaded.Unload()
		if after := machineCode(); len(built) == 0 || !slices.Equal(built, after) {
			t.Errorf("%v: the build made %v, and the launch %v", launch, built, after)
		}
	}
}

func TestFlushOverwritesItsBuffer(t *testing.T) {
	binary, err := compile(t, kernel.Unit{Source: "__kernel void k() {}"})
	must(t, err)
	loaded, err := open(t).Load(binary, launchOf(1, 1), nil)
	must(t, err)
	buffer, size, err := opencl.Flushed(loaded)
	must(t, err)
	defer buffer.Free()
	last := []byte{1}
	must(t, buffer.Write(size-1, last))
	_, _, err = opencl.Flushed(loaded)
	must(t, errors.Join(err, buffer.Read(size-1, last)))
	if size < 32<<20 || last[0] == 1 {
		t.Errorf("the last of %d bytes is %d", size, last[0])
	}
}

func TestGoKeepsItsSignals(t *testing.T) {
	// LLVM's handler would swallow this signal.
	received := make(chan os.Signal, 1)
	signal.Notify(received, syscall.SIGUSR1)
	defer signal.Stop(received)
	_, err := compile(t, kernel.Unit{Source: "__kernel void k() {}"})
	must(t, err)
	must(t, syscall.Kill(os.Getpid(), syscall.SIGUSR1))
	select {
	case <-received:
	case <-time.After(20 * time.Second):
		t.Error("the signal never reached Go")
	}
}

func TestBufferActsLikeASlice(t *testing.T) {
	device, rng := open(t), rand.New(rand.NewPCG(1, 2))
	for _, size := range []int64{0, 1, 1000, 1 << 16} {
		buffer, err := device.Alloc(size)
		must(t, err)
		source, err := device.Alloc(size)
		must(t, err)
		model := make([]byte, size+2*kernel.GuardSize)
		must(t, buffer.Write(-kernel.GuardSize, model))
		for step := range 60 {
			start := rng.IntN(len(model)) &^ (1<<rng.IntN(9) - 1)
			part, value := model[start:][:rng.IntN(len(model)-start)&^(1<<rng.IntN(9)-1)], byte(step)
			if step%10 == 0 {
				part = model[kernel.GuardSize:][:size]
				must(t, errors.Join(source.Fill(0, size, value), buffer.CopyFrom(source)))
			} else {
				must(t, buffer.Fill(int64(start-kernel.GuardSize), int64(len(part)), value))
			}
			copy(part, bytes.Repeat([]byte{value}, len(part)))
			got := make([]byte, len(model))
			must(t, buffer.Read(-kernel.GuardSize, got))
			if !bytes.Equal(got, model) {
				t.Fatalf("size %d differs after step %d", size, step)
			}
		}
		buffer.Free()
		source.Free()
	}
}

func TestOutOfMemoryIsTransient(t *testing.T) {
	_, err := open(t).Alloc(1 << 50)
	if failure, ok := errors.AsType[*core.Failure](err); !ok || !failure.Transient {
		t.Errorf("got %v", err)
	}
}

// BenchmarkLoad is the measurer's cost for a kernel, up to the end of its first run.
func BenchmarkLoad(b *testing.B) {
	device, launch := open(b), launchOf(1, 64)
	binary, err := compile(b, kernel.Unit{Source: "__kernel void k() {}", Launch: launch})
	must(b, err)
	for b.Loop() {
		loaded, err := device.Load(binary, launch, nil)
		must(b, err)
		_, err = loaded.Run(kernel.RunOptions{})
		must(b, err)
		loaded.Unload()
	}
}
