"""The arithmetic of a Hessian that is kept. Lengths are in its metric."""

import numpy as np

from emverify._core.compiled import VECTORISE, kernel
from emverify._core.kernels.distances import squared_length
from emverify._core.kernels.modes import summing
from emverify._core.numerics import EPS, Array

NEGLIGIBLE = 1e-3  # of the whole M step: a last step this short is not worth another pass
ROUNDING = 8 * EPS  # relative to the size of the point: nor is one this short


@summing
def is_negligible(hessian: Array, start: Array, before: Array, end: Array, longest: float) -> bool:
    """Whether the last part, from `before` to `end`, of an M step from `start` may be left out.

    Leaving out more than `longest` could break the promise on the residual.
    """
    size = 1.0
    for j in range(len(end)):
        size += hessian[j, j] * end[j] ** 2
    allowed = min(NEGLIGIBLE**2 * squared_length(hessian, start, end), longest**2)
    return squared_length(hessian, before, end) < max(allowed, ROUNDING**2 * size)


@kernel(fastmath=VECTORISE)
def update(
    hessian: Array, origin: Array, old: Array, new: Array, before: Array, after: Array, shortest: float
) -> tuple[float, float, float]:
    """BFGS's update from the gradients `before` and `after` a step, unless that is below `shortest`.

    Gives the relative error of the change that was predicted, the step's length, and that from `origin`.
    """
    n = len(new)
    length = np.sqrt(squared_length(hessian, old, new))
    drift = np.sqrt(squared_length(hessian, origin, new))
    if length < shortest:
        return 0.0, length, drift
    predicted, change = np.zeros(n), np.empty(n)
    curvature = missed = size = 0.0
    for j in range(n):
        change[j] = after[j] - before[j]
        for k in range(n):
            predicted[j] += hessian[j, k] * (new[k] - old[k])
        curvature += (new[j] - old[j]) * change[j]
        missed += (change[j] - predicted[j]) ** 2 / hessian[j, j]
        size += predicted[j] ** 2 / hessian[j, j]
    if not curvature > 0:
        return np.inf, length, drift
    for j in range(n):
        for k in range(n):
            hessian[j, k] += change[j] * change[k] / curvature - predicted[j] * predicted[k] / length**2
    return np.sqrt(missed / size), length, drift
