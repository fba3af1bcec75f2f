"""A mixture of two normals in the plane, with weighted rows."""

import numpy as np

from emverify import laws, models
from tests.laws.catalogue.entry import logsumexp, posterior, shares, variants

KINDS = {"weights": "simplex", "means": "real", "covariances": "spd"}
FLOOR, RIDGE, PRIOR = 0.8, 0.05, 2.0
UNSEEDED = np.random.default_rng(0)


def make(rng, shift=0.0, outlier=0.0):
    count = rng.integers(60, 100)
    centres = np.array([[0.0, 0.0], [3.0, 2.0]]) + rng.normal(0, 0.3, (2, 2))
    x = centres[(rng.random(count) < 0.4).astype(int)] + rng.normal(size=(count, 2)) @ [[1, 0.4], [0, 0.9]]
    x[0] += outlier
    start = {
        "weights": shares(rng, 2),
        "means": centres + rng.normal(0, 0.5, (2, 2)) + shift,
        "covariances": np.eye(2) * rng.uniform(1, 2, (2, 1, 1)),
    }
    return start, (x + shift, rng.uniform(0.5, 1.5, count))


def joint(params, x, way=None):
    centred = x - params["means"][:, None]
    squares = ((centred @ np.linalg.inv(params["covariances"])) * centred).sum(axis=2).T
    volume = 0 if way == "E step leaves out the determinant" else np.log(np.linalg.det(params["covariances"]))
    prior = 0 if way == "E step leaves out the weights" else np.log(params["weights"])
    if way == "density shared by both lacks the half":
        squares = 2 * squares
    return prior - (squares + volume) / 2 - np.log(2 * np.pi)


def loglik(params, data, way=None):
    x, weights = data
    shared = way if way == "density shared by both lacks the half" else None
    terms = joint(params, x, shared)
    if way == "loglik is the expected complete one":
        return weights @ (posterior(terms) * terms).sum(axis=1)
    total = weights @ logsumexp(terms)
    if way == "loglik lacks its constant":
        return total + weights.sum() * np.log(2 * np.pi)
    if way == "all in single precision":
        return (weights * logsumexp(terms)).astype(np.float32).sum()
    return total / weights.sum() if way == "loglik is a mean" else total


def responsibilities(params, x, way):
    terms = joint(params, x, way)
    if way == "each row goes to its best component":
        return np.eye(2)[terms.argmax(axis=1)]
    if way == "labels are drawn":
        return np.eye(2)[(UNSEEDED.random(len(x)) < posterior(terms)[:, 1]).astype(int)]
    if way == "densities underflow":
        return np.exp(terms) / np.exp(terms).sum(axis=1, keepdims=True)
    if way == "1e-10 is added to the density":
        return np.exp(terms) / (np.exp(terms).sum(axis=1, keepdims=True) + 1e-10)
    return posterior(terms)


def em(params, data, way=None):
    x, weights = data
    if way == "row weights miss the step":
        weights = np.ones(len(x))
    if way == "loop ends a row early":
        x, weights = x[:-1], weights[:-1]
    r = (responsibilities(params, x, way) * weights[:, None]).T
    counts = r.sum(axis=1)
    means = r @ x / counts[:, None]
    centred = x - (params["means"] if way == "covariance about the old means" else means)[:, None]
    scatter, divisor = (r[:, :, None] * centred).mT @ centred, counts
    if way == "squares cancel far from the origin":
        scatter = (r[:, :, None] * x).mT @ x - counts[:, None, None] * means[:, :, None] * means[:, None]
    if way == "covariance over the count less one":
        divisor = counts - 1
    if way == "conjugate priors":
        scatter, divisor = scatter + PRIOR * np.eye(2), counts + PRIOR
    covariances = (scatter + scatter.mT) / 2 / divisor[:, None, None]
    if way == "a ridge":
        covariances += RIDGE * np.eye(2)
    if way in ("eigenvalues have a floor", "the floor is only called a constraint"):
        values, axes = np.linalg.eigh(covariances)
        covariances = axes * np.maximum(values, FLOOR)[:, None] @ axes.mT
    new = {"weights": counts / weights.sum(), "means": means, "covariances": covariances}
    if way == "conjugate priors":
        new["weights"] = (counts + PRIOR) / (counts + PRIOR).sum()
    if way in ("weights keep their start", "weights are held"):
        new["weights"] = params["weights"]
    return new


def step(params, data, way=None):
    new = em(params, data, way)
    if way == "half a step":
        return {name: (params[name] + new[name]) / 2 for name in new}
    if way == "two steps in one":
        return em(new, data)
    if way == "E step redone between blocks":
        return em(params | {"means": new["means"]}, data)
    if way == "components are sorted":
        return {name: block[np.argsort(-new["means"][:, 0])] for name, block in new.items()}
    if way == "all in single precision":
        return {name: block.astype(np.float32) for name, block in new.items()}
    if way == "longer step kept if better":
        longer = new | {"means": params["means"] + 1.8 * (new["means"] - params["means"])}
        return max(new, longer, key=lambda point: loglik(point, data))
    if way == "writes into its argument":
        params.update(new)
        return params
    return new


def log_prior(params):
    covariances = params["covariances"]
    spread = np.log(np.linalg.det(covariances)).sum() + np.linalg.inv(covariances).trace(0, 1, 2).sum()
    return PRIOR * (np.log(params["weights"]).sum() - spread / 2)


def q(old, data, way=None):
    x, weights = data
    r = responsibilities(old, x, way) * weights[:, None]
    return lambda new: (r * joint(new, x)).sum()


def sample(params, data, rng):
    count = len(data[0])
    labels = (rng.random(count) < params["weights"][1]).astype(int)
    noise = np.linalg.cholesky(params["covariances"])[labels] @ rng.normal(size=(count, 2, 1))
    return params["means"][labels] + noise[:, :, 0], np.ones(count)


def reference(params, data):
    return models.GaussianMixture(data[0], 2, sample_weight=data[1])


SYMMETRIES = [
    laws.row_order(),
    laws.duplication(),
    laws.weights_as_repeats(1),
    laws.labels(weights=0, means=0, covariances=0),
    laws.units(0, means=1, covariances=2),
    laws.origin(0, locations=["means"]),
]

entry = variants("normal mixture", step, loglik, make, kinds=KINDS)

FAULTS = [
    entry("covariance over the count less one"),
    entry("each row goes to its best component"),
    entry("E step leaves out the weights", kinds=None),
    entry("E step leaves out the determinant"),
    entry("density shared by both lacks the half"),
    entry("row weights miss the step"),
    entry("weights keep their start", kinds=None),
    entry("loop ends a row early"),
    entry("densities underflow"),
    entry("1e-10 is added to the density"),
    entry("squares cancel far from the origin", make=lambda rng: make(rng, shift=1e7)),
    entry("loglik is the expected complete one"),
    entry("loglik lacks its constant", reference=reference),
]

SOUND = [
    entry("exact", claim="em", q=q, symmetries=SYMMETRIES),
    entry("exact, far from the origin", make=lambda rng: make(rng, shift=1e7), kinds=None),
    entry("exact, with an outlier", make=lambda rng: make(rng, outlier=7.0)),
    entry("covariance about the old means", q=q),
    entry("half a step", kinds=None),
    entry("two steps in one"),
    entry("E step redone between blocks"),
    entry("components are sorted", symmetries=SYMMETRIES),
    entry("all in single precision"),
    entry("longer step kept if better"),
    entry("writes into its argument"),
    entry("loglik is a mean", q=q, symmetries=SYMMETRIES),
    entry("conjugate priors", log_prior=log_prior, claim="em", q=q),
    entry("weights are held", fixed=["weights"], claim="em"),
    entry("eigenvalues have a floor", floors={"covariances": FLOOR}),
    entry("the floor is only called a constraint", claim="constrained"),
    entry("a ridge", claim="heuristic"),
    entry("labels are drawn", claim="stochastic"),
]
