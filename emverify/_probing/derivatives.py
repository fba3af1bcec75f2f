"""Finite differences around one point, with each step taken from the noise and the curvature.

Lengths are measured in standard errors: a move of one along a coordinate costs half a nat. A difference step
is then the same fraction of a standard error whatever the units and the origin of the data.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from emverify._core.numerics import Array, Indices
from emverify._params.domain import ROUNDINGS
from emverify._params.kinds import Mask
from emverify._params.local_charts import LocalChart
from emverify._probing.noise import noise_level
from emverify._probing.target import Target

Function = Callable[[Array], float]

FIRST_SPAN = 1e-4  # in a chart's units: only where the search for a step begins
# By order, the factor on the textbook step: higher derivatives are small on the scale of a standard error.
SMOOTHNESS = {1: 10, 2: 5}
STEEP = 10  # nats for each standard error, a slope beyond which no longer step would be local
TOO_SHORT, TOO_LONG = 0.1, 3.0  # multiples of the wanted step between which a step is accepted
MAX_RESCALING = 1e3  # factor by which one trial may change the step
MAX_TRIALS = 10  # enough for a coordinate whose unit is wrong by a factor of 1e25
MAX_RELATIVE_SPAN = 0.1  # of a positive entry, which a straight probe must leave positive
MAX_REAL_SPAN = 1e3  # multiples of the largest entry, beyond which a coordinate counts as flat


class NotDifferentiable(Exception):
    """The function is not finite on either side of the point: along `entry`, or all around if it is None."""

    def __init__(self, entry: int | None = None) -> None:
        super().__init__(entry)
        self.entry = entry


class Difference(NamedTuple):
    """Central differences across one displacement, not divided by its length."""

    first: float
    second: float
    """Of minus the function, so positive at a maximum. It is infinite where `first` is one-sided."""
    step: Array | None = None
    score: Array | None = None


def difference_step(noise: float, order: int) -> float:
    """The step, in standard errors, that balances noise and truncation in a derivative of this order."""
    return SMOOTHNESS[order] * noise ** (1 / (order + 2))


class LocalModel:
    """The slope and the scale of the log-likelihood, or of another `function`, in a chart around `x`.

    Each coordinate has a difference step in `spans` and about one standard error in `scales`, both in the
    chart's units. `gradient` is in nats per standard error. All this takes about four values a coordinate,
    and no matrix. Raises `NotDifferentiable`.
    """

    too_short = TOO_SHORT

    def __init__(
        self, target: Target, x: Array, held: Mask | bool = False, function: Function | None = None
    ) -> None:
        noise = noise_level(target, x, function)
        self._place(target, target.chart(x, held), noise, function)
        self._calibrate(np.arange(self.chart.size), difference_step(noise, 1), MAX_RELATIVE_SPAN)

    def _place(self, target: Target, chart: LocalChart, noise: float, function: Function | None) -> None:
        if not math.isfinite(noise):
            raise NotDifferentiable
        self.target = target
        self.chart = chart
        self.noise = noise
        self.function = function or target.value
        self.centre = chart.point(np.zeros(chart.size))
        self.value = self.function(self.centre)
        self.spans = np.full(chart.size, FIRST_SPAN)
        self.scales = np.ones(chart.size)
        self.gradient = np.zeros(chart.size)
        self.differences: dict[int, Difference] = {}
        """By coordinate, across its span."""
        self._far = MAX_REAL_SPAN * max(float(np.abs(self.centre).max()), 1)

    def _calibrate(self, coordinates: Indices, wanted: float, max_relative: float) -> None:
        span = FIRST_SPAN
        for index in coordinates.tolist():
            span = self._calibrate_coordinate(index, span, wanted, max_relative)

    def _calibrate_coordinate(self, index: int, span: float, wanted: float, max_relative: float) -> float:
        """Find a span of about `wanted` standard errors. Returns a first guess for the next coordinate."""
        chart = self.chart
        axis = np.zeros((1, chart.size))
        axis[0, index] = 1
        tangent, entry = chart.push(axis)[0], chart.entries[index]
        size, unit = abs(self.centre[entry]), abs(tangent[entry])
        shortest, longest = ROUNDINGS * self.target.domain.eps, max_relative
        if chart.real[index]:
            shortest, longest = shortest * size / unit, self._far / unit
            span = min(span, MAX_RELATIVE_SPAN * size / unit) or span  # its neighbour may be in other units
        best: tuple[float, Difference] | None = None
        too_short, too_long = 0.0, math.inf
        for _ in range(MAX_TRIALS):
            span = min(max(span, shortest), longest)
            # Far from the origin, only the part of a step that survives the addition is taken.
            taken = ((size + span * unit) - size) / unit or span
            found = self.across(taken * tangent)
            if math.isfinite(found.second) or (best is None and math.isfinite(found.first)):
                best = taken, found
            elif best and math.isfinite(best[1].second):
                break
            ratio = math.sqrt(abs(found.second)) / wanted
            steep = abs(found.first) > STEEP * wanted
            if ratio < TOO_LONG and (ratio > self.too_short or span == longest or steep):
                break
            if ratio > 1 and span == shortest:
                break
            too_short, too_long = (span, too_long) if ratio < 1 else (too_short, span)
            span /= min(max(ratio, 1 / MAX_RESCALING), MAX_RESCALING)
            if not too_short < span < too_long:  # the function is far from quadratic
                span = math.sqrt(too_short * too_long)
        if best is None:
            raise NotDifferentiable(int(entry))
        span, found = best
        second = abs(found.second) if math.isfinite(found.second) else 0.0
        curvature = max(second, (TOO_SHORT * wanted) ** 2) / span**2
        # Where the curvature vanishes, Newton's step must still stay within one of the chart's units.
        self.scales[index] = 1 / math.sqrt(max(curvature, abs(found.first) / span))
        self.spans[index], self.differences[index] = span, found
        self.gradient[index] = found.first / span * self.scales[index]
        return span if TOO_SHORT < math.sqrt(second) / wanted < TOO_LONG else FIRST_SPAN

    def across(self, change: Array) -> Difference:
        """Differences along the straight line through the centre."""
        floored = self.target.domain.floored
        up, down = self.function(floored(self.centre + change)), self.function(floored(self.centre - change))
        return difference(self.value, up, down)

    def point(self, w: Array) -> Array:
        """The flat vector that lies `w` standard errors from the centre."""
        return self.chart.point(w * self.scales)

    def gradient_at(self, u: Array, value: float, function: Function | None = None) -> Array:
        """In nats per standard error, at the chart's coordinates `u`, where the function is `value`."""
        function, point = function or self.function, self.chart.point
        slopes = np.zeros(len(u))
        for index, span in enumerate(self.spans):
            move = np.zeros(len(u))
            move[index] = span
            slopes[index] = difference(value, function(point(u + move)), function(point(u - move))).first
        return np.nan_to_num(slopes) / self.spans * self.scales

    def bilinear(self, function: Function, left: Array, right: Array, span: float) -> Array:
        """Minus the Hessian of `function` between rows of directions. All are in standard errors."""

        def both_ways(w: Array) -> float:
            return function(self.point(span * w)) + function(self.point(-span * w))

        return np.array([[both_ways(a - b) - both_ways(a + b) for b in right] for a in left]) / (4 * span**2)


def difference(centre: float, up: float, down: float) -> Difference:
    """Where the function fails on one side, the slope is one-sided, and points away from there or is zero."""
    if math.isfinite(up + down):
        return Difference((up - down) / 2, 2 * centre - up - down)
    if math.isfinite(up):
        return Difference(max(up - centre, 0), math.inf)
    return Difference(min(centre - down, 0) if math.isfinite(down) else math.nan, math.inf)
