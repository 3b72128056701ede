"""C = A * B in half precision, for row-major square matrices whose size the blocks divide."""

from collections.abc import Callable

import torch
import triton
import triton.language as tl


@triton.jit  # type: ignore[untyped-decorator, unused-ignore]
def matmul_kernel(
    c: tl.tensor,
    a: tl.tensor,
    b: tl.tensor,
    N: tl.constexpr,
    block_m: tl.constexpr,
    block_n: tl.constexpr,
    block_k: tl.constexpr,
) -> None:
    rows = tl.program_id(0) * block_m + tl.arange(0, block_m)
    columns = tl.program_id(1) * block_n + tl.arange(0, block_n)
    depths = tl.arange(0, block_k)
    a_tile = a + rows[:, None] * N + depths[None, :]
    b_tile = b + depths[:, None] * N + columns[None, :]
    total = tl.zeros((block_m, block_n), dtype=tl.float32)
    for _ in range(0, N, block_k):
        total += tl.dot(tl.load(a_tile), tl.load(b_tile))
        a_tile += block_k
        b_tile += block_k * N
    tl.store(c + rows[:, None] * N + columns[None, :], total.to(tl.float16))


def make_arguments(seed: int, N: int) -> tuple[torch.Tensor, ...]:
    torch.manual_seed(seed)
    a, b = (torch.randn(N, N, device="cuda", dtype=torch.float16) for _ in range(2))
    return torch.zeros_like(a), a, b


def matmul(c: torch.Tensor, a: torch.Tensor, b: torch.Tensor, **config: int) -> None:
    n = len(a)
    matmul_kernel[n // config["block_m"], n // config["block_n"]](c, a, b, N=n, **config)


def reference(c: torch.Tensor, a: torch.Tensor, b: torch.Tensor) -> None:
    c.copy_(a.float() @ b.float())


def time_on_gpu(run: Callable[[], None]) -> float:
    """Times a run with CUDA events, which leaves out what Python spends on launching it."""
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    # This flushes the L2 cache, and keeps the GPU busy while the launch is queued.
    torch.zeros(1 << 28, dtype=torch.int32, device="cuda")
    start.record()
    run()
    stop.record()
    stop.synchronize()
    return float(start.elapsed_time(stop))
