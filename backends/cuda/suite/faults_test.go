package suite

import (
	"time"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
)

// refusals never reach a launch.
var refusals = []scenario{
	{
		name:    "wrong_type",
		source:  `extern "C" __global__ void wrong_type(float *out, float scale) {}`,
		spec:    kernel.Spec{Args: args(scalar("factor", "int32", "2"))},
		status:  core.StatusBuildFailed,
		message: `argument factor is one int32, .*\(float, 4 bytes\)`,
	},
	{
		name:    "too_few",
		source:  `__global__ void too_few(float *out, int n) {}`,
		status:  core.StatusBuildFailed,
		message: "takes 2 arguments and 1 ",
	},
	{
		name:    "constant_too_small",
		source:  `__constant__ float small[2]; __global__ void constant_too_small(float *out) { out[GID] = small[GID % 2]; }`,
		spec:    kernel.Spec{Args: args(constant("three", "small", "3", "1"))},
		status:  core.StatusBuildFailed,
		message: "three has 12 bytes, and its symbol small holds only 8",
	},
	{
		name:    "launch_bounds",
		source:  `__global__ void __launch_bounds__(128) launch_bounds(float *out) {}`,
		status:  core.StatusOverLimit,
		message: "256 threads is over the kernel's __launch_bounds__ of 128",
	},
	{
		name: "too_many_registers",
		source: `__global__ void too_many_registers(volatile float *out) {
  float kept[100];
  for (int i = 0; i < 100; i++) kept[i] = out[i];
  for (int i = 0; i < 100; i++) out[i] = kept[99 - i];
}`,
		spec:    kernel.Spec{Block: []string{"1024"}},
		status:  core.StatusOverLimit,
		message: `1024 threads of \d+ registers`,
	},
	{
		name:    "users_limit",
		source:  `__global__ void users_limit(float *out) { out[GID] = GID; }`,
		spec:    kernel.Spec{Limits: kernel.LimitsSpec{MaxRegisters: new(2.0)}},
		status:  core.StatusOverLimit,
		message: "max_registers",
	},
	{
		name:    "too_much_shared",
		source:  `__global__ void too_much_shared(float *out) {}`,
		spec:    kernel.Spec{SharedMemory: "2**20"},
		status:  core.StatusOverLimit,
		message: "shared memory",
	},
	{
		// Cut to 32 bits, this would be a grid of 4.
		name:    "grid_overflow",
		source:  `__global__ void grid_overflow(float *out) {}`,
		spec:    kernel.Spec{Grid: []string{"2**32 + 4"}},
		status:  core.StatusOverLimit,
		message: "grid",
	},
}

// After each of the faults, the executor must work as before.
var faults = []scenario{
	{
		name:    "illegal_address",
		source:  `__device__ int double_faults; __global__ void illegal_address(float *out) { *(volatile int *)8 = double_faults; }`,
		status:  core.StatusRunFailed,
		message: `illegal .*\(CUDA_ERROR_ILLEGAL_ADDRESS\)`,
	},
	{
		name:      "endless",
		source:    `__device__ volatile int double_hangs; __global__ void endless(float *out) { while (!double_hangs) {} }`,
		timeout:   500 * time.Millisecond,
		status:    core.StatusTimeout,
		transient: true,
	},
	{
		name:      "out_of_memory",
		source:    `__global__ void out_of_memory(float *out, float *huge) {}`,
		spec:      kernel.Spec{Args: args(kernel.ArgSpec{Name: "huge", Type: "float32", Size: "2**37", Access: kernel.AccessWrite})},
		status:    core.StatusRunFailed,
		message:   "CUDA_ERROR_OUT_OF_MEMORY",
		transient: true,
	},
	{
		name:    "overrun",
		source:  `__global__ void overrun(float *out) { out[GID] = GID; if (GID == 0) out[1030] = 1; }`,
		want:    plus(0),
		status:  core.StatusWrongResult,
		message: "1030",
		gpuOnly: true,
	},
	{
		name:    "wrong_result",
		source:  `__global__ void wrong_result(float *out) { out[GID] = GID == 777 ? 0 : GID; }`,
		want:    plus(0),
		status:  core.StatusWrongResult,
		message: "777",
		gpuOnly: true,
	},
	{
		// An array this large is compared on the GPU.
		name:   "wrong_in_large_array",
		source: `__global__ void wrong_in_large_array(float *out, float *big) { big[GID] = GID == 3000001 ? 0 : 2; out[GID % 1024] = 1; }`,
		spec:   kernel.Spec{ProblemSize: []string{"2**22"}, Args: args(filled("big", "float32", "2**22", "1"))},
		reference: `void reference(float *out, float *big) {
  for (int i = 0; i < 1 << 22; i++) big[i] = 2, out[i % 1024] = 1;
}`,
		status:  core.StatusWrongResult,
		message: "3000001",
		gpuOnly: true,
	},
}
