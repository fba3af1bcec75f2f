"""Small operations on parameters that run at every step, where numpy's overhead would exceed the pass."""

import math
from typing import Any

from emverify._core.compiled import kernel
from emverify._core.lanes import zeros
from emverify._core.numerics import EPS, Array
from emverify.models.kernels.mixture import factorise

PIVOT_ROUNDING = 16 * EPS  # in a conditional variance, relative to the unconditional one
LOCATION_ROUNDING = 2 * EPS  # relative: a mean or an intercept can hop between neighbouring doubles for ever
MAX_ROUNDING = 1e-3  # standard deviations. More comes of a collapse, which must not pass for convergence
STEP_ROUNDING = 4 * EPS  # standard deviations: what rounding alone moves at a fixed point
DISCOUNT = 1e-3  # brings rounding at 1e8 deviations under the default tol, and keeps ratios of steps finite


@kernel(inline="always")
def _beyond_rounding(distance: float, rounding: float) -> float:
    return max(distance - rounding, DISCOUNT * distance) if distance > STEP_ROUNDING else 0.0


@kernel()
def change(old: Array, new: Array, unit: float) -> float:
    """The largest change of an entry, relative to the larger of the entry and `unit`."""
    largest = 0.0
    for i in range(len(new)):
        largest = max(largest, abs(new[i] - old[i]) / max(unit, abs(new[i])))
    return largest


@kernel()
def weight_change(old: Array, new: Array, count: float) -> float:
    """The largest change of a mixing weight w in units of √w, which is about one row's standard deviation.

    A weight below one row's may be on its way to zero, so the unit shrinks no further while it falls. While
    it grows, the unit is in proportion to it, since its steps are tiny however far it has to go.
    """
    largest, one_row = 0.0, 1 / max(count, 1.0)
    for i in range(len(new)):
        unit = math.sqrt(max(new[i], one_row))
        if old[i] < new[i] < one_row:
            unit *= new[i] / one_row
        largest = max(largest, abs(new[i] - old[i]) / unit)
    return largest


@kernel()
def normal_change(old_means: Array, old: Array, means: Array, covariances: Array, others: float) -> float:
    """The largest change of a mean, a covariance or a conditional deviation, in standard deviations.

    The last sees a covariance that flattens while its entries settle. `others` is the change of the model's
    other parameters. The means' rounding keeps all of them moving, so that much hardly counts.
    """
    k, rows, d = covariances.shape
    old_factors, factors = factorise(old_means, old), factorise(means, covariances)
    largest, rounding = others, 0.0
    for c in range(k):
        for i in range(d):
            row = min(i, rows - 1)
            variance, pivot = covariances[c, row, i], factors[c, row, i]
            narrowed = abs(pivot / old_factors[c, row, i] - 1) - PIVOT_ROUNDING * variance * pivot * pivot
            if math.isnan(narrowed):
                return math.inf
            deviation = math.sqrt(variance)
            rounding = max(rounding, LOCATION_ROUNDING * abs(means[c, i]) / deviation)
            moved = abs(means[c, i] - old_means[c, i]) / deviation
            largest = max(largest, narrowed, moved, abs(old[c, row, i] / variance - 1))
            for j in range(row):
                scale = deviation * math.sqrt(covariances[c, j, j])
                largest = max(largest, abs(covariances[c, i, j] - old[c, i, j]) / scale)
    return _beyond_rounding(largest, min(rounding, MAX_ROUNDING))


@kernel()
def proportions(counts: Array, offsets: Any, old: Array) -> Array:
    """Counts scaled to sum to one between consecutive offsets. Where there are none, `old` stays."""
    new = zeros(counts.shape[0], counts.shape[1])
    for c in range(len(counts)):
        for j in range(len(offsets) - 1):
            seen = 0.0
            for level in range(offsets[j], offsets[j + 1]):
                seen += counts[c, level]
            for level in range(offsets[j], offsets[j + 1]):
                new[c, level] = counts[c, level] / seen if seen > 0 else old[c, level]
    return new


@kernel()
def whitened_change(root: Array, old: Array, new: Array, others: float, unit: float) -> float:
    """In `unit`s, the greater of `others` and the length of `root @ (new - old)`, beyond their rounding."""
    squares = rounding = 0.0
    for i in range(len(new)):
        part = 0.0
        for j in range(len(new)):
            part += root[i, j] * (new[j] - old[j])
        squares += part * part
        rounding += LOCATION_ROUNDING * abs(root[0, i] * new[i])
    return _beyond_rounding(max(math.sqrt(squares), others) / unit, rounding / unit)


@kernel()
def weighted_size(weights: Array, values: Array) -> float:
    size = 0.0
    for i in range(len(weights)):
        size += weights[i] * abs(values[i])
    return size


@kernel()
def regress(solver: Array, centres: Array, products: Array, coefficients: Array) -> float:
    """Add the step `solver @ products` of a centred design to `coefficients`. Return what it explains."""
    explained = offset = 0.0
    for i in range(len(products)):
        step = 0.0
        for j in range(len(products)):
            step += solver[i, j] * products[j]
        coefficients[i] += step
        offset += step * centres[i]
        explained += step * products[i]
    coefficients[0] -= offset
    return explained
