"""Newton's method where its own step will not do."""

# The constructors take lists and numbers, but are annotated with the arrays that they store.
# mypy: disable-error-code="arg-type"

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from emverify._core.numerics import EPS, LOCATED, TIED, Array
from emverify.constraints import Box
from emverify.smooth import Taylor
from emverify.smooth.minimise import Region
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence

solver_damping = Claim(
    "solver-damping",
    "emverify.solve",
    "holds",
    statement="In an M step, Newton's step is halved until it passes Armijo's test, and damped if it does "
    "not or is infinite. It is the last once it is short, or no more than the gradient's rounding. It keeps "
    "a box's bounds exactly.",
    hypotheses="The gradient and the Hessian are constant, and the values are given by a formula.",
    establishes="That, by the points at which the function is evaluated, on both sides of each threshold.",
    cannot="It does not show that these rules reach every minimiser.",
)

MAX_VISITS = 12


class _Enough(Exception):
    """Ends a search that has been watched for long enough."""


def _visits(
    value: Callable[[Array], float],
    gradient: Array,
    curvatures: Array,
    start: Array,
    *,
    tilt: Array | None = None,
    settled: float = 0.0,
    sizes: float = 0.0,
) -> Array:
    """The moves from `start` that are tried. The value of a move and the gradient are net of the tilt."""
    from emverify._core.kernels.newton import minimise

    n, moves = len(start), []
    tilt = np.zeros(n) if tilt is None else tilt

    def expand(x: Array) -> Taylor:
        moves.append(x - start)
        if len(moves) > MAX_VISITS:
            raise _Enough
        return float(value(x - start) + tilt @ (x - start)), gradient + tilt, np.diag(curvatures)

    with suppress(_Enough), np.errstate(all="ignore"):
        minimise(expand, *Region.everywhere(n), settled, tilt, start.copy(), np.full(n, sizes))
    return np.array(moves[1:]).reshape(-1, n)


@solver_damping.for_all(SEEDS, fraction=0.03)
def test_halving_and_damping(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    gradient, start, tilt = rng.uniform(1, 2, (3, 2)) * rng.choice([-1, 1], (3, 2))
    curvatures = np.array([rng.uniform(10, 20), 1e-9])
    moves = _visits(lambda move: math.inf if move.any() else 0, gradient, curvatures, start, tilt=tilt)
    halved = -np.outer(0.5 ** np.arange(8), gradient / curvatures)
    evidence.equal("a step that leaves the domain is halved seven times", moves[:8] / halved, 1, LOCATED)
    damped = -gradient / (curvatures + 1e-10 * curvatures[0])
    evidence.equal("the first ridge is 1e-10 of the curvature", moves[9] / damped, 1, LOCATED)
    moves = _visits(lambda move: gradient @ move, gradient, np.zeros(2), start, tilt=tilt)
    damped = -1e10 * gradient / np.abs(gradient).sum() * (1 + np.abs(start).sum())
    evidence.equal("without any, the step is 1e10 times as long as x", moves[1] / damped, 1, LOCATED)
    evidence.equal("after a success, the ridge falls", (moves[2] - moves[1]) / damped, 1000, LOCATED)


@solver_damping.for_all(SEEDS, fraction=0.03)
def test_armijos_rule(seed: int, evidence: Evidence) -> None:
    """A step must gain 1e-4 of what its slope promises, or else lose no more than rounding."""
    gradient = np.random.default_rng(seed).uniform(1, 2, 2)
    for ratio in 0.9, 1.1:
        for slope, level, change, is_taken in (
            (gradient, 0, -ratio * 1e-4 * gradient @ gradient, ratio > 1),
            (gradient * 1e-9, 2, ratio * 3 * TIED, ratio < 1),
        ):
            values = iter([level, *[level + change] * MAX_VISITS])
            moves = _visits(lambda _, values=values: next(values), slope, np.ones(2), np.zeros(2))  # type: ignore[misc]
            evidence.equal("it goes on, or is halved", moves[1] / moves[0], 2 if is_taken else 0.5)


@solver_damping.for_all(SEEDS, fraction=0.03)
def test_the_last_step(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    start, step = rng.uniform(1, 2, (2, 2)) * [[1], [1e-4]]
    curvatures, tilt = rng.uniform(1e-4, 2e-4, 2), np.full(2, 1024.0)
    # Its squared length in the Hessian, and a thousandth of its squared relative length.
    length = curvatures @ step**2 + np.max(step / (1 + start)) ** 2 / 1000
    for ratio in 0.95, 1.05:
        moves = _visits(lambda _: 0, curvatures * step, curvatures, start, settled=ratio * length)
        evidence.that("a step is the last just if it is short", (len(moves) == 0) == (ratio > 1))
        # Twice the rounding of the terms that cancel in the gradient: the tilt, and 2²⁰ besides.
        noise = np.full(2, ratio * 2 * EPS * (1024 + 2**20))
        moves = _visits(lambda _: 0, noise, np.full(2, 1e3), start, tilt=tilt, sizes=2.0**20)
        evidence.that("or only the gradient's rounding", (len(moves) == 0) == (ratio < 1))
    moves = _visits(lambda _: 0, noise / 2, np.array([1e3, 1e-3]), start, sizes=2.0**20)
    evidence.that("a long step from rounding is damped, and never tried", len(moves) and not moves.any())


@solver_damping.for_all(SEEDS, fraction=0.05)
def test_bounds_hold_exactly(seed: int, evidence: Evidence) -> None:
    from emverify._core.kernels.newton import minimise

    rng = np.random.default_rng(seed)
    upper = rng.uniform(0, 1, 8)
    x, tilt = upper - rng.uniform(1, 9, 8), np.full(8, 5.0)
    visited = []

    def expand(point: Array) -> Taylor:
        visited.append(point)
        return float(point @ point) / 2, point, np.eye(8)

    minimise(expand, *Box(-np.inf, upper).region, 0.0, tilt, x, tilt)
    evidence.that("no point is beyond a bound", (np.array([*visited, x]) <= upper).all())
    evidence.equal("the minimiser", x, upper)
