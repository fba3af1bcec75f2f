"""Covariance matrices of a large table, a block of columns at a time and on several threads."""

from collections.abc import Callable
from functools import partial

import numpy as np

from emverify._core.kernels import products, sums
from emverify._core.numerics import Array, aligned_zeros
from emverify._core.threads import in_order
from emverify.smooth.finite import in_cache_lines

BLOCK_COLUMNS = 500  # enough that finishing each sum costs little, and few enough to stay in the cache
TASK_PRODUCTS = 2**24  # enough to be worth waking a thread for


def covariance(atoms: Array, p: Array, mean: Array) -> Array:
    """That of the statistics in `atoms`, whose outcomes have the probabilities `p` and this `mean`."""
    return outer_products(partial(sums.deviations_from_mean, atoms, p, mean), *atoms.shape)


def outer_products(fill: Callable[[int, int, Array], None], rows: int, count: int) -> Array:
    """Their sum over `count` columns, without the last row. `fill` writes those from a start to a stop."""
    width = in_cache_lines(BLOCK_COLUMNS)
    stride = width * (1 + TASK_PRODUCTS // (width * rows**2))

    def add_up(first: int) -> Array:
        total, columns = np.zeros((rows - 1, rows - 1)), aligned_zeros(rows, width)
        for start in range(first, min(first + stride, count), width):
            stop = min(start + width, count)
            fill(start, stop, columns)
            products.add_outer_products(columns, stop - start, 1.0, total)
        return total

    return sum(in_order(add_up, range(0, count, stride)), np.zeros((rows - 1, rows - 1)))
