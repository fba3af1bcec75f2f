"""Families where rounding decides: ill-conditioned ones, extreme units and the edge of the domain."""

# The constructors take lists and numbers, but are annotated with the arrays that they store.
# mypy: disable-error-code="arg-type"

import itertools
import math

import numpy as np
from scipy.linalg import block_diag

from emverify._core.numerics import ALGEBRAIC, CRITICALITY, LOCATED
from emverify.families import Custom, Finite, Gamma, Gaussian, Poisson, restrict
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence
from emverify.theorems.assertions.refusals import refusal

problem_conditioning = Claim(
    "problem-conditioning",
    "emverify.families.Family",
    "holds",
    statement="A mean fixes θ unless the error that an M step allows could move θ by ten times its size. "
    "Neither that nor minimality depends on units, and the closed-form M steps are accurate to rounding.",
    hypotheses="None.",
    establishes="That, on both sides of the threshold, in units from 2⁻⁵⁰ to 2⁵⁰, and with a condition "
    "number of 1e8.",
    cannot="The threshold is tried on two normal variables, and on a coin.",
)

MAX_MOVE = 10  # of θ, relative to one plus its size, when both are in the units of the statistics
CORNERS = np.array(list(itertools.product((-1, 1), repeat=2)))


@problem_conditioning.for_all(SEEDS, fraction=0.1)
def test_when_a_mean_fixes_the_parameter(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    units, size = 2.0 ** rng.integers(-20, 21, 2), rng.choice([0, 1, 30])

    def worst_move(covariance: np.ndarray) -> float:
        theta = np.full(2, size)
        errors = CORNERS * CRITICALITY * (1 + covariance @ theta)
        return np.linalg.norm(np.linalg.solve(covariance, errors.T), axis=0).max() / (1 + math.hypot(*theta))

    # The move is inversely proportional to one minus the correlation.
    at_unit_gap = LOCATED * worst_move(1 - LOCATED * (1 - np.eye(2)))
    for ratio in 0.9, 1.1:
        correlations = 1 - at_unit_gap / (ratio * MAX_MOVE) * (1 - np.eye(2))
        # A third variable, which is independent and well resolved, must not hide the other two.
        family = Gaussian(block_diag(correlations * np.outer(units, units), np.eye(1)))
        is_fixed = family.resolves(np.append(size / units, 0))
        evidence.that(
            "θ is fixed just if the move is small", is_fixed == (worst_move(correlations) < MAX_MOVE)
        )
        # A coin's deviation is the root of its rare side's probability, and is lost below 1e-12 of its range.
        is_fixed = Finite([0, units[0]]).resolves(2 * np.log([ALGEBRAIC / ratio]) / units[0])
        evidence.that("so is that of a coin that still varies", is_fixed == (ratio < 1))
    rates = np.array([10 ** rng.uniform(-60, -30), rng.uniform(1, 9)])
    evidence.that("a tiny mean count keeps its own digits", Poisson(2).resolves(np.log(rates)))


@problem_conditioning.for_all(SEEDS, fraction=0.05)
def test_minimality_in_extreme_units(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    units = 2.0 ** rng.permutation([-50, 0, 50])
    independent = np.eye(3) * rng.uniform(1, 2, 3)
    for rows, rank in (independent, 3), (independent @ [[1, 0, 1], [0, 1, 1], [1, 1, 2]], 2):
        statistics = np.vstack([np.zeros(3), rows * units])
        finite = Finite(statistics)
        for family in finite, restrict(Poisson(4), statistics, np.zeros(4)):
            evidence.that("the identifiable directions are counted", family.span.shape[1] == rank)
    known = Gaussian((np.eye(3) + rng.uniform(0, 2)) * np.sqrt(np.outer(units, units)))
    evidence.that("a custom family is minimal too", Custom(known.taylor, np.zeros(3)).is_minimal)


@problem_conditioning.for_all(SEEDS, fraction=0.05)
def test_closed_form_steps(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    axes = np.linalg.qr(rng.normal(size=(3, 3)))[0]
    covariance, theta = axes * [1, 1e-4, 1e-8] @ axes.T, axes @ rng.uniform(1, 2, 3)
    found = Gaussian(covariance).invert_gradient(covariance @ theta)
    evidence.equal("the mean at the step", covariance @ found, covariance @ theta)
    gamma = Gamma(rng.uniform(1, 2, 2))
    for family in gamma, Poisson(2):
        beyond = rng.permutation([1, -rng.uniform(1, 2)])
        evidence.that("a negative mean has no parameter", np.isnan(family.invert_gradient(beyond)).all())
    edge = rng.permutation([0.0, -1])
    evidence.that("a rate of zero is outside the domain", gamma.taylor(edge)[0] == math.inf)
    evidence.that("and has no mean", refusal(gamma.mean, edge))
