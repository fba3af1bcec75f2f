"""EM as users write it, in plain numpy."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import digamma, gammaln

KINDS = {"w": "simplex", "mu": "real", "var": "positive"}


def joint(p, x):
    return np.log(p["w"]) - ((x[:, None] - p["mu"]) ** 2 / p["var"] + np.log(2 * np.pi * p["var"])) / 2


def loglik(p, x):
    return np.logaddexp.reduce(joint(p, x), axis=1).sum()


def step(p, x, ridge=0.0, floor=0.0):
    logs = joint(p, x)
    shares = np.exp(logs - np.logaddexp.reduce(logs, axis=1, keepdims=True))
    counts = shares.sum(axis=0)
    mu = x @ shares / counts
    var = ((x[:, None] - mu) ** 2 * shares).sum(axis=0) / counts
    return {"w": counts / len(x), "mu": mu, "var": np.maximum(var + ridge, floor)}


def start(mu, var=(1.0, 1.0), w=(0.5, 0.5)):
    return {"w": np.array(w), "mu": np.array(mu, float), "var": np.array(var, float)}


def sample(gap, rows=200, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=rows) + gap * (rng.random(rows) < 0.4)


def after(steps, params, data, step=step):
    for _ in range(steps):
        params = step(params, data)
    return params


def murray_step(s, _):
    """Σ₁₁, Σ₁₂ and Σ₂₂ for four pairs (±1, ±1), and four values ±2 of each coordinate alone."""
    a, b, c = s
    first, second = 4 * (b / c) ** 2 + a - b * b / c, 4 * (b / a) ** 2 + c - b * b / a
    return np.array([5 + first, 4 * b / a + 4 * b / c, 5 + second]) / 3


def murray_loglik(s, _):
    a, b, c = s
    determinant = a * c - b * b
    return -2 * (np.log(determinant * a * c) + (a + c) / determinant + 4 / a + 4 / c)


def odd_step(theta, trials):
    """A binomial count in its logit, seen only to be odd."""
    u = np.tanh(theta / 2)
    return 2 * np.arctanh((u - u ** (trials - 1)) / (1 - u**trials))


def odd_loglik(theta, trials):
    return np.log((1 - np.tanh(theta / 2) ** trials) / 2)


def student_step(p, x):
    weights = (p["nu"] + 1) / (p["nu"] + x**2 / p["s2"])
    half = (p["nu"] + 1) / 2
    rest = 1 + np.mean(np.log(weights) - weights) + digamma(half) - np.log(half)
    nu = brentq(lambda nu: np.log(nu / 2) - digamma(nu / 2) + rest, 1e-2, 1e8)
    return {"s2": np.mean(weights * x**2), "nu": nu}


def student_loglik(p, x):
    """Its two gamma terms cancel as nu grows, which leaves far more noise than one rounding."""
    nu, s2 = p["nu"], p["s2"]
    constant = gammaln((nu + 1) / 2) - gammaln(nu / 2) - np.log(nu * np.pi * s2) / 2
    return (constant - (nu + 1) / 2 * np.log1p(x**2 / s2 / nu)).sum()


def factor_step(p, scatter):
    """One factor, from the covariance matrix of 200 rows."""
    slopes = np.linalg.solve(np.outer(p["L"], p["L"]) + np.diag(p["psi"]), p["L"])
    crossed = scatter @ slopes
    loadings = crossed / (1 - slopes @ p["L"] + slopes @ crossed)
    return {"L": loadings, "psi": scatter.diagonal() - loadings * crossed}


def factor_loglik(p, scatter):
    covariance = np.outer(p["L"], p["L"]) + np.diag(p["psi"])
    return -100 * (np.linalg.slogdet(covariance)[1] + np.trace(np.linalg.solve(covariance, scatter)))


# The first loading would have to be sqrt(0.8 × 0.7 / 0.45), which is above 1.
HEYWOOD = np.array([[1, 0.8, 0.7], [0.8, 1, 0.45], [0.7, 0.45, 1]])
