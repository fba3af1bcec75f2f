"""A step that is called global."""

# The constructors take lists and numbers, but are annotated with the arrays that they store.
# mypy: disable-error-code="arg-type"

import math
from dataclasses import dataclass, field

import numpy as np

from emverify._core.numerics import ALGEBRAIC, Array
from emverify.constraints import Box, Curve, Points, Union
from emverify.families import Finite, Gamma, Gaussian, Product
from emverify.instances.paths import Ellipse, Polynomial
from emverify.smooth import Composed, Quadratic, Smooth, Sum
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence

solver_global = Claim(
    "solver-global",
    "emverify.constraints.Optimum.is_global",
    "holds",
    statement="If a minimiser is called global, no point of the set is lower. It is called so whenever the "
    "curvatures of the function and of the set are bounded.",
    hypotheses="A curve's `bend` is a true bound.",
    establishes="That, against a dense grid, on curves with dips that are narrower than the search's cells, "
    "as sharp as `bend` allows and almost equally deep. The bounds on curvature hold and are attained.",
    cannot="A grid can miss what the search also misses, so its points include the bottom of every dip.",
)

GRID = np.linspace(0, 1, 2001)
# Of the path in one step. Cells as narrow as a dip rule out the rest of the curve, and halving reaches those
# within 300. Each of the three dips then takes at most 50 to locate.
MAX_EVALUATIONS = 450


@dataclass(frozen=True)
class Dips:
    """`θ(u) = (speed·u, h(u))`. Each dip of h is made of parabolas whose second derivative is `±bend`."""

    speed: float
    bend: float
    centres: Array
    widths: Array
    evaluations: list[float] = field(default_factory=list)

    def height(self, u: Array) -> tuple[Array, Array]:
        offsets = u[:, None] - self.centres
        inside, to_rim = np.abs(offsets) < self.widths / 2, (self.widths - np.abs(offsets)).clip(0)
        heights = np.where(inside, offsets**2 / 2 - self.widths**2 / 4, -(to_rim**2) / 2)
        slopes = np.where(inside, offsets, np.sign(offsets) * to_rim)
        return self.bend * heights.sum(axis=1), self.bend * slopes.sum(axis=1)

    def __call__(self, u: float) -> Array:
        self.evaluations.append(u)
        (height,), (slope,) = self.height(np.array([u]))
        return np.array([[self.speed * u, height], [self.speed, slope]])


def _values(function: Quadratic, points: Array) -> Array:
    return (points @ function.matrix * points).sum(axis=1) / 2 + points @ np.array(function.linear)


@solver_global.for_all(SEEDS, fraction=0.25)
def test_the_deepest_dip_is_found(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    speed, bend, weight = 2.0 ** rng.integers(-3, 4, 3)
    centres = (np.arange(3) + rng.uniform(0.2, 0.8, 3)) / 3
    path = Dips(speed, bend * speed / 4, centres, rng.uniform(0.005, 0.06) * rng.uniform(0.97, 1, 3))
    # The function's own curvature, of either sign, is about as important as the dips.
    depth = weight * path.bend * path.widths[0] ** 2 / 4
    convexity = rng.choice([-1, 0, 1]) * depth / speed**2 * 10 ** rng.uniform(-1, 2)
    function = Quadratic(convexity * np.eye(2), np.array([-convexity * speed * rng.uniform(), weight]))
    curve = Curve(path, 0, 1, [0, path.bend])
    # Only the sum of the function's own slope and the tilt may matter.
    own = rng.choice([0, 0.5]) * np.array(function.linear)
    minimise = curve.minimiser(Quadratic(function.matrix, own))
    path.evaluations.clear()
    optimum = minimise(np.zeros(2), own - np.array(function.linear))
    u = np.append(GRID, centres)
    least = _values(function, np.column_stack([speed * u, path.height(u)[0]])).min()
    found = np.array(optimum.points)
    evidence.that("the step is called global", optimum.is_global)
    evidence.equal("it is on the curve", found[:, 1], path.height(found[:, 0] / speed)[0])
    evidence.at_most(
        "what a point of the grid gains on it", _values(function, found) - least, 0, 2 * ALGEBRAIC
    )
    evidence.at_most("the evaluations of the path", len(path.evaluations), MAX_EVALUATIONS, 1)


@solver_global.for_all(SEEDS, fraction=0.15)
def test_the_lowest_point_of_an_ellipse(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    axes, lower = rng.normal(size=(3, 2)) * 2.0 ** rng.integers(-2, 3), rng.uniform(-9, 9)
    upper = lower + rng.uniform(1, 6)
    function = Quadratic(rng.normal(size=(2, 2)), rng.normal(size=2))
    u = lower + (upper - lower) * GRID
    least = _values(function, np.column_stack([np.ones_like(u), np.cos(u), np.sin(u)]) @ axes).min()
    optimum = Ellipse(axes).curve(lower, upper).minimise(function, axes[0])
    found = _values(function, np.array(optimum.points))
    evidence.at_most("what a point of the grid gains on the step", found, least)
    evidence.that("the step is called global", optimum.is_global)
    too_small = np.hypot(axes[1], axes[2]) * rng.permutation([1, 0.3])
    try:
        Curve(Ellipse(axes), lower, lower + 2 * math.pi, too_small)
    except ValueError:
        return
    evidence.that("a bend that is too small is refused", False)


@solver_global.for_all(SEEDS, fraction=0.2)
def test_the_bound_on_a_cell(seed: int, evidence: Evidence) -> None:
    """It lies below the function on an arc, and is the function's least value on a straight line."""
    rng = np.random.default_rng(seed)
    function = Quadratic(rng.choice([-1, 1, 4]) * np.eye(2), rng.normal(size=2))
    axes, (lower, upper) = rng.normal(size=(3, 2)), np.sort(rng.uniform(-1, 1, 2))
    u = lower + (upper - lower) * GRID

    def bound(curve: Curve, function: Smooth) -> float:
        search, tilt = curve._search(function), np.zeros(curve.dimension)
        return search._floor(search._node(lower, tilt), search._node(upper, tilt))

    arc = np.column_stack([np.ones_like(u), np.cos(u), np.sin(u)]) @ axes
    evidence.at_most(
        "the bound ≤ the least value",
        bound(Ellipse(axes).curve(-1, 1), function),
        _values(function, arc).min(),
    )
    least = _values(function, axes[0] + u[:, None] * axes[1]).min()
    grid_error = 4 * axes[1].dot(axes[1]) * GRID[1] ** 2
    evidence.equal(
        "on a line it is that value",
        bound(Polynomial(axes[:2]).curve(-1, 1), function),
        least,
        grid_error + ALGEBRAIC,
    )
    # On a circle, seen from its centre, the bound is what its own formula gives at the middle of the cell.
    radius, width = rng.uniform(1, 2), upper - lower
    circle, function = Ellipse(radius * np.eye(3)[:, 1:]).curve(-1, 1), Quadratic(np.eye(2))
    sag = max(abs(math.cos(end)) + abs(math.sin(end)) for end in (lower, upper))
    curvature = (1 - math.sqrt(2) * width / 4) ** 2 - sag
    evidence.equal("on a circle", bound(circle, function), radius**2 * (1 / 2 + curvature * width**2 / 8))
    function, curvature = Quadratic(-np.eye(2)), (1 + math.sqrt(2) * width / 4) ** 2 + sag
    evidence.equal(
        "and if it is concave", bound(circle, function), -(radius**2) * (1 / 2 + curvature * width**2 / 8)
    )
    # Where one end is outside the domain, the tangent at the other must cover the whole cell.
    rate = rng.uniform(0.1, 0.9) * width
    barrier = Sum([(1, Gamma([1])), (1, Quadratic([[0]], [-2 / rate]))])
    leaving = Polynomial(np.array([[-lower - rate], [1]])).curve(-1, 1)
    tangent = 2 - math.log(rate) - width / rate
    evidence.equal("at the domain's edge", bound(leaving, barrier), tangent, ALGEBRAIC * (1 + 1 / rate))


@solver_global.for_all(SEEDS, fraction=0.1)
def test_only_a_convex_step_on_a_convex_set_is_global(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    ends, variance, weight = rng.normal(size=(2, 2)), rng.uniform(1, 2), rng.uniform(0.1, 3)
    coin, normal = Finite([*ends, ends.mean(axis=0)]), Gaussian(np.array([[variance]]))
    # The variance is greatest for a fair coin on the two ends, with no mass between them.
    greatest = math.dist(*ends) ** 2 / 4
    lower, upper = Product([coin, normal]).curvature
    evidence.equal("the lower bound on curvature", lower, np.diag([0, 0, variance]))
    evidence.equal("the upper bound", upper, np.diag([greatest, greatest, variance]))
    bowl = Composed(Quadratic(np.eye(2)), 2 * np.eye(2))
    for excess in -0.01, 0.01:
        function = Sum([(weight * greatest * (1 + excess) / 4, bowl), (-weight, coin)])
        box = Box([-1, -1], [1, 1])
        for constraint in box, Union([Points([[0, 0]]), box]):
            is_global = constraint.minimise(function, [0, 0]).is_global
            evidence.that("a step is global just if it is known to be convex", is_global == (excess > 0))
