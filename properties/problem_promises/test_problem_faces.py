"""The quick test that spares most runs the search for an estimate at infinity."""

from itertools import pairwise

import numpy as np

from emverify._core.numerics import FEASIBLE
from emverify._solver.methods.problem import Problem
from emverify.families import Finite, FullGaussian, Gamma, Poisson
from emverify.missing import Censored, Grouped, Hidden, Observation, Sums
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence

problem_faces = Claim(
    "problem-faces",
    "emverify.missing.Observation",
    "holds",
    statement="A table that has less than a given mass off some face of its hull is seen to be near a face. "
    "One whose cells all have many times that mass is not. The directions in which the likelihood stays "
    "level, or rises for ever, are known.",
    hypotheses="A saturated table, so that the cells other than any one of them are a face.",
    establishes="That, for probabilities and for Poisson means, whether θ or the weights make a cell rare.",
    cannot="Between the two the answer may be either: it only decides whether the exact test is run.",
)

MANY = 16  # times the mass: the allowance for outcomes that lie at different distances from a face


def _is_near(observation: Observation, theta: np.ndarray, mass: float) -> bool:
    (factor,) = observation.factors
    assert factor.cells is not None
    return factor.cells.may_be_near_face(theta, mass)


@problem_faces.for_all(SEEDS, fraction=0.1)
def test_a_rare_cell_is_noticed(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    cells, mass, unit = int(rng.integers(2, 9)), 10 ** rng.uniform(-9, -3), 2.0 ** rng.integers(-4, 5)
    statistics, data = unit * np.eye(cells)[:, 1:], Grouped(np.arange(cells), np.ones(cells))
    for multiple in 0.9, 1.1 * MANY:
        rare = multiple * mass
        p = rng.permutation([rare, *np.full(cells - 1, (1 - rare) / (cells - 1))])
        for from_theta in 0, rng.uniform(), 1:
            family = Finite(statistics, p ** (1 - from_theta))
            theta = from_theta * np.log(p[1:] / p[0]) / unit
            is_near = _is_near(data.condition(family), theta, mass)
            evidence.that("a table is near a face just if a cell is rare", is_near == (multiple < 1))
        # The rare count is seen in only one of the two rows, which halves its mean in the table.
        counts = Hidden(np.array([np.ones(cells), np.where(p == rare, np.nan, 1)])).condition(Poisson(cells))
        is_near = _is_near(counts, np.log(np.where(p == rare, 2, 1) * p * rng.uniform(2, 100)), mass)
        evidence.that("so are counts, whatever their total", is_near == (multiple < 1))


@problem_faces.for_all(SEEDS, fraction=0.05)
def test_the_table_has_the_problems_likelihood(seed: int, evidence: Evidence) -> None:
    """Up to a constant, so that its faces are those of the problem."""
    rng = np.random.default_rng(seed)
    groups, totals = rng.permutation([0, 0, 1, 2, 2]), rng.integers(0, 3, (4, 3)).astype(float)
    totals[0], totals[1, rng.integers(3)] = 1, np.nan
    for problem in (
        Problem(Poisson(5), Sums(groups, totals)),
        Problem(Finite(np.eye(5)[:, 1:], rng.uniform(1, 9, 5)), Grouped(groups, np.nansum(totals, axis=0))),
    ):
        (factor,) = problem.observation.factors
        table, differences = factor.cells, []
        assert table is not None
        for theta in rng.normal(size=(2, factor.dimension)):
            means = np.exp(np.append(theta, 1) @ table.atoms)
            seen = [means[table.groups[a:b]].sum() for a, b in pairwise(table.groups[: table.groups[0]])]
            total = np.log(means.sum()) if table.is_multinomial else means.sum()
            differences.append(
                table.counts @ np.log(seen) - total - problem.loglik(theta) / problem.observation.count
            )
        evidence.equal("the difference of the two log-likelihoods", differences[0], differences[1], FEASIBLE)


@problem_faces.for_all(SEEDS, fraction=0.05)
def test_a_variable_that_is_never_seen(seed: int, evidence: Evidence) -> None:
    """The rate of such a gamma variable may grow for ever, at no cost, but it cannot fall for ever."""
    rng = np.random.default_rng(seed)
    problem = Problem(Gamma(rng.uniform(1, 2, 2)), Hidden(rng.permutation([np.nan, rng.uniform(1, 2)])))
    (factor,), theta = problem.observation.factors, -rng.uniform(1, 2, 2)
    for direction in *np.eye(2), *-np.eye(2):
        is_free = not (factor.level @ direction).any() and (factor.inward @ direction >= 0).all()
        far = problem.observation.expect(theta + 100 * direction)[0]
        evidence.that("outside the domain there is no likelihood", (far == -np.inf) == (direction.sum() > 0))
        is_level = abs(far - problem.loglik(theta)) < FEASIBLE
        evidence.that("a direction is called free just if the likelihood stays level", is_free == is_level)


@problem_faces.for_all(SEEDS, fraction=0.05)
def test_a_sample_that_is_all_censored(seed: int, evidence: Evidence) -> None:
    """The likelihood of a normal variable then rises for as long as its mean moves beyond the limits."""
    rng = np.random.default_rng(seed)
    data = Censored(rng.normal(size=3), [True] * 3, "right" if seed % 2 else "left")
    problem, theta = Problem(FullGaussian(1), data), np.array([rng.normal(), -0.5])
    (factor,) = problem.observation.factors
    for direction in np.array([[1, 0], [-1, 0]]):
        is_rising = not (factor.level @ direction).any() and (factor.rising @ direction > 0).all()
        gain = problem.loglik(theta + direction) - problem.loglik(theta)
        evidence.that("a direction is called rising just if it gains", is_rising == (gain > 0))
