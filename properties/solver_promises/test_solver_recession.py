"""The directions in which a likelihood rises for ever, and its slope on the way."""

# The constructors take lists and numbers, but are annotated with the arrays that they store.
# mypy: disable-error-code="arg-type"

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from emverify._core.numerics import ALGEBRAIC, FEASIBLE, Array
from emverify._solver.faces import Face, LogLinearTable
from emverify._solver.infinity import Approach
from emverify._solver.methods.problem import Problem
from emverify._solver.rays import escapes_along, faded_part
from emverify._solver.recession import recession_cone
from emverify.constraints import Polytope
from emverify.families import Finite, Poisson, Product
from emverify.missing import Each, Grouped, Sums
from emverify.smooth.minimise import Region
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence

solver_recession = Claim(
    "solver-recession",
    "emverify.solve",
    "holds",
    statement="The direction of recession that decides 'unbounded' makes positive every row that any "
    "direction can. The slope of the likelihood towards a face keeps its digits however small the cells are.",
    hypotheses="Linear inequalities; a multinomial table beside Poisson counts.",
    establishes="The first against a simplex code, with columns in units from 1e-8 to 1e8. The second "
    "against direct sums, with cells down to 1e-100.",
    cannot="The inequalities have small whole coefficients, so that none is nearly dependent.",
    must_reach=("a direction", "no direction"),
)


def _recession(problem: Problem, theta: Array) -> Array | None:
    recession = problem.capabilities.recession
    return recession(theta) if recession else None


def _rows_that_can_be_positive(rising: Array, level: Array) -> NDArray[np.bool_]:
    """Maximise the sum of slacks, each at most 1. A cone can make all of them 1 that it can make positive."""
    from scipy.optimize import linprog

    m, n = rising.shape
    found = linprog(
        np.append(np.zeros(n), -np.ones(m)),
        A_ub=np.hstack([-rising, np.eye(m)]),
        b_ub=np.zeros(m),
        A_eq=np.hstack([level, np.zeros((len(level), m))]),
        b_eq=np.zeros(len(level)),
        bounds=[(None, None)] * n + [(0, 1)] * m,
    )
    return np.array(found.x)[n:] > 0.5


@solver_recession.for_all(SEEDS, fraction=0.3)
def test_the_direction_is_that_of_a_linear_programme(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 6)
    rising = rng.integers(-2, 4, (rng.integers(1, 10), n)).astype(float)
    level = rng.integers(-1, 2, (rng.integers(0, 3), n)).astype(float)
    rising[:, 0] *= rng.integers(2)
    units, lengths = 10.0 ** rng.integers(-8, 9, n), 2.0 ** rng.integers(-3, 4, (len(rising), 1))
    direction, positive = recession_cone(rising * units * lengths, level * units)
    wanted = _rows_that_can_be_positive(rising, level)
    evidence.that("the rows that can be positive", np.array_equal(positive, wanted))
    evidence.that("there is a direction just if one can", (direction is not None) == wanted.any())
    evidence.reached("no direction" if direction is None else "a direction")
    if direction is not None:
        largest = np.abs(np.vstack([rising * lengths, level])).max(axis=0) * units
        evidence.equal("its length", np.linalg.norm(direction * np.where(largest, largest, 1)), 1)
        direction = direction * units / np.abs(direction * units).max()
        evidence.that("it makes them positive", (rising[wanted] @ direction > FEASIBLE).all())
        evidence.equal("the other rows", np.vstack([level, rising[~wanted]]) @ direction, 0, FEASIBLE)


@solver_recession.for_all(SEEDS, fraction=0.03)
def test_a_thin_wedge(seed: int, evidence: Evidence) -> None:
    angle = 10 ** np.random.default_rng(seed).uniform(-3.5, -2)
    for sign in 1, -1:
        rising = np.array([[1 + angle, angle - 1], [angle - 1, 1 + angle], [sign, sign]])
        positive = recession_cone(rising, np.empty((0, 2)))[1]
        evidence.that("it is open just if the last row allows", (positive == (sign > 0)).all())


@solver_recession.for_all(SEEDS, fraction=0.1)
def test_the_slope_towards_a_face(seed: int, evidence: Evidence) -> None:
    """Outcomes 2 and 3 of the table vanish, and so does the second of the Poisson rates."""
    rng = np.random.default_rng(seed)
    units, shift = 2.0 ** rng.integers(-20, 21, 2), rng.integers(-2, 3, 2)
    statistics = np.array([[0, 0], [1, 0], [0, -1], [1, -rng.integers(1, 4)]])
    weights, groups = rng.uniform(1, 5, 4), np.array([0, 1, 0, rng.integers(1, 3)])
    counts, totals = np.array([1.0, 2, 0]), np.array([[3.0], [np.nan], [rng.integers(1, 9)]])
    family = Product([Finite((statistics + shift) * units, weights), Poisson(2)])
    problem = Problem(family, Each([Grouped(groups, counts), Sums([0, 0], totals)]))
    depth = rng.uniform(10, 75)
    plain = rng.uniform(-1, 1, 4) + np.array([0, depth, 1, -depth])
    theta = plain / np.append(units, [1, 1])

    p = weights * np.exp(statistics @ plain[:2])
    p, rates = p / p.sum(), 2 / 3 * np.exp(plain[2:])
    means = np.append(p, rates)
    seen = np.append(
        (counts / 3 / np.bincount(groups, p, 3).clip(1e-300))[groups],
        [np.nansum(totals) / 3 / rates.sum()] * 2,
    )
    table = LogLinearTable(problem.observation.factors)
    logs = table.log_means(theta)
    evidence.equal("the statistics' units", table.units[:2] / units, np.abs(statistics).max(axis=0))
    evidence.equal("the cells' log means", logs, np.log(means), ALGEBRAIC * depth)
    masses = table.log_masses(logs)
    evidence.equal("their masses", masses[4:], np.log(rates / max(rates.sum(), 1)), ALGEBRAIC * depth)
    evidence.that("the likeliest of each group", table.likeliest(logs).tolist() == [1, 1, 0, 0, 1, 0])

    face = next(table.faces(masses, table.likeliest(logs), Region.everywhere(4)))
    direction = face.direction / table.units * np.append(units, [1, 1])
    decay = -np.append(statistics @ direction[:2], direction[2:])
    evidence.equal("how fast each cell vanishes", face.decay, decay, FEASIBLE * decay.max())
    evidence.that("which do", (face.decay > 0).tolist() == [0, 0, 1, 1, 0, 1])
    evidence.equal("the slowest rate", face.decay[face.decay > 0].min(), 1)
    evidence.equal(
        "the directions to the face", face.subspace.T @ face.subspace, np.diag([0, 1, 0, 1]), FEASIBLE
    )
    growth = (face.decay * means) @ seen / (face.decay @ means)
    evidence.equal(
        "their growth in an E step", table.log_growth(logs, face), np.log(growth), ALGEBRAIC * depth
    )
    lone = table.largest_slope(logs, np.arange(6) != 5, Region.everywhere(4))
    evidence.equal(
        "the slope in the last cell alone", lone, min(abs(seen[5] - 1), np.e - 1), ALGEBRAIC * depth
    )
    evidence.that("no direction gains from every point", _recession(problem, theta) is None)


@solver_recession.for_all(SEEDS, fraction=0.1)
def test_an_unseen_outcome_gives_a_direction(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    basis = np.array([[1, rng.integers(-2, 3)], [0, 1]]) * 2.0 ** rng.integers(-20, 21, 2)
    statistics, weights = rng.permutation(np.eye(3)[:, 1:]) @ basis, 10 ** rng.uniform(-3, 3, 3)
    problem = Problem(Finite(statistics, weights), Grouped([0, 1, 2], [0, 2, 3]))
    slopes = statistics @ np.array(_recession(problem, np.zeros(2)))
    evidence.that("it takes that outcome down", slopes[0] < slopes[1])
    evidence.equal("and leaves the others", slopes[1], slopes[2], FEASIBLE * (slopes[1] - slopes[0]))
    for last, is_open in ([-1, 3, -2], True), ([1, 1, -2], False), ([1, -3, 2], False):
        held = Problem(problem.family, problem.missing, Polytope(-(last @ statistics), 1))
        direction = _recession(held, np.zeros(2))
        evidence.that("a half-plane closes it just if it should", (direction is not None) == is_open)
    # The quick test that spares an ordinary run all this must not miss a face, nor see one everywhere.
    cells, mass = problem.observation.factors[0].cells, 10 ** rng.uniform(-9, -3)
    assert cells is not None
    for first, is_near in (mass, True), (100 * mass, False):
        logits = np.log([first, 0.5, 0.5] / weights)
        theta = np.linalg.solve(statistics[1:] - statistics[0], logits[1:] - logits[0])
        evidence.that(f"near is {is_near} at {first:.1g}", cells.may_be_near_face(theta, mass) == is_near)


@solver_recession.for_all(SEEDS, fraction=0.05)
def test_which_cells_count_as_small(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    mass, total = 10 ** rng.uniform(-9, -3), 10 ** rng.uniform(2, 6)
    problem = Problem(Poisson(3), Sums([0, 0, 1], [[3, 4], [5, np.nan], [1, np.nan], [2, np.nan]]))
    (factor,) = problem.observation.factors
    assert factor.cells is not None
    for fraction in 0.7, 1.4:
        # The last count is seen in a quarter of the rows.
        theta = np.log(total * np.array([1, 0.9 * mass * 2, 4 * fraction * mass]))
        evidence.that(
            "a Poisson mean beside a large one", factor.cells.may_be_near_face(theta, mass) == (fraction < 1)
        )
    approach = Approach(LogLinearTable([factor]), problem.objective, Region.everywhere(3), theta, 1e-9)
    evidence.that(
        "the least cells that have a mass together", approach._bulk(2.5 * mass).tolist() == [1, 1, 0]
    )
    face = Face(np.zeros(3), np.array([0, 2.0, 3.0]), np.eye(3))
    way = approach._distance(np.log([1, mass, mass]), face, mass / np.e**6)
    evidence.equal("the way after which the slower of two is that small", way, 3)
    light = Problem(
        Finite([0, 1, 1], [1, mass / 4, mass / 4]), Grouped([0, 1, 1], [1, 1])
    ).observation.factors[0]
    evidence.that("outcomes of small weight", light.cells and light.cells.may_be_near_face(np.zeros(1), mass))


@solver_recession.for_all(SEEDS, fraction=0.05)
def test_the_ray(seed: int, evidence: Evidence) -> None:
    """Where only values are known, they are read at 1, 4, 16 and so on times the direction."""
    rng = np.random.default_rng(seed)
    slack, far = 10 ** rng.uniform(-9, -3), 4.0 ** rng.integers(2, 9)

    def escapes(loglik: Callable[[float], float]) -> bool:
        start, direction = np.ones(1), np.full(1, 2.0)
        return escapes_along(
            lambda x: loglik((x[0] - 1) / 2),
            start,
            direction,
            level=loglik(0),
            slack=slack,
            drop=slack,
            backward=[0.5],
        )

    evidence.that("a rise that levels off", escapes(lambda t: -np.exp(-t)))
    evidence.that("one without end", escapes(lambda t: np.log1p(t)))
    evidence.that("a plateau that is rough further on", escapes(lambda t: min(t, 0) - (t > 5)))
    evidence.that("not a far maximum", not escapes(lambda t: t if t < 2 * far else far / 2))
    evidence.that("nor a ridge", not escapes(lambda t: -slack / 2 * (t != 0)))
    before, move = np.diag(rng.uniform(1, 2, 2)) * 10.0 ** rng.integers(-6, 7), rng.normal(size=2)
    evidence.equal(
        "the part of a move that has faded", faded_part(move, before, before * [1e-7, 1e-5]), move * [1, 0]
    )
    evidence.that("if any has", faded_part(move, before, before * 1e-5) is None)
