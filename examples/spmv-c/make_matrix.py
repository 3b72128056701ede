"""Writes a square sparse matrix in compressed rows, vectors x, and their products y.

The same arguments always give the same .npy files. Only the standard library is used.
"""

import argparse
import random
import struct
import sys
from array import array
from pathlib import Path

# Rows are cut from this many random entries, since Python is slow to draw millions.
POOL_SIZE = 1 << 16


def save(path: Path, items: "array[int] | array[float]") -> None:
    """Writes 32-bit integers or floats as a one-dimensional .npy file."""
    order = "<" if sys.byteorder == "little" else ">"
    header = f"{{'descr': '{order}{items.typecode}4', 'fortran_order': False, 'shape': ({len(items)},), }}"
    header = header.ljust(117) + "\n"  # the data then start at byte 128
    with path.open("wb") as file:
        file.write(b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode())
        items.tofile(file)


def write_product(folder: Path, rows: int, per_row: int, vectors: int, seed: int) -> None:
    rng = random.Random(seed)
    x = array("f", (rng.random() for _ in range(rows * vectors)))
    column_pool = array("i", rng.choices(range(rows), k=POOL_SIZE))
    value_pool = array("f", (rng.random() for _ in range(POOL_SIZE)))
    products = [
        array(
            "d", (value * x[column * vectors + vector] for value, column in zip(value_pool, column_pool, strict=True))
        )
        for vector in range(vectors)
    ]

    row_starts, columns, values, y = array("i", [0]), array("i"), array("f"), array("f")
    for _ in range(rows):
        # As in real matrices, most rows are short and a few are long.
        length = min(1 + int(rng.expovariate(1 / per_row)), POOL_SIZE)
        start = rng.randint(0, POOL_SIZE - length)
        cut = slice(start, start + length)
        columns += column_pool[cut]
        values += value_pool[cut]
        row_starts.append(len(columns))
        y.extend(sum(of_vector[cut]) for of_vector in products)

    folder.mkdir(parents=True, exist_ok=True)
    save(folder / "row_starts.npy", row_starts)
    save(folder / "columns.npy", columns)
    save(folder / "values.npy", values)
    save(folder / "x.npy", x)
    save(folder / "y.npy", y)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, required=True)
    parser.add_argument("--per-row", type=int, required=True, help="the mean number of entries in a row")
    parser.add_argument("--vectors", type=int, default=1, help="how many are interleaved in x and y")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    write_product(args.folder, args.rows, args.per_row, args.vectors, args.seed)


if __name__ == "__main__":
    main()
