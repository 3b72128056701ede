package suite

import (
	"testing"

	"github.com/tunerd/tunerd/backends/kernel"
)

const (
	pointer  = " [0-9a-f]{16}"
	geometry = " gpu=0 grid=4,1,1 block=256,1,1 shared=0"
)

var plain = scenario{
	name:   "plain",
	source: `extern "C" __global__ void plain(float *out) { out[GID] = GID; }`,
	want:   plus(0),
	logs:   []string{"^launch plain" + geometry + pointer + "$"},
}

var structs = scenario{
	name: "structs",
	source: `struct Inner { short s; double d; };
struct Outer { char c; Inner inner; float f; long long l; };
extern "C" __global__ void structs(float *out, Outer o, int after) { out[GID] = GID + o.c + o.inner.s + o.inner.d + o.f + o.l + after; }`,
	spec: kernel.Spec{Args: args(kernel.ArgSpec{Name: "o", Fields: args(
		scalar("c", "int8", "1"),
		kernel.ArgSpec{Name: "inner", Fields: args(scalar("s", "int16", "20"), scalar("d", "float64", "0.5"))},
		scalar("f", "float32", "2"), scalar("l", "int64", "300"),
	)}, scalar("after", "int32", "4000"))},
	want: plus(4323.5),
	logs: []string{"^launch structs" + geometry + pointer +
		" 01.{14}1400.{12}000000000000e03f00000040.{8}2c01000000000000 a00f0000$"},
}

const templated = `namespace outer { namespace inner {
__constant__ float offsets[8];
template <class T, int N> __global__ void shift(T *out) { out[GID] = GID + N * offsets[GID % 4]; }
} }`

var kernels = []scenario{
	plain,
	structs,
	{
		name: "scalars",
		source: `#include <stdint.h>
#include <cuda_fp16.h>
__global__ void scalars(float *out, int8_t a, int64_t b, uint16_t c, double d, half e, float f) {
  out[GID] = a + b + c + d + __half2float(e) + f + GID;
}`,
		spec: kernel.Spec{Flags: []string{"-O3", "-std=c++11"}, Args: args(scalar("a", "int8", "-1"), scalar("b", "int64", "20"),
			scalar("c", "uint16", "300"), scalar("d", "float64", "0.5"), scalar("e", "float16", "2"), scalar("f", "float32", "4"))},
		want: plus(325.5),
		logs: []string{"scalars.*" + pointer + " ff 1400000000000000 2c01 000000000000e03f 0040 00008040$"},
	},
	{
		name:   "template_with_constant",
		source: templated,
		spec:   kernel.Spec{Name: "outer::inner::shift<float, 3>", Args: args(constant("offsets", "outer::inner::offsets", "4", "2"))},
		want:   plus(6),
		logs:   []string{`^launch _ZN5outer5inner5shiftIfLi3E\w+` + geometry + pointer + "$", "^constant _ZN5outer5inner7offsetsE (00000040){4}(00000000){4}$"},
	},
	{
		name:   "nvcc",
		source: "#include <vector>\nint hostCode() { return std::vector<int>(3).size(); }\n" + templated,
		spec: kernel.Spec{Name: "outer::inner::shift<float, 5>", Compiler: "nvcc",
			Args: args(constant("offsets", "outer::inner::offsets", "4", "4"))},
		want: plus(20),
		logs: []string{`^launch _ZN5outer5inner5shiftIfLi5E`, "^constant _ZN5outer5inner7offsetsE (00008040){4}"},
	},
	{
		name: "constant_also_passed",
		source: `static __constant__ float table[4];
__global__ void constant_also_passed(float *out, const float *same) { out[GID] = GID + table[GID % 4] * same[GID % 4]; }`,
		spec: kernel.Spec{Args: args(constant("same", "table", "4", "3"))},
		want: plus(9),
		logs: []string{"constant_also_passed.*" + pointer + pointer + "$", `^constant \w*table\w* (00004040){4}$`},
	},
	{
		name: "halves_and_cub",
		source: `#include <cuda_fp16.h>
#include <cuda_bf16.h>
#include <cub/cub.cuh>
__global__ void halves_and_cub(float *out, const half *a, const __nv_bfloat16 *b) {
  typedef cub::BlockScan<float, block_size_x> Scan;
  __shared__ typename Scan::TempStorage storage;
  Scan(storage).InclusiveSum(__half2float(a[GID]) + __bfloat162float(b[GID]), out[GID]);
}`,
		spec: kernel.Spec{Args: args(filled("a", "float16", "1024", "0.5"), filled("b", "bfloat16", "1024", "2"))},
		want: func(i int) float32 { return 2.5 * float32(i%256+1) },
		logs: []string{"^launch .*halves_and_cub"},
	},
	{
		// The dynamic part alone is under 48 KB.
		name: "shared_just_over",
		source: `__global__ void shared_just_over(float *out) {
  __shared__ float fixed[1024];
  extern __shared__ float dynamic[];
  fixed[threadIdx.x] = GID, dynamic[47 * 256 - 1 - threadIdx.x] = 1;
  __syncthreads();
  out[GID ^ 1] = fixed[threadIdx.x ^ 1] + dynamic[47 * 256 - 1];
}`,
		spec: kernel.Spec{SharedMemory: "47 * 1024"},
		want: plus(1),
		logs: []string{"shared_just_over.* shared=48128 "},
		also: func(t *testing.T, o outcome) {
			if got := o.built[kernel.MetricSharedMemory]; got != 51<<10 {
				t.Errorf("shared memory is %v", got)
			}
		},
	},
	{
		name: "shared_large",
		source: `__global__ void shared_large(float *out) {
  extern __shared__ float dynamic[];
  dynamic[64 * 256 - 1 - threadIdx.x] = GID;
  __syncthreads();
  out[GID ^ 1] = dynamic[64 * 256 - 1 - (threadIdx.x ^ 1)];
}`,
		spec: kernel.Spec{SharedMemory: "64 * 1024"},
		want: plus(0),
		logs: []string{"shared_large.* shared=65536 "},
	},
	{
		name: "three_dimensions",
		source: `__global__ void three_dimensions(float *out) {
  int block = (blockIdx.z * 4 + blockIdx.y) * 2 + blockIdx.x, i = block * 64 + (threadIdx.z * 4 + threadIdx.y) * 8 + threadIdx.x;
  out[i] = i;
}`,
		spec: kernel.Spec{Block: []string{"8", "4", "2"}, Grid: []string{"2", "4", "2"}},
		want: plus(0),
		logs: []string{"three_dimensions.* grid=2,4,2 block=8,4,2 "},
	},
	{
		// Each run must start from the same data, or the sums would grow.
		name: "c_reference",
		source: `__global__ void c_reference(float *out, float *sums, const float *in) {
  sums[GID] += in[1023 - GID];
  out[GID] = 2 * sums[GID];
}`,
		spec: kernel.Spec{Args: args(filled("sums", "float32", "1024", ""), filled("in", "float32", "1024", ""))},
		reference: `void reference(float *out, float *sums, const float *in) {
  for (int i = 0; i < 1024; i++) out[i] = 2 * (sums[i] += in[1023 - i]);
}`,
		logs: []string{"^launch .*c_reference"},
	},
	{
		name: "large_buffers",
		source: `__global__ void large_buffers(float *out, float *big, long n) {
  for (long i = GID; i < n; i += gridDim.x * blockDim.x) big[i] += i % 1000;
  if (GID < 1024) out[GID] = GID;
}`,
		spec: kernel.Spec{Grid: []string{"4096"}, Args: args(filled("big", "float32", "2**28 + 3", "1"), scalar("n", "int64", "2**28 + 3"))},
		reference: `void reference(float *out, float *big, long n) {
  for (long i = 0; i < n; i++) big[i] += i % 1000;
  for (int i = 0; i < 1024; i++) out[i] = i;
}`,
		gpuOnly: true,
	},
	{
		name:    "past_four_gigabytes",
		source:  `__global__ void past_four_gigabytes(float *out, const unsigned char *big) { out[GID] = GID + big[(1L << 32) + GID]; }`,
		spec:    kernel.Spec{Args: args(filled("big", "uint8", "2**32 + 1024", "7"))},
		want:    plus(7),
		gpuOnly: true,
	},
}
