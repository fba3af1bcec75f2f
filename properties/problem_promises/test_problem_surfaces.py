"""A surface is a set of points: where it lies, and in which units, must not matter."""

import math
from dataclasses import dataclass, field

import numpy as np

from emverify._core.numerics import FEASIBLE, FIRST_DIFFERENCE, LOCATED, SECOND_DIFFERENCE, Array
from emverify.constraints import Box, Surface
from emverify.constraints.pullback import PulledBack, Unitless
from emverify.families import Poisson
from emverify.instances.paths import Folded, Mapped, Polar, Saddle
from emverify.oracles.derivatives import along
from emverify.smooth import Quadratic
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence

problem_surfaces = Claim(
    "problem-surfaces",
    "emverify.constraints.Surface",
    "holds",
    statement="A step that ends on a plain edge of a surface starts no further descents, in any units. A "
    "point is located on its own sheet, though another lies close by. A descent has the right derivatives.",
    hypotheses="The point is nearest to a sampled point of its own sheet.",
    establishes="That, on a flat box of three parameters in four dimensions, and on a flattened cylinder. "
    "The chart is never called outside its box.",
    cannot="Most folds, poles and seams are left to solver-surfaces.",
)

# For a flat surface: two descents, of three points each, at which the chart is differenced. A restart from
# each of four samples would take several times as many.
MAX_CALLS = 48


@dataclass(frozen=True)
class Slab:
    """The cube of this `side` at `corner`, in the first three coordinates, as u goes from 4 to 5."""

    corner: Array
    side: float
    calls: list[Array] = field(default_factory=list)

    def __call__(self, u: Array) -> tuple[Array, Array]:
        if math.dist(u, u.clip(4, 5)) > FEASIBLE:
            raise ArithmeticError(f"the chart is called outside its box, at {u}")
        self.calls.append(u)
        return self.corner + self.side * np.append(u - 4, 0), self.side * np.eye(4, 3)


@problem_surfaces.for_all(SEEDS, fraction=0.05)
def test_a_plain_edge(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    side = 2.0 ** rng.choice([-20, 0, 20])
    slab = Slab(side * rng.uniform(2, 4, 4), side)
    surface = Surface(slab, np.full(3, 4), np.full(3, 5))
    minimise = surface.minimiser(Quadratic(np.eye(4) / side**2, constant=rng.choice([0, 1000])))
    start = minimise(slab.corner, (slab.corner + side / 2) / side**2).points[0]
    offset = np.append(rng.permutation([rng.choice([-1, 2]), *rng.uniform(0.1, 0.9, 2)]), 1)
    slab.calls.clear()
    found = minimise(start, (slab.corner + side * offset) / side**2).points[0]
    evidence.equal("the step", (found - slab.corner) / side, offset.clip(0, [1, 1, 1, 0]), FEASIBLE)
    evidence.at_most("its calls of the chart", len(slab.calls), MAX_CALLS, 1)
    gradient = np.array([0, 0, 0, 1 / side])
    evidence.equal("the residual of a normal", surface.residual(found, gradient), 0, FEASIBLE)


@problem_surfaces.for_all(SEEDS, fraction=0.04)
def test_two_sheets_close_together(seed: int, evidence: Evidence) -> None:
    rng, calls = np.random.default_rng(seed), []
    size = 2.0 ** rng.choice([-16, 16])

    def flattened(u: Array) -> tuple[Array, Array]:
        calls.append(u)
        cos, sin = math.cos(u[0]), math.sin(u[0])
        return size * np.array([cos, sin / 64, u[1]]), size * np.array([[-sin, 0], [cos / 64, 0], [0, 1]])

    cylinder = Surface(flattened, np.array([-3, -1]), np.array([3, 1]))
    calls.clear()
    cylinder.minimiser(Quadratic(np.eye(3)))
    middling = [u for u in calls if 1 < abs(u[0]) < 2 and abs(u[1]) < 0.9]
    for sampled in rng.choice(middling, 2):
        u = sampled + rng.uniform(-1, 1, 2) / 256
        evidence.equal("the parameters of a point", cylinder.locate(flattened(u)[0]), u, LOCATED)
    # A large constant hides the last of the descent in the values, but not in the slopes.
    target = flattened(u)[0]
    optimum = cylinder.minimise(Quadratic(np.eye(3) / size**2, -target / size**2, 1e6), flattened(sampled)[0])
    evidence.equal("a step to it", optimum.points[0] / size, target / size, LOCATED)


@problem_surfaces.for_all(SEEDS, fraction=0.02)
def test_a_fold_in_a_plane(seed: int, evidence: Evidence) -> None:
    """The third coordinate is constant, so it says nothing of the surface's size."""
    rng = np.random.default_rng(seed)
    fold = Surface(Folded(Saddle(np.eye(4, 3, -1) * [1, 1, 0])), -np.ones(2), np.ones(2))
    x, slope = np.array([0, rng.uniform(-0.5, 0.5), 0]), rng.uniform(1, 2)
    evidence.equal("the fall from the fold", fold.residual(x, np.array([-slope, 0, 0])), slope, LOCATED)


@problem_surfaces.for_all(SEEDS, fraction=0.05)
def test_the_objective_of_a_descent(seed: int, evidence: Evidence) -> None:
    """It is a positive multiple of the tilted function, with derivatives that differences bear out."""
    rng = np.random.default_rng(seed)
    unit, tilt = 2.0 ** rng.choice([-10, 0, 10]), rng.normal(size=3)
    chart = Mapped(Polar(Saddle(rng.uniform(-0.5, 0.5, (4, 3)))), np.ones(3), speed=1 / unit, shift=512)
    box = Box(unit * np.full(2, 511), unit * np.full(2, 513))
    u, other = rng.uniform(box.lower, box.upper, (2, 2))
    objective = Unitless(PulledBack(chart, box, Poisson(3), tilt), other)
    direction = unit * rng.uniform(-1, 1, 2)

    def tilted(v: Array) -> float:
        point = chart(v)[0]
        return float(np.exp(point).sum() - tilt @ point) / objective.unit

    value, gradient, hessian = objective.taylor(u)
    slope, curvature = along(tilted, u, direction)
    evidence.that("the multiple is positive", objective.unit > 0)
    evidence.equal("the value", value, tilted(u))
    level, slopes = objective.pulled_back.value_and_gradient(u)
    evidence.equal(
        "the same without the Hessian", np.append(level, slopes) / objective.unit, [value, *gradient]
    )
    evidence.equal("the slope", gradient @ direction, slope, FIRST_DIFFERENCE)
    evidence.equal("the curvature", direction @ hessian @ direction, curvature, SECOND_DIFFERENCE)
