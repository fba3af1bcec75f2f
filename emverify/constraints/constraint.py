"""What every constraint set can do."""

import math
from bisect import bisect
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from emverify._core.limits import LARGEST, check_bounded
from emverify._core.numerics import FEASIBLE, TIED, Array, scaled
from emverify._core.validation import check_array
from emverify.smooth import Quadratic, Smooth
from emverify.smooth.functions import require_smooth
from emverify.smooth.minimise import Region


class Optimum(NamedTuple):
    """The result of minimising a function over a set.

    `points` lists every minimiser found: several if they tie, and none if there is no minimum. `is_global`
    says whether it is proved that no point of the set is lower.
    """

    points: list[Array]
    is_global: bool


Minimiser = Callable[[Array, Array], Optimum]


class Constraint:
    """A closed set of points with `dimension` entries. A subclass gives `minimiser` and `residual`.

    `convex` and `bounded` say what is known of the set.
    """

    dimension: int
    convex = False
    bounded = True
    is_finite = False

    @property
    def is_whole_space(self) -> bool:
        return False

    def neighbours(self, x: Array) -> list[Array]:
        # Only of a finite set: its points that are nearest to `x`.
        raise NotImplementedError

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_projector"}  # a closure

    def region_at(self, x: Array) -> Region | None:
        # The convex piece of the set that holds `x`, if it is known to be one.
        return None

    def minimiser(self, function: Smooth) -> Minimiser:
        """The map from a start in the set and a tilt to the minimisers of `function(x) − tilt·x`.

        A run changes only the tilt from step to step, so what depends on `function` is worked out once.
        """
        raise NotImplementedError

    def residual(self, x: Array, gradient: Array) -> float:
        """How far `x` is from critical for a function with this gradient there: zero if it is critical.

        Both are float arrays, and are not checked. `Problem.residual` takes a parameter of any form.
        """
        raise NotImplementedError

    def starting_point(self, near: Array) -> Array:
        # A start for `minimiser`, made from a point that may lie off the set.
        return near

    def minimise(self, function: Smooth, near: Any) -> Optimum:
        """Minimise a `Smooth` function over the set, searching from the point of it nearest to `near`."""
        near = check_bounded("near", near, (self.dimension,))
        if require_smooth("function", function).dimension != self.dimension:
            raise ValueError(f"function has dimension {function.dimension}, but the set has {self.dimension}")
        return self.minimiser(function)(self.starting_point(near), np.zeros(self.dimension))

    @np.errstate(over="ignore", invalid="ignore")
    def project(self, x: Any) -> Array:
        """A point of the set that is nearest to `x`. On a `Surface` it may be only locally nearest."""
        return self._project(check_array("x", x, (self.dimension,)))

    def contains(self, x: Any) -> bool:
        """Whether `x` lies in the set, to about eight digits."""
        return self._contains(check_array("x", x, (self.dimension,)))

    def _project(self, x: Array) -> Array:
        found = self._projector(self._projection_start(x), x).points
        if not found:
            raise ValueError(f"x is too far from the set, for its size, to be projected: it is {x}")
        return found[0]

    def _contains(self, x: Array) -> bool:
        return bool(np.abs(x).max() <= LARGEST) and math.dist(self._project(x), x) <= scaled(FEASIBLE, x)

    def _projection_start(self, x: Array) -> Array:
        return x

    @cached_property
    def _projector(self) -> Minimiser:
        return self.minimiser(Quadratic(np.eye(self.dimension)))


def lowest(points: Sequence[Array], values: Sequence[float], tilt: Array, is_global: bool) -> Optimum:
    """The distinct points whose tilted values tie for the least, the least first."""
    ranked = sorted((i for i in range(len(points)) if math.isfinite(values[i])), key=values.__getitem__)
    if len(ranked) < 2:
        return Optimum([points[i] for i in ranked], is_global)
    level = tie_level(points[ranked[0]], values[ranked[0]], tilt)
    tied = [points[i] for i in ranked if values[i] <= level]
    return Optimum(_distinct(tied) if len(tied) > 1 else tied, is_global)


def tie_level(point: Array, value: float, tilt: Array) -> float:
    """The highest tilted value that ties with `value`, which is that of `point`."""
    return value + TIED * (1 + abs(value) + np.abs(tilt).dot(np.abs(point)))


def touching(x: Array) -> float:
    """The distance within which another point counts as `x`."""
    return FEASIBLE * (1 + math.hypot(*x))


def _distinct(points: list[Array]) -> list[Array]:
    """The first of each cluster. Points are kept in order along a line, so each meets only its neighbours."""
    line = np.cos(np.arange(1, len(points[0]) + 1))  # along no symmetry of a lattice
    line /= math.hypot(*line)
    distinct: list[Array] = []
    keys: list[float] = []
    in_order: list[Array] = []
    for point in points:
        key, radius = float(point.dot(line)), touching(point)
        near = in_order[bisect(keys, key - radius) : bisect(keys, key + radius)]
        if all(math.dist(point, other) > radius for other in near):
            distinct.append(point)
            in_order.insert(bisect(keys, key), point)
            keys.insert(bisect(keys, key), key)
    return distinct
