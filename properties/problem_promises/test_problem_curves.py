"""A curve is a set of points: how it is parametrised, and where it lies, must not matter."""

import math
from dataclasses import dataclass, field

import numpy as np

from emverify._core.numerics import ALGEBRAIC, CRITICALITY, Array
from emverify.constraints import Curve
from emverify.families import Gamma
from emverify.instances.paths import Polynomial
from emverify.smooth import Function, Quadratic
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence
from emverify.theorems.assertions.refusals import refusal

problem_curves = Claim(
    "problem-curves",
    "emverify.constraints.Curve",
    "holds",
    statement="A curve's steps, residuals and refusals do not depend on the origin or the unit of its "
    "parameter. Without a bound on curvature a step is as good, though it is not called global.",
    hypotheses="None.",
    establishes="That, on arcs of circles and on a line that leaves the domain, where the answer is known. "
    "A path whose derivative is right is never called outside its range.",
    cannot="Dips that are narrower than the grid are left to solver-global.",
)

HALF_ARC = 3  # in radians
# For an arc: a few for each cell of a grid that turns by a tenth of a radian, and for one root.
MAX_EVALUATIONS = 200


def _unit_vector(angle: float) -> Array:
    return np.array([math.cos(angle), math.sin(angle)])


@dataclass(frozen=True)
class Arc:
    """The angle is `(u − middle) / unit`. The derivative is reported `exaggeration` times too large."""

    centre: Array
    radius: float
    middle: float
    unit: float
    exaggeration: float = 1.0
    evaluations: list[float] = field(default_factory=list)

    @property
    def ends(self) -> tuple[float, float]:
        return self.middle - HALF_ARC * self.unit, self.middle + HALF_ARC * self.unit

    def __call__(self, u: float) -> tuple[Array, Array]:
        if not self.ends[0] <= u <= self.ends[1]:
            raise ArithmeticError(f"the path is called outside its range, at {u}")
        self.evaluations.append(u)
        x, y = self.radius * _unit_vector((u - self.middle) / self.unit)
        return self.centre + np.array([x, y]), self.exaggeration * np.array([-y, x]) / self.unit


@problem_curves.for_all(SEEDS, fraction=0.1)
def test_the_nearest_point_of_an_arc(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    unit, radius = 2.0 ** rng.choice([-40, 0, 20]), 2.0 ** rng.integers(-2, 7)
    centre, middle = radius * rng.choice([0, 256]) * rng.normal(size=2), unit * rng.choice([-1024, 0, 1024])
    path, angle = Arc(centre, radius, middle, unit), rng.uniform(-2.5, 2.5)
    nearest, target = centre + radius * np.outer([1, rng.uniform(1.5, 3)], _unit_vector(angle))
    tolerance = CRITICALITY * (radius + math.hypot(*centre))
    distance = Quadratic(np.eye(2), constant=rng.choice([0, 1e12]) * radius**2)
    proved = Curve(path, *path.ends, radius / unit**2)
    optimum = proved.minimiser(distance)(nearest, target)
    evidence.equal("the nearest point", optimum.points, [nearest], tolerance)
    evidence.that("it is called global", optimum.is_global)
    evidence.at_most("the evaluations of the path", len(path.evaluations), MAX_EVALUATIONS, 1)
    gradient = rng.normal(size=2)
    slope = abs(gradient @ _unit_vector(angle + math.pi / 2))
    evidence.equal(
        "the residual", proved.residual(nearest, gradient), slope, CRITICALITY * math.hypot(*gradient)
    )
    curve, function = (
        (Curve(path, *path.ends), distance) if seed % 2 else (proved, Function(distance.taylor, 2))
    )
    optimum = curve.minimiser(function)(nearest, target)
    evidence.equal("the same without a bound on curvature", optimum.points, [nearest], tolerance)
    evidence.that("which is not called global", not optimum.is_global)
    wrong = Arc(np.zeros(2), radius, middle, unit, exaggeration=1.1)
    evidence.that("a wrong derivative is refused", refusal(Curve, wrong, *wrong.ends))


@problem_curves.for_all(SEEDS, fraction=0.05)
def test_an_arc_far_from_the_origin(seed: int, evidence: Evidence) -> None:
    """The values lose ten digits, so the nearest point is told from its neighbours only by the slope."""
    rng = np.random.default_rng(seed)
    path = Arc(2.0**18 * _unit_vector(rng.uniform(-3, 3)), 1, 0, 1)
    nearest, target = path.centre + np.outer([1, 2], _unit_vector(rng.uniform(-2, 2)))
    optimum = Curve(path, *path.ends, 1).minimiser(Quadratic(np.eye(2)))(nearest, target)
    evidence.equal("the nearest point", optimum.points, [nearest], ALGEBRAIC * math.hypot(*nearest))
    evidence.that("it is called global", optimum.is_global)


@problem_curves.for_all(SEEDS, fraction=0.05)
def test_the_bend_of_a_parabola(seed: int, evidence: Evidence) -> None:
    """Its bend is attained everywhere. The velocity's rounding must not count against it, nor excuse more."""
    rng = np.random.default_rng(seed)
    unit, entry = 2.0 ** rng.choice([-30, 0, 30]), int(rng.integers(2))
    coefficients = unit * np.outer([0, 1, 1], np.eye(2)[entry]) * rng.uniform(1, 2, (3, 1))
    parabola, bend = Polynomial(coefficients), 2 * coefficients[2]
    evidence.that("its own bend is accepted", not refusal(Curve, parabola, -1, 2, bend))
    message = refusal(Curve, parabola, -1, 2, 0.999 * bend)
    evidence.that("a smaller one is refused, for the right entry", f"entry {entry}" in message)


@problem_curves.for_all(SEEDS, fraction=0.05)
def test_a_line_that_leaves_the_domain(seed: int, evidence: Evidence) -> None:
    """Two gamma rates with a fixed sum share it as their shapes do, however near the edge that puts one."""
    rng = np.random.default_rng(seed)
    low, high = rng.uniform(0.1, 0.4), rng.uniform(0.6, 0.9)
    line = Polynomial(np.array([[low, -high], [-1, 1]])).curve(0, 1)
    shapes = rng.permutation([1, 10 ** rng.uniform(0, 3)])
    wanted = -(high - low) * shapes / shapes.sum()
    optimum = line.minimiser(Gamma(shapes))(wanted, np.ones(2))
    evidence.equal("the step", optimum.points, [wanted], ALGEBRAIC)
