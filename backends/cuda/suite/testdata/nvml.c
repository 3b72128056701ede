// A test double of NVML. double.h lists its settings.
#include <nvml.h>
#include <time.h>

#include "double.h"

static int started, slowReadings;

#define REQUIRE_STARTED() \
  if (!started) return NVML_ERROR_UNINITIALIZED

nvmlReturn_t nvmlInit(void) {
  if (!setting("DOUBLE_NVML", 1)) return NVML_ERROR_DRIVER_NOT_LOADED;
  started = 1;
  slowReadings = setting("DOUBLE_THROTTLED", 0);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlSystemGetDriverVersion(char *version, unsigned int size) {
  REQUIRE_STARTED();
  snprintf(version, size, "999.1.2");
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *device) {
  REQUIRE_STARTED();
  const char *known = "GPU-a0a1a2a3-a4a5-a6a7-a8a9-aaabacadae";
  if (strncmp(uuid, known, strlen(known))) return NVML_ERROR_NOT_FOUND;
  *device = (nvmlDevice_t)&started;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned int *mhz) {
  *mhz = 2000;
  return device && type == NVML_CLOCK_SM ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned int *mhz) {
  if (device && type == NVML_CLOCK_MEM) {
    *mhz = 2600;
    return NVML_SUCCESS;
  }
  *mhz = slowReadings-- > 0 ? 1000 : 1900;
  return device && type == NVML_CLOCK_SM ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
}

// The counter moves every 20 ms, as if the GPU drew a steady power.
nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t device, unsigned long long *energy) {
  int watts = setting("DOUBLE_WATTS", 300);
  if (!device) return NVML_ERROR_INVALID_ARGUMENT;
  if (watts < 0) return NVML_ERROR_NOT_SUPPORTED;
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  *energy = (now.tv_sec * 1000ull + now.tv_nsec / 20000000 * 20) * watts;
  return NVML_SUCCESS;
}

// The GPU is always at its power cap, which alone is no throttling.
nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t device, unsigned long long *reasons) {
  *reasons = nvmlClocksEventReasonSwPowerCap;
  return device ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses(nvmlDevice_t device, unsigned int *count, nvmlProcessInfo_t *list) {
  if (!device) return NVML_ERROR_INVALID_ARGUMENT;
  unsigned int room = *count;
  *count = setting("DOUBLE_OTHERS", 0) + (getenv(HAS_CONTEXT) != NULL);
  if (*count > room) return NVML_ERROR_INSUFFICIENT_SIZE;
  // As in a container, no ID is the caller's own.
  for (unsigned int i = 0; i < *count; i++) list[i] = (nvmlProcessInfo_t){.pid = 1};
  return NVML_SUCCESS;
}
