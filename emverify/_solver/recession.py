"""Directions of recession: whether a maximum lies at infinity is a question of linear inequalities."""

import numpy as np
from numpy.typing import NDArray

from emverify._core.numerics import Array, complement, row_space

# The cosine below which a row counts as orthogonal to a direction. Rounding in the null space and in the
# least-squares fit stays below it while their condition numbers are under about 1e6.
ORTHOGONAL = 1e-9
MAX_PIVOTS = 30  # for each row: ten times scipy's default, since at the limit it raises an error


def recession_cone(rising: Array, level: Array) -> tuple[Array | None, NDArray[np.bool_]]:
    """A direction `d` with `level·d = 0` and `rising·d ≥ 0`, positive in as many rows as any such `d` is.

    Gives it with those rows, or None if there are none. It has unit length once each column is scaled to a
    largest entry of 1. Neither the columns' units nor the rows' lengths matter, but a column far from zero
    for its spread should be centred first. Each matrix may have no rows.
    """
    positive = np.zeros(len(rising), dtype=bool)
    units = np.abs(np.vstack([rising, level])).max(axis=0, initial=0)
    units[units == 0] = 1
    free = complement(row_space(unit_rows(level / units))) if len(level) else np.eye(len(units))
    if not free.size:
        return None, positive
    rows = unit_rows(rising / units) @ free
    movable = np.linalg.norm(rows, axis=1) > ORTHOGONAL
    rows = unit_rows(rows * movable[:, None])
    direction = np.zeros(free.shape[1])
    # Each round leaves a smaller subspace for the rows that are still level, so there are few rounds.
    while (found := _inside_cone(rows[movable & ~positive])) is not None:
        slopes = rows @ found
        # Enough of the earlier direction keeps the earlier rows positive.
        weight = 1 + 2 * (-slopes[positive] / (rows[positive] @ direction)).max(initial=0)
        direction = found + weight * direction
        positive |= slopes > ORTHOGONAL
    if not positive.any():
        return None, positive
    return free @ (direction / np.linalg.norm(direction)) / units, positive


def _inside_cone(rows: Array) -> Array | None:
    """A unit vector `d` with `rows·d ≥ 0` and some row positive, or None. The rows have unit length.

    By Stiemke's lemma there is none exactly if positive multiples of the rows sum to zero. The shortest
    sum with multiples of at least 1 is therefore zero or such a vector. This solves the linear programme
    to rounding, where a simplex code stops at 1e-7, and in a hundredth of the time.
    """
    if not len(rows):
        return None
    from scipy.optimize import nnls

    total = rows.sum(axis=0)
    multiples = nnls(rows.T, -total, maxiter=MAX_PIVOTS * max(rows.shape))[0]
    (direction,) = unit_rows((total + multiples @ rows)[None])
    slopes = rows @ direction
    return direction if slopes.min() >= -ORTHOGONAL and slopes.max() > ORTHOGONAL else None


def unit_rows(rows: Array) -> Array:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)
