"""Models of counts: a Poisson mixture on a frequency table, latent classes, and blood groups."""

import numpy as np
from scipy.special import gammaln, xlogy

from tests.laws.catalogue.entry import logsumexp, posterior, shares, variants


def poisson_make(rng):
    rates = np.array([1.2, 5.0]) * rng.uniform(0.8, 1.25, 2)
    table = np.unique(rng.poisson(rates[(rng.random(300) < 0.4).astype(int)]), return_counts=True)
    return np.r_[shares(rng, 2), rates * rng.uniform(0.6, 1.6, 2)], table


def poisson_joint(packed, values):
    return np.log(packed[:2]) + xlogy(values[:, None], packed[2:]) - packed[2:] - gammaln(values + 1)[:, None]


def poisson_loglik(packed, table, way=None):
    return table[1] @ logsumexp(poisson_joint(packed, table[0]))


def poisson_step(packed, table, way=None):
    values, frequencies = table
    r = posterior(poisson_joint(packed, values))
    counts = frequencies @ r
    weights = r.mean(axis=0) if way == "weights average over distinct values" else counts / counts.sum()
    extra = 0.01 if way == "0.01 is added to each rate's numerator" else 0
    return np.r_[weights, ((frequencies * values) @ r + extra) / counts]


def class_make(rng):
    chances = np.array([[0.15], [0.8]]) + rng.uniform(-0.13, 0.18, (2, 5))
    answers = (rng.random((60, 5)) < chances[rng.integers(0, 2, 60)]).astype(float)
    return {"weights": shares(rng, 2), "chances": rng.uniform(0.25, 0.75, (2, 5))}, answers


def class_joint(params, answers, way=None):
    chances = params["chances"]
    yes, no = xlogy(answers[:, None], chances), xlogy(1 - answers[:, None], 1 - chances)
    return np.log(params["weights"]) + (yes if way == "E step ignores the noes" else yes + no).sum(axis=2)


def class_loglik(params, answers, way=None):
    return logsumexp(class_joint(params, answers)).sum()


def class_step(params, answers, way=None):
    r = posterior(class_joint(params, answers, way))
    counts = r.sum(axis=0)[:, None]
    chances = np.minimum(r.T @ answers / counts, 1)
    if way in ("Laplace smoothing", "Laplace smoothing, declared"):
        chances = (r.T @ answers + 1) / (counts + 2)
    if way == "small chances are pruned to zero":
        chances = np.where(chances < 0.05, 0, chances)
    if way == "chances are clipped at 1e-10":
        chances = chances.clip(1e-10, 1 - 1e-10)
    return {"weights": r.mean(axis=0), "chances": chances}


def blood_make(rng):
    return dict(zip("abo", shares(rng, 3).tolist(), strict=True)), rng.multinomial(
        400, [0.4, 0.12, 0.05, 0.43]
    )


def blood_loglik(p, counts, way=None):
    a, b, o = p["a"], p["b"], p["o"]
    return counts @ np.log([a * a + 2 * a * o, b * b + 2 * b * o, 2 * a * b, o * o])


def blood_step(p, counts, way=None):
    twice = 1 if way == "heterozygotes lack their factor of two" else 2
    a, b = (counts[i] * (1 + p[k] / (p[k] + twice * p["o"])) + counts[2] for i, k in enumerate("ab"))
    genes = 2 * counts.sum()
    return {"a": a / genes, "b": b / genes, "o": 1 - (a + b) / genes}


poisson = variants("Poisson mixture", poisson_step, poisson_loglik, poisson_make)
classes = variants("latent classes", class_step, class_loglik, class_make)
blood = variants("blood groups", blood_step, blood_loglik, blood_make)

FAULTS = [
    poisson("weights average over distinct values"),
    poisson("0.01 is added to each rate's numerator"),
    classes("E step ignores the noes"),
    classes("Laplace smoothing"),
    classes("small chances are pruned to zero", kinds={"chances": "probability"}),
    blood("heterozygotes lack their factor of two"),
]
SOUND = [
    poisson("exact, packed in one array", claim="em"),
    classes("exact"),
    classes("chances are clipped at 1e-10", kinds={"chances": "probability"}),
    classes(
        "Laplace smoothing, declared", log_prior=lambda p: np.log(p["chances"] * (1 - p["chances"])).sum()
    ),
    blood("exact, as three numbers", claim="em"),
]
