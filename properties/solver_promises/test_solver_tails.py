"""Likelihoods whose terms overflow or underflow unless they are kept as logarithms."""

# The constructors take lists and numbers, but are annotated with the arrays that they store.
# mypy: disable-error-code="arg-type"

import math

import numpy as np

from emverify._core.numerics import ALGEBRAIC, FEASIBLE, Array
from emverify._solver.methods.logits import LogitProblem
from emverify._solver.methods.problem import Problem
from emverify.families import Gamma
from emverify.missing import Censored, Grouped, Sums
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence

solver_tails = Claim(
    "solver-tails",
    "emverify.Problem",
    "holds",
    statement="The log-likelihood and the moments of the E step keep their digits where the probability of "
    "the data underflows.",
    hypotheses="Logits of size 1,000; censored gamma variables; the total of two gamma variables.",
    establishes="That, against sums and series of positive terms, on both sides of the underflow.",
    cannot="The gamma shapes are at most 65,000. Under censoring they are whole numbers up to 400.",
)

TERMS = np.arange(12_000)  # of a Poisson-like series with a mean below 9,000: thirty deviations more


def _normalised(logs: Array) -> tuple[float, Array]:
    """The logarithm of a sum, and each term's share of it."""
    terms = np.exp(logs - logs.max())
    return logs.max() + math.log(terms.sum()), terms / terms.sum()


def _log_products(ratios: Array) -> Array:
    """The logarithms of a series' terms, from the ratio of each to the one before. The first term is 1."""
    return np.append(0, np.cumsum(np.log(ratios)))


@solver_tails.for_all(SEEDS, fraction=0.05)
def test_large_logits(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    groups, counts = np.array([0, 0, 1, 1, 2, 2]), rng.integers(1, 9, 3)
    gradients, hessians = rng.normal(size=(6, 2)), rng.normal(size=(6, 1, 1)) * np.eye(2)
    for levels in [1000, 1000, 1000], [-1000, -1000, -1000], [1000, 0, -1000]:
        values = np.array(levels)[groups] + rng.normal(size=6)

        def logits(x: Array, values: Array = values) -> tuple[Array, ...]:
            return values + gradients @ x + hessians @ x @ x / 2, gradients + hessians @ x, hessians

        problem, origin = LogitProblem(logits, 2, Grouped(groups, counts)), np.zeros(2)
        total, p = _normalised(values)
        masses, within = (
            np.array(part) for part in zip(*map(_normalised, values.reshape(3, 2)), strict=True)
        )
        shares = counts / counts.sum()
        filled = shares[groups] * within.ravel()
        means = (within[:, :, None] * gradients.reshape(3, 2, 2)).sum(axis=1)
        centred, inside = gradients - p @ gradients, gradients - means[groups]
        complete = centred.T * p @ centred + np.tensordot(p - filled, hessians, 1)
        missing = inside.T * filled @ inside
        for what, got, want in (
            ("the log-likelihood", problem.loglik(origin) / counts.sum(), shares @ (masses - total)),
            ("the score", problem.score(origin) / counts.sum(), (filled - p) @ gradients),
            ("the complete information", problem.complete_information(origin), complete),
            ("the missing information", problem.missing_information(origin), missing),
            ("their difference", problem.objective.taylor(origin)[2] / counts.sum(), complete - missing),
        ):
            evidence.equal(what, got, want, ALGEBRAIC * np.abs(values).max())


@solver_tails.for_all(SEEDS, fraction=0.05)
def test_censored_gamma_variables(seed: int, evidence: Evidence) -> None:
    """A variable of whole shape a exceeds z just if a Poisson count of mean z is below a."""
    rng = np.random.default_rng(seed)
    a, rate = int(rng.choice([2, 5, 40, 400])), 2 ** rng.uniform(-10, 10)
    for z in a * rng.uniform(0.01, 0.05), a * rng.uniform(0.8, 1.2), rng.uniform(1500, 3000):
        poisson = _log_products(z / TERMS[1:]) - z
        for side in "right", "left":
            tails = [_normalised(poisson[:k] if side == "right" else poisson[k:])[0] for k in range(a, a + 3)]
            first, second = np.exp(np.subtract(tails[1:], tails[0])) * [a, a * (a + 1)]
            problem = Problem(Gamma([a]), Censored([z / rate], [True], side))
            _, mean, information = problem.conditional.taylor(np.array([-rate]))
            # Each moment is the exponential of a difference of logarithms of this size.
            rounding = ALGEBRAIC * (1 + a + z + abs(tails[0]))
            evidence.equal("the log probability of the tail", problem.loglik([-rate]), tails[0], rounding)
            evidence.equal("its mean", mean * rate, first, rounding * first)
            # The variance is a difference of second moments: the tail's, and the whole distribution's.
            evidence.equal(
                "its variance", information * rate**2, second - first**2, rounding * (second + a**2)
            )


@solver_tails.for_all(SEEDS, fraction=0.05)
def test_the_total_of_two_gamma_variables(seed: int, evidence: Evidence) -> None:
    """The shapes put the peak of the first variable's share near 0, in the middle, and near 1."""
    rng = np.random.default_rng(seed)
    for shapes in (300, rng.uniform(2, 300)), (8000, 4000), (50_000, rng.choice([1, 500])):
        a, b = rng.uniform(1, 1.3, 2) * shapes
        _assert_shares(a, b, rng, evidence)


@solver_tails.for_all(SEEDS, fraction=0.02)
def test_totals_on_both_sides_of_the_underflow(seed: int, evidence: Evidence) -> None:
    """Together they give the average of what each gives alone."""
    rng = np.random.default_rng(seed)
    family, theta = Gamma(rng.uniform(300, 400, 2)), np.array([-2.0, -1.0])
    totals = np.array([[rng.uniform(1, 9)], [rng.uniform(10, 99)], [rng.uniform(1e5, 1e6)]])
    alone = [Sums([0, 0], total).condition(family).conditional.taylor(theta) for total in totals]
    together = Sums([0, 0], totals).condition(family).conditional.taylor(theta)
    for got, *parts in zip(together, *alone, strict=True):
        evidence.equal("the moments", got, np.mean(parts, axis=0))


def _assert_shares(a: float, b: float, rng: np.random.Generator, evidence: Evidence) -> None:
    """Given the total, the share of the one with the higher rate is a mixture of Beta(a, b + k)."""
    total = 2 ** rng.uniform(-10, 10)
    order, c = rng.permutation(2), a + b
    problem = Problem(Gamma(np.array([a, b])[order]), Sums([0, 0], [total]))
    for tilt in rng.uniform(1, 100), rng.uniform(7000, 9000):
        rates = np.array([b + tilt, b])
        k = TERMS[:-1]
        log_sum, weights = _normalised(_log_products((b + k) / (c + k) * tilt / (k + 1)))
        loglik = np.log(rates) @ [a, b] - rates[0] + log_sum - math.lgamma(c) - math.log(total)
        means = a / (c + TERMS)
        share = weights @ means
        variance = weights @ (means * (1 - means) / (c + TERMS + 1) + (means - share) ** 2)
        theta = -rates[order] / total
        _, mean, information = problem.conditional.taylor(theta)
        evidence.equal("the log-likelihood", problem.loglik(theta), loglik, ALGEBRAIC * (c + tilt))
        # The second share is one minus the first, and has its error.
        evidence.equal("the mean shares", mean / total, np.array([share, 1 - share])[order], FEASIBLE * share)
        # The variance may be a difference of second moments.
        evidence.equal("their variance", information[0, 0] / total**2, variance, FEASIBLE * share**2)
