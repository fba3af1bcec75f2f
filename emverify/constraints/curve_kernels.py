"""The arithmetic of a search along a curve, where `φ(u) = function(θ(u)) − tilt·θ(u)`."""

import numpy as np

from emverify._core.kernels.modes import summing
from emverify._core.numerics import EPS, Array

ROUNDING = 4 * EPS  # of a slope, relative to its terms


@summing
def measure(
    value: float, gradient: Array, tilt: Array, bends: Array, point: Array, velocity: Array
) -> tuple[float, float, float, float]:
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
