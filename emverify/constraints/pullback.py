"""A step's objective as a function of a surface's own parameters."""

from collections.abc import Callable
from typing import Any

import numpy as np

from emverify._core.numerics import Array
from emverify.constraints.convex import Box
from emverify.smooth import FirstOrder, Smooth, Taylor

DIFFERENCE = 1e-7  # of the box's width: about the root of rounding, as suits a one-sided difference


class PulledBack(Smooth):
    """`function(θ(u)) − tilt·θ(u)`, for `u` in the `box`."""

    def __init__(self, chart: Callable[[Array], Any], box: Box, function: Smooth, tilt: Array) -> None:
        self.chart, self.box, self.function, self.tilt = chart, box, function, tilt
        self.dimension = box.dimension

    def descend(self, start: Array) -> list[Array]:
        """The local minimiser that Newton's method reaches, if it reaches one."""
        return self.box.minimiser(Unitless(self, start))(start, np.zeros(len(start))).points

    def value_and_gradient(self, x: Array) -> FirstOrder:
        point, jacobian = self.at(x)
        value, gradient = self.function.value_and_gradient(point)
        return value - point.dot(self.tilt), (gradient - self.tilt).dot(jacobian)

    def taylor(self, x: Array) -> Taylor:
        # The chart's own curvature is differenced: it only steers the step.
        point, jacobian = self.at(x)
        value, gradient, hessian = self.function.taylor(point)
        gradient = gradient - self.tilt
        lower, upper = self.box.lower, self.box.upper
        nudges = np.copysign(DIFFERENCE * (upper - lower + DIFFERENCE), lower + upper - 2 * x)
        nudged = np.array([self.chart(moved)[1] for moved in x + np.diag(nudges)])
        bending = gradient.dot(nudged - jacobian) / (2 * nudges[:, None])
        curvature = jacobian.T.dot(hessian).dot(jacobian) + bending + bending.T
        return value - point.dot(self.tilt), gradient.dot(jacobian), curvature

    def at(self, u: Array) -> tuple[Array, Array]:
        point, jacobian = self.chart(u.copy())
        return np.array(point, float), np.array(jacobian, float)


class Unitless(Smooth):
    """The same over the size of its terms at `start`, since Newton's tolerances suit a size of about 1."""

    def __init__(self, pulled_back: PulledBack, start: Array) -> None:
        self.pulled_back, self.dimension = pulled_back, len(start)
        point, jacobian = pulled_back.at(start)
        value, gradient, hessian = pulled_back.function.taylor(point)
        sizes = np.abs(gradient) + np.abs(pulled_back.tilt) + np.abs(hessian).dot(np.abs(point))
        self.unit = 1 + abs(value) + sizes.dot(np.abs(point))
        self.sizes = sizes.dot(np.abs(jacobian)) / self.unit

    def term_sizes(self, x: Array) -> Array:
        return self.sizes

    def taylor(self, x: Array) -> Taylor:
        value, gradient, hessian = self.pulled_back.taylor(x)
        return value / self.unit, gradient / self.unit, hessian / self.unit
