"""The conversions that a family offers."""

# The constructors take lists and numbers, but are annotated with the arrays that they store.
# mypy: disable-error-code="arg-type"

import math

import numpy as np

from emverify._core.numerics import FEASIBLE, LOCATED
from emverify._solver.methods.problem import Problem
from emverify._solver.solve import solve
from emverify.constraints import Box
from emverify.families import Finite, FullGaussian, Gamma, Gaussian, Poisson, Product, reduce
from emverify.families.family import Custom
from emverify.instances import Case
from emverify.missing import Linear, Sums
from emverify.strategies.exponential import problems
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence
from emverify.theorems.assertions.refusals import refusal
from emverify.theorems.assertions.tolerances import lengths, statistic_sizes

solver_families = Claim(
    "solver-families",
    "emverify.families",
    "holds",
    statement="`natural` inverts `mean` inside its range and refuses the edge. `parameter`, `moments` and "
    "`probabilities` are the usual formulas. Minimality does not depend on units.",
    hypotheses="A minimal family, for `natural`.",
    establishes="That, against the oracle's means and the formulas.",
    cannot="A mean within about 1e-10 of the edge is refused too.",
)


@solver_families.for_all(problems(constraints=["none"], hazards=["none", "scales"]), fraction=0.15)
def test_natural_inverts_the_mean(case: Case, evidence: Evidence) -> None:
    sizes = statistic_sizes(case, case.start)
    least = np.linalg.eigvalsh(case.oracle.complete.covariance(case.start) / np.outer(sizes, sizes))[0]
    evidence.assume("a mean that is well inside its range", least > LOCATED)
    theta = case.problem.family.natural(case.oracle.complete.mean(case.start))
    evidence.equal("the parameter", lengths(case, case.start, theta - case.start), 0, LOCATED)


@solver_families.for_all(SEEDS, fraction=0.05)
def test_a_finite_family_near_its_edge(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    basis = np.array([[1, rng.integers(-1, 2)], [0, 1]]) * 2.0 ** rng.integers(-20, 21)
    statistics, weights = rng.permutation(np.eye(3)[:, 1:]) @ basis, rng.uniform(1, 5, 3)
    family, p = Finite(statistics, weights), np.array([1e-6, 0.4, 0.6 - 1e-6])
    evidence.equal("a rare outcome", family.probabilities(family.natural(p @ statistics)) / p, 1, LOCATED)
    for edge in [0, 0.4, 0.6], [0, 0, 1], [-0.01, 0.41, 0.6]:
        evidence.that(f"the proportions {edge} are refused", refusal(family.natural, edge @ statistics))
    evidence.that("so is a mean count of 0", refusal(Product([Poisson(1), Gamma([1])]).natural, [0, 1]))
    far = np.linalg.solve(statistics[1:] - statistics[0], [1000, 1001])
    odds = weights[1:] * [1, np.e]
    evidence.equal("probabilities far out", family.probabilities(far), [0, *odds / odds.sum()], FEASIBLE)
    evidence.equal("the range of each statistic", family.scales / np.ptp(statistics, axis=0), 1)
    redundant = Finite(np.column_stack([statistics, 1 + statistics.sum(axis=1) / basis[1, 1]]), weights)
    evidence.that(
        "a redundant statistic is seen", not redundant.is_minimal and reduce(redundant)[0].dimension == 2
    )


@solver_families.for_all(SEEDS, fraction=0.05)
def test_normal_parameters(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    units = 2.0 ** rng.integers(-10, 11, 2)
    mean, covariance = rng.normal(size=2) * units, (np.eye(2) + rng.uniform(-0.4, 2)) * np.outer(units, units)
    precision, family = np.linalg.inv(covariance), FullGaussian(2)
    theta = np.array([*precision @ mean, -precision[0, 0] / 2, -precision[0, 1], -precision[1, 1] / 2])
    sizes = np.array([*units, units[0] ** 2, units.prod(), units[1] ** 2])
    evidence.equal("the parameter", family.parameter(mean, covariance) * sizes, theta * sizes, FEASIBLE)
    found_mean, found_covariance = family.moments(theta)
    evidence.equal("the mean", found_mean / units, mean / units, FEASIBLE)
    evidence.equal("the covariance", (found_covariance - covariance) / np.outer(units, units), 0, FEASIBLE)
    known = Gaussian(covariance)
    evidence.equal("the deviations", known.scales**2 / covariance.diagonal(), 1)
    evidence.that("a custom family in these units is minimal", Custom(known.taylor, np.zeros(2)).is_minimal)
    flat = Custom(lambda x: _rank_one(units, x), np.zeros(2))
    evidence.that("one of rank one is not", not flat.is_minimal)


@solver_families.for_all(SEEDS, fraction=0.03)
def test_what_a_normal_observation_leaves_open(seed: int, evidence: Evidence) -> None:
    """V, which is worked out from the slices, is where the conditional variance of T is not zero."""
    rng = np.random.default_rng(seed)
    family = FullGaussian(3, centred=bool(seed % 2))
    conditional = Linear(rng.normal(size=(2, 3)), rng.normal(size=2)).condition(family).conditional
    information, span = conditional.information(family.interior), conditional.span
    evidence.equal("the variance within V", span @ span.T @ information, information, FEASIBLE)
    evidence.that("a line leaves two directions, t and t²", span.shape[1] == 2)


@solver_families.for_all(SEEDS, fraction=0.03)
def test_counts(seed: int, evidence: Evidence) -> None:
    """The log-likelihood has its constant, and the rate of a count of zero falls to its bound."""
    rng = np.random.default_rng(seed)
    total, rates = int(rng.integers(3, 30)), rng.uniform(2, 9, 3)
    problem = Problem(Poisson(3), Sums([0, 0, 1], [total, 0]), Box(0, [9, 9, 9]))
    probability = rates[:2].sum() ** total / math.factorial(total) * np.exp(-rates.sum())
    evidence.equal("the log-likelihood", problem.loglik(np.log(rates)), np.log(probability))
    evidence.equal("the last log rate", solve(problem, np.log(rates), max_iter=1, tol=0).params[2], 0)


def _rank_one(row: np.ndarray, x: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    return (row @ x) ** 2 / 2, row * (row @ x), np.outer(row, row)
