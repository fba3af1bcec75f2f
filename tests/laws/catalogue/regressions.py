"""Written after the laws were finished: mixed regressions, probit, zero inflation and censored lifetimes."""

import numpy as np
from scipy.special import expit, gammaln, log_ndtr

from tests.laws.catalogue.entry import logsumexp, posterior, shares, variants


def lines_make(rng):
    design = np.c_[np.ones(70), rng.uniform(-2, 2, 70)]
    lines = np.array([[0.0, 1.5], [1.0, -1.0]])
    y = (design * lines[rng.integers(0, 2, 70)]).sum(axis=1) + rng.normal(0, 0.6, 70)
    return {"weights": shares(rng, 2), "lines": rng.normal(lines, 0.4), "sigma": np.ones(2)}, (design, y)


def lines_joint(p, data):
    z = (data[1][:, None] - data[0] @ p["lines"].T) / p["sigma"]
    return np.log(p["weights"] / p["sigma"]) - z**2 / 2


def lines_loglik(p, data, way=None):
    return logsumexp(lines_joint(p, data)).sum()


def lines_step(p, data, way=None):
    design, y = data
    r = posterior(lines_joint(p, data))
    rows = r.T if way == "rows are scaled by the weight, not its root" else np.sqrt(r.T)
    ridge = 1e-2 if way == "an undeclared ridge steadies the solve" else 0
    scaled = rows[:, :, None] * design
    lines = np.linalg.solve(scaled.mT @ scaled + ridge * np.eye(2), scaled.mT @ (rows * y)[:, :, None])[
        ..., 0
    ]
    counts = r.sum(axis=0)
    divisor = counts - 2 if way == "degrees of freedom are taken off" else counts
    variances = (r * (y[:, None] - design @ lines.T) ** 2).sum(axis=0) / divisor
    sigma = variances if way == "the variance is returned for sigma" else np.sqrt(variances)
    return {"weights": counts / len(y), "lines": lines, "sigma": sigma}


def binary_make(rng):
    design = np.c_[np.ones(80), rng.normal(size=(80, 2))]
    return np.zeros(3), (design, np.sign(design @ [0.3, 0.8, -0.5] + rng.normal(size=80)))


def probit_loglik(slopes, data, way=None):
    return log_ndtr(data[1] * (data[0] @ slopes)).sum()


def probit_step(slopes, data, way=None):
    design, signs = data
    eta = design @ slopes
    tail = log_ndtr(eta if way == "one Mills ratio serves both signs" else signs * eta)
    hazard = np.exp(-(eta**2) / 2 - tail) / (
        2.5 if way == "the root of two pi is 2.5" else np.sqrt(2 * np.pi)
    )
    if way == "the hazard is capped":
        hazard = np.minimum(hazard, 1.5)
    new = np.linalg.solve(design.T @ design, design.T @ (eta + signs * hazard))
    return np.r_[slopes[0], new[1:]] if way == "the intercept is never stored" else new


def inflated_make(rng):
    exposure = rng.uniform(0.5, 2, 90)
    y = rng.poisson(2 * exposure) * (rng.random(90) > 0.3)
    return {"logit": rng.normal(), "rate": rng.uniform(1, 4)}, (y, exposure)


def inflated_loglik(p, data, way=None):
    y, mean, extra = data[0], p["rate"] * data[1], expit(p["logit"])
    return np.log(extra * (y == 0) + (1 - extra) * np.exp(y * np.log(mean) - mean - gammaln(y + 1))).sum()


def inflated_step(p, data, way=None):
    y, exposure = data
    mean = p["rate"] * (1 if way == "E step forgets the exposure" else exposure)
    structural = (y == 0) * expit(p["logit"] + mean)
    share = structural.sum() / ((y == 0).sum() + 1 if way == "the share is taken among the zeros" else len(y))
    return {"logit": np.log(share / (1 - share)), "rate": y.sum() / ((1 - structural) @ exposure)}


def lifetimes_make(rng):
    t = rng.exponential(np.array([0.3, 3.0])[rng.integers(0, 2, 150)])
    return {"weights": shares(rng, 2), "rates": np.array([2.5, 0.4]) * rng.uniform(0.7, 1.4, 2)}, (
        t.clip(0, 5),
        t < 5,
    )


def lifetimes_joint(p, t, died):
    return np.log(p["weights"]) + np.outer(died, np.log(p["rates"])) - np.outer(t, p["rates"])


def lifetimes_loglik(p, data, way=None):
    return logsumexp(lifetimes_joint(p, *data)).sum()


def lifetimes_step(p, data, way=None):
    t, died = data
    r = posterior(lifetimes_joint(p, t, died | (way == "survivors get the density in the E step")))
    return {"weights": r.mean(axis=0), "rates": died @ r / (t @ r)}


lines = variants("mixed regressions", lines_step, lines_loglik, lines_make)
probit = variants("probit", probit_step, probit_loglik, binary_make)
inflated = variants("zero inflation", inflated_step, inflated_loglik, inflated_make)
lifetimes = variants("censored lifetimes", lifetimes_step, lifetimes_loglik, lifetimes_make)

FAULTS = [
    lines("rows are scaled by the weight, not its root"),
    lines("an undeclared ridge steadies the solve"),
    lines("degrees of freedom are taken off"),
    lines("the variance is returned for sigma"),
    probit("one Mills ratio serves both signs"),
    probit("the root of two pi is 2.5"),
    probit("the hazard is capped"),
    probit("the intercept is never stored"),
    inflated("E step forgets the exposure"),
    inflated("the share is taken among the zeros"),
    lifetimes("survivors get the density in the E step"),
]
SOUND = [family("exact") for family in (lines, probit, inflated, lifetimes)]
