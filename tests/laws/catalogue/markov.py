"""A hidden Markov model with normal outputs, on several short sequences."""

import numpy as np

from tests.laws.catalogue.entry import shares, variants

KINDS = {"initial": "simplex", "transitions": "simplex", "means": "real", "variances": "positive"}


def make(rng, sequences=10, transitions=None):
    states = np.cumsum(rng.random((6, sequences)) < 0.25, axis=0) % 2
    start = {
        "initial": shares(rng, 2),
        "transitions": shares(rng, 2, 2) if transitions is None else np.array(transitions),
        "means": rng.normal([0, 3], 0.5),
        "variances": rng.uniform(1, 2, 2),
    }
    return start, rng.normal(3.0 * states, 1)


def forward(params, x):
    logs = (
        -(
            (x[..., None] - params["means"]) ** 2 / params["variances"]
            + np.log(2 * np.pi * params["variances"])
        )
        / 2
    )
    tops = logs.max(axis=2, keepdims=True)
    densities = np.exp(logs - tops)
    filtered, scales, ahead = np.empty_like(logs), np.empty_like(tops), params["initial"]
    for t, density in enumerate(densities):
        joint = ahead * density
        scales[t] = joint.sum(axis=1, keepdims=True)
        filtered[t] = joint / scales[t]
        ahead = filtered[t] @ params["transitions"]
    return filtered, densities / scales, np.log(scales).sum() + tops.sum()


def loglik(params, x, way=None):
    return forward(params, x)[2]


def step(params, x, way=None):
    transitions = params["transitions"]
    filtered, densities, _ = forward(params, x)
    behind = np.ones_like(filtered)
    matrix = transitions if way == "backward pass uses the transpose" else transitions.T
    for t in reversed(range(len(x) - 1)):
        behind[t] = (densities[t + 1] * behind[t + 1]) @ matrix
    smoothed = filtered if way == "filtered in place of smoothed" else filtered * behind
    smoothed = smoothed / smoothed.sum(axis=2, keepdims=True)
    pairs = transitions * np.einsum("tsi,tsj->ij", filtered[:-1], densities[1:] * behind[1:])
    if way == "pairs are products of marginals":
        pairs = np.einsum("tsi,tsj->ij", smoothed[:-1], smoothed[1:])
    counts = smoothed.sum(axis=(0, 1))
    means = np.einsum("ts,tsk->k", x, smoothed) / counts
    return {
        "initial": smoothed[0, 0]
        if way == "initial law from the first sequence"
        else smoothed[0].mean(axis=0),
        "transitions": pairs
        / (counts if way == "the last step counts as a departure" else pairs.sum(1))[:, None],
        "means": means,
        "variances": ((x[..., None] - means) ** 2 * smoothed).sum(axis=(0, 1)) / counts,
    }


entry = variants("hidden Markov", step, loglik, make, kinds=KINDS)

FAULTS = [
    entry("backward pass uses the transpose"),
    entry("filtered in place of smoothed"),
    entry("pairs are products of marginals", kinds=None),
    entry("initial law from the first sequence"),
    entry("the last step counts as a departure"),
]
SOUND = [
    entry("exact", kinds=None),
    entry("left to right", make=lambda rng: make(rng, transitions=[[0.7, 0.3], [0.0, 1.0]])),
]
