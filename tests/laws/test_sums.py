"""A step that normalises along the wrong axis, and starts that sum to one by accident."""

from functools import partial

import numpy as np
import pytest
from scipy.special import logsumexp, softmax, xlogy

from tests.laws import toy
from tests.laws.replaying import replay


@pytest.fixture
def guessed(checked):
    return partial(checked, kinds=None)


def normalised(counts, axis):
    return counts / counts.sum(axis, keepdims=True)


def topics_step(p, counts, axes=(1, 1)):
    ratio = counts / (p["theta"] @ p["phi"])
    theta, phi = p["theta"] * (ratio @ p["phi"].T), p["phi"] * (p["theta"].T @ ratio)
    return {"theta": normalised(theta, axes[0]), "phi": normalised(phi, axes[1])}


def topics_loglik(p, counts):
    return xlogy(counts, p["theta"] @ p["phi"]).sum()


def topics_make(rng):
    return {"theta": rng.dirichlet([2, 2], 5), "phi": rng.dirichlet([2] * 6, 2)}, rng.poisson(4, (5, 6))


def transposed(step, loglik, make):
    """The same code for blocks that are kept with their last two axes swapped."""

    def swap(p):
        return {name: block.mT if block.ndim > 1 else block for name, block in p.items()}

    def swapped_make(rng):
        start, data = make(rng)
        return swap(start), data

    return lambda p, data: swap(step(swap(p), data)), lambda p, data: loglik(swap(p), data), swapped_make


@pytest.mark.parametrize("claim", ["ascent", "heuristic"])
@pytest.mark.parametrize(("axes", "block"), [((1, 0), "phi"), ((0, 1), "theta"), ((1, None), "phi")])
def test_a_wrong_axis_fails_until_it_is_mended(guessed, axes, block, claim):
    report = guessed(partial(topics_step, axes=axes), topics_loglik, topics_make, claim=claim)
    assert report.finding.headline == f"step does not keep {block} summing to one along axis 1"
    assert replay(report, topics_step, topics_loglik) is None


def test_sums_along_the_first_axis_are_named_and_held(guessed):
    report = guessed(*transposed(topics_step, topics_loglik, topics_make))
    assert report
    assert report.guessed == dict.fromkeys(["theta", "phi"], "simplex along axis 0")
    wrong = guessed(*transposed(partial(topics_step, axes=(1, 0)), topics_loglik, topics_make))
    assert wrong.finding.headline == "step does not keep phi summing to one along axis 0"


PACKINGS = {
    "vector": (
        lambda p: np.concatenate([p["theta"], p["phi"]], axis=None),
        lambda v: {"theta": v[:10].reshape(5, 2), "phi": v[10:].reshape(2, 6)},
    ),
    "dicts": (
        lambda p: p | {"phi": {k: dict(enumerate(row)) for k, row in enumerate(p["phi"])}},
        lambda p: p | {"phi": np.array([list(row.values()) for row in p["phi"].values()])},
    ),
    "logarithms": (
        lambda p: {name: np.log(block) for name, block in p.items()},
        lambda p: {name: np.exp(block) for name, block in p.items()},
    ),
}


@pytest.mark.parametrize("packing", PACKINGS)
def test_a_wrong_axis_fails_however_the_shares_are_kept(guessed, packing):
    to, back = PACKINGS[packing]
    start, counts = topics_make(np.random.default_rng(0))

    def step(p, counts, axes=(1, 1)):
        return to(topics_step(back(p), counts, axes))

    def loglik(p, counts):
        return topics_loglik(back(p), counts)

    assert guessed(step, loglik, (to(start), counts))
    report = guessed(partial(step, axes=(1, 0)), loglik, (to(start), counts))
    assert "summing to one" in report.finding.headline
    assert replay(report, step, loglik) is None


def raters_joint(p, labels):
    return np.log(p["prior"]) + sum(np.log(p["conf"][j][:, said]).T for j, said in enumerate(labels.T))


def raters_step(p, labels, axis=2):
    r = softmax(raters_joint(p, labels), 1)
    return {"prior": r.mean(0), "conf": normalised(np.einsum("ik,ijl->jkl", r, np.eye(2)[labels]), axis)}


def raters_loglik(p, labels):
    return logsumexp(raters_joint(p, labels), 1).sum()


def raters_make(rng):
    start = {"prior": np.full(2, 0.5), "conf": np.tile([[0.7, 0.3], [0.3, 0.7]], (4, 1, 1))}
    return start, ((rng.random((60, 1)) < 0.3) ^ (rng.random((60, 4)) < 0.2)).astype(int)


def test_a_start_that_fits_two_axes_leaves_a_wrong_one_undecided(guessed):
    wrong = partial(raters_step, axis=1), raters_loglik, raters_make
    report = guessed(*wrong)
    assert (report.verdict, report.guessed["conf"]) == ("undecided", "simplex along axis 1")
    assert "more rows" not in str(report)
    assert guessed(*wrong, kinds={"conf": "simplex"}).verdict == "fail"
    assert guessed(*transposed(*wrong)).verdict == "undecided"


def test_a_start_that_fits_two_axes_passes_with_the_last_or_as_the_message_says(guessed):
    sound = raters_step, raters_loglik, raters_make
    report = guessed(*sound)
    assert report
    assert "last axis" in report.notes[0]
    assert "kinds={'conf': 'probability'}" in guessed(*transposed(*sound)).laws["feasible"].reason
    assert guessed(*transposed(*sound), kinds={"conf": "probability"})


@pytest.mark.parametrize("chances", [[[0.5, 0.5], [0.5, 0.5]], [[0.3, 0.7], [0.8, 0.2]]])
def test_bernoulli_chances_may_sum_to_one_at_the_start(guessed, chances):
    def joint(p, x):
        return np.log(p["w"]) + (xlogy(x[:, None], p["p"]) + xlogy(1 - x[:, None], 1 - p["p"])).sum(2)

    def step(p, x):
        r = softmax(joint(p, x), 1)
        return {"w": r.mean(0), "p": r.T @ x / r.sum(0)[:, None]}

    def make(rng):
        return {"w": np.array([0.4, 0.6]), "p": np.array(chances)}, 1.0 * (rng.random((40, 2)) < 0.8)

    assert guessed(step, lambda p, x: logsumexp(joint(p, x), 1).sum(), make)


@pytest.mark.parametrize("variances", [[0.5, 0.5], [0.4, 0.6]])
def test_variances_may_sum_to_one_at_the_start(guessed, variances):
    def make(rng):
        start, x = toy.make(rng)
        return start | {"variances": np.array(variances)}, x

    assert guessed(make=make)


@pytest.mark.parametrize("mean", [4, 1e6])
def test_factors_of_a_poisson_mean_may_start_as_shares(guessed, mean):
    def step(p, counts):
        w = p["theta"] * (counts / (p["theta"] @ p["phi"]) @ p["phi"].T) / p["phi"].sum(1)
        return {"theta": w, "phi": p["phi"] * (w.T @ (counts / (w @ p["phi"]))) / w.sum(0)[:, None]}

    def loglik(p, counts):
        return topics_loglik(p, counts) - (p["theta"] @ p["phi"]).sum()

    def make(rng):
        return topics_make(rng)[0], 1 + rng.poisson(mean * rng.gamma(3, 1 / 3, (5, 6)))

    assert guessed(step, loglik, make)
