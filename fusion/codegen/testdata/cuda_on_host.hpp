// Runs a CUDA kernel on the host. Each thread of a block is a coroutine, and a barrier
// lets all the others catch up.
#include <math.h>
#include <string.h>
#include <ucontext.h>

#define __device__
#define __global__
#define __forceinline__ static inline
#define __launch_bounds__(threads)
#define __shared__ static

static struct { unsigned x, y; } threadIdx, blockIdx;
static ucontext_t host_scheduler, host_threads[1024];
static int host_current, host_running;
static void (*host_body)();

static void __syncthreads() { swapcontext(&host_threads[host_current], &host_scheduler); }

template <class T> static T __shfl_xor_sync(unsigned, T value, int distance) {
  static T offered[1024];
  if (distance >= 32 || block_size_x * block_size_y % 32 != 0) __builtin_trap();
  offered[host_current] = value;
  __syncthreads();
  value = offered[host_current ^ distance];
  __syncthreads();
  return value;
}

template <class To, class From> static To host_bits(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}
#define __int_as_float host_bits<float, int>
#define __uint_as_float host_bits<float, unsigned>
#define __float_as_uint host_bits<unsigned, float>
#define rsqrtf(x) (1 / sqrtf(x))
#define rsqrt(x) (1 / sqrt(x))

static void host_thread() {
  host_body();
  host_running--;
}

static void host_launch(unsigned blocks, void (*body)()) {
  static char stacks[block_size_x * block_size_y][32 << 10];
  const int threads = block_size_x * block_size_y;
  host_body = body;
  for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++) {
    for (int i = 0; i < threads; i++) {
      getcontext(&host_threads[i]);
      host_threads[i].uc_stack = {.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
      host_threads[i].uc_link = &host_scheduler;
      makecontext(&host_threads[i], host_thread, 0);
    }
    for (host_running = threads; host_running > 0;) {
      if (host_running != threads) __builtin_trap(); // Some threads left while others wait.
      for (host_current = 0; host_current < threads; host_current++) {
        threadIdx = {(unsigned)host_current % block_size_x, (unsigned)host_current / block_size_x};
        swapcontext(&host_scheduler, &host_threads[host_current]);
      }
    }
  }
}
