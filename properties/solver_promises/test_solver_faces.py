"""Runs near a face of a table, on likelihoods whose slope there is set by a formula."""

# The constructors take lists and numbers, but are annotated with the arrays that they store.
# mypy: disable-error-code="arg-type"

import math
from unittest import mock

import numpy as np

from emverify._core.numerics import FEASIBLE, Array
from emverify._solver.faces import LogLinearTable
from emverify._solver.infinity import Approach
from emverify._solver.methods.problem import Problem
from emverify._solver.solve import solve
from emverify.constraints import Affine, Box, Constraint
from emverify.families import Finite, Poisson, Product
from emverify.missing import Each, Grouped, Hidden
from emverify.smooth.minimise import Region
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence

solver_faces = Claim(
    "solver-faces",
    "emverify.Run.status",
    "holds",
    statement="A run is leaving for a face only if the likelihood rises all the way to a nearby maximum on "
    "it. A run has stalled if cells too small for the M step still have a slope that the set allows.",
    hypotheses="The family is finite or Poisson, and the set is a polyhedron.",
    establishes="That, on both sides of each threshold, in units from 2^−20 to 2^20.",
    cannot="The tables have at most three parameters.",
)


def _table(slope: list[float], unit: float) -> tuple[Finite, Grouped]:
    """Its outcomes have weights in 1, w, w² and w³, where θ is log(w)/unit.

    Near w = 0, the log-likelihood's derivative in w is twice the polynomial with the coefficients `slope`.
    """
    excess = np.append(0, slope / np.arange(1, 4))
    family = Finite(unit * np.tile(np.arange(4), 2), np.append(1 + 2 * excess, 1 - 2 * excess) / 2)
    return family, Grouped(np.arange(8) // 4, [2, 0])


def _beside_a_coin(slope: list[float], unit: float, constraint: Constraint | None = None) -> Problem:
    """The first parameter is the log odds of a coin that showed each side once."""
    family, data = _table(slope, unit)
    return Problem(Product([Finite([0, 1]), family]), Each([Grouped([0, 1], [1, 1]), data]), constraint)


def _approach(problem: Problem, theta: Array, tol: float = 1e-9) -> Approach:
    region = problem.constraint.region_at(theta)
    return Approach(LogLinearTable(problem.observation.factors), problem.objective, region, theta, tol)


@solver_faces.for_all(SEEDS, fraction=0.02)
def test_a_face_must_attract(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    unit, w = rng.choice([-1, 1]) * 2.0 ** rng.integers(-20, 21), rng.uniform(0.01, 0.02)
    theta = np.array([0, math.log(w) / unit])
    a, b = w * math.exp(-2.5), w * math.exp(-6)
    for between, reaches in (0, True), (a + b, False):
        problem = _beside_a_coin([-a * b, between, -1], unit)
        evidence.that(
            "a maximum on the way holds the run", _approach(problem, theta).reaches_face() == reaches
        )
    falling, deep = [-0.2, 0, 0], theta * 3
    for shift in -0.13, -0.11, 0.11, 0.13:
        deep[0] = 2 * math.atanh(shift)
        reaches = _approach(_beside_a_coin(falling, unit), deep).reaches_face()
        evidence.that("the face's maximum must be within a mass of 0.12", reaches == (abs(shift) < 0.12))
        held = _beside_a_coin(falling, unit, Affine([1, 0], deep[0]))
        evidence.that("which is its maximum within the set", _approach(held, deep).reaches_face())
    for tol in 1e-3, 1e-9:
        run = solve(_beside_a_coin(falling, unit), theta, tol=tol, max_iter=200)
        evidence.that(f"a run towards it is unbounded, not {run.status}", run.status == "unbounded")
    objectives = [_approach(_beside_a_coin(falling, u), theta * unit / u).objective for u in (unit, 1)]
    point = np.array([1, -3.0])
    sizes = [
        objective.term_sizes(point * [1, sign])
        for objective, sign in zip(objectives, (np.sign(unit), 1), strict=True)
    ]
    evidence.equal("the refit's rounding has no unit", sizes[0], sizes[1], FEASIBLE)


@solver_faces.for_all(SEEDS, fraction=0.02)
def test_the_way_back_from_a_face(seed: int, evidence: Evidence) -> None:
    """A ridge is sought at finite points, but not beyond a bound that keeps the run near the face."""
    theta = np.array([0, -np.random.default_rng(seed).uniform(20, 30)])
    box = Box(-np.inf, np.array([np.inf, theta[1] + 1]))
    approach = _approach(_beside_a_coin([-0.2, 0, 0], 1, box), theta)
    with mock.patch.object(Approach, "_maximiser", autospec=True, side_effect=Approach._maximiser) as refits:
        evidence.that("the run is leaving", approach.reaches_face())
    starts = np.array([call.args[1] for call in refits.call_args_list]) / approach.table.units
    evidence.equal("the highest start of a refit", starts[:, 1].max(), theta[1] + 1)


@solver_faces.for_all(SEEDS, fraction=0.02)
def test_cells_that_are_coming_back(seed: int, evidence: Evidence) -> None:
    """While one table's small cells grow by more than the root of tol, the other's escape is not yet sure."""
    tol, theta = 10 ** np.random.default_rng(seed).uniform(-8, -5), np.log([0.005, 1e-12])
    for ratio in 0.9, 1.1:
        slope = ratio * math.sqrt(tol)  # it halves on the way to 0.005, and vanishes at 0.01
        families, maps = zip(_table([slope, -100 * slope, 0], 1), _table([-0.2, 0, 0], 1), strict=True)
        reaches = _approach(Problem(Product(families), Each(maps)), theta, tol).reaches_face()
        evidence.that("the run is leaving just if they are at rest", reaches == (ratio < 1))


@solver_faces.for_all(SEEDS, fraction=0.02)
def test_a_slope_in_lost_cells(seed: int, evidence: Evidence) -> None:
    """It counts if EM's exact step in log w would exceed 5e-6, and tol relative to θ."""
    rng = np.random.default_rng(seed)
    unit, depth = 2.0 ** rng.integers(-20, 21), rng.uniform(26, 30)
    theta = np.array([0, -depth / unit])
    above, below = Box([-np.inf, theta[1]], np.inf), Box(-np.inf, [np.inf, theta[1]])
    for tol, least in (1e-9, 5e-6), (1e-6, 1e-6 * (1 + 3 * depth)):
        for ratio in -1.005, -0.995, 0.995, 1.005:
            for constraint, is_free in (None, True), (above, ratio > 0), (below, ratio < 0):
                problem = _beside_a_coin([ratio * least / 2, 0, 0], unit, constraint)
                is_stuck = _approach(problem, theta, tol).is_stuck()
                evidence.that("it has stalled just if it counts", is_stuck == (is_free and abs(ratio) > 1))


@solver_faces.for_all(SEEDS, fraction=0.03)
def test_cells_of_different_sizes(seed: int, evidence: Evidence) -> None:
    """Of two small Poisson rates, one has a count of 0 and so a slope of −1. The other's is cut at e − 1."""
    rng = np.random.default_rng(seed)
    table = LogLinearTable(Problem(Poisson(3), Hidden([[2, 0, 1]])).observation.factors)
    kept, everywhere = np.array([True, False, False]), Region.everywhere(3)
    logs = np.array([0, -rng.uniform(400, 500), -1300])
    evidence.equal("the smaller is not hidden", table.largest_slope(logs, kept, everywhere), math.e - 1)
    power, ratio = rng.uniform(0.3, 0.9), rng.uniform(3, 9)
    logs[2] = logs[1] + math.log(ratio)
    tied = Region(np.array([[0, power, -1, 5]]) / math.hypot(power, 1), 1)
    slope = abs((math.e - 1) * power * ratio - 1) / (power * ratio + 1)
    evidence.equal("tied cells have their mean slope", table.largest_slope(logs, kept, tied), slope, FEASIBLE)
    for ratio, count in (9.5, 1), (10.5, 2):
        masses = -np.log([1, 1000, 1000 * ratio])
        faces = list(table.faces(masses, kept, everywhere))
        evidence.that("cells within a factor of ten join a face together", len(faces) == count)
