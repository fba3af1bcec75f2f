"""Newton's subproblem: the minimum of a quadratic model over a polyhedron or a ball."""

import numpy as np

from emverify._core import lanes
from emverify._core.kernels.modes import algebraic, inlined, span, summing
from emverify._core.numerics import EPS, FEASIBLE, TIED, Array
from emverify._core.vectors import SHORT

BALL = -1
MAX_PIVOTS = 20  # for each variable and constraint, which only a cycle exceeds
MAX_MULTIPLIER_STEPS = 100  # on a ball, where they converge monotonically and usually in under ten
DEPENDENT = 1e-20  # the squared sine of the angle between a constraint and the span of the others
ON_BOUND = 8 * EPS  # relative to the size of the point: its rounding


@summing
def dot(region: Array, row: int, x: Array) -> float:
    total = 0.0
    for j in range(region.shape[1] - 1):
        total += region[row, j] * x[j]
    return total


@algebraic
def _eliminate(system: Array, size: int, solution: Array) -> None:
    """Solve `size` equations, whose right-hand side is column `size`, by elimination with row pivoting."""
    for j in span(0, size):
        pivot, after = j, j + np.uint64(1)
        for i in span(after, size):
            if abs(system[i, j]) > abs(system[pivot, j]):
                pivot = i
        if pivot != j:
            for k in span(j, size + 1):
                system[j, k], system[pivot, k] = system[pivot, k], system[j, k]
        inverse = 1 / system[j, j]
        for i in span(after, size):
            factor = system[i, j] * inverse
            if factor != 0:
                # Whole vectors reach columns that are done with, or past the end, and no others read those.
                for k in range(int(after) // SHORT * SHORT, size + 1, SHORT):
                    row = lanes.load_short(system, i, k) - factor * lanes.load_short(system, j, k)
                    lanes.store(row, system, i, k)
        system[j, j] = inverse
    for last in range(size - 1, -1, -1):
        total = system[last, size]
        for k in span(last + 1, size):
            total -= system[last, k] * solution[k]
        solution[last] = total * system[last, last]


@inlined
def _load(system: Array, expansion: Array, n: int, ridge: float) -> None:
    for j in range(n):
        for k in range(n):
            system[j, k] = expansion[j, k]
        system[j, j] += ridge


@inlined
def _extends(basis: Array, count: int, region: Array, row: int) -> bool:
    """Whether a row is independent of the first `count` of the orthonormal `basis`, which it then joins."""
    n = region.shape[1] - 1
    for j in range(n):
        basis[count, j] = region[row, j]
    square = 1.0
    for i in range(count):
        overlap = dot(region, row, basis[i])
        if overlap != 0:
            square = 0.0
            for j in range(n):
                basis[count, j] -= overlap * basis[i, j]
                square += basis[count, j] ** 2
    if DEPENDENT < square != 1:
        for j in range(n):
            basis[count, j] /= np.sqrt(square)
    return square > DEPENDENT


@algebraic
def polyhedral_step(
    expansion: Array,
    ridge: float,
    x: Array,
    tilt: Array,
    region: Array,
    equalities: int,
    step: Array,
    work: Array,
) -> None:
    """Minimise the quadratic model over a polyhedron by active sets, starting from those active at `x`.

    The step has NaN if the pivots cycle, as they can where rounding turns a flat direction's sign.
    """
    n, rows = len(x), len(region)
    target, slack, active, system = work[0], work[1], work[2], work[3:]
    count, reach = 0, 0.0
    for j in range(n):
        reach += abs(x[j])
        step[j] = 0.0
    for i in range(rows):
        slack[i] = region[i, n] - dot(region, i, x)
        tight = i < equalities or slack[i] <= ON_BOUND * reach
        if tight and count < n and _extends(system, count, region, i):
            active[count] = i
            count += 1
    for _ in range(MAX_PIVOTS * (n + rows)):
        size = n + count
        _load(system, expansion, n, ridge)
        for j in range(n):
            system[j, size] = tilt[j] - expansion[n, j]
        for k in range(count):
            for j in range(n):
                system[n + k, j] = system[j, n + k] = region[int(active[k]), j]
            for j in range(count):
                system[n + k, n + j] = 0.0
            system[n + k, size] = slack[int(active[k])]
        _eliminate(system, size, target)
        share, blocking, noise = 1.0, -1, reach
        for j in range(n):
            noise += abs(target[j])
        for i in range(equalities, rows if count < n else 0):
            beyond = dot(region, i, target) - slack[i]
            if beyond > TIED * noise:
                room = max(slack[i] - dot(region, i, step), 0.0)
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
    step[0] = np.nan


@algebraic
def ball_step(
    expansion: Array, ridge: float, x: Array, tilt: Array, region: Array, step: Array, work: Array
) -> None:
    """Minimise the quadratic model over a ball: Newton's method on 1/|offset| as the multiplier varies.

    The step has NaN if that does not reach the ball.
    """
    n, radius = len(x), region[0, -1]
    solved, system = work[0], work[1:]
    multiplier = 0.0
    for j in range(n):
        multiplier += (tilt[j] - expansion[n, j]) * (x[j] - region[0, j]) / radius**2
    multiplier = max(multiplier, 0.0)
    for _ in range(MAX_MULTIPLIER_STEPS):
        _load(system, expansion, n, ridge + multiplier)
        for j in range(n):
            system[j, n] = tilt[j] - expansion[n, j] - multiplier * (x[j] - region[0, j])
        _eliminate(system, n, step)
        square = 0.0
        for j in range(n):
            system[j, n] = x[j] - region[0, j] + step[j]
            square += system[j, n] ** 2
        excess = np.sqrt(square) / radius - 1
        if not abs(excess) > ON_BOUND or (excess < 0 and multiplier == 0):
            return
        _load(system, expansion, n, ridge + multiplier)
        _eliminate(system, n, solved)
        shrinking = 0.0
        for j in range(n):
            shrinking += solved[j] * (x[j] - region[0, j] + step[j])
        multiplier = max(multiplier + excess * square / shrinking, 0.0)
    if abs(excess) > FEASIBLE:
        step[0] = np.nan


@algebraic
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
        excess = dot(region, i, x) - region[i, -1]
        worst = max(worst, abs(excess) if i < equalities else excess)
    return worst / size
