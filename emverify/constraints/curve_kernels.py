"""The arithmetic of a search along a curve, where `φ(u) = function(θ(u)) − tilt·θ(u)`."""

import numpy as np

from emverify._core.compiled import kernel
from emverify._core.kernels.modes import summing
from emverify._core.numerics import EPS, Array

ROUNDING = 4 * EPS  # of a slope, relative to its terms

Measures = tuple[float, float, float, float]


@summing
def measure(
    value: float, gradient: Array, tilt: Array, bends: Array, point: Array, velocity: Array
) -> Measures:
    """φ, φ', the speed and the sag, from the function's `value` and `gradient` at `point`."""
    slope = rounding = square = sag = 0.0
    for j in range(len(tilt)):
        value -= tilt[j] * point[j]
        slope += (gradient[j] - tilt[j]) * velocity[j]
        rounding += ROUNDING * abs(gradient[j] * velocity[j])
        square += velocity[j] ** 2
        sag += abs(gradient[j] - tilt[j]) * bends[j]
    # Where every point ties, the slopes are rounding, and their changes of sign are no minima.
    return value, 0.0 if abs(slope) <= rounding else slope, np.sqrt(square), sag


@summing
def measure_grid(
    values: Array, gradients: Array, bends: Array, points: Array, velocities: Array, tilt: Array, out: Array
) -> None:
    """`measure` at every point of a grid, into the columns of `out`."""
    for i in range(len(values)):
        out[0, i], out[1, i], out[2, i], out[3, i] = measure(
            values[i], gradients[i], tilt, bends, points[i], velocities[i]
        )


@kernel()
def _floor_from(bend: float, convexity: float, reach: float, sign: int, end: Measures) -> float:
    """The least of `φ(u) + φ'(u)·s + c·s²/2` for `0 ≤ sign·s ≤ reach`, with a `c` that keeps it below φ.

    The function lies above its tangent plus `convexity·|δ|²/2`, and the curve leaves its own tangent
    by at most `bend·s²/2`, which the gradient turns into at most `sag·s²/2`.
    """
    value, slope, speed, sag = end
    if not np.isfinite(value):
        return np.inf
    drift = bend * reach / 2
    mean_speed = max(speed - drift, 0.0) if convexity > 0 else speed + drift
    curvature = convexity * mean_speed**2 - sag
    s = min(max(-sign * slope / curvature, 0.0), reach) if curvature > 0 else reach
    return value + min(sign * slope * s + curvature * s**2 / 2, 0.0)


@kernel()
def floor(bend: float, convexity: float, width: float, left: Measures, right: Measures) -> float:
    """A lower bound on φ in a cell. Each end covers its half, or all if the other is not finite."""
    if not (np.isfinite(left[0]) or np.isfinite(right[0])):
        return -np.inf
    reach = width / 2 if np.isfinite(left[0]) and np.isfinite(right[0]) else width
    return min(_floor_from(bend, convexity, reach, 1, left), _floor_from(bend, convexity, reach, -1, right))


@kernel()
def grid_floors(bend: float, convexity: float, width: float, table: Array) -> Array:
    """`floor` in each cell of a grid, from the `table` that `measure_grid` wrote."""
    ends = [(table[0, i], table[1, i], table[2, i], table[3, i]) for i in range(table.shape[1])]
    return np.array([floor(bend, convexity, width, ends[i], ends[i + 1]) for i in range(len(ends) - 1)])
