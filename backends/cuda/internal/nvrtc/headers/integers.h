// The integer types and limits of 64-bit Linux.
#ifndef TUNERD_INTEGERS_H
#define TUNERD_INTEGERS_H

#define TUNERD_INTEGER(name, type) \
  typedef signed type name##_t;    \
  typedef unsigned type u##name##_t; \
  namespace std { using ::name##_t; using ::u##name##_t; }
TUNERD_INTEGER(int8, char)
TUNERD_INTEGER(int16, short)
TUNERD_INTEGER(int32, int)
TUNERD_INTEGER(int64, long)
TUNERD_INTEGER(intptr, long)
TUNERD_INTEGER(intmax, long)
#undef TUNERD_INTEGER

// libcu++ defines the same macros, and each may come first.
#pragma nv_diag_suppress 47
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
#define INT64_MAX 9223372036854775807L
#define UINT64_MAX 18446744073709551615UL
#define SIZE_MAX UINT64_MAX
#define INT32_C(value) value
#define UINT32_C(value) value##U
#define INT64_C(value) value##L
#define UINT64_C(value) value##UL

#define CHAR_BIT 8
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-INT_MAX - 1)
#define INT_MAX 2147483647
#define UINT_MAX 4294967295U
#define LONG_MIN (-LONG_MAX - 1)
#define LONG_MAX 9223372036854775807L
#define ULONG_MAX 18446744073709551615UL
#define LLONG_MIN (-LLONG_MAX - 1)
#define LLONG_MAX 9223372036854775807LL
#define ULLONG_MAX 18446744073709551615ULL

#endif
