"""Sums of products along rows, from `start` to `stop`, which are multiples of a vector's length.

They take two rows by four at a time, whose eight sums keep the multipliers busy and share their loads. At
these shapes BLAS takes two or three times as long.
"""

from typing import Any

from emverify._core import lanes
from emverify._core.kernels.modes import algebraic, inlined
from emverify._core.numerics import Array
from emverify._core.vectors import SHORT

ROWS = 4


@inlined
def _add(sums: Any, factor: Array, rows: Any) -> Any:
    return (
        sums[0] + factor * rows[0],
        sums[1] + factor * rows[1],
        sums[2] + factor * rows[2],
        sums[3] + factor * rows[3],
    )


@inlined
def _totals(sums: Any) -> Any:
    return lanes.total(sums[0]), lanes.total(sums[1]), lanes.total(sums[2]), lanes.total(sums[3])


@inlined
def _two_by_four(
    left: Array, a: int, b: int, right: Array, first: int, last: int, start: int, stop: int
) -> Any:
    """Rows a and b of `left`, each with four of `right` from `first`. Row `last` stands in for later ones."""
    zero = lanes.repeat_short(0.0)
    with_a = with_b = zero, zero, zero, zero
    for i in range(start, stop, SHORT):
        rows = (
            lanes.load_short(right, first, i),
            lanes.load_short(right, min(first + 1, last), i),
            lanes.load_short(right, min(first + 2, last), i),
            lanes.load_short(right, min(first + 3, last), i),
        )
        with_a = _add(with_a, lanes.load_short(left, a, i), rows)
        with_b = _add(with_b, lanes.load_short(left, b, i), rows)
    return _totals(with_a), _totals(with_b)


@algebraic
def average_twice(atoms: Array, weights: Array, start: int, stop: int, first: Array, second: Array) -> None:
    """The means with rows 0 and 1 of `weights`."""
    n = len(atoms) - 1
    for j in range(0, n, ROWS):
        with_first, with_second = _two_by_four(weights, 0, 1, atoms, j, n - 1, start, stop)
        for k in range(j, min(j + ROWS, n)):
            first[k], second[k] = with_first[k - j], with_second[k - j]


@inlined
def _add_to_triangle(matrix: Array, j: int, first: int, factor: float, totals: Any) -> None:
    for k in range(first, min(first + ROWS, j + 1)):
        matrix[j, k] = matrix[k, j] = matrix[j, k] + factor * totals[k - first]


@algebraic
def add_outer_products(columns: Array, stop: int, factor: float, matrix: Array) -> None:
    """Those of the columns without their last row."""
    for j in range(len(columns) - 2, -1, -2):
        for k in range(0, j + 1, ROWS):
            row, above = _two_by_four(columns, j, max(j - 1, 0), columns, k, j, 0, stop)
            _add_to_triangle(matrix, j, k, factor, row)
            _add_to_triangle(matrix, j - 1, k, factor, above)
