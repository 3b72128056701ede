"""Time a kernel of kernels.cu with Triton's do_bench, and print the median in milliseconds.

Usage: peer.py KERNEL ELEMENTS [KERNEL ELEMENTS ...]
"""

import sys
from functools import partial
from pathlib import Path

import cupy
import triton.testing

BLOCK = 256


def main() -> None:
    module = cupy.RawModule(code=Path(__file__).with_name("kernels.cu").read_text())
    for name, text in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
        n = int(text)
        arguments = (cupy.empty(n, cupy.float32), cupy.random.random(n, cupy.float32), cupy.int64(n))
        launch = partial(module.get_function(name), (n // BLOCK,), (BLOCK,), arguments)
        print(triton.testing.do_bench(launch, return_mode="median"))


if __name__ == "__main__":
    main()
