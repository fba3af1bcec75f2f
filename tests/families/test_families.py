"""Likelihoods against scipy.stats, far tails, large sizes, minimal forms, and users' derivatives."""

import math
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

import emverify
from emverify import constraints, families, missing
from emverify.families.spans import joint_span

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


def test_restrict_loses_no_outcome():
    with pytest.raises(ValueError, match="offset is so far out"):
        families.restrict(families.Finite([[0], [1]]), [[1]], [800])


def test_minimality_ignores_units_and_sees_through_rounding():
    x = np.linspace(0, 1, 7)
    assert families.Finite(np.column_stack([1e-12 * x, 1e12 * x**2])).is_minimal
    assert not families.Finite(np.column_stack([x / 3, x**2, 0.1 * x + 0.7 * x**2 + 5])).is_minimal


def test_split_adds_up():
    seen = missing.Linear([[1, 1]], [0]).condition(families.Gaussian(np.eye(2)))
    accurate, spare = seen.split([3, 1])
    assert_allclose([accurate, spare], [[1, -1], [2, 2]], atol=1e-15)


def test_gamma_sums_whose_kummer_function_underflows():
    """With whole shapes the density of the sum is a finite series, here summed in rationals."""
    a, b, total = 300, 2, 10_000
    seen = missing.Sums([0, 0], [total]).condition(families.Gamma([a, b]))
    # ∫ x^(k−1) (total − x) exp(−x) dx is Γ(k)·(total − k), up to a tail far below rounding.
    first, second = (Fraction(math.perm(a + k - 1, k) * (total - a - k), total - a) for k in (1, 2))
    value, mean, information = seen.conditional.taylor(np.array([-2.0, -1.0]))
    assert value == pytest.approx(math.log(total - a) - total, abs=1e-9)
    assert mean[0] == pytest.approx(float(first), rel=1e-12)
    assert information[0, 0] == pytest.approx(float(second - first**2), rel=1e-10)


def test_a_group_whose_probability_underflows_is_still_imputed():
    problem = emverify.Problem(families.Finite([[0], [1], [2], [3]]), missing.Grouped([0, 0, 1, 1], [3, 1]))
    run = emverify.solve(problem, [-400], max_iter=1, tol=0)
    assert run.logliks[0] == pytest.approx(-800)
    assert_allclose(problem.family.mean(run.params), [2 / 4], rtol=1e-10)


def test_a_large_finite_family_takes_the_em_step():
    """It is summed in blocks, with Newton's loop in Python."""
    rng = np.random.default_rng(0)
    statistics, groups, theta = rng.normal(size=(9000, 12)), np.arange(9000) % 50, rng.normal(size=12) / 4
    family, counts = families.Finite(statistics), rng.integers(1, 9, 50)
    p = special.softmax(statistics @ theta)
    assert_allclose(family.information(theta), np.cov(statistics.T, aweights=p, bias=True), atol=1e-13)
    filled = p * (counts / counts.sum() / np.bincount(groups, p))[groups]
    run = emverify.solve(emverify.Problem(family, missing.Grouped(groups, counts)), theta, max_iter=1, tol=0)
    assert_allclose(special.softmax(statistics @ run.params) @ statistics, filled @ statistics, atol=1e-10)


def test_the_span_of_many_outcomes_is_found_in_any_block():
    x = np.linspace(0, 1, 10_000)
    statistics = np.column_stack([x / 3, x**2, 0.1 * x + 0.7 * x**2])
    assert families.Finite(statistics).span.shape[1] == 2
    statistics[-1, 2] += 1e-6
    assert families.Finite(statistics).is_minimal


def test_hidden_entries_of_a_finite_family_sum_over_the_outcomes_that_fit():
    rng = np.random.default_rng(0)
    statistics, theta = np.array(list(np.ndindex(3, 2, 3))), rng.normal(size=3)
    rows = np.where(rng.random((200, 3)) < 0.4, NAN, rng.choice(statistics, 200))
    fits = ((rows[:, None] == statistics) | np.isnan(rows[:, None])).all(axis=2)
    expected = np.log(fits @ special.softmax(statistics @ theta)).sum()
    problem = emverify.Problem(families.Finite(statistics), missing.Hidden(rows))
    assert problem.loglik(theta) == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("family", [families.Gaussian([[1]]), families.FullGaussian(1)])
def test_normal_data_too_far_from_zero_are_refused(family):
    values = np.array([-1.0, 0, 1])
    for shifted in missing.Hidden(values[:, None] + 1e6), missing.Censored(values + 1e6, [0, 0, 1]):
        with pytest.raises(ValueError, match="Subtract 1000000 from it"):
            emverify.Problem(family, shifted)
    run = emverify.solve(emverify.Problem(family, missing.Hidden(values[:, None] + 9e3)), family.interior)
    deviation = values.std() if family.dimension == 2 else 1
    assert run.loglik == pytest.approx(stats.norm(0, deviation).logpdf(values).sum(), abs=1e-6)


def counts(mean_factor=1.0, variance_factor=1.0, unit=1.0):
    def expand(theta):
        rate = np.exp(unit * theta[0])
        return rate, mean_factor * unit * rate, variance_factor * mean_factor * unit**2 * rate

    return expand


def test_a_custom_family_has_no_parameter_on_the_edge_of_its_means():
    with pytest.raises(ValueError, match="strictly inside"):
        families.Custom(counts(), [0]).natural([0])


@pytest.mark.parametrize(
    ("message", "build"),
    [
        ("expand must", lambda: families.Custom(counts(mean_factor=1.01), [0])),
        ("expand must", lambda: missing.Custom(counts(variance_factor=0)).condition(families.Poisson(1))),
        ("path must", lambda: constraints.Curve(lambda u: ((u, u**2), (1, -2 * u)), -1, 1)),
        ("bend must", lambda: constraints.Curve(lambda u: ((u, u**2), (1, 2 * u)), -1, 1, bend=1.99)),
        ("chart must", lambda: constraints.Surface(lambda u: ([u[0] * u[1]], [u]), [-1, -1], [1, 1])),
    ],
)
def test_wrong_derivatives_are_refused(message, build):
    with pytest.raises(ValueError, match=message):
        build()


@pytest.mark.parametrize("unit", 10.0 ** np.arange(-12, 13))
def test_right_derivatives_pass_in_any_units(unit):
    for inside in 0, 1 / unit:
        assert families.Custom(counts(unit=unit), [inside]).is_minimal
    circle = constraints.Curve(
        lambda u: unit * np.array([[np.cos(u), np.sin(u)], [-np.sin(u), np.cos(u)]]), 0, 6, unit
    )
    assert circle.contains([unit, 0])


def test_a_kink_is_not_taken_for_a_wrong_derivative():
    huber = families.Custom(lambda x: (max(x[0], 0) ** 2 / 2, max(x[0], 0), float(x[0] > 0)), [0])
    assert huber.mean([2]) == 2


def test_a_span_reads_no_further_once_it_is_full():
    parts = iter([np.tile(np.eye(2), (1000, 1))] * 10)
    assert joint_span(parts).shape == (2, 2)
    assert len(list(parts)) == 7  # the third part takes it past a block of 4,096 rows
