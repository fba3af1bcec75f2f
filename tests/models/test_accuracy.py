"""Speed costs no accuracy: far data, outliers, long chains, many chunks, and any number of threads."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp
from scipy.stats import norm, poisson

import emverify
from emverify import models
from emverify._core import threads
from emverify.models import table
from emverify.oracles.models import log_normal, matrices

FAR = 1e6


def steps(model, start, count=1):
    return emverify.solve(model, start, max_iter=count, tol=0)


def unit_start(means, form="full"):
    k, d = np.shape(means)
    shaped = {"full": np.tile(np.eye(d), (k, 1, 1)), "tied": np.eye(d), "diag": np.ones((k, d))}
    return {"weights": np.full(k, 1 / k), "means": means, "covariances": shaped.get(form, np.ones(k))}


@pytest.mark.parametrize("form", ["full", "tied", "diag", "spherical"])
@pytest.mark.parametrize("offsets", [(FAR, FAR + 40), (0, FAR), (0, 100 * FAR)])
@pytest.mark.parametrize("size", [200, 40_000])
def test_far_clusters_have_their_own_covariances(form, offsets, size):
    rng = np.random.default_rng(0)
    clusters = [rng.normal(size=(size, 3)) + offset for offset in offsets]
    exact = np.array([np.cov((c - at).T, bias=True) for c, at in zip(clusters, offsets, strict=True)])
    variances = exact.diagonal(axis1=1, axis2=2)
    want = {"full": exact, "tied": exact.mean(axis=0), "diag": variances, "spherical": variances.mean(axis=1)}
    start = unit_start(np.outer(offsets, np.ones(3)) + 0.5, form)
    run = emverify.solve(models.GaussianMixture(np.vstack(clusters), 2, form), start)
    assert run.status == "converged"
    assert_allclose(run.params["covariances"], want[form], rtol=0, atol=1e-10)


def test_first_step_from_a_far_start_is_exact():
    x = np.random.default_rng(0).normal(size=(500, 2)) + FAR
    exact = np.cov((x - FAR).T, bias=True)
    mixed = steps(models.GaussianMixture(x, 1), unit_start(np.zeros((1, 2)))).params
    alone = steps(models.MissingNormal(x), {"mean": np.zeros(2), "covariance": np.eye(2)}).params
    line = steps(models.CensoredNormal(x[:, 0]), {"coefficients": [0], "sigma": 1}).params
    assert_allclose([mixed["covariances"][0], alone["covariance"]], [exact, exact], rtol=0, atol=1e-9)
    assert line["sigma"] ** 2 == pytest.approx(exact[0, 0], rel=1e-9)


BUILDERS = {
    "mixture": lambda x: models.GaussianMixture(x, 2),
    "gaps": lambda x: models.MissingNormal(np.where(np.arange(x.size).reshape(x.shape) % 7, x, np.nan)),
    "chain": lambda x: models.GaussianHMM(x, 2),
    "censored": lambda x: models.CensoredNormal(x[:, 0], x[:, 1:], event=np.arange(len(x)) % 3 > 0),
}


def two_groups(size):
    rng = np.random.default_rng(0)
    return rng.normal(size=(size, 3)) + 3 * (np.arange(size)[:, None] // 10 % 2)


@pytest.mark.parametrize("name", BUILDERS)
@pytest.mark.parametrize(("unit", "origin"), [(1e-30, 0), (1e30, 0), (1, FAR)])
def test_units_and_origin_change_neither_the_fit_nor_when_it_stops(name, unit, origin):
    pair = [BUILDERS[name](x) for x in (two_groups(300), two_groups(300) * unit + origin)]
    near, far = (emverify.solve(m, m.random_start(np.random.default_rng(0)), tol=1e-7) for m in pair)
    assert near.status == far.status == "converged"
    assert abs(near.iterations - far.iterations) <= 1
    block, power = next((b, 1 if b == "sigma" else 2) for b in near.params if b.startswith(("cov", "sigma")))
    assert_allclose(far.params[block] / unit**power, near.params[block], rtol=0, atol=1e-7)


@pytest.mark.parametrize("name", BUILDERS)
def test_far_outlier_gives_no_nan(name):
    x = two_groups(300)
    start = BUILDERS[name](x).random_start(np.random.default_rng(0))
    x[101, 0] = 1e9
    run = steps(BUILDERS[name](x), start, 3)
    assert run.iterations >= 1
    assert np.isfinite(run.logliks).all()
    assert (np.diff(run.logliks) > 0).all()


@pytest.mark.parametrize(("far", "status"), [(1e6, "converged"), (1e12, "collapsed")])
def test_outlier_in_every_column_is_fitted_until_doubles_cannot_hold_the_covariance(far, status):
    run = emverify.solve(
        models.GaussianMixture(np.r_[two_groups(300), [[far] * 3]], 1), unit_start([[0] * 3])
    )
    assert run.status == status
    assert np.isfinite(run.logliks).all()


@pytest.mark.parametrize("name", BUILDERS)
def test_threads_change_no_bit_and_chunks_only_the_last(name, monkeypatch):
    x = two_groups(70_001)
    model = BUILDERS[name](x)
    start, runs = model.random_start(np.random.default_rng(0)), []
    for count in 1, 3:
        monkeypatch.setattr(threads, "thread_count", lambda count=count: count)
        runs.append(steps(model, start, 2))
    monkeypatch.setattr(table, "MAX_CACHED", 0)
    monkeypatch.setattr(table, "CHUNK", 0)
    other = steps(BUILDERS[name](np.asfortranarray(x)), start, 2)
    assert_array_equal(runs[0].logliks, runs[1].logliks)
    for block, values in runs[0].params.items():
        assert_array_equal(runs[1].params[block], values)
        assert_allclose(other.params[block], values, rtol=1e-11, atol=1e-12)


@pytest.mark.parametrize("variable", threads.VARIABLES)
def test_usual_variables_limit_the_threads(variable, monkeypatch):
    for other in threads.VARIABLES:
        monkeypatch.delenv(other, raising=False)
    monkeypatch.setenv(variable, "1")
    assert threads.thread_count() == 1


def test_large_data_are_not_copied():
    x = np.random.default_rng(0).normal(size=(1_000_000, 10))
    steps(models.GaussianMixture(x[:99], 2), unit_start(x[:2]))
    tracemalloc.start()
    steps(models.GaussianMixture(x, 2), unit_start(x[:2]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 4


def test_more_columns_than_one_panel():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 140)) + rng.normal(size=(400, 1))
    model = models.GaussianMixture(x, 1)
    run = steps(model, unit_start(np.zeros((1, 140))))
    assert_allclose(run.params["covariances"][0], np.cov(x.T, bias=True), atol=1e-13)
    full = matrices(run.params["covariances"], "full", 1, 140)[0]
    assert run.loglik == pytest.approx(log_normal(x - x.mean(axis=0), full).sum(), rel=1e-12)


def test_many_classes_and_bundled_items():
    rng = np.random.default_rng(0)
    codes = rng.integers([1, 0, 1, 1, 0, 1], [3, 4, 3, 6, 3, 4], (30_000, 6))
    model = models.LatentClass(np.where(codes, codes, np.nan), 11)
    start = model.random_start(rng)
    logs = np.log(start["weights"])[:, None] + sum(
        np.log(np.c_[np.ones(11), start[f"item_{j}"]])[:, codes[:, j]] for j in range(6)
    )
    run, shares = steps(model, start), np.exp(logs - logsumexp(logs, axis=0))
    assert run.logliks[0] == pytest.approx(logsumexp(logs, axis=0).sum(), rel=1e-13)
    for j, column in enumerate(codes.T):
        counts = shares @ (column[:, None] == np.arange(1, column.max() + 1))
        assert_allclose(run.params[f"item_{j}"], counts / counts.sum(axis=1, keepdims=True), rtol=1e-11)


def in_logs(x, start):
    """The log-likelihood of one normal sequence, and its expected transitions, by the textbook recursions."""
    with np.errstate(divide="ignore"):
        moves, first = np.log(start["transitions"]), np.log(start["initial"])
    emitted, add = norm.logpdf(x[:, None], start["means"][:, 0]), np.logaddexp.reduce
    ahead, behind = first + emitted, np.zeros_like(emitted)
    for t in range(1, len(x)):
        ahead[t] = add(ahead[t - 1][:, None] + moves) + emitted[t]
        behind[-t - 1] = add(moves + emitted[-t] + behind[-t], axis=1)
    pairs = ahead[:-1, :, None] + moves + (emitted + behind)[1:, None]
    return add(ahead[-1]), np.exp(pairs - logsumexp(pairs, axis=(1, 2), keepdims=True)).sum(axis=0)


@pytest.mark.parametrize(
    ("transitions", "means", "x"),
    [
        pytest.param(np.eye(11) / 2 + 1 / 22, np.arange(11), np.arange(17_000) // 50 % 11, id="forgets"),
        pytest.param([[0.9999, 1e-4], [1e-4, 0.9999]], [0, 0.02], np.zeros(17_000), id="slow to forget"),
        pytest.param([[0.99, 0.01], [0, 1]], [0, 5], np.repeat([0, 5, 0], [50, 200, 8750]), id="turns back"),
        pytest.param([[0.5, 0.5], [0.5, 0.5]], [0, 5], np.repeat([0, 300, 5], [50, 1, 50]), id="outlier"),
    ],
)
def test_chain_agrees_with_the_recursions_in_logarithms(transitions, means, x):
    x, k = x + np.random.default_rng(0).normal(size=len(x)), len(means)
    start = {
        "initial": np.eye(k)[0],
        "transitions": transitions,
        "means": np.c_[means],
        "covariances": np.ones(k),
    }
    loglik, pairs = in_logs(x, start)
    model = models.GaussianHMM(x, k, "spherical")
    found, statistics = model.expect(model.begin(start)[1])
    assert found == pytest.approx(loglik, rel=1e-12)
    assert_allclose(statistics.pairs, pairs, rtol=1e-8, atol=1e-9)


def test_million_steps():
    model = models.GaussianHMM(two_groups(1_000_000)[:, 0], 2)
    run = steps(model, model.random_start(np.random.default_rng(0)), 5)
    assert (np.diff(run.logliks) > 0).sum() == 5
    assert_allclose(np.sort(run.params["means"].ravel()), [0, 3], atol=0.02)


def test_censored_tails_are_exact():
    for z in [-40, -8, -1, 0, 0.3, 2, 9, 45, 150, 1e6]:
        model = models.CensoredNormal([0.5, z], event=[1, 0])
        want = norm.logpdf(0.5) + norm.logsf(z)
        assert model.loglik({"coefficients": [0], "sigma": 1}) == pytest.approx(want, rel=2e-15)


@pytest.mark.parametrize("start", [[-30, 0], [30, 0], [0, 8]])
def test_exponential_regression_arrives_from_far(start):
    rng = np.random.default_rng(0)
    group, y, event = np.arange(100) % 2, rng.exponential(size=100), rng.random(100) < 0.7
    means = np.log([y[group == g].sum() / event[group == g].sum() for g in (0, 1)])
    run = emverify.solve(models.CensoredExponential(y, group, event=event), {"coefficients": start})
    assert_allclose(np.cumsum(run.params["coefficients"]), means, atol=1e-8)


def test_large_counts_do_not_cancel():
    assert models.PoissonMixture([40, 7], 1).loglik({"weights": [1], "rates": [20]}) == pytest.approx(
        poisson.logpmf([40, 7], 20).sum(), rel=1e-14
    )
    # One standard deviation above a rate this large, the normal law is right to a few millionths.
    huge = models.PoissonMixture([1e12 + 1e6], 1).loglik({"weights": [1], "rates": [1e12]})
    assert huge == pytest.approx(norm.logpdf(1e6, scale=1e6), abs=2e-6)


@pytest.mark.parametrize("noise", [1e-2, 1e-4])
def test_nearly_collinear_columns_with_gaps_lose_only_their_condition_number(noise):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 1)) + noise * rng.normal(size=(300, 3))
    x[rng.random(x.shape) < 0.1] = np.nan
    model = models.MissingNormal(x)
    run = emverify.solve(model, model.random_start(rng))
    assert np.diff(run.logliks).min() > -10 * x.size * np.finfo(float).eps / noise**2


@pytest.mark.parametrize("start", [0.5, 1e-30])
def test_a_tiny_mixing_weight_is_converged_only_with_its_leading_digits(start):
    counts = np.arange(60)
    frequencies = 1e12 * ((1 - 1e-8) * poisson.pmf(counts, 2) + 1e-8 * poisson.pmf(counts, 12))
    model = models.PoissonMixture(counts, 2, sample_weight=frequencies, fixed=["rates"])
    run = emverify.solve(model, {"weights": [1 - start, start], "rates": [2, 12]})
    assert run.status == "converged"
    assert run.params["weights"][1] == pytest.approx(1e-8, abs=1e-9 * 1e-8**0.5)
