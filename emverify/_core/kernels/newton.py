"""Newton's method on a convex set: the one M step, compiled or not."""

import math
from functools import singledispatch
from typing import Any

import numpy as np
from numba.extending import register_jitable

from emverify._core import lanes
from emverify._core.kernels.modes import algebraic, inlined, padded
from emverify._core.kernels.quadratic import BALL, ball_step, dot, polyhedral_step
from emverify._core.numerics import EPS, TIED, Array

MAX_NEWTON_STEPS = 500  # far from its minimum, an exponential takes a step for each unit of its exponent
MAX_HALVINGS = 8  # of one step, after which damping is the quicker cure
ARMIJO = 1e-4  # the fraction of the promised decrease that a step must make, as is usual
NEGLIGIBLE = 1e-30  # a slope, or a step's squared length in the Hessian: the square of a few roundings of 1
SHORT = 1e-11  # relative to the point: a step this short does no harm, even if it is only rounding
PLAIN_WEIGHT = 1e-3  # of a step's squared relative length, beside its squared length in the Hessian
# The first ridge, as a fraction of the curvature; its growth after a failure; its fall after a success.
FIRST_RIDGE, RIDGE_GROWTH, RIDGE_FALL = 1e-10, 100, 1000


@algebraic
def _move(x: Array, step: Array, share: float, region: Array, equalities: int, point: Array) -> None:
    """`x + share * step`, less any overshoot from rounding, so that a box's bounds hold exactly."""
    for j in range(len(x)):
        point[j] = x[j] + share * step[j]
    for i in range(equalities, len(region) if equalities != BALL else BALL):
        excess = dot(region, i, point) - region[i, -1]
        if excess > 0:
            for j in range(len(x)):
                point[j] -= excess * region[i, j]


@algebraic
def _direction(
    expansion: Array,
    ridge: float,
    x: Array,
    tilt: Array,
    region: Array,
    equalities: int,
    step: Array,
    work: Array,
    sizes: Array,
) -> tuple[float, float]:
    """Newton's step within the region. Gives its slope, and its squared length or NaN if it is no use."""
    n = len(x)
    if equalities == BALL:
        ball_step(expansion, ridge, x, tilt, region, step, work)
    else:
        polyhedral_step(expansion, ridge, x, tilt, region, equalities, step, work)
    slope = curved = diagonal = size = noise = plain = 0.0
    for j in range(n):
        slope += (expansion[n, j] - tilt[j]) * step[j]
        terms = abs(expansion[n, j]) + abs(sizes[j])
        noise += abs(step[j]) * terms
        size += abs(x[j]) * terms
        plain = max(plain, abs(step[j]) / (1 + abs(x[j])))
        product = ridge * step[j]
        for k in range(n):
            product += expansion[j, k] * step[k]
        curved += step[j] * product
        diagonal += step[j] * expansion[j, j] * step[j]
    if abs(curved) <= 2 * EPS * noise + NEGLIGIBLE:
        # Rounding alone explains the step. A long one lies where the function is flat, and must be damped.
        return slope, 0.0 if plain <= SHORT else np.nan
    if not curved > max(TIED * diagonal - size, 0.0):
        # Where the curvature cancels, rounding at the far end can dwarf the function and pass the step.
        return slope, np.nan
    # Near a minimum at infinity the curvature vanishes, so the plain length must be small too.
    return slope, curved + PLAIN_WEIGHT * plain**2


@algebraic
def _accept(before: float, after: float, promised: float, tilt: Array, point: Array, x: Array) -> bool:
    """Move `x` to `point` if that passes Armijo's test, which does not refuse a change lost in rounding."""
    change, size = after - before, 1 + abs(before)
    for j in range(len(x)):
        change -= tilt[j] * (point[j] - x[j])
        size += abs(tilt[j] * x[j])
    if not change <= ARMIJO * promised + TIED * size:
        return False
    for j in range(len(x)):
        x[j] = point[j]
    return True


@algebraic
def _damping(ridge: float, expansion: Array, tilt: Array, x: Array) -> float:
    """A larger ridge. The first is a trace of the curvature, or of what keeps a step as short as `x`."""
    slope, size, curvature = NEGLIGIBLE, 1.0, 0.0
    for j in range(len(x)):
        slope += abs(expansion[len(x), j] - tilt[j])
        size += abs(x[j])
        curvature = max(curvature, expansion[j, j])
    return max(RIDGE_GROWTH * ridge, FIRST_RIDGE * max(curvature, slope / size))


@singledispatch
def expand(function: Any, x: Array, expansion: Array) -> float:
    n = len(x)
    value, expansion[n, :n], expansion[:n, :n] = function(x.copy())
    return value


@register_jitable(_nrt=False)
def newton(
    function: Any,
    region: Array,
    equalities: int,
    settled: float,
    tilt: Array,
    x: Array,
    value: float,
    room: Array,
    sizes: Array,
) -> None:
    """Move `x`, a point of the region, to the minimiser of `function(x) − tilt·x`, or else to NaN.

    `function` is a callable that gives value, gradient and Hessian, or the `terms` of `small.py`.
    `room` comes from `make_room`, and starts with the expansion at `x`, where the function is `value`.
    A step whose squared length is below `settled` is the last, and leaves an error of that size.
    `sizes` has those of the terms that cancel in the gradient. Usually it is `tilt`.
    """
    n, ridge = len(x), 0.0
    expansion, step, point, work = room[: n + 1], room[n + 1], room[n + 2, :n], room[n + 3 :]
    for _ in range(MAX_NEWTON_STEPS if math.isfinite(value) else 0):
        if math.isnan(expansion[0, 0]):
            break
        slope, length = _direction(expansion, ridge, x, tilt, region, equalities, step, work, sizes)
        if length <= settled:
            # A damped step that is only rounding would push the same way at every step of the run.
            if length or not ridge:
                _move(x, step, 1.0, region, equalities, x)
            return
        for halving in range(MAX_HALVINGS if math.isfinite(length) else 0):
            share = 1 / (1 << halving)
            _move(x, step, share, region, equalities, point)
            there = expand(function, point, expansion)
            if _accept(value, there, share * slope, tilt, point, x):
                value, ridge = there, ridge / RIDGE_FALL
                break
        else:
            expand(function, x, expansion)
            ridge = _damping(ridge, expansion, tilt, x)
    for j in range(n):
        x[j] = np.nan


@inlined
def make_room(n: int, rows: int) -> Array:
    return lanes.zeros(3 * n + 6, padded(max(2 * n + 1, rows)))


@np.errstate(over="ignore", invalid="ignore")  # a trial point that overflows is refused like any other
def minimise(
    function: Any, region: Array, equalities: int, settled: float, tilt: Array, x: Array, sizes: Array
) -> None:
    """`newton`, uncompiled."""
    room = make_room(len(x), len(region))
    newton(function, region, equalities, settled, tilt, x, expand(function, x, room), room, sizes)
