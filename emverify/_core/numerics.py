"""Tolerances and the small pieces of linear algebra that every layer uses."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.intp]

EPS = float(np.finfo(float).eps)
CACHE_LINE = 64  # bytes

# Each is multiplied by one plus the size of the terms compared (see `scaled`).
ALGEBRAIC = 1e-12  # identities and descent: a few thousand roundings
CRITICALITY = 1e-10  # the residual that an M step promises
FIRST_DIFFERENCE = 1e-7  # a derivative taken from function values
LOCATED = 1e-6  # a minimiser located from function values, which are flat to sqrt(EPS)
SECOND_DIFFERENCE = 1e-5  # a second derivative taken from function values
FEASIBLE = 1e-8  # how far off a set a given point may lie: about what eight printed digits allow
SETTLED = 1e-13  # Newton's last step, squared: it leaves a residual of about that, far below CRITICALITY
TIED = 64 * EPS  # two values of a step's objective that rounding cannot tell apart
RANK_ROUNDINGS = 1000  # a singular value within this many of zero is taken for it: rows may be computed ones


def scaled(tolerance: float, *terms: Any) -> float:
    """`tolerance` times one plus the size of the terms whose rounding it must absorb."""
    return tolerance * (1 + sum(float(np.max(np.abs(term), initial=0)) for term in terms))


def aligned_zeros(*shape: int) -> Array:
    """Zeros that start on a cache line, since a vector that straddles two takes twice as long to load."""
    size = math.prod(shape)
    memory = np.zeros(size + CACHE_LINE // 8)
    return memory[-memory.ctypes.data % CACHE_LINE // 8 :][:size].reshape(shape)


def has_cholesky(matrices: Array) -> bool:
    """Whether a symmetric matrix, or each of a stack, is positive definite as far as doubles can tell."""
    try:
        np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        return False
    return True


def row_space(rows: Array, units: Array | None = None) -> Array:
    """Orthonormal columns that span the rows. `units` is the size of the data behind each column."""
    units = np.ones(rows.shape[1]) if units is None else np.where(units > 0, units, 1)
    _, values, directions = np.linalg.svd(rows / units, full_matrices=False)
    rank = int((values > values.max(initial=1) * max(*rows.shape, RANK_ROUNDINGS) * EPS).sum())
    if rank == rows.shape[1]:
        return np.eye(rank)
    return np.linalg.qr((directions[:rank] * units).T)[0]


def complement(basis: Array) -> Array:
    """Orthonormal columns that span what the independent columns of `basis` leave out."""
    return np.linalg.qr(basis, mode="complete")[0][:, basis.shape[1] :]
