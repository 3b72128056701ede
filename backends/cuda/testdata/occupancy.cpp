// Prints the toolkit's count of resident blocks, and their limiters, for each line of
// the file given: a device's limits, then a kernel's threads, registers and shared memory.
#include <cuda_occupancy.h>

#include <fstream>
#include <iostream>

int main(int, char **argv) {
  std::ifstream input(argv[1]);
  cudaOccDeviceProp device;
  cudaOccFuncAttributes kernel;
  cudaOccDeviceState state;
  int threads;
  size_t shared;
  while (input >> device.computeMajor >> device.computeMinor >> device.maxThreadsPerMultiprocessor >>
         device.sharedMemPerMultiprocessor >> device.sharedMemPerBlockOptin >> device.reservedSharedMemPerBlock >> threads >>
         kernel.numRegs >> shared) {
    device.maxThreadsPerBlock = kernel.maxThreadsPerBlock = 1024;
    device.regsPerBlock = device.regsPerMultiprocessor = 65536;
    device.warpSize = 32;
    device.sharedMemPerBlock = 48 << 10;
    device.numSms = 1;
    kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
    kernel.maxDynamicSharedSizeBytes = shared;
    kernel.numBlockBarriers = 1;
    cudaOccResult result;
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, threads, shared)) return 1;
    std::cout << result.activeBlocksPerMultiprocessor;
    int limiters = result.activeBlocksPerMultiprocessor ? result.limitingFactors : 0;
    if (!limiters) std::cout << ',';
    if (limiters & OCC_LIMIT_WARPS) std::cout << ",warps";
    if (limiters & OCC_LIMIT_REGISTERS) std::cout << ",registers";
    if (limiters & OCC_LIMIT_SHARED_MEMORY) std::cout << ",shared_memory";
    if (limiters & OCC_LIMIT_BLOCKS) std::cout << ",blocks";
    std::cout << '\n';
  }
}
