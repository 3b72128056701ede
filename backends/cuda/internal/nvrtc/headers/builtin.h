// Headers whose device functions NVRTC declares by itself.
#ifndef TUNERD_BUILTIN_H
#define TUNERD_BUILTIN_H

namespace std {
using ::free;
using ::malloc;
using ::memcpy;
using ::memset;
using ::printf;
using ::ptrdiff_t;
using ::size_t;
}

#endif
