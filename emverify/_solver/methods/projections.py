"""Information geometry (section 8): the data set, both Bregman projections, and Amari's em algorithm.

The divergence is `KL(p_ϑ ‖ p_θ)`, from a point ϑ of the data set to a point θ of the model.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from emverify._core.limits import check_bounded
from emverify._core.numerics import FEASIBLE, Array, complement, row_space
from emverify._core.validation import check_array, check_positive, check_type, require, set_frozen
from emverify._solver.methods.problem import Problem
from emverify.constraints import Constraint, Optimum
from emverify.families import Family, restrict
from emverify.families.family import Derived, require_minimal
from emverify.missing import Observation
from emverify.smooth import FirstOrder, Smooth, Taylor, outside
from emverify.smooth.minimise import Region, descent


def left_projection(family: Family, constraint: Constraint, point: Any, near: Any = None) -> Optimum:
    """The m step: every θ in `constraint` that minimises `KL(p_point ‖ p_θ)`.

    The search starts from the point of the set nearest to `near`, or to `point`, which must be in the domain.
    """
    point = family.point("point", point)
    start = constraint.starting_point(point if near is None else check_bounded("near", near, point.shape))
    optimum = constraint.minimiser(family)(start, family.taylor_inside("point", point)[1].copy())
    if not optimum.points:
        raise ValueError(
            f"no projection was found from {start}: give `near`, a point of the set in the domain"
        )
    return optimum


@dataclass(frozen=True, eq=False)
class DataSet:
    """The parameters ϑ under which `matrix·T` has the mean `values`, as seen in `count` observations.

    It is also a missing-data map, whose E step is the e step.
    """

    family: Family
    matrix: Array
    values: Array
    count: float = 1.0

    def __post_init__(self) -> None:
        require_minimal(self.family)
        matrix = check_array("matrix", self.matrix, (None, self.family.dimension))
        values = check_array("values", self.values, (len(matrix),))
        set_frozen(self, matrix=matrix, values=values, count=float(check_positive("count", self.count)))
        if row_space(matrix.T, np.abs(matrix).max(axis=1)).shape[1] < len(matrix):
            raise ValueError("matrix must have independent rows")
        try:
            restrict(self.family, matrix.T, self.family.interior).natural(values)
        except ValueError:
            raise ValueError(
                f"the data set is empty: values, {values}, is not strictly inside the range of means"
            ) from None

    def contains(self, theta: Any) -> bool:
        mean = self.family.mean(theta)
        slack = (
            FEASIBLE
            * np.abs(self.matrix)
            @ (np.abs(mean) + np.sqrt(self.family.information(theta).diagonal()))
        )
        return bool((np.abs(self.matrix @ mean - self.values) <= slack).all())

    def project(self, theta: Any) -> Array:
        """The right projection, or e step: the one ϑ in the set that minimises `KL(p_ϑ ‖ p_theta)`."""
        theta = self.family.point("theta", theta)
        point = self._project(theta)
        if math.isnan(point[0]):
            raise ValueError(
                f"theta has no projection: it is outside the domain, or the family is not steep: {theta}"
            )
        return point

    def condition(self, family: Family) -> Observation:
        if family is not self.family:
            raise ValueError("family must be the one that the data set was made for")
        return Observation(family, Derived(_Nearness(self), family.interior, self._hidden), self.count)

    @cached_property
    def _hidden(self) -> Array:
        return complement(self.matrix.T)

    @cached_property
    def _tilt(self) -> Array:
        """Some value of T with the observed part. Its hidden part is idle, since ϑ keeps θ's."""
        return np.linalg.pinv(self.matrix).dot(self.values)

    def _project(self, theta: Array) -> Array:
        held = np.ascontiguousarray(np.column_stack([self._hidden.T, theta @ self._hidden]))
        return descent(self.family, Region(held, len(held)))(theta, self._tilt)


class _Nearness(Smooth):
    """`ψ(θ) − KL(data set ‖ p_θ)`, which is to em what ψ_y is to EM."""

    def __init__(self, data: DataSet) -> None:
        self.data, self.family, self.dimension = data, data.family, data.family.dimension

    def value_and_gradient(self, x: Array) -> FirstOrder:
        return self._from_projection(x, self.data._project(x))

    def taylor(self, x: Array) -> Taylor:
        point, hidden = self.data._project(x), self.data._hidden
        if math.isnan(point[0]):
            return outside(len(x))
        precision = hidden.T @ np.linalg.solve(self.family.taylor(point)[2], hidden)
        return *self._from_projection(x, point), hidden @ np.linalg.solve(precision, hidden.T)

    def _from_projection(self, theta: Array, point: Array) -> FirstOrder:
        if math.isnan(point[0]):
            return outside(len(theta))[:2]
        value, mean = self.family.value_and_gradient(point)
        return value + (theta - point).dot(self.data._tilt), mean


class GapPair(NamedTuple):
    data: Array
    model: Array
    divergence: float
    fixed: bool


@dataclass(frozen=True, eq=False)
class Geometry:
    """A problem whose statistic `T = (y, z)` has an observed part, as two sets and the projections on them.

    Parameters
    ----------
    problem : Problem
        Its constraint set is the model.
    observed : list of int, optional
        The entries of T that make up y. By default y is all of T that the observation fixes.

    Raises
    ------
    ValueError
        If no part of T is observed, or the observed mean is on the edge of the range of means.
    """

    problem: Problem
    observed: Sequence[int] | None = None

    def __post_init__(self) -> None:
        check_type("problem", self.problem, Problem, "a Problem")
        set_frozen(self, data=self.data)  # so that an empty data set is refused at once

    @cached_property
    def data(self) -> DataSet:
        """The data set: the parameters under which y has the observed mean. It has `contains(theta)`."""
        family, matrix = self.problem.family, self._observed_rows()
        values = matrix @ self.problem.conditional.mean(family.interior)
        return DataSet(family, matrix, values, self.problem.count)

    @cached_property
    def em(self) -> Problem:
        """The em algorithm, for `solve`. A run's `logliks` are `−count·divergence`, which em raises."""
        return Problem(self.problem.family, self.data, self.problem.constraint)

    def right_projection(self, theta: Any) -> Array:
        """The e step: the one ϑ in the data set that minimises `KL(p_ϑ ‖ p_theta)`."""
        return self.data.project(theta)

    def left_projection(self, point: Any, near: Any = None) -> Optimum:
        """The m step: every θ in the constraint set that minimises `KL(p_point ‖ p_θ)`, as `points`.

        The search starts near `near`, or near `point`. `is_global` says whether it covered the whole set.
        """
        return left_projection(self.problem.family, self.problem.constraint, point, near)

    def expectation(self, theta: Any) -> Array:
        """ϑ_E, the E step as a point of the data set. Raises ValueError if E[T | y] is an extreme mean."""
        mean = self.problem.conditional.mean(theta)
        try:
            return self.problem.family.natural(mean)
        except ValueError:
            raise ValueError(f"theta has an E step that no parameter attains: E[T | y] is {mean}") from None

    def amari_defect(self, theta: Any) -> Array:
        """`E[T | y] − E[T]` at the right projection of θ: by how much the E step differs from the e step."""
        point = self.right_projection(theta)
        return self.problem.conditional.mean(point) - self.problem.family.mean(point)

    def meets_amari(self, theta: Any) -> bool:
        """Whether the step from θ meets Amari's condition: the defect is nothing beside T's deviation."""
        spread = np.sqrt(self.problem.family.information(self.right_projection(theta)).diagonal())
        return bool((np.abs(self.amari_defect(theta)) <= FEASIBLE * spread).all())

    def gap_pair(self, theta: Any, tol: float = 1e-6) -> GapPair:
        """θ as `model`, its right projection as `data`, and the `divergence` between them.

        The pair is `fixed` if a left projection of `data` comes back to within `tol` of θ.
        """
        theta, data = (
            check_bounded("theta", theta, (self.problem.family.dimension,)),
            self.right_projection(theta),
        )
        tol = float(check_positive("tol", tol))
        back = min(self.problem.distance(theta, point) for point in self.left_projection(data, theta).points)
        return GapPair(data, theta, self.problem.family.kl(data, theta), bool(back <= tol))

    def _observed_rows(self) -> Array:
        seen, n = self.problem.observation, self.problem.family.dimension
        if self.observed is None:
            if not seen.spare.size:
                raise ValueError("problem has no data set: no part of its statistic is observed")
            return seen.spare.T
        entries = check_array("observed", self.observed, (None,))
        require("observed", entries, np.isin(entries, range(n)), f"must be whole numbers from 0 to {n - 1}")
        rows = np.eye(n)[np.unique(entries).astype(int)]
        constant = np.abs(seen.projection[entries.astype(int)]).max(axis=1) <= FEASIBLE
        require("observed", entries, constant, "must list entries of T that the observation fixes")
        return rows
