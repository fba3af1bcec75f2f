"""Likelihoods against scipy.stats, far tails, and reduction to a minimal form."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

import emverify
from emverify import families, missing

NAN = float("nan")


def test_hidden_normal_values():
    family, mean, covariance = families.FullGaussian(2), [1, -1], [[2, 0.5], [0.5, 1]]
    problem = emverify.Problem(family, missing.Hidden([[0, 1], [3, NAN], [NAN, NAN]]))
    expected = stats.multivariate_normal(mean, covariance).logpdf([0, 1]) + stats.norm(1, 2**0.5).logpdf(3)
    assert problem.loglik(family.parameter(mean, covariance)) == pytest.approx(expected, rel=1e-13)


def test_sums_of_counts_and_of_waiting_times():
    counts = emverify.Problem(families.Poisson(3), missing.Sums([0, 0, 1], [[4, 2], [1, NAN]]))
    expected = stats.poisson(3).logpmf([4, 1]).sum() + stats.poisson(5).logpmf(2)
    assert counts.loglik(np.log([1, 2, 5])) == pytest.approx(expected, rel=1e-13)
    waits = emverify.Problem(families.Gamma([2, 1.5]), missing.Sums([0, 0], [3]))
    density = integrate.quad(lambda x: stats.gamma(2).pdf(x) * stats.gamma(1.5, scale=0.25).pdf(3 - x), 0, 3)[
        0
    ]
    assert waits.loglik([-1, -4]) == pytest.approx(np.log(density), rel=1e-8)


def test_sums_in_a_finite_family_are_groups():
    dice = families.Finite([[i, j] for i in range(3) for j in range(3)])
    by_sum = emverify.Problem(dice, missing.Sums([0, 0], [[2], [2], [1]]))
    by_group = emverify.Problem(dice, missing.Grouped(dice.statistics.sum(axis=1), [0, 1, 2, 0, 0]))
    assert by_sum.loglik([0.3, -0.2]) == pytest.approx(by_group.loglik([0.3, -0.2]), rel=1e-14)


@pytest.mark.parametrize("limit", [-40, -1, 2, 40])
@pytest.mark.parametrize(("side", "sign"), [("right", 1), ("left", -1)])
def test_normal_tails(limit, side, sign):
    problem = emverify.Problem(families.Gaussian([[1]]), missing.Censored([limit], [True], side))
    assert problem.loglik([0]) == pytest.approx(stats.norm.logsf(sign * limit), rel=1e-12, abs=1e-15)
    mean = sign * stats.truncnorm(sign * limit, np.inf).mean()
    assert problem.conditional.mean([0])[0] == pytest.approx(mean, rel=1e-9, abs=1e-15)


def test_gamma_tails_that_underflow():
    right = emverify.Problem(families.Gamma([3]), missing.Censored([2000], [True]))
    assert right.loglik([-1]) == pytest.approx(-2000 + np.log(1 + 2000 + 2000**2 / 2), rel=1e-14)
    left = emverify.Problem(families.Gamma([200]), missing.Censored([1e-3], [True], "left"))
    leading = 200 * np.log(1e-3) - special.gammaln(201)
    assert left.loglik([-1]) == pytest.approx(leading - 1e-3 * 200 / 201, abs=1e-9)


def test_reduce_keeps_the_laws():
    family = families.Finite([[0, 0, 1], [1, 1, 1], [2, 2, 1], [9, 0, 0]], [1, 2, 3, 0])
    minimal, basis = families.reduce(family)
    assert (family.is_minimal, minimal.is_minimal, minimal.dimension) == (False, True, 1)
    theta = np.array([0.3, -1.0, 5.0])
    assert_allclose(minimal.probabilities(theta @ basis), family.probabilities(theta), rtol=1e-13)


def test_minimality_ignores_units_and_sees_through_rounding():
    x = np.linspace(0, 1, 7)
    assert families.Finite(np.column_stack([1e-12 * x, 1e12 * x**2])).is_minimal
    assert not families.Finite(np.column_stack([x / 3, x**2, 0.1 * x + 0.7 * x**2 + 5])).is_minimal


def test_split_adds_up():
    seen = missing.Linear([[1, 1]], [0]).condition(families.Gaussian(np.eye(2)))
    accurate, spare = seen.split([3, 1])
    assert_allclose([accurate, spare], [[1, -1], [2, 2]], atol=1e-15)
