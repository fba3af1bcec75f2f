"""A set with several parameters of its own. No search over it is known to be global."""

import math
import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from emverify._core.limits import check_bounded, check_coordinates
from emverify._core.numerics import Array
from emverify._core.validation import check_array, check_callable, set_frozen
from emverify.constraints.constraint import Constraint, Minimiser, Optimum, lowest, touching
from emverify.constraints.convex import Box
from emverify.constraints.pullback import PulledBack
from emverify.constraints.rays import ways_on
from emverify.smooth import Quadratic, Smooth
from emverify.smooth.slopes import require_derivative

SEEDS = 256  # sampled points, which cost about as much as a few descents
NEIGHBOURS = 12  # the nearest of them, among which another sheet of the surface would show
MAX_STARTS = 4  # of descents for one purpose: to locate a point, to try other sheets or to turn about a pole
OFF_FOLD = 1e-2  # of the box's width: far enough from a fold for its slope to show
STALLED = 1e-4  # the speed, against the usual one, within about FEASIBLE of a fold


@dataclass(frozen=True, eq=False)
class Surface(Constraint):
    """The points `θ(u)` for `lower ≤ u ≤ upper`, where `chart(u)` returns `θ(u)` and its Jacobian `dθ/du`.

    A step descends from the current point and from the best of a fixed sample, and keeps the lower. No step
    is known to be global. Raises `ValueError` if differences show that the Jacobian is wrong.
    """

    chart: Callable[[Array], Any]
    lower: Array
    upper: Array

    def __post_init__(self) -> None:
        box = Box(check_array("lower", self.lower, (None,)), check_array("upper", self.upper, (None,)))
        widths = box.upper - box.lower
        inner = box.lower + widths / (math.e + np.arange(len(widths)))  # off every axis of symmetry
        result = check_callable("chart", self.chart)(inner.copy())
        if not (isinstance(result, tuple | list) and len(result) == 2):
            raise ValueError(f"chart must return a point and a Jacobian, but returned {reprlib.repr(result)}")
        n = len(check_coordinates("the point from chart", result[0], (None,)))
        jacobian = check_bounded("the Jacobian from chart", result[1], (n, box.dimension))
        complaint = "chart must return a point and its Jacobian"
        require_derivative(complaint, lambda u: self.chart(u)[0], inner, jacobian, widths)
        set_frozen(self, lower=box.lower, upper=box.upper, dimension=n)

    @cached_property
    def _box(self) -> Box:
        return Box(self.lower, self.upper)

    @cached_property
    def _seeds(self) -> tuple[Array, Array]:
        """A fixed, well-spread sample of the box (Kronecker's sequence), and its images."""
        strides = 2 ** (np.arange(1, len(self.lower) + 1) / (len(self.lower) + 1))
        seeds = self.lower + (self.upper - self.lower) * ((0.5 + np.arange(SEEDS)[:, None] * strides) % 1)
        return seeds, check_bounded(
            "the points from chart", [self.chart(u)[0] for u in seeds], (SEEDS, self.dimension)
        )

    def minimiser(self, function: Smooth) -> Minimiser:
        seeds, images = self._seeds
        untilted = np.array([function.taylor(image)[0] for image in images])
        located: dict[bytes, Array] = {}

        def minimise(start: Array, tilt: Array) -> Optimum:
            here = located.get(start.tobytes())
            starts = [self.locate(start) if here is None else here]
            sampled = untilted - images.dot(tilt)
            current = np.asarray(self.chart(starts[0])[0], float)
            if sampled.min() < function.taylor(current)[0] - current.dot(tilt):
                starts.append(seeds[sampled.argmin()])
            ends = [u for begin in starts for u in self._descend(function, tilt, begin)]
            ends += [
                u for end in ends for at in self._restarts(end) for u in self._descend(function, tilt, at)
            ]
            points = [np.array(self.chart(u)[0], float) for u in ends]
            located.clear()
            located.update({point.tobytes(): u for point, u in zip(points, ends, strict=True)})
            return lowest(
                points, [function.taylor(p)[0] - p.dot(tilt) for p in points], tilt, is_global=False
            )

        return minimise

    def locate(self, x: Array) -> Array:
        # The `u` of a point of the surface, or of a locally nearest one.
        seeds, images = self._seeds
        nearest = np.argsort(((images - x) ** 2).sum(axis=1))[:MAX_STARTS]
        tilt = self._distance.matrix.dot(x)
        ends = [u for seed in seeds[nearest] for u in self._descend(self._distance, tilt, seed)]
        return min([*ends, seeds[nearest[0]]], key=lambda u: math.dist(self.chart(u)[0], x))

    @cached_property
    def _distance(self) -> Quadratic:
        """In units of the surface's extent, so that its size changes no projection."""
        return Quadratic(np.eye(self.dimension) / max(self._extent, touching(self._seeds[1][0])) ** 2)

    @cached_property
    def _projector(self) -> Minimiser:
        minimise = self.minimiser(self._distance)
        return lambda start, x: minimise(start, self._distance.matrix.dot(x))

    def residual(self, x: Array, gradient: Array) -> float:
        u = self.locate(x)
        jacobian = np.asarray(self.chart(u)[1], float)
        # The slope in a stalled parameter is zero, whichever way the function falls.
        falls = [
            -float(gradient.dot(ray))
            for j in self._stalled(jacobian)
            for ray in ways_on(partial(self._along, u, j), u[j], self.lower[j], self.upper[j])
        ]
        slopes = [
            self._box.residual(v, gradient @ np.asarray(self.chart(v)[1])) for v in [u, *self._twins(u)]
        ]
        return max(slopes + falls)

    def _twins(self, u: Array) -> list[Array]:
        """Other parameters of the same point, where one is idle, as an angle is at a pole."""
        point, jacobian = (np.asarray(part, float) for part in self.chart(u))
        others = [
            _with(u, j, value)
            for j in self._stalled(jacobian)
            for value in np.linspace(self.lower[j], self.upper[j], MAX_STARTS)
        ]
        return [v for v in others if math.dist(self.chart(v)[0], point) <= touching(point)]

    def _restarts(self, u: Array) -> list[Array]:
        """A descent can end at a fold, or at the edge of one sheet, though the surface goes on downhill."""
        point, jacobian = (np.asarray(part, float) for part in self.chart(u))
        stalled = self._stalled(jacobian)
        if not stalled and ((self.lower < u) & (u < self.upper)).all():
            return []
        seeds, images = self._seeds
        distances = np.linalg.norm(images - point, axis=1)
        near = np.argsort(distances)[:NEIGHBOURS]
        # A sample that the tangent plane does not explain lies on another sheet.
        misses = np.linalg.norm(images[near] - point - (seeds[near] - u) @ jacobian.T, axis=1)
        restarts = list(seeds[near[misses > distances[near] / 2]][:MAX_STARTS])
        if stalled:
            nudged = u.copy()
            inwards = self.lower + self.upper - 2 * u
            nudged[stalled] += np.copysign(OFF_FOLD * (self.upper - self.lower), inwards)[stalled]
            restarts += [nudged, *self._twins(u)]
        return restarts

    def _stalled(self, jacobian: Array) -> list[int]:
        reach = np.linalg.norm(jacobian, axis=0) * (self.upper - self.lower)
        return [int(j) for j in np.flatnonzero(reach <= STALLED * self._extent)]

    @cached_property
    def _extent(self) -> float:
        return float(np.ptp(self._seeds[1], axis=0).max())

    def _along(self, u: Array, j: int, value: float) -> tuple[Array, Array]:
        point, jacobian = self.chart(_with(u, j, value))
        return point, np.asarray(jacobian)[:, j]

    def _descend(self, function: Smooth, tilt: Array, start: Array) -> list[Array]:
        pulled_back = PulledBack(self.chart, self._box, function, tilt, start)
        return self._box.minimiser(pulled_back)(start, np.zeros(len(start))).points


def _with(u: Array, j: int, value: float) -> Array:
    return np.where(np.arange(len(u)) == j, value, u)
