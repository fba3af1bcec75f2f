"""A step's objective as a function of a surface's own parameters."""

from collections.abc import Callable
from typing import Any

import numpy as np

from emverify._core.numerics import Array
from emverify.constraints.convex import Box
from emverify.smooth import Smooth, Taylor

DIFFERENCE = 1e-7  # of the box's width: about the root of rounding, as suits a one-sided difference


class PulledBack(Smooth):
    """`function(θ(u)) − tilt·θ(u)`, over the size of its terms at `start`, which frees it of their units."""

    def __init__(
        self, chart: Callable[[Array], Any], box: Box, function: Smooth, tilt: Array, start: Array
    ) -> None:
        self.chart, self.box, self.function, self.tilt = chart, box, function, tilt
        self.dimension = len(start)
        point, jacobian = (np.asarray(part, float) for part in chart(start))
        value, gradient, hessian = function.taylor(point)
        sizes = np.abs(gradient) + np.abs(tilt) + np.abs(hessian).dot(np.abs(point))
        self.unit = 1 + abs(value) + sizes.dot(np.abs(point))
        self.sizes = sizes.dot(np.abs(jacobian)) / self.unit

    def term_sizes(self, x: Array) -> Array:
        return self.sizes

    def taylor(self, x: Array) -> Taylor:
        # The chart's own curvature is differenced: it only steers the step.
        point, jacobian = (np.asarray(part, float) for part in self.chart(x))
        value, gradient, hessian = self.function.taylor(point)
        gradient = (gradient - self.tilt) / self.unit
        lower, upper = self.box.lower, self.box.upper
        nudges = np.copysign(DIFFERENCE * (upper - lower + DIFFERENCE), lower + upper - 2 * x)
        nudged = np.array([self.chart(moved)[1] for moved in x + np.diag(nudges)])
        bending = gradient.dot(nudged - jacobian) / (2 * nudges[:, None])
        curvature = jacobian.T.dot(hessian).dot(jacobian) / self.unit + bending + bending.T
        return (value - point.dot(self.tilt)) / self.unit, gradient.dot(jacobian), curvature
