// Device memory is host memory, whose bounds every copy is checked against.
#include "driver.h"

static size_t used;
static struct {
  char *start;
  size_t size;
} regions[4096];
enum { REGIONS = sizeof regions / sizeof *regions };

static int regionAt(const void *start) {
  for (int i = 0; i < REGIONS; i++)
    if (regions[i].start == start) return i;
  return -1;
}

void addRegion(void *start, size_t size) {
  int i = regionAt(NULL);
  if (i < 0) abort();
  regions[i].start = start;
  regions[i].size = size;
  used += size;
}

void removeRegion(void *start) {
  int i = regionAt(start);
  used -= regions[i].size;
  regions[i].start = NULL;
  regions[i].size = 0;
}

bool inRegion(CUdeviceptr address, size_t size) {
  for (int i = 0; i < REGIONS; i++) {
    size_t offset = address - (uintptr_t)regions[i].start;
    if (offset <= regions[i].size && size <= regions[i].size - offset) return true;
  }
  return size == 0;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size) {
  REQUIRE_CONTEXT();
  REQUIRE(size > 0, INVALID_VALUE);
  void *memory;
  size_t capacity = (size_t)setting("DOUBLE_MEMORY", 4096) << 20;
  REQUIRE(size <= capacity && used + size <= capacity && posix_memalign(&memory, 256, size) == 0, OUT_OF_MEMORY);
  addRegion(memory, size);
  *address = (uintptr_t)memory;
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
  drain();
  REQUIRE_CONTEXT();
  if (regionAt((void *)address) < 0) abort();
  removeRegion((void *)address);
  free((void *)address);
  return CUDA_SUCCESS;
}

static void *mapped;

CUresult cuMemHostAlloc(void **memory, size_t size, unsigned int flags) {
  REQUIRE_CONTEXT();
  *memory = memset(malloc(size), 0xff, size);
  if (flags & CU_MEMHOSTALLOC_DEVICEMAP) addRegion(mapped = *memory, size);
  return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *address, void *memory, unsigned int flags) {
  REQUIRE_CONTEXT();
  REQUIRE(memory == mapped && flags == 0, INVALID_VALUE);
  *address = (uintptr_t)memory;
  return CUDA_SUCCESS;
}

static CUresult copy(void *to, const void *from, size_t size, bool inBounds) {
  REQUIRE_CONTEXT();
  REQUIRE(inBounds, INVALID_VALUE);
  memcpy(to, from, size);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t size) {
  drain();
  return copy((void *)to, from, size, inRegion(to, size));
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t size) {
  drain();
  return copy(to, (void *)from, size, inRegion(from, size));
}

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t size) {
  record("copy %zu", size);
  return copy((void *)to, (void *)from, size, inRegion(to, size) && inRegion(from, size));
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t size) {
  REQUIRE_CONTEXT();
  REQUIRE(inRegion(to, size), INVALID_VALUE);
  record(size == 2 * L2_SIZE ? "flush" : "fill %zu", size);
  memset((void *)to, value, size);
  return CUDA_SUCCESS;
}
