"""Compares outputs with only the operators that NumPy, PyTorch and CuPy share, so arrays stay on their device."""

import cmath
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

# By a part of the type's name. They leave room for adding in another order, but not for a missed term.
_TOLERANCES = {"bfloat16": 2e-2, "float16": 4e-3, "float32": 1e-4, "complex64": 1e-4, "float": 1e-9, "complex": 1e-9}

Outputs = dict[str, Any]


@dataclass
class Difference:
    message: str
    # Wrong outputs that agree with each other have close signatures.
    signature: list[float]


def leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Yields the arrays, numbers and strings in a value. Other objects are not compared."""
    if _is_array(value):
        yield name, value.detach() if hasattr(value, "detach") else value
    elif isinstance(value, (int, float, complex, str, bytes)):
        yield name, value
    elif isinstance(value, (Mapping, list, tuple)):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from leaves(f"{name}[{key!r}]", item)


def poison(result: Any) -> None:
    """Fills returned arrays with NaN. An allocator would otherwise hand the right answer to the next run."""
    for _, value in leaves("", result):
        if _is_array(value) and _tolerance(value):
            with suppress(TypeError, ValueError, RuntimeError):  # it is read-only
                value[...] = math.nan


def has_nan(value: Any) -> bool:
    return _any(_is_nan(value))


def is_zero(value: Any) -> bool:
    return not _any(value != 0)


def differ(got: Outputs, want: Outputs, atol: float | None, rtol: float | None) -> Difference | None:
    for name in sorted(got.keys() ^ want.keys()):
        return Difference(f"{name} is {'missing' if name in want else 'not in the reference'}", [len(got)])
    for name, wanted in want.items():
        found = got[name]
        shapes = [tuple(getattr(value, "shape", ())) for value in (found, wanted)]
        if shapes[0] != shapes[1]:
            return Difference(f"{name} has the shape {shapes[0]}, not {shapes[1]}", [math.prod(shapes[0])])
        if not _any(found != wanted):
            continue
        relative = max(_tolerance(found), _tolerance(wanted)) if rtol is None else rtol
        compare = _differ_arrays if shapes[0] else _differ_scalars
        if difference := compare(name, found, wanted, atol, relative):
            return difference
    return None


def _differ_scalars(name: str, got: Any, want: Any, atol: float | None, rtol: float) -> Difference | None:
    got, want = (value.item() if _is_array(value) else value for value in (got, want))
    if isinstance(got, (str, bytes)) or isinstance(want, (str, bytes)):
        return Difference(f"{name} is {got!r:.60}, not {want!r:.60}", [0])
    if has_nan(got) and has_nan(want):
        return None
    if cmath.isfinite(want) and abs(got - want) <= (atol or 0) + rtol * abs(want):
        return None
    return Difference(f"{name} is {got}, not {want}", [1, abs(got)])


def _differ_arrays(name: str, got: Any, want: Any, atol: float | None, rtol: float) -> Difference | None:
    shape, got, want = tuple(want.shape), got.reshape(-1), want.reshape(-1)
    wrong = (got != want) & ~(_is_nan(got) & _is_nan(want))
    if rtol or atol:
        wide_got, wide_want = _widen(got), _widen(want)
        size = abs(wide_want)
        finite = size < math.inf
        if atol is None:
            # A result near zero carries the rounding of the larger terms in it.
            atol = rtol * float(size[finite].sum()) / max(1, int(finite.sum()))
        wrong &= ~(finite & (abs(wide_got - wide_want) <= atol + rtol * size))
    count = int(wrong.sum())
    if count == 0:
        return None
    first = int((wrong * 1).argmax())
    index = ", ".join(str(first // math.prod(shape[axis + 1 :]) % size) for axis, size in enumerate(shape))
    values = abs(_widen(got[wrong]))
    return Difference(
        f"{name}[{index}] is {got[first].item()}, not {want[first].item()}; {count} of {len(got)} elements differ",
        [count, float(values[values < math.inf].sum())],
    )


def _is_array(value: Any) -> bool:
    return all(hasattr(value, name) for name in ("dtype", "shape", "reshape", "item"))


def _is_nan(value: Any) -> Any:
    return value != value  # noqa: PLR0124


def _any(truth: Any) -> bool:
    return bool(truth.any() if _is_array(truth) else truth)


def _tolerance(value: Any) -> float:
    kind = str(getattr(value, "dtype", type(value).__name__))
    return next((tolerance for part, tolerance in _TOLERANCES.items() if part in kind), 0)


def _widen(array: Any) -> Any:
    if "complex" in str(array.dtype):
        return array
    return array.double() if hasattr(array, "double") else array.astype("float64")
