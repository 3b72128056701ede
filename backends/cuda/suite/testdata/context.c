// Devices, contexts and errors.
#include <unistd.h>

#include "driver.h"

static bool started;
static struct CUctx_st primaries[8];
__thread CUcontext current;

#define REQUIRE_DEVICE(device)       \
  REQUIRE(started, NOT_INITIALIZED); \
  REQUIRE(device >= 0 && device < setting("DOUBLE_GPUS", 1), INVALID_DEVICE)

CUresult cuInit(unsigned int flags) {
  REQUIRE(flags == 0, INVALID_VALUE);
  REQUIRE(setting("DOUBLE_GPUS", 1) > 0, NO_DEVICE);
  started = true;
  record("init %d", getpid());
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
  *version = setting("DOUBLE_VERSION", CUDA_VERSION);
  return CUDA_SUCCESS;
}

#define ERROR(name, text) {CUDA_ERROR_##name, "CUDA_ERROR_" #name, text}
static const struct {
  CUresult result;
  const char *name, *text;
} errors[] = {
    ERROR(INVALID_VALUE, "an argument is invalid"),
    ERROR(OUT_OF_MEMORY, "out of memory"),
    ERROR(NOT_INITIALIZED, "cuInit was not called"),
    ERROR(NO_DEVICE, "there is no GPU"),
    ERROR(INVALID_DEVICE, "there is no such GPU"),
    ERROR(INVALID_IMAGE, "the image is no module"),
    ERROR(INVALID_CONTEXT, "this thread has no context"),
    ERROR(NO_BINARY_FOR_GPU, "the cubin is for another GPU"),
    ERROR(INVALID_HANDLE, "a handle is invalid"),
    ERROR(NOT_FOUND, "there is no such name"),
    ERROR(NOT_READY, "the event is not over"),
    ERROR(ILLEGAL_ADDRESS, "the kernel used an illegal address"),
    ERROR(LAUNCH_OUT_OF_RESOURCES, "the block needs too much"),
};

static CUresult explain(CUresult result, const char **out, bool name) {
  *out = NULL;
  for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
    if (errors[i].result == result) *out = name ? errors[i].name : errors[i].text;
  return *out ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult result, const char **name) { return explain(result, name, true); }
CUresult cuGetErrorString(CUresult result, const char **text) { return explain(result, text, false); }

CUresult cuDeviceGetCount(int *count) {
  REQUIRE(started, NOT_INITIALIZED);
  *count = setting("DOUBLE_GPUS", 1);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  REQUIRE_DEVICE(ordinal);
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  REQUIRE_DEVICE(device);
  snprintf(name, size, "Test Double");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
  REQUIRE_DEVICE(device);
  for (int i = 0; i < 16; i++) uuid->bytes[i] = 0xa0 + i;
  uuid->bytes[15] = device;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  REQUIRE_DEVICE(device);
#define ATTRIBUTE(name, number) \
  case CU_DEVICE_ATTRIBUTE_##name: *value = number; return CUDA_SUCCESS
  switch (attribute) {
    ATTRIBUTE(MAX_THREADS_PER_BLOCK, 1024);
    ATTRIBUTE(MAX_BLOCK_DIM_X, 1024);
    ATTRIBUTE(MAX_BLOCK_DIM_Y, 1024);
    ATTRIBUTE(MAX_BLOCK_DIM_Z, 64);
    ATTRIBUTE(MAX_GRID_DIM_X, INT32_MAX);
    ATTRIBUTE(MAX_GRID_DIM_Y, 65535);
    ATTRIBUTE(MAX_GRID_DIM_Z, 65535);
    ATTRIBUTE(WARP_SIZE, 32);
    ATTRIBUTE(MAX_REGISTERS_PER_BLOCK, 65536);
    ATTRIBUTE(MULTIPROCESSOR_COUNT, 132);
    ATTRIBUTE(L2_CACHE_SIZE, L2_SIZE);
    ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR, 2048);
    ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR, setting("DOUBLE_SM", 90) / 10);
    ATTRIBUTE(COMPUTE_CAPABILITY_MINOR, setting("DOUBLE_SM", 90) % 10);
    ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, MAX_SHARED + 1024);
    ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR, 65536);
    ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, MAX_SHARED);
    ATTRIBUTE(MAX_BLOCKS_PER_MULTIPROCESSOR, 32);
    ATTRIBUTE(RESERVED_SHARED_MEMORY_PER_BLOCK, 1024);
    default: return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  REQUIRE_DEVICE(device);
  *context = &primaries[device];
  primaries[device].device = device;
  setenv(HAS_CONTEXT, "", 1);
  record("context %d %d", getpid(), device);
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  current = context;
  return CUDA_SUCCESS;
}

CUresult usable(void) {
  REQUIRE(started, NOT_INITIALIZED);
  REQUIRE(current, INVALID_CONTEXT);
  return current->sticky;
}

CUresult drain(void) {
  REQUIRE_CONTEXT();
  if (current->gate && !current->gate[0]) {
    record("stall");
    current->gate[1] = 1;
  }
  current->gate = NULL;
  while (current->hung) pause();
  return current->sticky = current->pending;
}

CUresult cuCtxSynchronize(void) { return drain(); }
