// The C++ library's templates, as libcu++ has them for the device.
#ifndef TUNERD_TEMPLATES_H
#define TUNERD_TEMPLATES_H

#include <cuda/std/limits>
#include <cuda/std/type_traits>
#include <cuda/std/utility>

namespace std {
using namespace ::cuda::std;
template <class T> constexpr const T &min(const T &a, const T &b) { return b < a ? b : a; }
template <class T> constexpr const T &max(const T &a, const T &b) { return a < b ? b : a; }
}

#endif
