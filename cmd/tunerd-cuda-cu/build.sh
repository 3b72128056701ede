#!/bin/sh
# Builds the plugin against the toolkit in CUDA_HOME. Usage: build.sh OUTPUT
set -eu

output=$(realpath -m "$1")
cd "$(dirname "$0")/../.."
toolkit=${CUDA_HOME:-/usr/local/cuda}
for target in "$toolkit"/targets/*; do
	if [ -f "$target/include/cuda.h" ]; then toolkit=$target; fi
done
if [ ! -f "$toolkit/include/cuda.h" ]; then
	echo "no cuda.h under $toolkit; install the CUDA toolkit 12 or 13, or set CUDA_HOME" >&2
	exit 1
fi

# Lazy binding lets the plugin start on a driver that lacks calls it never makes.
CGO_ENABLED=1 \
	CGO_CFLAGS="-O2 -Wno-deprecated-declarations '-I$PWD/backends/cuda/driver/gorgonia/overlay' '-I$toolkit/include'" \
	CGO_LDFLAGS="'-L$toolkit/lib/stubs' '-L$toolkit/lib64/stubs'" \
	go build -tags cu,netgo,osusergo -ldflags='-s -w -extldflags=-Wl,-z,lazy' -o "$output" ./cmd/tunerd-cuda-cu
