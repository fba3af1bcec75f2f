"""The compiled prox step: sums over a finite family, and Newton's method on a convex set.

These call each other, so they share a file. Two packed arrays keep the cost of a call low:

- `atoms` has a row per statistic and a last row of log weights; each column is an outcome.
- `region` has a row `[a, b]` per constraint `a·x ≤ b`, with `|a| = 1`. The first `equalities` rows hold with
  equality. If `equalities` is `BALL`, the one row is `[centre, radius]`.
"""

from typing import Any

import numpy as np
from numba.extending import overload, register_jitable

from emverify.compiled import VECTORISE, kernel
from emverify.numerics import EPS, Array, Indices

BALL = -1
MOST_NEWTON_STEPS = 500
MOST_HALVINGS = 8
UNDERFLOWING = 1e-250


@kernel(fastmath=VECTORISE, inline="always")
def _logits(atoms: Array, theta: Array, out: Array) -> None:
    for i in range(len(out)):
        out[i] = atoms[-1, i]
    for j in range(len(theta)):
        for i in range(len(out)):
            out[i] += theta[j] * atoms[j, i]


@kernel(fastmath=VECTORISE, inline="always")
def _normalise(logits: Array, out: Array) -> float:
    """Write the probabilities to `out`, and return the log of the normaliser."""
    top = logits[0]
    for i in range(len(logits)):
        top = max(top, logits[i])
    total = 0.0
    for i in range(len(logits)):
        out[i] = np.exp(logits[i] - top)
        total += out[i]
    for i in range(len(logits)):
        out[i] /= total
    return top + np.log(total)


@kernel(fastmath=VECTORISE, inline="always")
def _average(atoms: Array, weights: Array) -> Array:
    mean = np.empty(len(atoms) - 1)
    for j in range(len(mean)):
        total = 0.0
        for i in range(len(weights)):
            total += weights[i] * atoms[j, i]
        mean[j] = total
    return mean


@kernel(fastmath=VECTORISE)
def finite_taylor(atoms: Array, theta: Array) -> tuple[float, Array, Array]:
    """The log-normaliser of a finite family, and the mean and covariance of its statistic."""
    n, size = len(theta), atoms.shape[1]
    p = np.empty(size)
    _logits(atoms, theta, p)
    value = _normalise(p, p)
    mean = _average(atoms, p)
    covariance = np.empty((n, n))
    for j in range(n):
        for k in range(j + 1):
            total, first, second = 0.0, mean[j], mean[k]
            for i in range(size):
                total += p[i] * (atoms[j, i] - first) * (atoms[k, i] - second)
            covariance[j, k] = covariance[k, j] = total
    return value, mean, covariance


@kernel(fastmath=VECTORISE)
def grouped_expectation(atoms: Array, groups: Indices, counts: Array, theta: Array) -> tuple[float, Array]:
    """The E step: the log-likelihood, and the statistic's expectation per observation.

    `groups` starts with offsets into itself: group g has the outcomes `groups[groups[g] : groups[g + 1]]`.
    """
    work = np.zeros((3, atoms.shape[1]))
    logits, p, filled = work[0], work[1], work[2]
    _logits(atoms, theta, logits)
    normaliser = _normalise(logits, p)
    loglik = total = 0.0
    for g in range(len(counts)):
        first, last = groups[g], groups[g + 1]
        mass = 0.0
        for i in range(first, last):
            mass += p[groups[i]]
        if mass > UNDERFLOWING:
            loglik += counts[g] * np.log(mass)
            ratio = counts[g] / mass
            for i in range(first, last):
                filled[groups[i]] += ratio * p[groups[i]]
        else:
            within = np.empty(last - first)
            for i in range(first, last):
                within[i - first] = logits[groups[i]]
            loglik += counts[g] * (_normalise(within, within) - normaliser)
            for i in range(first, last):
                filled[groups[i]] += counts[g] * within[i - first]
        total += counts[g]
    for i in range(len(filled)):
        filled[i] /= total
    return loglik, _average(atoms, filled)


@kernel()
def grouped_taylor(atoms: Array, groups: Indices, shares: Array, theta: Array) -> tuple[float, Array, Array]:
    """`finite_taylor` within each group, averaged."""
    n = len(theta)
    value, mean, covariance = 0.0, np.zeros(n), np.zeros((n, n))
    for g in range(len(shares)):
        fibre = np.empty((n + 1, groups[g + 1] - groups[g]))
        for j in range(n + 1):
            for i in range(fibre.shape[1]):
                fibre[j, i] = atoms[j, groups[groups[g] + i]]
        part = finite_taylor(fibre, theta)
        value += shares[g] * part[0]
        for j in range(n):
            mean[j] += shares[g] * part[1][j]
            for k in range(n):
                covariance[j, k] += shares[g] * part[2][j, k]
    return value, mean, covariance


@kernel(fastmath=VECTORISE)
def step_length(metric: Array, old: Array, new: Array) -> float:
    """The longer of a step's length in `metric` and its Euclidean length, relative to `new` past size 1."""
    plain = curved = size = 0.0
    for j in range(len(new)):
        plain += (new[j] - old[j]) ** 2
        size += new[j] ** 2
        for k in range(len(new)):
            curved += (new[j] - old[j]) * metric[j, k] * (new[k] - old[k])
    return np.sqrt(max(curved, plain / max(size, 1.0)))


@kernel()
def finite_step_length(atoms: Array, old: Array, new: Array) -> float:
    return step_length(finite_taylor(atoms, new)[2], old, new)


@kernel(inline="always")
def _dot(region: Array, row: int, x: Array) -> float:
    total = 0.0
    for j in range(region.shape[1] - 1):
        total += region[row, j] * x[j]
    return total


@kernel(fastmath={"contract"})
def _eliminate(system: Array, size: int, solution: Array) -> None:
    """Solve the leading `size` equations of `[A, b]` by elimination with row pivoting. `b` is column `size`."""
    for j in range(size):
        pivot = j
        for i in range(j + 1, size):
            if abs(system[i, j]) > abs(system[pivot, j]):
                pivot = i
        if pivot != j:
            for k in range(j, size + 1):
                system[j, k], system[pivot, k] = system[pivot, k], system[j, k]
        system[j, j] = 1 / system[j, j]
        for i in range(j + 1, size):
            factor = system[i, j] * system[j, j]
            if factor != 0:
                # Unsigned indices spare numba its test for negative ones, which costs more than the sum.
                for column in range(np.uint64(j + 1), np.uint64(size + 1)):
                    system[i, column] -= factor * system[j, column]
    for j in range(size - 1, -1, -1):
        total = system[j, size]
        for column in range(np.uint64(j + 1), np.uint64(size)):
            total -= system[j, column] * solution[column]
        solution[j] = total * system[j, j]


@kernel(inline="always")
def _load(system: Array, hessian: Array, ridge: float) -> None:
    for j in range(len(hessian)):
        for k in range(len(hessian)):
            system[j, k] = hessian[j, k]
        system[j, j] += ridge


@kernel(inline="always")
def _extends(basis: Array, count: int, region: Array, row: int) -> bool:
    """Whether a row is independent of the first `count` of the orthonormal `basis`, which it then joins."""
    n = region.shape[1] - 1
    for j in range(n):
        basis[count, j] = region[row, j]
    for i in range(count):
        overlap = 0.0
        for j in range(n):
            overlap += basis[i, j] * basis[count, j]
        for j in range(n):
            basis[count, j] -= overlap * basis[i, j]
    square = 0.0
    for j in range(n):
        square += basis[count, j] ** 2
    if square < 1e-20:
        return False
    scale = 1 / np.sqrt(square)
    for j in range(n):
        basis[count, j] *= scale
    return True


@kernel(fastmath={"contract"})
def _polyhedral_step(
    hessian: Array, slope: Array, ridge: float, x: Array, region: Array, equalities: int, step: Array
) -> None:
    """Minimise the quadratic model over a polyhedron by active sets, starting from those active at `x`."""
    n, rows = len(x), len(region)
    system = np.empty((2 * n, 2 * n + 1))
    work = np.empty(2 * n + rows)
    target, slack = work[: 2 * n], work[2 * n :]
    active = np.empty(n, np.intp)
    count, reach = 0, 0.0
    for j in range(n):
        reach += abs(x[j])
    for i in range(rows):
        slack[i] = region[i, n] - _dot(region, i, x)
        if (
            count < n
            and (i < equalities or slack[i] <= 8 * EPS * reach)
            and _extends(system, count, region, i)
        ):
            active[count] = i
            count += 1
    for _ in range(20 * (n + rows)):
        size = n + count
        _load(system, hessian, ridge)
        for j in range(n):
            system[j, size] = -slope[j]
        for k in range(count):
            for j in range(n):
                system[n + k, j] = system[j, n + k] = region[active[k], j]
            for j in range(count):
                system[n + k, n + j] = 0.0
            system[n + k, size] = slack[active[k]]
        _eliminate(system, size, target)
        share, blocking, noise = 1.0, -1, reach
        for j in range(n):
            noise += abs(target[j])
        for i in range(equalities, rows if count < n else 0):
            beyond = _dot(region, i, target) - slack[i]
            if beyond > 64 * EPS * noise:
                room = max(slack[i] - _dot(region, i, step), 0.0)
                held = False
                for k in range(count):
                    held |= active[k] == i
                if room < share * (room + beyond) and not held:
                    share, blocking = room / (room + beyond), i
        for j in range(n):
            step[j] += share * (target[j] - step[j])
        if blocking >= 0:
            active[count] = blocking
            count += 1
            continue
        released, multiplier = -1, 0.0
        for k in range(count):
            if active[k] >= equalities and target[n + k] < multiplier:
                released, multiplier = k, target[n + k]
        if released < 0:
            return
        count -= 1
        active[released] = active[count]


@kernel()
def _ball_step(hessian: Array, slope: Array, ridge: float, x: Array, region: Array, step: Array) -> None:
    """Minimise the quadratic model over a ball: Newton's method on 1/|offset| as the multiplier varies."""
    n, radius = len(x), region[0, -1]
    system, solved = np.empty((n, n + 1)), np.empty(n)
    multiplier = 0.0
    for j in range(n):
        multiplier -= slope[j] * (x[j] - region[0, j]) / radius**2
    multiplier = max(multiplier, 0.0)
    for _ in range(100):
        _load(system, hessian, ridge + multiplier)
        for j in range(n):
            system[j, n] = -slope[j] - multiplier * (x[j] - region[0, j])
        _eliminate(system, n, step)
        square = 0.0
        for j in range(n):
            system[j, n] = x[j] - region[0, j] + step[j]
            square += system[j, n] ** 2
        excess = np.sqrt(square) / radius - 1
        if not abs(excess) > 8 * EPS or (excess < 0 and multiplier == 0):
            return
        _load(system, hessian, ridge + multiplier)
        _eliminate(system, n, solved)
        shrinking = 0.0
        for j in range(n):
            shrinking += solved[j] * (x[j] - region[0, j] + step[j])
        multiplier = max(multiplier + excess * square / shrinking, 0.0)


@kernel()
def violation(region: Array, equalities: int, x: Array) -> float:
    """By how much `x` breaks the worst constraint, relative to its size past 1."""
    worst, size = 0.0, 1.0
    for j in range(len(x)):
        size = max(size, abs(x[j]))
    if equalities == BALL:
        for j in range(len(x)):
            worst += (x[j] - region[0, j]) ** 2
        return max(np.sqrt(worst) - region[0, -1], 0.0) / size
    for i in range(len(region)):
        excess = _dot(region, i, x) - region[i, -1]
        worst = max(worst, abs(excess) if i < equalities else excess)
    return worst / size


@kernel()
def _moved(x: Array, step: Array, share: float, region: Array, equalities: int) -> Array:
    """`x + share * step`, less any overshoot from rounding, so that a box's bounds hold exactly."""
    point = np.empty(len(x))
    for j in range(len(x)):
        point[j] = x[j] + share * step[j]
    if equalities != BALL:
        for i in range(equalities, len(region)):
            excess = _dot(region, i, point) - region[i, -1]
            if excess > 0:
                for j in range(len(x)):
                    point[j] -= excess * region[i, j]
    return point


@kernel()
def _direction(
    gradient: Array, hessian: Array, ridge: float, x: Array, tilt: Array, region: Array, equalities: int
) -> tuple[Array, float, float]:
    """The Newton step within the region, its slope, and its length squared, which is 0 if it is noise."""
    n = len(x)
    step, slope = np.zeros(n), np.empty(n)
    for j in range(n):
        slope[j] = gradient[j] - tilt[j]
    if equalities == BALL:
        _ball_step(hessian, slope, ridge, x, region, step)
    else:
        _polyhedral_step(hessian, slope, ridge, x, region, equalities, step)
    descent = curved = noise = plain = 0.0
    for j in range(n):
        descent += slope[j] * step[j]
        noise += abs(step[j]) * (abs(gradient[j]) + abs(tilt[j]))
        plain = max(plain, abs(step[j]) / (1 + abs(x[j])))
        curved += ridge * step[j] ** 2
        for k in range(n):
            curved += step[j] * hessian[j, k] * step[k]
    if abs(curved) <= 2 * EPS * noise + 1e-30 and plain <= 1:
        return step, descent, 0.0
    # Near a minimum at infinity the curvature vanishes, so the plain length must be small too.
    return step, descent, curved + 1e-3 * plain**2 if curved > 0 else np.nan


@kernel()
def _gains(before: float, after: float, x: Array, point: Array, tilt: Array, promised: float) -> bool:
    """Armijo's test on the tilted function, which does not refuse a change lost in rounding."""
    change, size = after - before, 1 + abs(before)
    for j in range(len(x)):
        change -= tilt[j] * (point[j] - x[j])
        size += abs(tilt[j] * x[j])
    return change <= 1e-4 * promised + 64 * EPS * size


@kernel()
def _damping(ridge: float, gradient: Array, tilt: Array, x: Array) -> float:
    """A larger ridge: at least one that keeps the step about as short as `x`."""
    slope, size = 1e-300, 1.0
    for j in range(len(x)):
        slope += abs(gradient[j] - tilt[j])
        size += abs(x[j])
    return max(16 * ridge, slope / size)


def _taylor(function: Any, x: Array) -> tuple[float, Array, Array]:
    return finite_taylor(function, x) if isinstance(function, np.ndarray) else function(x)


@overload(_taylor)  # type: ignore[untyped-decorator]
def _compiled_taylor(function, x):  # type: ignore[no-untyped-def]  # numba compares the two signatures
    return lambda function, x: finite_taylor(function, x)


@register_jitable  # type: ignore[untyped-decorator]
def newton(function: Any, region: Array, equalities: int, settled: float, x: Array, tilt: Array) -> Array:
    """Minimise `function(x) - tilt·x` over a region from a point of it. All NaN if there is no minimum.

    `function` is a callable that gives value, gradient and Hessian, or in compiled code `atoms`.
    A step whose squared length is below `settled` is the last, and leaves an error of that size.
    """
    value, gradient, hessian = _taylor(function, x)
    ridge = 0.0
    for _ in range(MOST_NEWTON_STEPS if np.isfinite(value) else 0):
        step, descent, length = _direction(gradient, hessian, ridge, x, tilt, region, equalities)
        if length <= settled:
            return _moved(x, step, 1.0, region, equalities)
        share, moved = 1.0, False
        for _ in range(MOST_HALVINGS if np.isfinite(length) else 0):
            point = _moved(x, step, share, region, equalities)
            there = _taylor(function, point)
            moved = _gains(value, there[0], x, point, tilt, share * descent)
            if moved:
                x = point
                value, gradient, hessian = there
                break
            share /= 2
        ridge = 0.0 if moved else _damping(ridge, gradient, tilt, x)
    return _moved(x, x, np.nan, region, equalities)


@kernel()
def finite_newton(
    atoms: Array, region: Array, equalities: int, settled: float, x: Array, tilt: Array
) -> Array:
    """The M step of a finite family."""
    return newton(atoms, region, equalities, settled, x, tilt)
