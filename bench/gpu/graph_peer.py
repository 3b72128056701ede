"""Time a benchmark's graph with another library, and print the medians in milliseconds as JSON.

Usage: graph_peer.py numpy|torch PIPELINE

PyTorch runs on a GPU if it has one. Its "eager" products are the vendor's library's.
"""

import json
import statistics
import sys
import time
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

Run = Callable[[], object]
Inputs = dict[str, tuple[str, list[int]]]
RUNS = 9


def median_ms(run: Run) -> float:
    run()
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        run()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def function_of(expression: str, inputs: Inputs, operators: dict[str, Any]) -> Any:
    return eval(f"lambda {', '.join(inputs)}: {expression}", operators)


def with_numpy(expression: str, inputs: Inputs) -> dict[str, float]:
    import numpy as np

    def softmax(x: Any) -> Any:
        powers = np.exp(x - x.max(-1, keepdims=True))
        return powers / powers.sum(-1, keepdims=True)

    def rmsnorm(x: Any, w: Any) -> Any:
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * w

    def conv2d(x: Any, w: Any, padding: int) -> Any:
        padded = np.pad(x, [(0, 0)] * 2 + [(padding, padding)] * 2)
        windows = np.lib.stride_tricks.sliding_window_view(padded, w.shape[2:], (2, 3))  # type: ignore[call-overload,unused-ignore]
        return np.tensordot(w, windows, ((1, 2, 3), (1, 4, 5))).swapaxes(0, 1)

    operators = {
        # NumPy has no erf, so it gets the cheaper approximation by tanh.
        "gelu": lambda x: 0.5 * x * (1 + np.tanh(x * (0.7978845608 + 0.0356774081 * x * x))),
        "relu": lambda x: np.maximum(x, 0),
        "softmax": softmax,
        "rmsnorm": rmsnorm,
        "layernorm": lambda x, w, b: rmsnorm(x - x.mean(-1, keepdims=True), w) + b,
        "matmul": np.matmul,
        "conv2d": conv2d,
        "attention": lambda q, k, v: softmax((q * q.shape[-1] ** -0.5) @ k.swapaxes(-1, -2)) @ v,
    }
    random = np.random.default_rng(0)
    arrays = [random.uniform(-1, 1, shape).astype(kind) for kind, shape in inputs.values()]
    if expression in inputs:
        copy = np.empty_like(arrays[0])
        return {"numpy": median_ms(lambda: np.copyto(copy, arrays[0]))}
    function = function_of(expression, inputs, operators)
    return {"numpy": median_ms(lambda: function(*arrays))}


def with_torch(expression: str, inputs: Inputs) -> dict[str, float]:
    import torch
    from torch.nn import functional

    operators = {
        "gelu": functional.gelu,
        "relu": functional.relu,
        "softmax": lambda x: functional.softmax(x, -1),
        "rmsnorm": lambda x, w: functional.rms_norm(x, w.shape, w, 1e-5),
        "layernorm": lambda x, w, b: functional.layer_norm(x, w.shape, w, b),
        "matmul": torch.matmul,
        "conv2d": functional.conv2d,
        "attention": functional.scaled_dot_product_attention,
    }
    gpu = torch.cuda.is_available()

    def timed(run: Run) -> float:
        if not gpu:
            return median_ms(run)
        import triton.testing

        return float(triton.testing.do_bench(run, return_mode="median"))

    device = "cuda" if gpu else "cpu"
    tensors = [2 * torch.rand(shape, dtype=getattr(torch, kind), device=device) - 1 for kind, shape in inputs.values()]
    eager = function_of(expression + ".clone()" * (expression in inputs), inputs, operators)
    compiled = torch.compile(eager)
    return {"eager": timed(lambda: eager(*tensors)), "compiled": timed(lambda: compiled(*tensors))}


def main() -> None:
    library, path = sys.argv[1:]
    pipeline = tomllib.loads(Path(path).read_text())
    graph, constants = pipeline["graph"], pipeline["constants"]
    inputs = {name: (t["type"], [constants.get(n, n) for n in t["shape"]]) for name, t in graph["inputs"].items()}
    (statement,) = graph["ops"]
    print(json.dumps({"numpy": with_numpy, "torch": with_torch}[library](statement.removeprefix("y = "), inputs)))


if __name__ == "__main__":
    main()
