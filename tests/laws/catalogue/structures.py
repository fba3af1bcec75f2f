"""Written after the laws were finished: a state space, raters, emission tomography and a motif."""

import numpy as np
from scipy.special import xlogy

from tests.laws.catalogue.entry import logsumexp, posterior, shares, variants


def state_make(rng):
    states = np.convolve(rng.normal(size=30), 0.8 ** np.arange(30))[:30]
    return {"decay": 0.5, "drive": 1.0, "noise": 1.0}, states + rng.normal(0, 0.8, 30)


def state_prior(p, count):
    """The covariance of the states, the first of which is standard normal."""
    lags = np.subtract.outer(np.arange(count), np.arange(count))
    root = np.tril(p["decay"] ** np.abs(lags)) * np.sqrt(np.r_[1, np.full(count - 1, p["drive"])])
    return root @ root.T


def state_loglik(p, y, way=None):
    total = state_prior(p, len(y)) + p["noise"] * np.eye(len(y))
    return -(np.linalg.slogdet(total)[1] + y @ np.linalg.solve(total, y)) / 2


def state_step(p, y, way=None):
    prior = state_prior(p, len(y))
    gain = np.linalg.solve(prior + p["noise"] * np.eye(len(y)), prior)
    means, unknown = gain @ y, p["noise"] * gain
    second = unknown + np.outer(means, means)
    lagged = means[1:] @ means[:-1] if way == "the lag-one covariance is left out" else second.trace(1)
    decay = lagged / (
        second.trace() if way == "the last state is among the predictors" else second[:-1, :-1].trace()
    )
    residual = second[1:, 1:].trace() - 2 * decay * lagged + decay**2 * second[:-1, :-1].trace()
    drive = residual / (len(y) if way == "transitions are counted as states" else len(y) - 1)
    return {"decay": decay, "drive": drive, "noise": (((y - means) ** 2).sum() + unknown.trace()) / len(y)}


def raters_make(rng):
    truth = rng.integers(0, 2, 70)
    votes = np.eye(2)[truth[:, None] ^ (rng.random((70, 4)) < rng.uniform(0.1, 0.3, 4))]
    votes[rng.random((70, 4)) < 0.2] = 0
    return {"prevalence": shares(rng, 2), "confusion": (np.eye(2) + shares(rng, 4, 2, 2)) / 2}, votes


def raters_joint(p, votes, way=None):
    confusion = p["confusion"].mT if way == "E step transposes the confusion" else p["confusion"]
    return np.log(p["prevalence"]) + xlogy(votes[:, :, None], confusion).sum(axis=(1, 3))


def raters_loglik(p, votes, way=None):
    return logsumexp(raters_joint(p, votes)).sum()


def raters_step(p, votes, way=None):
    if way == "no vote counts as the first label":
        votes = votes + (votes.sum(axis=2, keepdims=True) == 0) * [1, 0]
    r = posterior(raters_joint(p, votes, way))
    counts = np.einsum("ik,irl->rkl", r, votes)
    confusion = counts / counts.sum(axis=2, keepdims=True)
    if way == "the loop skips the last rater":
        confusion[-1] = p["confusion"][-1]
    return {"prevalence": r.mean(axis=0), "confusion": confusion}


def scan_make(rng):
    system = rng.random((24, 8)) ** 4
    counts = rng.poisson(system @ (rng.gamma(2, 15, 8) * (rng.random(8) < 0.7)) + 2)
    return np.full(8, 10.0), (system, counts)


def scan_loglik(image, data, way=None):
    expected = data[0] @ image + 2
    return (data[1] * np.log(expected) - expected).sum()


def scan_step(image, data, way=None):
    system, counts = data
    if way == "the background is subtracted from the counts":
        return image * (np.maximum(counts - 2, 0) / (system @ image) @ system) / system.sum(axis=0)
    if way == "ordered subsets pass for EM":
        for part in (slice(0, None, 2), slice(1, None, 2)):
            image = scan_step(image, (system[part], counts[part]))
        return image
    return image * (counts / (system @ image + 2) @ system) / system.sum(axis=0)


def motif_make(rng):
    letters = rng.integers(0, 4, (25, 8))
    for row, place in zip(letters, rng.integers(0, 6, 25), strict=True):
        row[place : place + 3] = np.where(rng.random(3) < 0.8, [0, 2, 3], row[place : place + 3])
    windows = np.lib.stride_tricks.sliding_window_view(np.eye(4)[letters], 3, axis=1)
    return {"profile": (shares(rng, 3, 4) + np.eye(4)[[0, 2, 3]]).T / 2}, windows.copy()


def motif_joint(p, windows):
    return xlogy(windows, 4 * p["profile"]).sum(axis=(2, 3))


def motif_loglik(p, windows, way=None):
    return logsumexp(motif_joint(p, windows)).sum()


def motif_step(p, windows, way=None):
    if way == "the last window is never tried":
        windows = windows[:, :-1]
    return {"profile": np.einsum("sw,swlp->lp", posterior(motif_joint(p, windows)), windows) / len(windows)}


state = variants("state space", state_step, state_loglik, state_make)
raters = variants("raters", raters_step, raters_loglik, raters_make)
scan = variants("tomography", scan_step, scan_loglik, scan_make)
motif = variants("motif", motif_step, motif_loglik, motif_make)

FAULTS = [
    state("the lag-one covariance is left out"),
    state("the last state is among the predictors"),
    state("transitions are counted as states"),
    raters("E step transposes the confusion"),
    raters("no vote counts as the first label"),
    raters("the loop skips the last rater"),
    scan("the background is subtracted from the counts"),
    scan("ordered subsets pass for EM"),
    motif("the last window is never tried"),
]
SOUND = [family("exact") for family in (state, raters, scan, motif)]
