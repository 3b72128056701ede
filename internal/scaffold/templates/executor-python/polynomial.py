"""The function to tune. Replace it with your own."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]


def make_arguments(seed: int, N: int) -> tuple[Vector, Vector]:
    """Takes the data's seed, and whichever constants it names."""
    random = np.random.default_rng(seed)
    return random.random(N), random.random(12)


def evaluate(x: Vector, coefficients: Vector, *, chunk: int, in_place: bool) -> Vector:
    """Takes the arguments, and then the parameters by name. Small chunks stay in the cache."""
    y = np.zeros_like(x)
    for start in range(0, len(x), chunk):
        part, total = x[start : start + chunk], y[start : start + chunk]
        for coefficient in coefficients:
            if in_place:
                total *= part
                total += coefficient
            else:
                total[:] = total * part + coefficient
    return y
