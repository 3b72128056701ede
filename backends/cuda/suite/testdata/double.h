// A test double of the CUDA driver. It loads real cubins and enforces the driver's
// rules, but runs no kernel: it logs each launch and gives it a made-up duration.
//
// The environment sets the scene:
//   DOUBLE_LOG        the file that launches and other events are appended to
//   DOUBLE_GPUS       how many GPUs there are (1)
//   DOUBLE_SM         their compute capability (90)
//   DOUBLE_MEMORY     their memory in MiB (4096)
//   DOUBLE_VERSION    the driver's CUDA version (that of cuda.h)
//   DOUBLE_NVML       if 0, NVML does not start
//   DOUBLE_THROTTLED  how many times the clock reads low (0)
//   DOUBLE_WATTS      the power drawn (300), or -1 for a GPU with no energy counter
//   DOUBLE_OTHERS     how many other processes use each GPU (0)
//   DOUBLE_BLOCKING   if 1, launches wait for the GPU as under a profiler
// A kernel misbehaves if its module has a variable named double_faults or
// double_hangs.
#pragma once

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The driver sets this variable to tell NVML that this process uses a GPU.
#define HAS_CONTEXT "DOUBLE_HAS_CONTEXT"

static inline int setting(const char *name, int otherwise) {
  const char *value = getenv(name);
  return value ? atoi(value) : otherwise;
}

// record appends one line in one write, since several processes share the log.
static inline void record(const char *format, ...) {
  const char *path = getenv("DOUBLE_LOG");
  FILE *log = path ? fopen(path, "a") : NULL;
  if (!log) return;
  static char buffer[1 << 17];
  setvbuf(log, buffer, _IOFBF, sizeof buffer);
  va_list arguments;
  va_start(arguments, format);
  vfprintf(log, format, arguments);
  va_end(arguments);
  fputc('\n', log);
  fclose(log);
}

static inline void hex(char *into, const void *data, size_t size) {
  for (size_t i = 0; i < size; i++) sprintf(into + 2 * i, "%02x", ((const unsigned char *)data)[i]);
}
