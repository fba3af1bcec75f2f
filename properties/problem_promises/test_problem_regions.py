"""What the solver asks of a convex set at a point."""

# The constructors take lists and numbers, but are annotated with the arrays that they store.
# mypy: disable-error-code="arg-type"

import numpy as np

from emverify._core.numerics import FEASIBLE
from emverify.constraints import Ball, Box
from emverify.smooth.regions import Region
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence

problem_regions = Claim(
    "problem-regions",
    "emverify.constraints",
    "holds",
    statement="The constraints that are active at a point are those that it lies on. The room in a direction "
    "is the distance to the first bound in the way. A polyhedron whose faces lie along the axes is a box.",
    hypotheses="The set is a box or a ball.",
    establishes="That, against the bounds from which the set was made.",
    cannot="A point within 1e-12 of a bound counts as on it.",
)


@problem_regions.for_all(SEEDS, fraction=0.05)
def test_a_ball(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    centre, normal, radius = rng.normal(size=3), rng.normal(size=3), rng.uniform(2, 9)
    normal /= np.linalg.norm(normal)
    region, x = Ball(centre, radius).region, centre + radius * normal
    evidence.equal("its tangent plane", region.active(x).rows, [[*normal, normal @ x]])
    evidence.that("none is active inside", not len(region.active(x - FEASIBLE * normal).rows))
    evidence.that("it is no box", region.bounds() is None)


@problem_regions.for_all(SEEDS, fraction=0.05)
def test_a_box(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    lower, upper = rng.uniform(-9, -2, 3), rng.uniform(2, 9, 3)
    region, x, direction = Box(lower, upper).region, rng.uniform(-1, 1, 3), rng.normal(size=3)
    room = ((np.where(direction > 0, upper, lower) - x) / direction).min()
    for speed in 2.0**-40, 1, 2.0**40:
        evidence.equal("the room", speed * region.room(x, speed * direction), room)
    evidence.that("one bound is active there", len(region.active(x + room * direction).rows) == 1)
    rescaled = Region(region.rows * rng.uniform(2, 9, (6, 1)), 0)
    evidence.equal("the bounds, whatever the lengths of the rows", rescaled.bounds(), [lower, upper])
