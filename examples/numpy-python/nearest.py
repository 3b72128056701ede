"""Finds each point's squared distance to its nearest centre."""

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]


def make_arguments(seed: int, POINTS: int, CENTRES: int, DIMENSIONS: int) -> tuple[Matrix, Matrix]:
    """Takes the data's seed, and whichever constants it names."""
    random = np.random.default_rng(seed)
    return random.random((POINTS, DIMENSIONS)), random.random((CENTRES, DIMENSIONS))


def nearest(points: Matrix, centres: Matrix, *, method: str, rows: int) -> Matrix:
    """Takes the arguments, and then the parameters by name. Fewer rows at once keep temporaries in the cache."""
    distances = np.empty(len(points))
    for start in range(0, len(points), rows):
        block = points[start : start + rows]
        if method == "matmul":
            squares = (block**2).sum(axis=1)[:, None] - 2 * block @ centres.T + (centres**2).sum(axis=1)
        else:
            offsets = block[:, None] - centres
            squares = np.einsum("pcd,pcd->pc", offsets, offsets) if method == "einsum" else (offsets**2).sum(axis=2)
        distances[start : start + rows] = squares.min(axis=1)
    return distances
