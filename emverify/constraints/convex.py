"""Convex sets, on which Newton's method finds the global minimiser of a convex function."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from emverify._core.limits import LARGEST, MAX_ENTRIES, check_bounded, check_coordinates, with_axes
from emverify._core.numerics import CRITICALITY, FEASIBLE, TIED, Array, row_space
from emverify._core.validation import check_int, check_positive, check_size, require, set_frozen
from emverify.constraints.constraint import Constraint, Minimiser, Optimum
from emverify.smooth import Smooth
from emverify.smooth.minimise import Descent, Region, descent

# With inequalities a step may factor its equations once for each: the fourth power of the dimension.
MAX_FACED_DIMENSIONS = 200
MAX_ROWS = 2000


class Convex(Constraint):
    convex = True
    region: Region
    anchor: Array
    """Some point of the set."""

    @property
    def is_whole_space(self) -> bool:
        return not len(self.region.rows)

    def region_at(self, x: Array) -> Region:
        return self.region

    def minimiser(self, function: Smooth) -> Minimiser:
        return partial(_optimum, descent(function, self.region), function.is_convex)

    def residual(self, x: Array, gradient: Array) -> float:
        # The length of a projected gradient step.
        return math.dist(x, self._project(x - gradient))

    def starting_point(self, near: Array) -> Array:
        return near if self._violation(near) <= TIED else self._project(near)

    def _contains(self, x: Array) -> bool:
        return self._violation(x) <= FEASIBLE

    def _violation(self, x: Array) -> float:
        from emverify._core.kernels.quadratic import violation

        return violation(*self.region, x)

    def _projection_start(self, x: Array) -> Array:
        return self.anchor

    def _bound_by(self, rows: Array, limits: Array, equalities: int, anchor: Array, bounded: bool) -> None:
        """Become the polyhedron `rows·x ≤ limits`, whose first rows are equalities."""
        lengths = np.linalg.norm(rows, axis=1)
        packed = np.column_stack([rows, limits])[lengths > 0] / lengths[lengths > 0, None]
        region = Region(np.ascontiguousarray(packed), int((lengths[:equalities] > 0).sum()))
        set_frozen(self, dimension=rows.shape[1], region=region, anchor=anchor, bounded=bounded)


def _optimum(descend: Descent, is_global: bool, start: Array, tilt: Array) -> Optimum:
    point = descend(start, tilt)
    return Optimum([] if math.isnan(point[0]) else [point], is_global)


@dataclass(frozen=True, eq=False)
class Unconstrained(Convex):
    """All points with `dimension` entries. It is the default."""

    dimension: int

    def __post_init__(self) -> None:
        n = check_int("dimension", self.dimension, 1, MAX_ENTRIES)
        set_frozen(self, dimension=n, region=Region.everywhere(n), anchor=np.zeros(n), bounded=False)

    def _project(self, x: Array) -> Array:
        return x


@dataclass(frozen=True, eq=False)
class Box(Convex):
    """`lower ≤ θ ≤ upper`, entry by entry. A bound may be infinite, or one number for every entry.

    Raises `ValueError` if it is empty.
    """

    lower: Array
    upper: Array

    def __post_init__(self) -> None:
        lower, upper = _bound("lower", self.lower), _bound("upper", self.upper)
        size = len(lower) if np.ndim(self.lower) else len(upper)
        lower = np.full(size, lower)
        upper = (
            check_bounded("upper", upper, (size,), infinite=True)
            if np.ndim(self.upper)
            else np.full(size, upper)
        )
        open_enough = (lower <= upper) & (lower < np.inf) & (upper > -np.inf)
        require("lower", lower, open_enough, "must leave room below upper, or the box is empty")
        set_frozen(self, lower=lower, upper=upper)
        pinned = lower == upper
        below, above = np.isfinite(upper) & ~pinned, np.isfinite(lower) & ~pinned
        axes = np.eye(len(lower))
        self._bound_by(
            np.vstack([axes[pinned], axes[below], -axes[above]]),
            np.concatenate([upper[pinned], upper[below], -lower[above]]),
            int(pinned.sum()),
            np.zeros(len(lower)).clip(lower, upper),
            bool(np.isfinite([lower, upper]).all()),
        )

    def _project(self, x: Array) -> Array:
        return x.clip(self.lower, self.upper)


def _bound(name: str, value: Any) -> Array:
    bound = check_bounded(name, with_axes(name, value, 1), (None,), infinite=True)
    check_size(name, len(bound), MAX_FACED_DIMENSIONS, "dimensions")
    return bound


@dataclass(frozen=True, eq=False)
class Affine(Convex):
    """`matrix·θ = values`. A flat list and a number are one equation.

    Equations may repeat each other. Raises `ValueError` if they contradict.
    """

    matrix: Array
    values: Array

    def __post_init__(self) -> None:
        matrix = _equations(self.matrix)
        values = check_bounded("values", with_axes("values", self.values, 1), (len(matrix),))
        set_frozen(self, matrix=matrix, values=values)
        rows, limits = _balanced(matrix, values, "values")
        anchor = np.linalg.lstsq(rows, limits)[0].astype(float)
        if np.abs(rows @ anchor - limits).max() > FEASIBLE * (1 + np.abs(limits).max()):
            raise ValueError("matrix and values give an empty set: the equations contradict each other")
        normals = row_space(rows).T
        self._bound_by(normals, normals @ anchor, len(normals), anchor, len(normals) == len(anchor))


@dataclass(frozen=True, eq=False)
class Polytope(Convex):
    """`matrix·θ ≤ limits`, with equality in the first `equalities` rows. It need not be bounded.

    A flat list and a number are one row. Raises `ValueError` if it is empty.
    """

    matrix: Array
    limits: Array
    equalities: int = 0

    def __post_init__(self) -> None:
        matrix = _equations(self.matrix)
        check_size("matrix", matrix.shape[1], MAX_FACED_DIMENSIONS, "dimensions")
        limits = check_bounded("limits", with_axes("limits", self.limits, 1), (len(matrix),))
        equalities = check_int("equalities", self.equalities, 0)
        if equalities > len(matrix):
            raise ValueError(f"equalities is {equalities}, but matrix has only {len(matrix)} rows")
        set_frozen(self, matrix=matrix, limits=limits, equalities=equalities)
        rows, limits = _balanced(matrix, limits, "limits")
        # `bounded` only spares a run the test for an escape, so False is always safe.
        self._bound_by(rows, limits, equalities, _some_point(rows, limits, equalities), bounded=False)


def _equations(matrix: Any) -> Array:
    checked = check_coordinates("matrix", with_axes("matrix", matrix, 2), (None, None))
    check_size("matrix", len(checked), MAX_ROWS, "rows")
    return checked


def _balanced(matrix: Array, sides: Array, name: str) -> tuple[Array, Array]:
    """Each row scaled to a largest entry of 1, since tolerances of linear solvers are absolute."""
    sizes = np.abs(matrix).max(axis=1)
    sizes[sizes == 0] = 1
    require(
        name, sides, np.abs(sides) <= LARGEST * sizes, f"must not exceed {LARGEST:g} times its row of matrix"
    )
    return matrix / sizes[:, None], sides / sizes


def _some_point(rows: Array, limits: Array, equalities: int) -> Array:
    origin = np.zeros(rows.shape[1])
    if (limits >= 0).all() and not limits[:equalities].any():
        return origin
    from scipy.optimize import linprog

    # linprog's tolerance is absolute, and a large point's is relative: its rounding is too.
    for unit in 1.0, max(np.abs(limits).max(), 1.0):
        found = linprog(
            origin,
            A_ub=rows[equalities:],
            b_ub=limits[equalities:] / unit,
            A_eq=rows[:equalities],
            b_eq=limits[:equalities] / unit,
            bounds=(None, None),
            options={"primal_feasibility_tolerance": CRITICALITY},
        )
        if found.x is not None:
            point = unit * np.array(found.x)
            excess = rows @ point - limits
            excess[:equalities] = np.abs(excess[:equalities])
            if (excess <= FEASIBLE * (1 + np.abs(rows) @ np.abs(point))).all():
                return point
    raise ValueError("matrix and limits give an empty set: the inequalities contradict each other")


@dataclass(frozen=True, eq=False)
class Ball(Convex):
    """`|θ − centre| ≤ radius`, in the Euclidean norm."""

    centre: Array
    radius: float

    def __post_init__(self) -> None:
        from emverify._core.kernels.quadratic import BALL

        centre = check_coordinates("centre", self.centre, (None,))
        radius = float(check_positive("radius", check_bounded("radius", self.radius, ())))
        region = Region(np.append(centre, radius)[None], BALL)
        set_frozen(self, centre=centre, radius=radius, dimension=len(centre), region=region, anchor=centre)
