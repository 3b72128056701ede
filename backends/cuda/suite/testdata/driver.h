// What the parts of the driver's double share.
#pragma once

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>

#include "double.h"

#define REQUIRE(condition, error) \
  if (!(condition)) return CUDA_ERROR_##error
// Most calls need a context on this thread that no fault has ruined.
#define REQUIRE_CONTEXT() \
  if (usable() != CUDA_SUCCESS) return usable()

enum { DEFAULT_SHARED = 48 << 10, MAX_SHARED = 227 << 10, L2_SIZE = 1 << 20, MAX_PARAMS = 64 };

struct CUctx_st {
  CUdevice device;
  // A fault is pending until the host next waits for the GPU, and sticky from then on.
  CUresult pending, sticky;
  bool hung;
  // gate is the flags of the gate kernel that holds the stream, if one does.
  volatile uint32_t *gate;
  double clock;
};

struct CUfunc_st {
  CUmodule module;
  const char *name;
  int params, sizes[MAX_PARAMS], registers, maxThreads, staticShared, maxDynamicShared;
  bool isGate, launched;
};

extern __thread CUcontext current;

CUresult usable(void);
// drain waits for the GPU.
CUresult drain(void);
void addRegion(void *start, size_t size);
void removeRegion(void *start);
bool inRegion(CUdeviceptr address, size_t size);
bool hasVariable(CUmodule module, const char *name);
// recordConstants logs what a module's __constant__ variables hold.
void recordConstants(CUmodule module);
