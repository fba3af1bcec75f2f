"""When two points, or two values, count as the same."""

# The constructors take lists and numbers, but are annotated with the arrays that they store.
# mypy: disable-error-code="arg-type"

import math

import numpy as np

from emverify._core.numerics import FEASIBLE, TIED
from emverify.constraints import Affine, Box, Points, Polytope, Union
from emverify.smooth import Quadratic
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence
from emverify.theorems.assertions.refusals import refusal

problem_membership = Claim(
    "problem-membership",
    "emverify.constraints.Constraint",
    "holds",
    statement="Points that agree to eight digits count as one, in a set and among a step's solutions. Values "
    "tie if they differ by under 64 roundings. Where pieces of a union meet, a move into any is allowed.",
    hypotheses="Sizes are measured past 1.",
    establishes="That, on both sides of each threshold, near the origin and far from it, however the "
    "equations of a set are scaled.",
    cannot="The thresholds themselves are conventions.",
)

DIMENSION = 6


@problem_membership.for_all(SEEDS, fraction=0.1)
def test_points_and_values_that_count_as_one(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    x, way = rng.normal(size=DIMENSION) * rng.choice([0, 1e4]), rng.normal(size=DIMENSION)
    way /= math.hypot(*way)
    level, row = rng.choice([0, -1e6, 1e6]), way * 10 ** rng.uniform(-9, 9)
    flat, zero = np.zeros((DIMENSION, DIMENSION)), np.zeros(DIMENSION)
    evidence.that("a point too large to square is outside", not Points([x]).contains(np.append(1e200, x[1:])))
    for ratio in 0.8, 1.25:
        pair = Points([x, x + ratio * FEASIBLE * (1 + math.hypot(*x)) * way])
        solutions = pair.minimise(Quadratic(flat), x).points
        evidence.that("solutions merge just within eight digits", (len(solutions) == 1) == (ratio < 1))
        beyond = x + ratio * FEASIBLE * max(1, np.abs(x).max()) * way
        evidence.that("so does a point with a set", Polytope(row, row @ x).contains(beyond) == (ratio < 1))
        # The third point is far worse, and must not set the scale.
        rising = Quadratic(flat, ratio * TIED * (1 + abs(level)) * way, level)
        solutions = Points([zero, way, 1e20 * way]).minimise(rising, zero).points
        evidence.that("values tie just within 64 roundings", (len(solutions) == 2) == (ratio < 1))


@problem_membership.for_all(SEEDS, fraction=0.05)
def test_equations_that_agree(seed: int, evidence: Evidence) -> None:
    """One equation is given twice, beside another that holds exactly."""
    rng = np.random.default_rng(seed)
    size, units = rng.choice([0, 1e6]), 10 ** rng.uniform(-18, 0, 3)
    matrix = np.array([[1, 0, 1e-6], [1, 0, 1e-6], [0, 1, 0]]) * units[:, None]
    for ratio in 0.8, 1.25:
        gap = ratio * FEASIBLE * (1 + size)
        message = refusal(Affine, matrix, np.array([size - gap, size + gap, 0]) * units)
        evidence.that("they contradict just past eight digits", bool(message) == (ratio > 1))
        message = refusal(Affine, matrix[0], ratio * 1e50 * units[0])
        evidence.that("a solution is refused just past the size 1e50", bool(message) == (ratio > 1))


@problem_membership.for_all(SEEDS, fraction=0.05)
def test_where_two_pieces_meet(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    pieces = [Box([-1, -1], [0, 1]), Box([0, -1], [np.inf, 1])]
    union, x = Union([pieces[i] for i in rng.permutation(2)]), np.array([0, rng.uniform(-1, 1)])
    for slope in rng.uniform(0.1, 1) * np.array([-1, 1]):
        evidence.equal("the residual", union.residual(x, np.array([slope, 0])), abs(slope))
    evidence.that(
        "an escape is sought in the piece that has no bound", union.region_at(x) is pieces[1].region
    )
