package suite

import (
	"testing"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
)

// spin waits by the GPU's own clock, which gives samples a known truth.
const spin = `__device__ void spin(unsigned long long nanoseconds) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)); while (now - start < nanoseconds);
}
`

// between checks the fastest sample, which another process cannot have slowed.
func between(least, most float64) func(*testing.T, outcome) {
	return func(t *testing.T, o outcome) {
		if fastest := o.times()[0]; onGPU && (fastest < least || fastest > most) {
			t.Errorf("the fastest sample is %v ms, not between %v and %v", fastest, least, most)
		}
	}
}

var hostEntry = kernel.Spec{Entry: kernel.EntryHost, Args: args(scalar("offset", "float32", "2"))}

const slowKernel = spin + "__global__ void slow(float *out, float offset) { spin(2000000); out[GID] = GID + offset; }\n"

var timings = []scenario{
	{
		name:    "known_duration",
		source:  spin + `__global__ void known_duration(float *out) { spin(2000000); out[GID] = GID; }`,
		want:    plus(0),
		also:    between(1.99, 2.06),
		gpuOnly: true,
	},
	{
		name:    "printing",
		source:  `__global__ void printing(float *out) { if (GID == 0) printf("from the GPU: %d\n", gridDim.x); out[GID] = GID; }`,
		want:    plus(0),
		also:    between(0, 5),
		gpuOnly: true,
	},
	{
		name: "local_memory",
		source: `__global__ void local_memory(float *out, int last) {
  volatile float stack[2048];
  for (int i = 0; i <= last; i++) stack[i] = i;
  out[GID] = stack[GID];
}`,
		spec:    kernel.Spec{Args: args(scalar("last", "int32", "2047"))},
		want:    plus(0),
		also:    between(0, 5),
		gpuOnly: true,
	},
	{
		// Events on the default stream would miss this one's work.
		name: "host_other_stream",
		source: slowKernel + `void host_other_stream(float *out, float offset) {
  static cudaStream_t stream;
  if (!stream) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  slow<<<4, 256, 0, stream>>>(out, offset);
}`,
		spec: hostEntry,
		want: plus(2),
		logs: []string{"^runtime launch 4 256$"},
		also: between(1.99, 3),
	},
	{
		name:   "host_own_time",
		source: slowKernel + `float host_own_time(float *out, float offset) { slow<<<4, 256>>>(out, offset); return 12.5; }`,
		spec:   kernel.Spec{Entry: kernel.EntryHost, ReturnsTime: true, Args: hostEntry.Args},
		want:   plus(2),
		also: func(t *testing.T, o outcome) {
			if o.times()[0] != 12.5 {
				t.Errorf("got %v", o.times())
			}
		},
	},
	{
		name:    "host_bad_launch",
		source:  slowKernel + `void host_bad_launch(float *out, float offset) { slow<<<1, 2048>>>(out, offset); }`,
		spec:    hostEntry,
		status:  core.StatusRunFailed,
		message: `running the host function: .*\(cudaErrorInvalid`,
	},
}
