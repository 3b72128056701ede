// The types of stdint.h. They must be those that libcu++ declares under NVRTC.
#ifndef TUNERD_INTEGERS_H
#define TUNERD_INTEGERS_H

#define TUNERD_INTEGER(name, type) \
  typedef signed type name##_t;    \
  typedef unsigned type u##name##_t; \
  namespace std { using ::name##_t; using ::u##name##_t; }
TUNERD_INTEGER(int8, char)
TUNERD_INTEGER(int16, short)
TUNERD_INTEGER(int32, int)
TUNERD_INTEGER(int64, long long)
TUNERD_INTEGER(intptr, long long)
TUNERD_INTEGER(intmax, long long)
#undef TUNERD_INTEGER

#define INT8_MIN (-128)
#define INT8_MAX 127
#define UINT8_MAX 255
#define INT16_MIN (-32768)
#define INT16_MAX 32767
#define UINT16_MAX 65535
#define INT32_MIN (-INT32_MAX - 1)
#define INT32_MAX 2147483647
#define UINT32_MAX 4294967295U
#define INT64_MIN (-INT64_MAX - 1)
#define INT64_MAX 9223372036854775807LL
#define UINT64_MAX 18446744073709551615ULL
#define SIZE_MAX ULONG_MAX
#define INT32_C(value) value
#define UINT32_C(value) value##U
#define INT64_C(value) value##LL
#define UINT64_C(value) value##ULL

#endif
