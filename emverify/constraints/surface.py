"""A set with several parameters of its own. No search over it is known to be global."""

import math
import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from emverify.constraints.constraint import Constraint, Minimiser, Optimum, lowest
from emverify.constraints.convex import Box
from emverify.numerics import Array
from emverify.smooth import Function, Quadratic, Smooth, Taylor
from emverify.smooth.limits import moderate, spatial
from emverify.smooth.slopes import require_derivative
from emverify.validation import function, numbers, settle

SEEDS = 256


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
        box = Box(numbers("lower", self.lower, (None,)), numbers("upper", self.upper, (None,)))
        widths = box.upper - box.lower
        inner = box.lower + widths / np.sqrt(np.arange(7, 7 + len(widths)))  # off every axis of symmetry
        result = function("chart", self.chart)(inner.copy())
        if not (isinstance(result, tuple | list) and len(result) == 2):
            raise ValueError(f"chart must return a point and a Jacobian, but returned {reprlib.repr(result)}")
        n = len(spatial("the point from chart", result[0], (None,)))
        jacobian = moderate("the Jacobian from chart", result[1], (n, box.dimension))
        complaint = "chart must return a point and its Jacobian"
        require_derivative(complaint, lambda u: self.chart(u)[0], inner, jacobian, widths)
        settle(self, lower=box.lower, upper=box.upper, dimension=n)

    @cached_property
    def _box(self) -> Box:
        return Box(self.lower, self.upper)

    @cached_property
    def _nudges(self) -> tuple[Array, Array]:
        """The middle of the box, and the lengths of differences, which are taken towards it."""
        return (self.lower + self.upper) / 2, 1e-7 * (self.upper - self.lower + 1e-7)

    @cached_property
    def _seeds(self) -> tuple[Array, Array]:
        """A fixed, well-spread sample of the box (Kronecker's sequence), and its images."""
        strides = 2 ** (np.arange(1, len(self.lower) + 1) / (len(self.lower) + 1))
        seeds = self.lower + (self.upper - self.lower) * ((0.5 + np.arange(SEEDS)[:, None] * strides) % 1)
        return seeds, moderate(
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
        nearest = np.argsort(((images - x) ** 2).sum(axis=1))[:4]
        distance = Quadratic(np.eye(self.dimension))
        ends = [u for seed in seeds[nearest] for u in self._descend(distance, x, seed)]
        return min(ends, key=lambda u: math.dist(self.chart(u)[0], x))

    def residual(self, x: Array, gradient: Array) -> float:
        u = self.locate(x)
        return self._box.residual(u, gradient @ np.asarray(self.chart(u)[1]))

    def _descend(self, function: Smooth, tilt: Array, start: Array) -> list[Array]:
        pulled_back = Function(partial(self._pulled_back, function, tilt), len(start))
        return self._box.minimiser(pulled_back)(start, np.zeros(len(start))).points

    def _pulled_back(self, function: Smooth, tilt: Array, u: Array) -> Taylor:
        """The tilted function of `u`. The chart's own curvature is differenced: it only steers the step."""
        point, jacobian = (np.asarray(part, float) for part in self.chart(u))
        value, gradient, hessian = function.taylor(point)
        gradient = gradient - tilt
        middle, lengths = self._nudges
        nudges = np.where(u > middle, -lengths, lengths)
        nudged = np.array([self.chart(moved)[1] for moved in u + np.diag(nudges)])
        bending = gradient.dot(nudged - jacobian) / (2 * nudges[:, None])
        curvature = jacobian.T.dot(hessian).dot(jacobian) + bending + bending.T
        return value - point.dot(tilt), gradient.dot(jacobian), curvature
