"""Gaussian vectors given linear functions of them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from emverify._core.limits import MAX_ENTRIES
from emverify._core.numerics import Array, complement, row_space
from emverify._core.validation import check_size
from emverify.families import Family, FullGaussian, Gaussian
from emverify.families.family import Derived
from emverify.families.gaussian import Slices
from emverify.families.spans import joint_span
from emverify.missing.observation import equal_rows
from emverify.smooth import Quadratic

MAX_PATTERN_PRODUCTS = 10**9  # in one E step, which then takes about a second
MAX_DEVIATIONS = 10**4  # natural parameters lose the square of this: half of the digits


def require_near_zero(family: Gaussian | FullGaussian, matrix: Array, values: Array, name: str) -> None:
    """Refuse data so far from zero that the likelihood would be lost in the rounding of `ψ_y − ψ`."""
    if isinstance(family, FullGaussian) and family.centred:
        return
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    spread = (high - low) / 2
    if isinstance(family, Gaussian):
        spread = np.maximum(spread, np.sqrt((matrix @ family.covariance * matrix).sum(axis=1)))
    far = (spread > 0) & (np.abs(low + high) / 2 > MAX_DEVIATIONS * spread)
    if far.any():
        column = int(far.argmax())
        centre = (low[column] + high[column]) / 2
        raise ValueError(
            f"{name} has column {column} at {abs(centre) / spread[column]:.3g} times its spread from zero, "
            f"and the limit is {MAX_DEVIATIONS:,}: rounding would swamp the likelihood. "
            f"Subtract {centre:.9g} from it"
        )


def given_slices(family: Gaussian | FullGaussian, matrix: Array, values: Array, name: str) -> Family:
    """The conditional family of a Gaussian. Rows with the same entries seen share their sums."""
    seen = ~np.isnan(values)
    order, starts = equal_rows(np.packbits(seen, axis=1))
    most = min(MAX_ENTRIES // matrix.shape[1] ** 2, MAX_PATTERN_PRODUCTS // family.dimension**2)
    check_size(name, len(starts), most, "patterns of missing entries")
    cut = _axis_slices if np.array_equal(matrix, np.eye(matrix.shape[1])) else _slices
    groups = np.split(order, starts[1:])
    parts = (cut(matrix, seen[rows[0]], values[rows], len(rows) / len(values)) for rows in groups)
    slices, log_jacobians = zip(*parts, strict=True)
    if isinstance(family, FullGaussian):
        return _full(family, slices, sum(log_jacobians))
    return _known(family, slices, sum(log_jacobians))


def _axis_slices(axes: Array, seen: Any, values: Array, share: float) -> tuple[Slices, float]:
    """`_slices` for hidden coordinates, which need no factorisation."""
    return Slices.through(np.where(seen, values, 0), axes[~seen].T, share), 0.0


def _slices(matrix: Array, seen: Any, values: Array, share: float) -> tuple[Slices, float]:
    """The sets where `matrix·x` has the `seen` entries of each row, and their share of the log Jacobian."""
    matrix, values = matrix[seen], values[:, seen]
    gram = matrix @ matrix.T
    slices = Slices.through(np.linalg.solve(gram, values.T).T @ matrix, complement(matrix.T), share)
    return slices, -share * float(np.linalg.slogdet(gram)[1]) / 2


def _known(family: Gaussian, patterns: Sequence[Slices], constant: float) -> Family:
    """With the covariance known, ψ_y is a quadratic, which its expansion at zero fixes."""
    integrals = [[slices.share * part for part in slices.integrate(family.precision)] for slices in patterns]
    value, mean, covariance = (np.sum(parts, axis=0) for parts in zip(*integrals, strict=True))
    log_base = -float(np.linalg.slogdet(2 * math.pi * family.covariance)[1]) / 2
    normaliser = Quadratic(covariance, mean, float(value) + log_base + constant)
    span = joint_span(slices.free[:, 1:] for slices in patterns)
    return Derived(normaliser, family.interior, span)


def _full(family: FullGaussian, patterns: Sequence[Slices], constant: float) -> Family:
    """T(a + z) − T(a) is linear in the products of a free direction z with (1, a) and with another z."""
    differences = (
        family.products(slices.free[:, None], np.vstack([row_space(slices.anchors).T, slices.free]))
        for slices in patterns
    )
    span = joint_span(rows.reshape(-1, family.dimension) for rows in differences)
    return Derived(family.conditioned(patterns, constant), family.interior, span)
