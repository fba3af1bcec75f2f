"""The parts of an M step. Later iterations make up for most faults in one, until a hard case comes."""

# The constructors take lists and numbers, but are annotated with the arrays that they store.
# mypy: disable-error-code="arg-type"

import numpy as np

from emverify._core.numerics import EPS, FEASIBLE, SETTLED, Array
from emverify.constraints import Ball, Polytope
from emverify.smooth import Taylor
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence

solver_newton = Claim(
    "solver-newton",
    "emverify.solve",
    "holds",
    statement="One Newton step of an M step minimises a quadratic over a polyhedron or a ball. A Hessian "
    "that is kept between steps is updated as in BFGS.",
    hypotheses="The quadratic is strictly convex, and the constraints at its minimum are independent.",
    establishes="The first on problems built from their solution and its multipliers, the second against "
    "the formula.",
    cannot="The problems are well conditioned, and have at most 6 dimensions.",
)


def _curvature(rng: np.random.Generator, n: int) -> Array:
    """Its condition number is at most 100."""
    axes = np.linalg.qr(rng.normal(size=(n, n)))[0]
    return axes * 10 ** rng.uniform(-1, 1, n) @ axes.T


def _assert_one_step(
    constraint: Ball | Polytope, hessian: Array, start: Array, best: Array, normal: Array, evidence: Evidence
) -> None:
    """The gradient at `best` is made minus `normal`, which lies in the normal cone there."""
    from emverify._core.kernels.newton import minimise

    tilt, x, visited = hessian @ best + normal, start.copy(), []

    def expand(point: Array) -> Taylor:
        visited.append(point)
        return float(point @ hessian @ point) / 2, hessian @ point, hessian

    minimise(expand, *constraint.region, SETTLED, tilt, x, tilt)
    evidence.that("the step's end is evaluated", len(visited) > 1)
    evidence.equal("the first step", visited[1], best, FEASIBLE)
    evidence.equal("the minimiser", x, best, FEASIBLE)


@solver_newton.for_all(SEEDS, fraction=0.3)
def test_one_step_on_a_polyhedron(seed: int, evidence: Evidence) -> None:
    from emverify._core.kernels.quadratic import violation

    rng = np.random.default_rng(seed)
    n = int(rng.integers(2, 7))
    equalities = int(rng.integers(0, n - 1))
    active = int(rng.integers(equalities, n + 1))
    axes, best = np.linalg.qr(rng.normal(size=(n, n)))[0], rng.normal(size=n)
    move = axes[-1] * rng.uniform(1, 3)
    rows = np.vstack([axes[:active] + rng.uniform(-0.5, 0.5, (active, n)) / n, rng.normal(size=(2 * n, n))])
    rows[:equalities] -= np.outer(rows[:equalities] @ axes[-1], axes[-1])
    rows[equalities:active] *= np.copysign(1, rows[equalities:active] @ move)[:, None]
    # The other faces pass just beyond the start or the minimiser. Up to two hold at the start.
    gaps = rng.uniform(0.01, 0.3, 2 * n)
    gaps[:2] *= rows[active:][:2] @ move > -0.1
    limits = rows @ best
    limits[active:] += np.maximum(-rows[active:] @ move, 0) + gaps
    multipliers = rng.uniform(0.1, 9, active)
    multipliers[:equalities] -= 5
    polytope, normal = Polytope(rows, limits, equalities), multipliers @ rows[:active]
    _assert_one_step(polytope, _curvature(rng, n), best - move, best, normal, evidence)
    far = 100 * rng.normal(size=n)
    excess = (rows @ far - limits) / np.linalg.norm(rows, axis=1)
    worst = max(0, *excess, *-excess[:equalities]) / max(1, *np.abs(far))
    evidence.equal("a point's relative distance from the faces", violation(*polytope.region, far), worst)


@solver_newton.for_all(SEEDS, fraction=0.1)
def test_one_step_on_a_ball(seed: int, evidence: Evidence) -> None:
    from emverify._core.kernels.quadratic import violation

    rng = np.random.default_rng(seed)
    n, radius = int(rng.integers(2, 7)), 2 ** rng.uniform(-3, 3)
    centre, axes = rng.normal(size=n), np.linalg.qr(rng.normal(size=(n, n)))[0] * radius
    ball, hessian = Ball(centre, radius), _curvature(rng, n)
    for start in centre + axes[1], centre + axes[1] / 2:
        for share, multiplier in (1, 10 ** rng.uniform(-2, 2)), (0.9, 0):
            _assert_one_step(ball, hessian, start, centre + share * axes[0], multiplier * axes[0], evidence)
    beyond = centre + 30 * axes[0]
    excess = 29 * radius / max(1, np.abs(beyond).max())
    evidence.equal("a point's relative distance from the ball", violation(*ball.region, beyond), excess)


@solver_newton.for_all(SEEDS, fraction=0.05)
def test_a_kept_hessian(seed: int, evidence: Evidence) -> None:
    from emverify._core.kernels import secants

    rng = np.random.default_rng(seed)
    kept, true = _curvature(rng, 4), _curvature(rng, 4)
    origin, old = rng.normal(size=(2, 4))
    step = rng.uniform(1, 2, 4) * rng.choice([-1, 1], 4)
    new, change, predicted, updated = old + step, true @ step, kept @ step, kept.copy()
    found = secants.update(updated, origin, old, new, true @ old, true @ new, 0.0)
    gained, lost = (np.outer(slope, slope) / (slope @ step) for slope in (change, predicted))
    evidence.equal("the update", updated, kept + gained - lost, FEASIBLE)
    missed, size = np.array([change - predicted, predicted]) ** 2 @ (1 / kept.diagonal())
    squares = missed / size, step @ predicted, (new - origin) @ kept @ (new - origin)
    evidence.equal("its error, and the lengths", found, np.sqrt(squares), FEASIBLE)
    for fraction in 0.9, 1.1:
        before = new - fraction * secants.NEGLIGIBLE * step
        is_left_out = secants.is_negligible(kept, old, before, new, np.inf)
        evidence.that("a last part is left out just if it is short", is_left_out == (fraction < 1))
        longest = secants.NEGLIGIBLE * np.sqrt(step @ predicted) / 2
        is_left_out = secants.is_negligible(kept, old, (before + new) / 2, new, longest)
        evidence.that("and no longer than the residual allows", is_left_out == (fraction < 1))
        # From the entry at zero, so that a step of a few roundings of the others can be written.
        end, curvatures = np.array([0, 3.0, -5.0, 4.0]), rng.uniform(1, 9, 4)
        rounding = 8 * EPS * np.sqrt((1 + curvatures @ end**2) / curvatures[0])
        before = end + np.array([fraction * rounding, 0, 0, 0])
        is_left_out = secants.is_negligible(np.diag(curvatures), before, before, end, 0.0)
        evidence.that("or only rounding", is_left_out == (fraction < 1))
