// Launches and events.
#include "driver.h"

CUresult cuFuncSetAttribute(CUfunction f, CUfunction_attribute attribute, int value) {
  REQUIRE_CONTEXT();
  REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, INVALID_VALUE);
  REQUIRE(value >= 0 && f->staticShared + value <= MAX_SHARED, INVALID_VALUE);
  f->maxDynamicShared = value;
  return CUDA_SUCCESS;
}

static CUresult closeGate(void **params) {
  CUdeviceptr flags = *(CUdeviceptr *)params[0];
  REQUIRE(flags && inRegion(flags, 2 * sizeof(uint32_t)) && *(uint64_t *)params[1] > 0, INVALID_VALUE);
  current->gate = (uint32_t *)flags;
  record("gate");
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction f, unsigned int gridX, unsigned int gridY, unsigned int gridZ, unsigned int blockX,
                        unsigned int blockY, unsigned int blockZ, unsigned int shared, CUstream stream, void **params,
                        void **extra) {
  REQUIRE_CONTEXT();
  REQUIRE(f && !stream, INVALID_HANDLE);
  uint64_t threads = (uint64_t)blockX * blockY * blockZ;
  REQUIRE(!extra && (params || !f->params), INVALID_VALUE);
  REQUIRE(gridX && gridY && gridZ && gridX <= INT32_MAX && gridY <= 65535 && gridZ <= 65535, INVALID_VALUE);
  REQUIRE(threads && threads <= (uint64_t)f->maxThreads && blockZ <= 64, INVALID_VALUE);
  REQUIRE(shared <= (unsigned)f->maxDynamicShared, INVALID_VALUE);
  REQUIRE((f->registers + 7) / 8 * 8 * ((threads + 127) / 128 * 128) <= 65536, LAUNCH_OUT_OF_RESOURCES);
  if (f->isGate) return closeGate(params);

  // A first launch may have to grow the context's memory, for which the GPU must be idle.
  if (!f->launched || setting("DOUBLE_BLOCKING", 0)) drain();
  f->launched = true;
  static char text[2 * 32768 + MAX_PARAMS];
  char *end = text;
  for (int i = 0; i < f->params; i++) {
    *end++ = ' ';
    hex(end, params[i], f->sizes[i]);
    end += 2 * f->sizes[i];
  }
  *end = 0;
  recordConstants(f->module);
  record("launch %s gpu=%d grid=%u,%u,%u block=%u,%u,%u shared=%u%s", f->name, current->device, gridX, gridY, gridZ, blockX,
         blockY, blockZ, shared, text);
  if (hasVariable(f->module, "double_faults")) current->pending = CUDA_ERROR_ILLEGAL_ADDRESS;
  if (hasVariable(f->module, "double_hangs")) current->hung = true;
  current->clock += threads / 1024.0;
  return CUDA_SUCCESS;
}

struct CUevent_st {
  bool recorded;
  double time;
};

CUresult cuEventCreate(CUevent *event, unsigned int flags) {
  REQUIRE_CONTEXT();
  REQUIRE(!(flags & CU_EVENT_DISABLE_TIMING), INVALID_VALUE);
  *event = calloc(1, sizeof **event);
  return CUDA_SUCCESS;
}

static bool awaited;

CUresult cuEventRecord(CUevent event, CUstream stream) {
  REQUIRE_CONTEXT();
  REQUIRE(event && !stream, INVALID_HANDLE);
  *event = (struct CUevent_st){true, current->clock};
  awaited = false;
  record(current->gate && !current->gate[0] ? "held-event" : "event");
  return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event) {
  REQUIRE(event, INVALID_HANDLE);
  awaited = true;
  return drain();
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent stop) {
  REQUIRE_CONTEXT();
  REQUIRE(start->recorded && stop->recorded, INVALID_HANDLE);
  REQUIRE(awaited, NOT_READY);
  *milliseconds = stop->time - start->time;
  return CUDA_SUCCESS;
}

// The driver still exports the name that CUDA 12 resolves to.
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *, CUevent, CUevent) __attribute__((alias("cuEventElapsedTime_v2")));
