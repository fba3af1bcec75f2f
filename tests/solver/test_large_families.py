"""Families that are summed in blocks and keep their Hessian, against plain numpy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp, softmax

import emverify
from emverify import constraints, families, missing
from emverify.smooth import blocked

N, DIMENSION = 5003, 9
SETS = {
    "none": None,
    "box": constraints.Box([-0.2] * DIMENSION, 0.2),
    "ball": constraints.Ball(np.zeros(DIMENSION), 0.5),
    "affine": constraints.Affine(np.ones(DIMENSION), 0),
}


def table(seed=0, groups=900):
    rng = np.random.default_rng(seed)
    statistics, labels = rng.normal(size=(N, DIMENSION)), rng.integers(0, groups, N)
    masses = np.bincount(labels, np.exp(statistics @ rng.normal(0, 0.4, DIMENSION)), groups)
    return statistics, labels, rng.multinomial(50_000, masses / masses.sum())


def pose(statistics, labels, counts, constraint=None):
    problem = emverify.Problem(families.Finite(statistics), missing.Grouped(labels, counts), constraint)
    assert problem.family.finite_sum.is_large
    return problem


def expect(statistics, labels, counts, theta):
    """The log-likelihood, and each outcome's probability before and after the data are seen."""
    logs = statistics @ theta - logsumexp(statistics @ theta)
    groups = np.full(len(counts), -np.inf)
    np.logaddexp.at(groups, labels, logs)
    filled = np.exp(logs - groups[labels]) * counts[labels] / counts.sum()
    return counts[counts > 0] @ groups[counts > 0], np.exp(logs), filled


@pytest.mark.parametrize("kind", SETS)
@pytest.mark.parametrize("step_size", [0.5, 1.0, 1.5, [0.3, 2.0, 1.0]], ids=str)
def test_every_step_keeps_its_residual(kind, step_size):
    data = table()
    problem = pose(*data, SETS[kind])
    run = emverify.solve(
        problem, np.zeros(DIMENSION), max_iter=25, tol=0, step_sizes=step_size, keep_path=True
    )
    logliks, p, filled = (np.array(part) for part in zip(*(expect(*data, x) for x in run.path), strict=True))
    assert_allclose(run.logliks, logliks, rtol=1e-13)
    sizes = np.pad(np.atleast_1d(step_size), (0, 25), "edge")[:25, None]
    gradients = (p[1:] - filled[1:] + (filled[1:] - filled[:-1]) / sizes) @ data[0]
    assert max(map(problem.constraint.residual, run.path[1:], gradients)) < 1e-10
    assert run.global_steps == (np.max(step_size) <= 1)


@pytest.mark.parametrize("size", [0.3, 300], ids=["near", "where groups underflow"])
def test_the_information_matrices(size):
    statistics, labels, counts = data = table()
    theta = size * np.cos(np.arange(DIMENSION))
    loglik, p, filled = expect(*data, theta)
    problem = pose(*data)
    deviations = statistics.copy()
    for group in np.flatnonzero(counts):
        members = statistics[labels == group]
        deviations[labels == group] -= softmax(members @ theta) @ members
    assert_allclose(problem.loglik(theta), loglik, rtol=1e-12)
    assert_allclose(problem.family.information(theta), np.cov(statistics.T, aweights=p, ddof=0), atol=1e-12)
    assert_allclose(problem.conditional.information(theta), deviations.T * filled @ deviations, atol=1e-12)


def test_the_limit_does_not_depend_on_the_units():
    statistics, labels, counts = table(1)
    units = 2.0 ** np.linspace(-16, 16, DIMENSION)
    plain, scaled = (
        emverify.solve(pose(statistics * u, labels, counts), np.zeros(DIMENSION)) for u in (1, units)
    )
    assert plain.status == scaled.status == "converged"
    assert_allclose(scaled.params * units, plain.params, atol=4 * plain.tol)


def test_a_far_start_and_a_maximum_at_infinity():
    statistics, labels, counts = table(2)
    problem = pose(statistics, labels, counts)
    near, far = (emverify.solve(problem, np.full(DIMENSION, size)) for size in (0.0, 40.0))
    assert far.status == "converged"
    assert_allclose(far.params, near.params, atol=4 * near.tol)
    statistics[:, 0] = counts[labels] == counts.max()
    counts[counts == counts.max()] = 0
    assert emverify.solve(pose(statistics, labels, counts), np.zeros(DIMENSION)).status == "unbounded"


def test_a_run_repeats_exactly_on_any_number_of_threads(monkeypatch):
    monkeypatch.setattr(blocked, "TASK_ENTRIES", 10_000)
    problem, runs = pose(*table()), []
    for threads in 1, 3:
        monkeypatch.setattr("emverify._core.threads.thread_count", lambda count=threads: count)
        runs.append(emverify.solve(problem, np.zeros(DIMENSION), step_sizes=0.7))
    assert_array_equal(runs[0].logliks, runs[1].logliks)


def test_a_penalty_and_step_sizes_that_vary():
    statistics, labels, counts = table(3)
    statistics[:, 0] = labels % 3  # constant within groups, so that its parameter is spare
    problem = pose(statistics, labels, counts)
    sizes, penalties = 1 + np.sin(np.arange(12.0)) / 2, 1 + np.arange(12.0)
    sizes[5] = 1e4
    options = {"step_sizes": lambda k: sizes[k], "spare_penalty": penalties, "keep_path": True}
    path = np.array(emverify.solve(problem, np.zeros(DIMENSION), max_iter=12, tol=0, **options).path)
    _, p, filled = (
        np.array(part) for part in zip(*(expect(statistics, labels, counts, x) for x in path), strict=True)
    )
    gradients = (p[1:] - filled[1:] + (filled[1:] - filled[:-1]) / sizes[:, None]) @ statistics
    gradients[:, 0] += 2 * np.diff(path[:, 0]) / penalties
    assert np.linalg.norm(gradients, axis=1).max() < 1e-10


def test_the_rough_missing_information_is_right_but_for_rounding():
    conditional = pose(*table()).conditional
    theta = np.cos(np.arange(DIMENSION))
    rough = blocked.BlockedSums(conditional.finite_sum, always_imputes=True).rough_missing_information(theta)
    assert_allclose(rough, conditional.information(theta), atol=1e-12)


@pytest.mark.parametrize(
    "step_sizes", [1.0, 0.5, lambda k: 1 + np.sin(k) / 2], ids=["EM", "short", "varying"]
)
def test_hessians_are_few_and_end_when_the_run_is_at_rest(monkeypatch, step_sizes):
    formed, information = [], blocked.BlockedSums.information
    monkeypatch.setattr(
        blocked.BlockedSums, "information", lambda *call: formed.append(1) or information(*call)
    )
    problem = pose(*table())
    counts = []
    for steps in 200, 400:
        formed.clear()
        emverify.solve(problem, np.zeros(DIMENSION), max_iter=steps, tol=0, step_sizes=step_sizes)
        counts.append(len(formed))
    assert 1 <= counts[0] == counts[1] < 200 / DIMENSION
