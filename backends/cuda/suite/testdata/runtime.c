// As much of the CUDA runtime as a host function needs to launch a kernel. The real
// one reaches the driver by private tables, so it cannot run on the driver's double.
#include <cuda_runtime_api.h>

#include "double.h"

static cudaError_t last;
static dim3 grid, block;
static void *handle;

void **__cudaRegisterFatBinary(void *binary) { return &handle; }
void __cudaRegisterFatBinaryEnd(void **module) {}
void __cudaUnregisterFatBinary(void **module) {}
void __cudaRegisterFunction() {}
char __cudaInitModule(void **module) { return 1; }
cudaError_t __cudaGetKernel() { return cudaSuccess; }
cudaError_t __cudaPopCallConfiguration() { return cudaSuccess; }

unsigned __cudaPushCallConfiguration(dim3 wantedGrid, dim3 wantedBlock, size_t shared, void *stream) {
  grid = wantedGrid, block = wantedBlock;
  return 0;
}

cudaError_t __cudaLaunchKernel() {
  if (block.x > 1024) return last = cudaErrorInvalidConfiguration;
  record("runtime launch %u %u", grid.x, block.x);
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned int flags) {
  *stream = (cudaStream_t)&handle;
  return cudaSuccess;
}

cudaError_t cudaGetLastError(void) {
  cudaError_t error = last;
  last = cudaSuccess;
  return error;
}

const char *cudaGetErrorName(cudaError_t error) { return "cudaErrorInvalidConfiguration"; }
const char *cudaGetErrorString(cudaError_t error) { return "the block is too large"; }
