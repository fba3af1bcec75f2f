"""Linear functions of the complete data, hidden coordinates among them."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from emverify.families import Family, Finite, FullGaussian, Gamma, Gaussian, Poisson
from emverify.families.family import Derived
from emverify.families.gaussian import Slices, gaussian_integral
from emverify.missing.grouped import observe_sets
from emverify.missing.observation import Observation, blend, rows_of, unsupported
from emverify.missing.totals import observe_totals
from emverify.numerics import FEASIBLE, Array, complement, row_space
from emverify.smooth import Quadratic, Taylor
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
    parts = []
    for index, seen in enumerate(patterns):
        rows = values[which.ravel() == index][:, seen]
        parts.append((len(rows) / len(values), None, _sliced(family, matrix[seen], rows)))
    return Observation(family, blend(family, parts), float(len(values)))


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


def _sliced(family: Gaussian | FullGaussian, matrix: Array, values: Array) -> Family:
    """The family conditioned on `matrix·x = y`, averaged over the rows `y` of `values`."""
    gram = matrix @ matrix.T
    anchors = np.linalg.solve(gram, values.T).T @ matrix
    centred = anchors - anchors.mean(axis=0)
    slices = Slices(complement(matrix.T), anchors.mean(axis=0), centred.T @ centred / len(anchors))
    log_jacobian = -float(np.linalg.slogdet(gram)[1]) / 2
    if isinstance(family, FullGaussian):
        expand = partial(_shifted_taylor, family, slices, log_jacobian)
        return Derived(expand, family.interior, _quadratic_span(family, slices.free, anchors))
    integral = gaussian_integral(family.interior, np.linalg.inv(family.covariance).astype(float), slices)
    assert integral is not None
    value, mean, _, covariance = integral
    log_base = -float(np.linalg.slogdet(2 * math.pi * family.covariance)[1]) / 2
    normaliser = Quadratic(covariance, mean, value + log_base + log_jacobian)
    return Derived(normaliser.taylor, family.interior, slices.free, normaliser.matrix)


def _shifted_taylor(family: FullGaussian, slices: Slices, constant: float, theta: Array) -> Taylor:
    value, mean, information = family.taylor_on(slices, theta)
    return value + constant, mean, information


def _quadratic_span(family: FullGaussian, free: Array, anchors: Array) -> Array:
    """T(a + z) − T(a) is linear in the products of a free direction z with (1, a) and with another z."""
    lifted = np.column_stack([np.ones(len(anchors)), anchors])
    directions = np.column_stack([np.zeros(free.shape[1]), free.T])
    partners = np.vstack([row_space(lifted).T, directions])
    return row_space(family.products(directions[:, None], partners).reshape(-1, family.dimension))
