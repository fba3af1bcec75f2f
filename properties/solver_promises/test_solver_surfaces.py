"""Steps on a surface, which are local but do not stop short."""

import math
from collections.abc import Callable

import numpy as np

from emverify._core.numerics import ALGEBRAIC, FEASIBLE, LOCATED, Array
from emverify.constraints import Curve, Surface
from emverify.smooth import Quadratic
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence

solver_surfaces = Claim(
    "solver-surfaces",
    "emverify.constraints.Surface",
    "holds",
    statement="A step on a surface passes a fold, a pole or a seam of its chart, and goes to a better basin "
    "if the sample has a point there. The residual tells whether such a point is critical.",
    hypotheses="The chart's Jacobian is right.",
    establishes="That, on charts of plane regions and of a rippled sheet, whose nearest points are known, "
    "with the parameters shifted and rescaled. The chart is never called outside its box.",
    cannot="A basin that holds none of the 256 sampled points can be missed.",
)

Chart = Callable[[Array], tuple[Array, Array]]
ORIGIN = np.zeros(2)


def _reparametrised(chart: Chart, lower: list[float], upper: list[float], seed: int) -> Surface:
    rng = np.random.default_rng(seed)
    unit = 2.0 ** rng.choice([-8, 0, 8])
    shift = unit * rng.choice([-64, 0, 64], 2)

    def moved(u: Array) -> tuple[Array, Array]:
        own = (u - shift) / unit
        if math.dist(own, own.clip(lower, upper)) > ALGEBRAIC:
            raise ArithmeticError(f"the chart is called outside its box, at {own}")
        point, jacobian = chart(own)
        return point, jacobian / unit

    return Surface(moved, shift + unit * np.array(lower), shift + unit * np.array(upper))


def _step(surface: Surface, start: Array, target: Array) -> Array:
    return surface.minimiser(Quadratic(np.eye(len(start))))(start, target).points[0]


def _polar(u: Array) -> tuple[Array, Array]:
    ray, turn = np.array([math.cos(u[1]), math.sin(u[1])]), np.array([-math.sin(u[1]), math.cos(u[1])])
    return u[0] * ray, np.column_stack([ray, u[0] * turn])


def _direction(seed: int) -> Array:
    return _polar(np.array([1, np.random.default_rng(seed).uniform(-3, 3)]))[0]


@solver_surfaces.for_all(SEEDS, fraction=0.03)
def test_a_disc_with_a_pole_and_a_seam(seed: int, evidence: Evidence) -> None:
    """Each target is so near its start that no sampled point is a better one."""
    disc, way = _reparametrised(_polar, [0, -math.pi], [1, math.pi], seed), _direction(seed)
    evidence.equal("a step from the pole", _step(disc, ORIGIN, way / 1000), way / 1000, LOCATED)
    above, below = np.array([[-0.5, 0.001], [-0.5, -0.001]])
    evidence.equal("one across the seam", _step(disc, above, below), below, LOCATED)
    evidence.at_most(
        "the pole is not critical",
        0.5 * disc.residual(way, way / 1024),
        disc.residual(ORIGIN, way / 1024),
        FEASIBLE,
    )
    evidence.equal("the rim is, from outside", disc.residual(way, -way), 0, LOCATED * 2**8)
    evidence.that("but not from inside", disc.residual(way, way) > 2.0**-9)


@solver_surfaces.for_all(SEEDS, fraction=0.03)
def test_a_half_plane_that_is_covered_twice(seed: int, evidence: Evidence) -> None:
    def folded(u: Array) -> tuple[Array, Array]:
        return np.array([u[0] ** 2, u[1]]), np.diag([2 * u[0], 1])

    inward, height = np.array([1.0, 0]), _direction(seed)[0] / 2
    for lower in 0, -0.5:
        fold = _reparametrised(folded, [lower, -1], [1, 1], seed)
        evidence.equal("a step from the fold", _step(fold, ORIGIN, inward / 1e5), inward / 1e5, FEASIBLE)
        evidence.equal("the fold is critical from outside", fold.residual(ORIGIN, inward), 0, LOCATED * 2**8)
        evidence.equal("but not from inside", fold.residual(ORIGIN, -inward), 1, LOCATED * 2**8)
        evidence.equal("a projection on it", fold.project([-1, height]), [0, height], LOCATED)
    edge = np.array([0.25, height])
    for side in -1, 1:
        beyond = edge + inward / 1000
        found = _step(fold, edge + side * inward / 1000 - inward / 1000, beyond)
        evidence.equal("a step past the edge of the short sheet", found, beyond, LOCATED)


@solver_surfaces.for_all(SEEDS, fraction=0.03)
def test_a_rippled_sheet(seed: int, evidence: Evidence) -> None:
    """Its ripples are steep, so that a descent towards a far point of it ends on the first of them."""
    calls = []

    def rippled(u: Array) -> tuple[Array, Array]:
        calls.append(u)
        return np.array([*u, np.sin(6 * u[0])]), np.array([[1, 0], [0, 1], [6 * np.cos(6 * u[0]), 0]])

    sheet, rng = _reparametrised(rippled, [-1, -1], [1, 1], seed), np.random.default_rng(seed)
    target = rippled(rng.uniform(0.6, 0.9, 2) * [rng.choice([-1, 1]), rng.uniform(-1, 1)])[0]
    start = -target
    sheet.minimiser(Quadratic(np.eye(3)))
    sampled = np.array(calls[-256:])
    evidence.that("the sample fills the box", np.histogramdd(sampled, 4, [(-1, 1)] * 2)[0].min() >= 8)
    evidence.equal("a point of the sheet is its own projection", sheet.project(target), target, LOCATED)
    evidence.equal("a step to it from another ripple", _step(sheet, start, target), target, LOCATED)
    # From inside a trough the sheet's curvature is most of the Hessian, and Newton's method needs it.
    trough = np.array([-math.pi / 12, 0, -1])
    minimise = sheet.minimiser(Quadratic(np.eye(3)))
    near = minimise(start, rippled(trough[:2] + 0.01)[0]).points[0]
    calls.clear()
    evidence.equal("a step to a trough", minimise(near, trough - [0, 0, 3]).points[0], trough, LOCATED)
    evidence.at_most("its calls of the chart", len(calls), 60, 1)


@solver_surfaces.for_all(SEEDS, fraction=0.03)
def test_a_curve_that_doubles_back(seed: int, evidence: Evidence) -> None:
    rng, way = np.random.default_rng(seed), _direction(seed)
    unit = 2.0 ** rng.choice([-20, 0, 20])
    tip = unit * rng.choice([-64, 0, 64])

    def path(u: float) -> tuple[Array, Array]:
        return way * ((u - tip) / unit) ** 2, 2 * way * (u - tip) / unit**2

    hairpin = Curve(path, tip - unit, tip + 2 * unit, 2 / unit**2)
    evidence.equal("its tip is critical from outside", hairpin.residual(ORIGIN, way), 0, LOCATED)
    evidence.equal("but not from inside", hairpin.residual(ORIGIN, -3 * way), 3, LOCATED)
    evidence.equal("nor is the end of its short arm", hairpin.residual(way, -2 * way), 2, LOCATED)
    evidence.equal("that of its long arm is", hairpin.residual(4 * way, -way), 0, LOCATED)
    evidence.equal("but not from inside", hairpin.residual(4 * way, way), 1, LOCATED)
