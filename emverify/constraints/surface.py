"""A set with several parameters of its own. No search over it is known to be global."""

import math
import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from emverify._core.limits import LARGEST, check_bounded, check_coordinates
from emverify._core.numerics import FEASIBLE, TIED, Array, scaled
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
        from emverify.smooth.chord import ChordMethod

        seeds, images = self._seeds
        untilted, chord = function.tabulate(images)[0], ChordMethod(self._box.region)
        no_tilt = np.zeros(len(self.lower))
        located: dict[bytes, Array] = {}

        def minimise(start: Array, tilt: Array) -> Optimum:
            pulled_back, here = (
                PulledBack(self.chart, self._box, function, tilt),
                located.get(start.tobytes()),
            )
            if here is not None and not math.isnan((end := chord.minimise(pulled_back, here, no_tilt))[0]):
                ends = [end]
            else:
                here = self.locate(start) if here is None else here
                ends = pulled_back.descend(here)
            sampled = untilted - images.dot(tilt)
            best = sampled.argmin()
            if sampled[best] < pulled_back.value_and_gradient(here)[0]:
                ends += pulled_back.descend(seeds[best])
            ends += [u for end in ends for at in self._restarts(end) for u in pulled_back.descend(at)]
            points = [np.array(self.chart(u)[0], float) for u in ends]
            located.clear()
            located.update({point.tobytes(): u for point, u in zip(points, ends, strict=True)})
            values = [function.value_and_gradient(point)[0] - point.dot(tilt) for point in points]
            return lowest(points, values, tilt, is_global=False)

        return minimise

    def locate(self, x: Array) -> Array:
        # The `u` of a point of the surface, or of a locally nearest one.
        seeds, images = self._seeds
        nearest = np.argsort(((images - x) ** 2).sum(axis=1))[:MAX_STARTS]
        distance = PulledBack(self.chart, self._box, self._distance, self._distance.matrix.dot(x))
        best, least = seeds[nearest[0]], math.inf
        for u in (end for seed in seeds[nearest] for end in distance.descend(seed)):
            if (gap := math.dist(self.chart(u)[0], x)) < least:
                best, least = u, gap
            if gap <= TIED * (self._extent + math.hypot(*x)):
                break
        # A descent ends within the rounding of its start, which is far more than that at a fold.
        return next(iter(distance.descend(best)), best)

    def _contains(self, x: Array) -> bool:
        # The nearest samples nearly always lead to a point of the surface, without a whole projection.
        is_located = np.abs(x).max() <= LARGEST and math.dist(self.chart(self.locate(x))[0], x) <= scaled(
            FEASIBLE, x
        )
        return bool(is_located) or super()._contains(x)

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
        reach = np.hypot.reduce(jacobian, initial=0) * (self.upper - self.lower)
        return (reach <= STALLED * self._extent).nonzero()[0].tolist()

    @cached_property
    def _extent(self) -> float:
        return float(np.ptp(self._seeds[1], axis=0).max())

    def _along(self, u: Array, j: int, value: float) -> tuple[Array, Array]:
        point, jacobian = self.chart(_with(u, j, value))
        return point, np.asarray(jacobian)[:, j]


def _with(u: Array, j: int, value: float) -> Array:
    return np.where(np.arange(len(u)) == j, value, u)
