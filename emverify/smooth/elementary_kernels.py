"""The kernels of `Elementary`, which describes their `table`."""

import numpy as np

from emverify._core.compiled import kernel
from emverify._core.kernels.modes import algebraic, summing
from emverify._core.numerics import Array
from emverify.smooth.elementary import BLOCK, EXPONENTIAL, LIMIT, LINEAR, LOGARITHMIC, POOLED


@summing
def _add_quadratic(quadratic: Array, x: Array, gradient: Array, hessian: Array) -> float:
    value = 0.0
    for j in range(len(x)):
        slope = 0.0
        for k in range(len(x)):
            slope += quadratic[j, k] * x[k]
        gradient[j] += slope
        value += x[j] * slope / 2
        for k in range(len(hessian)):
            hessian[j, k] += quadratic[j, k]
    return value


@kernel()
def _add_blocks(table: Array, x: Array, gradient: Array, hessian: Array) -> float:
    n, value = len(x), 0.0
    work = np.zeros((3, n))
    tops, masses, shares = work[0], work[1], work[2]
    for j in range(n):
        if table[POOLED, j]:
            first = int(table[BLOCK, j])
            tops[first] = x[j] if j == first else max(tops[first], x[j])
    for j in range(n):
        if table[POOLED, j]:
            first = int(table[BLOCK, j])
            shares[j] = np.exp(x[j] - tops[first])
            masses[first] += shares[j]
    for j in range(n):
        if table[POOLED, j]:
            first = int(table[BLOCK, j])
            shares[j] /= masses[first]
            gradient[j] += table[POOLED, j] * shares[j]
            if j == first:
                value += table[POOLED, j] * (tops[j] + np.log(masses[j]))
            for k in range(first, min(j, len(hessian))):
                if table[BLOCK, k] == first:
                    # A variance as a sum of these cancels nothing, even where one share is nearly 1.
                    product = table[POOLED, j] * shares[j] * shares[k]
                    hessian[j, j] += product
                    hessian[k, k] += product
                    hessian[j, k] -= product
                    hessian[k, j] -= product
    return value


@kernel()
def expand(
    table: Array, constant: float, quadratic: Array, x: Array, gradient: Array, hessian: Array
) -> float:
    value, has_blocks = constant, False
    for j in range(len(x)):
        if not x[j] < table[LIMIT, j]:
            return np.inf
        slope = curvature = 0.0
        if table[EXPONENTIAL, j]:
            slope = curvature = table[EXPONENTIAL, j] * np.exp(x[j])
            value += slope
        if table[LOGARITHMIC, j]:
            value -= table[LOGARITHMIC, j] * np.log(-x[j])
            mean = -table[LOGARITHMIC, j] / x[j]
            slope += mean
            curvature -= mean / x[j]
        value += table[LINEAR, j] * x[j]
        gradient[j] = table[LINEAR, j] + slope
        if len(hessian):
            hessian[j, j] += curvature
        if table[POOLED, j]:
            has_blocks = True
    if has_blocks:
        value += _add_blocks(table, x, gradient, hessian)
    if len(quadratic):
        value += _add_quadratic(quadratic, x, gradient, hessian)
    return value


@algebraic
def invert(table: Array, lower: Array, upper: Array, tilt: Array, x: Array) -> None:
    for j in range(len(x)):
        mean, free = tilt[j] - table[LINEAR, j], -np.inf
        if not mean <= 0:
            rate = table[EXPONENTIAL, j]
            free = np.log(mean / rate) if rate else -table[LOGARITHMIC, j] / mean
        x[j] = np.minimum(np.maximum(free, lower[j]), upper[j])
        if not np.isfinite(x[j]):
            for k in range(len(x)):
                x[k] = np.nan
            return


@kernel()
def step(
    complete: Array,
    constant: float,
    conditional: Array,
    log_weight: float,
    lower: Array,
    upper: Array,
    x: Array,
) -> float:
    """Give the log-likelihood per observation at `x`, and move `x` by one E and one M step."""
    statistic, nothing = np.empty(len(x)), complete[:0]
    normaliser = expand(complete, constant, nothing, x, statistic, nothing)
    if not np.isfinite(normaliser):
        return -np.inf
    loglik = expand(conditional, log_weight, nothing, x, statistic, nothing) - normaliser
    invert(complete, lower, upper, statistic, x)
    return loglik
