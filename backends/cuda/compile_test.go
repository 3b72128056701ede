package cuda

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/backends/cuda/internal/cudatest"
	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
)

func array(name string, element kernel.Type) kernel.Param {
	return kernel.Param{Name: name, Type: element, Array: true}
}

var output = []kernel.Param{array("out", kernel.Float32)}

func compile(t testing.TB, unit kernel.Unit) (kernel.Binary, *core.Failure) {
	t.Helper()
	cudatest.Include(t, cudatest.CUDA13)
	unit.Language, unit.Scratch = kernel.CUDA, t.TempDir()
	if unit.Dir == "" {
		unit.Dir = t.TempDir()
	}
	if unit.Name == "" {
		unit.Name, unit.Params = "k", output
	}
	binary, err := New().Compile(t.Context(), unit, hopper)
	failure, isFailure := errors.AsType[*core.Failure](err)
	if err != nil && !isFailure {
		t.Fatal(err)
	}
	return binary, failure
}

func mustCompile(t testing.TB, unit kernel.Unit) kernel.Binary {
	t.Helper()
	binary, failure := compile(t, unit)
	if failure != nil {
		t.Fatalf("%s\n%s", failure.Message, failure.Log)
	}
	return binary
}

func eachCompiler(t *testing.T, test func(t *testing.T, compiler string)) {
	for _, compiler := range []string{"nvrtc", "nvcc"} {
		t.Run(compiler, func(t *testing.T) { test(t, compiler) })
	}
}

func TestNames(t *testing.T) {
	const source = `
namespace outer { static __constant__ float weights[4];
namespace { template <class T, int N> __global__ void scale(T *out) { out[0] = N * weights[threadIdx.x]; } }
extern "C" __global__ void plain(float *out) { out[0] = weights[threadIdx.x]; } }
__global__ void plain(int) {}`
	params := []kernel.Param{output[0], {Name: "w", Type: kernel.Float32, Array: true, Symbol: "outer::weights"}}
	eachCompiler(t, func(t *testing.T, compiler string) {
		for name, entry := range map[string]string{"outer::scale<float, (2 > 1) + 2>": "scaleIfLi3EE", "outer::plain": "plain"} {
			n, _ := noteOf(mustCompile(t, kernel.Unit{Source: source, Name: name, Params: params, Compiler: compiler}))
			if !strings.Contains(n.Entry, entry) || entry == "plain" && n.Entry != entry || !strings.Contains(n.Symbols["outer::weights"], "7weights") || n.TakesSymbols {
				t.Errorf("%s: %+v", name, n)
			}
		}
	})
}

func TestFailures(t *testing.T) {
	eachCompiler(t, func(t *testing.T, compiler string) {
		for _, c := range []struct {
			source, message, key string
			status               core.Status
		}{
			{"#line 7 \"mine.cu\"\n__global__ void k(float *out) { oops; }", `mine.cu(7): error: identifier "oops"`, "", core.StatusBuildFailed},
			{"__global__ void other(float *out) {}", `identifier "k" is undefined`, "kernel.name", core.StatusBuildFailed},
			{"__device__ void k(float *out) {}", "", "kernel.name", core.StatusBuildFailed},
			{"__global__ void k(float *out) { __shared__ float s[99999]; s[threadIdx.x] = 1; out[0] = s[(int)out[1]]; }", "399996 bytes of shared memory", "", core.StatusOverLimit},
			{"__constant__ float c[99999]; __global__ void k(float *out) { out[0] = c[threadIdx.x]; }", "too much global constant data", "", core.StatusBuildFailed},
		} {
			_, failure := compile(t, kernel.Unit{Source: c.source, Compiler: compiler})
			if failure == nil || !strings.Contains(failure.Message, c.message) || failure.InputKey != c.key || failure.Status != c.status {
				t.Errorf("%s: got %#v", c.source, failure)
			}
		}
	})
}

func TestEqualCodeGivesEqualBinaries(t *testing.T) {
	eachCompiler(t, func(t *testing.T, compiler string) {
		build := func(unused, used int) kernel.Binary {
			dir := t.TempDir()
			cudatest.Write(t, dir, "lib/check.h", "namespace { __constant__ int c; __device__ void check(float v) { assert(v > c); } }")
			source := fmt.Sprintf("#define UNUSED %d\n#line 1 \"k.cu\"\n#include <assert.h>\n#include \"check.h\"\n"+
				"__global__ void k(float *out) { check(out[0] += %d); }", unused, used)
			return mustCompile(t, kernel.Unit{Source: source, Dir: dir, Include: []string{"lib"}, Compiler: compiler})
		}
		first, twin, other := build(1, 1), build(2, 1), build(1, 2)
		if !bytes.Equal(first.Code, twin.Code) || !bytes.Equal(first.Note, twin.Note) || bytes.Equal(first.Code, other.Code) {
			t.Errorf("twins differ, or others do not: notes %s and %s", first.Note, twin.Note)
		}
	})
}

func TestSourcesWrittenForNVCC(t *testing.T) {
	const plain = `
#include <stdint.h>
#include <cstdint>
#include <cstddef>
#include <cstdio>
#include <stdlib.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <cmath>
#include <cuda.h>
#include <cuda_runtime.h>
#include <cuda_fp16.h>
#include <cuda_bf16.h>
constexpr int twice(int n) { return 2 * n; }
static_assert(sizeof(std::uint64_t) == 8 && int8_t(-1) < 0 && INT_MAX == INT32_MAX && FLT_MAX > 3e38, "");
__global__ void k(float *out) { out[twice(std::size_t(1))] = std::sqrt(out[0] * M_PI) + (out[1] < INFINITY ? NAN : __half2float(1)); }`
	const templates = `
#include <type_traits>
#include <limits>
#include <algorithm>
#include <cub/cub.cuh>
#include <cooperative_groups.h>
#include <cuda/barrier>
#include <stdint.h>
__global__ void other(float *out) {
  static_assert(std::is_same<std::int32_t, int>::value, "");
  out[0] = cub::BlockReduce<float, 128>().Sum(std::min(out[threadIdx.x], std::numeric_limits<float>::max()));
}
`
	mustCompile(t, kernel.Unit{Source: plain, Flags: []string{"-O3", "-std=c++11", "-Xcompiler", "-Wall", "--expt-relaxed-constexpr", "-Xptxas -O2", "--use_fast_math"}})
	mustCompile(t, kernel.Unit{Source: plain + templates, Flags: []string{"-std", "c++17"}})
	mustCompile(t, kernel.Unit{Source: templates + plain})
	mustCompile(t, kernel.Unit{Source: "constexpr float low = -INFINITY; __global__ void k(float *out) { out[INT_MAX] = low * M_PI; }"})
}

// NVRTC is loaded once in a process, so the older one needs another process.
func TestNVRTC12(t *testing.T) {
	cudatest.Include(t, cudatest.CUDA12)
	t.Setenv(cudatest.CUDA13, os.Getenv(cudatest.CUDA12))
	cudatest.Run(t, os.Args[0], "-test.run", "Names|Failures|Equal|Sources|TestSignature|Figures", "-test.skip", "/nvcc")
}

func TestNVCCWithoutHostCompiler(t *testing.T) {
	cudatest.Include(t, cudatest.CUDA13)
	t.Setenv("NVCC_CCBIN", "no-such-compiler")
	_, err := New().Compile(t.Context(), kernel.Unit{Name: "k", Compiler: "nvcc", Scratch: t.TempDir()}, hopper)
	if _, ok := errors.AsType[*core.UnavailableError](err); !ok || !strings.Contains(err.Error(), "install g++") {
		t.Errorf("got %v", err)
	}
}

func TestHostSignature(t *testing.T) {
	_, failure := compile(t, kernel.Unit{Source: "void k(double *out) {}", Host: true})
	if failure == nil || failure.InputKey != "kernel.args[0]" {
		t.Errorf("got %#v", failure)
	}
}

func TestFigures(t *testing.T) {
	const source = `
__global__ void other(float *out) { __shared__ float s[999]; s[threadIdx.x] = 1; out[0] = s[(int)out[1]]; }
__global__ void __launch_bounds__(1024, 2) k(float *out) {
  __shared__ float s[100];
  float v[64];
  for (int i = 0; i < 64; i++) v[i] = s[threadIdx.x] = ((volatile float *)out)[i];
  __syncthreads();
  for (int i = 0; i < 64; i++) ((volatile float *)out)[i] = v[63 - i] * s[i];
}`
	eachCompiler(t, func(t *testing.T, compiler string) {
		binary := mustCompile(t, kernel.Unit{Source: source, Compiler: compiler})
		figures, err := New().Inspect(binary, kernel.Launch{Block: [3]int64{256, 1, 1}, SharedMemory: 100 << 10}, hopper)
		if err != nil || figures[kernel.MetricRegisters] != 32 || figures[kernel.MetricSpillBytes] == 0 ||
			figures[kernel.MetricSharedMemory] != 400+100<<10 || figures[kernel.MetricOccupancy] != 0.25 {
			t.Errorf("got %v, %v", figures, err)
		}
	})
}

func BenchmarkCompile(b *testing.B) {
	for b.Loop() {
		mustCompile(b, kernel.Unit{Source: "__global__ void k(float *out) { out[threadIdx.x] *= 2; }"})
	}
}
