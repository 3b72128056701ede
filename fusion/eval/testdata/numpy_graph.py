"""Run graphs' statements as Python over NumPy: JSON cases in, their outputs out, as text."""

import json
import math
import sys
from functools import partial
from typing import Any

import numpy as np


class Tensor(np.ndarray):  # type: ignore[misc,type-arg,unused-ignore]
    """An array whose comparisons give 1 or 0."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array, np.float64).view(Tensor)


def softmax(x: Any) -> Any:
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def matmul(a: Any, b: Any, transpose_b: bool = False) -> Any:
    return a @ (b.swapaxes(-1, -2) if transpose_b else b)


def attention(q: Any, k: Any, v: Any, scale: float = 0, causal: bool = False) -> Any:
    scores = matmul(q, k, True) * (scale or q.shape[-1] ** -0.5)
    if causal:
        scores = np.where(np.tri(*scores.shape[-2:]), scores, -np.inf)
    return softmax(scores) @ v


def conv2d(x: Any, w: Any, stride: Any = 1, padding: Any = 0) -> Any:
    (down, across), (above, beside) = np.broadcast_to(stride, 2), np.broadcast_to(padding, 2)
    padded = np.pad(x, ((0, 0), (0, 0), (above, above), (beside, beside)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, w.shape[2:], (2, 3))  # type: ignore[call-overload,unused-ignore]
    return np.einsum("nchwrs,fcrs->nfhw", windows[:, :, ::down, ::across], w)


def layernorm(x: Any, w: Any = 1, b: Any = 0, eps: float = 1e-5) -> Any:
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + eps) * w + b


erf = np.vectorize(math.erf, otypes=[float])
FUNCTIONS: dict[str, Any] = {
    **{name: getattr(np, name) for name in ("abs", "exp", "log", "sqrt", "sin", "cos", "tanh", "square")},
    **{name: getattr(np, name) for name in ("maximum", "minimum", "where")},
    **{name: partial(getattr(np, name), axis=-1, keepdims=True) for name in ("sum", "mean", "max")},
    **dict.fromkeys(("float16", "bfloat16", "float32", "float64"), np.copy),
    **{f.__name__: f for f in (softmax, matmul, attention, conv2d, layernorm)},
    "erf": erf,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "relu": lambda x: np.maximum(x, 0),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "silu": lambda x: x / (1 + np.exp(-x)),
    "gelu": lambda x: 0.5 * x * (1 + erf(x * 0.5**0.5)),
    "gelu_tanh": lambda x: 0.5 * x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))),
    "rmsnorm": lambda x, w=1, eps=1e-5: x / np.sqrt((x * x).mean(-1, keepdims=True) + eps) * w,
}


def on_tensors(f: Any) -> Any:
    return lambda *args, **settings: np.asarray(f(*map(np.asarray, args), **settings)).view(Tensor)


np.seterr(all="ignore")
results = []
for case in json.load(sys.stdin):
    names = {name: on_tensors(f) for name, f in FUNCTIONS.items()}
    names |= {t["Name"]: np.reshape(t["Data"], t["Shape"]).view(Tensor) for t in case["Inputs"]}
    exec("\n".join(case["Ops"]), names)  # noqa: S102 - Python itself is the other parser.
    outputs = (names[name] for name in case["Outputs"])
    results.append([{"Shape": y.shape, "Data": " ".join(map(repr, y.ravel().tolist()))} for y in outputs])
json.dump(results, sys.stdout)
