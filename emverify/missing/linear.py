"""Linear functions of the complete data, hidden coordinates among them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from emverify.families import Family, Finite, FullGaussian, Gamma, Gaussian, Poisson
from emverify.families.family import Derived
from emverify.families.gaussian import Slices
from emverify.missing.grouped import observe_sets
from emverify.missing.observation import Observation, rows_of, unsupported
from emverify.missing.totals import observe_totals
from emverify.numerics import FEASIBLE, Array, complement, row_space
from emverify.smooth import Quadratic
from emverify.validation import numbers, settle


@dataclass(frozen=True, eq=False)
class Linear:
    """Each row of `values` is `matrix·x` for one draw, with NaN for an entry that was not seen.

    In a finite family `x` is the statistic.
    """

    matrix: Array
    values: Array

    def __post_init__(self) -> None:
        matrix = numbers("matrix", self.matrix, (None, None))
        settle(self, matrix=matrix, values=rows_of("values", self.values, len(matrix)))

    def condition(self, family: Family) -> Observation:
        if not isinstance(family, Finite | Gaussian | FullGaussian):
            unsupported(self, family, "a Finite, Gaussian or FullGaussian family")
        return observe_linear(family, numbers("matrix", self.matrix, (None, data_width(family))), self.values)


@dataclass(frozen=True, eq=False)
class Hidden:
    """Each row of `values` is one draw `x`, with NaN for its hidden coordinates."""

    values: Array

    def __post_init__(self) -> None:
        settle(self, values=rows_of("values", self.values, None))

    def condition(self, family: Family) -> Observation:
        width = data_width(family)
        values = numbers("values", self.values, (None, width), nan=True)
        if isinstance(family, Poisson | Gamma):
            return observe_totals(family, np.arange(width), values, "values")
        if not isinstance(family, Finite | Gaussian | FullGaussian):
            unsupported(self, family, "a Finite, Gaussian, FullGaussian, Poisson or Gamma family")
        return observe_linear(family, np.eye(width), values)


def data_width(family: Family) -> int:
    return family.size if isinstance(family, FullGaussian) else family.dimension


def observe_linear(family: Finite | Gaussian | FullGaussian, matrix: Array, values: Array) -> Observation:
    if isinstance(family, Finite):
        return _level_sets(family, matrix, values)
    if row_space(matrix.T, np.abs(matrix).max(axis=1)).shape[1] < len(matrix):
        raise ValueError("matrix must have independent rows, or the observation has no density")
    patterns, which = np.unique(~np.isnan(values), axis=0, return_inverse=True)
    groups = [(matrix[seen], values[which.ravel() == index][:, seen]) for index, seen in enumerate(patterns)]
    slices, log_jacobians = zip(*(_slices(*group, len(values)) for group in groups), strict=True)
    conditional = (
        _full(family, slices, sum(log_jacobians))
        if isinstance(family, FullGaussian)
        else _known(family, slices, sum(log_jacobians))
    )
    return Observation(family, conditional, float(len(values)))


def _level_sets(family: Finite, matrix: Array, values: Array) -> Observation:
    statistics = family.statistics[family.possible]
    images, slack = statistics @ matrix.T, FEASIBLE * (np.abs(statistics).max(axis=0) @ np.abs(matrix).T)
    # NaN never equals itself, so infinity stands for it while rows are compared.
    distinct, first, counts = np.unique(
        np.nan_to_num(values, nan=np.inf), axis=0, return_index=True, return_counts=True
    )
    sets = [np.flatnonzero(((np.abs(images - row) <= slack) | np.isinf(row)).all(axis=1)) for row in distinct]
    for members, row in zip(sets, first, strict=True):
        if not len(members):
            raise ValueError(
                f"the observation in row {row} is {values[row]}, which no possible outcome gives"
            )
    return observe_sets(
        family, np.concatenate(sets), [len(members) for members in sets], counts.astype(float)
    )


def _slices(matrix: Array, values: Array, count: int) -> tuple[Slices, float]:
    """The sets `matrix·x = y` for the rows `y` of `values`, and their share of the log Jacobian."""
    gram, share = matrix @ matrix.T, len(values) / count
    slices = Slices.through(np.linalg.solve(gram, values.T).T @ matrix, complement(matrix.T), share)
    return slices, -share * float(np.linalg.slogdet(gram)[1]) / 2


def _known(family: Gaussian, patterns: Sequence[Slices], constant: float) -> Family:
    """With the covariance known, ψ_y is a quadratic, which its expansion at zero fixes."""
    integrals = [[slices.share * part for part in slices.integrate(family.precision)] for slices in patterns]
    value, mean, covariance = (np.sum(parts, axis=0) for parts in zip(*integrals, strict=True))
    log_base = -float(np.linalg.slogdet(2 * math.pi * family.covariance)[1]) / 2
    normaliser = Quadratic(covariance, mean, float(value) + log_base + constant)
    span = row_space(np.vstack([slices.free[:, 1:] for slices in patterns]))
    return Derived(normaliser.taylor, family.interior, span, normaliser.matrix)


def _full(family: FullGaussian, patterns: Sequence[Slices], constant: float) -> Family:
    """T(a + z) − T(a) is linear in the products of a free direction z with (1, a) and with another z."""
    differences = [
        family.products(slices.free[:, None], np.vstack([row_space(slices.anchors).T, slices.free]))
        for slices in patterns
    ]
    span = row_space(np.vstack([rows.reshape(-1, family.dimension) for rows in differences]))
    return Derived(family.conditioned(patterns, constant), family.interior, span)
