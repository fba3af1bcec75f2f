"""The E step of a censored sample."""

import math

import numpy as np
from scipy.special import logsumexp

from emverify._core.numerics import ALGEBRAIC, Array
from emverify._solver.methods.problem import Problem
from emverify.families import Family, FullGaussian, Gamma, Gaussian
from emverify.missing import Censored
from emverify.oracles.rules import DEPTH, interval
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence

problem_censoring = Claim(
    "problem-censoring",
    "emverify.missing.Censored",
    "holds",
    statement="The log-likelihood of a censored sample, and the mean and covariance of T given it, are those "
    "of the tails beyond its limits.",
    hypotheses="A normal variable with its mean, its variance or both unknown, or a gamma variable.",
    establishes="That, by quadrature, on both sides and with several limits, up to 60 deviations out.",
    cannot="Far out, a variance is a difference of second moments, and keeps only their absolute accuracy.",
)

Tail = tuple[Array, Array]
"""The statistics at the nodes of a quadrature rule, and the logarithms of the nodes' probabilities."""


def _assert_moments(problem: Problem, theta: Array, tails: list[Tail], evidence: Evidence) -> None:
    masses, means, covariances, sizes = [], [], [], []
    for statistics, logs in tails:
        masses.append(logsumexp(logs))
        weights = np.exp(logs - masses[-1])
        means.append(weights @ statistics)
        covariances.append((statistics - means[-1]).T * weights @ (statistics - means[-1]))
        sizes.append(np.sqrt(weights @ statistics**2))
    _, mean, covariance = problem.conditional.taylor(theta)
    complete, whole_mean, whole_covariance = problem.family.taylor(theta)
    size = np.max(sizes, axis=0) + np.abs(whole_mean) + np.sqrt(whole_covariance.diagonal())
    # The moments come from ratios of exponentials, whose exponents are of this size.
    rounding = ALGEBRAIC * (1 + abs(complete) + np.abs(masses).max())
    evidence.equal("the log-likelihood", problem.loglik(theta), sum(masses), len(tails) * rounding)
    evidence.equal("E[T | y]", mean, np.mean(means, axis=0), rounding * size)
    evidence.equal("Var[T | y]", covariance, np.mean(covariances, axis=0), rounding * np.outer(size, size))


def _normal_tail(z: float) -> Tail:
    """A standard normal variable above z, for as long as its density matters."""
    reach = math.sqrt(2 * DEPTH)
    nodes, log_weights = interval(max(z, -reach), math.hypot(max(z, 0), reach))
    return nodes, log_weights - (nodes**2 + math.log(2 * math.pi)) / 2


@problem_censoring.for_all(SEEDS, fraction=0.05)
def test_normal_variables(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    deviation, sign = 2 ** rng.uniform(-10, 10), rng.choice([-1, 1])
    deviates = rng.uniform(-1, 1, 3) * [1, 3, rng.choice([3, 60])]
    forms: list[tuple[Family, list[int]]] = [
        (Gaussian(np.array([[deviation**2]])), [1]),
        (FullGaussian(1, centred=True), [2]),
        (FullGaussian(1), [1, 2]),
    ]
    for family, powers in forms:
        mean = deviation * rng.uniform(-3, 3) if 1 in powers else 0.0
        theta = np.array([{1: mean, 2: -1 / 2}[power] for power in powers]) / deviation**2
        limits = mean + sign * deviation * deviates
        tails = [
            ((mean + sign * deviation * nodes[:, None]) ** powers, logs)
            for nodes, logs in map(_normal_tail, deviates)
        ]
        data = Censored(limits, [True] * 3, "right" if sign > 0 else "left")
        _assert_moments(Problem(family, data), theta, tails, evidence)


@problem_censoring.for_all(SEEDS, fraction=0.05)
def test_gamma_variables(seed: int, evidence: Evidence) -> None:
    """The nodes are spaced in log x, in which the density is smooth. Limits lie on both sides of the mean."""
    rng = np.random.default_rng(seed)
    shape, rate = rng.uniform(2, 6), 2 ** rng.uniform(-10, 10)
    limits = shape * np.array([rng.uniform(0.1, 1), rng.uniform(1, 1.5), rng.uniform(1.5, 3)])
    for is_right in True, False:
        tails = []
        for limit in limits:
            far = math.log(limit + 2 * DEPTH) if is_right else -DEPTH / shape
            ends = np.sort(np.linspace(math.log(limit), far, 3))
            logs, log_weights = np.hstack([interval(ends[0], ends[1]), interval(ends[1], ends[2])])
            x = np.exp(logs)
            tails.append((x[:, None] / rate, log_weights + shape * logs - x - math.lgamma(shape)))
        data = Censored(limits / rate, [True] * 3, "right" if is_right else "left")
        _assert_moments(Problem(Gamma(np.array([shape])), data), np.array([-rate]), tails, evidence)


@problem_censoring.example
def test_a_limit_too_far_out(evidence: Evidence) -> None:
    """The fourth moment beyond 1e80 deviations would overflow, so that parameter is outside the domain."""
    problem = Problem(FullGaussian(1, centred=True), Censored(np.array([0, 1e40]), [True, True]))
    evidence.that("it is outside", problem.conditional.taylor(np.array([-1e80]))[0] == math.inf)
