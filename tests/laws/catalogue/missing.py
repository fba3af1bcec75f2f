"""A normal in three dimensions with missing values."""

import numpy as np

from tests.laws.catalogue.entry import variants


def make(rng):
    count = rng.integers(30, 50)
    x = rng.normal(size=(count, 3)) @ [[1, 0.6, 0.5], [0, 0.8, 0.4], [0, 0, 0.7]] + [1, -2, 0]
    x[:, 1:][rng.random((count, 2)) < 0.25] = np.nan
    return {"mean": np.nanmean(x, axis=0), "covariance": np.diag(np.nanvar(x, axis=0))}, x


def observed_part(params, x):
    """For each row: its residuals, and the covariance with the identity in place of what is missing."""
    seen = ~np.isnan(x)
    both = seen[:, :, None] & seen[:, None]
    return np.where(seen, x - params["mean"], 0), np.where(both, params["covariance"], np.eye(3)), seen, both


def loglik(params, x, way=None):
    residuals, covariances, seen, _ = observed_part(params, x)
    squares = (residuals * np.linalg.solve(covariances, residuals[..., None])[..., 0]).sum()
    volume = np.log(np.linalg.det(covariances)).sum()
    if way == "loglik uses the whole determinant":
        volume = len(x) * np.log(np.linalg.det(params["covariance"]))
    return -(squares + volume + seen.sum() * np.log(2 * np.pi)) / 2


def step(params, x, way=None):
    if way == "incomplete rows are dropped":
        x = x[~np.isnan(x).any(axis=1)]
    residuals, covariances, seen, both = observed_part(params, x)
    gains = params["covariance"] @ (np.linalg.inv(covariances) * both)
    filled = params["mean"] + (gains @ residuals[..., None])[..., 0]
    unknown = params["covariance"] - gains @ params["covariance"]
    if way == "imputed values count as seen":
        unknown = 0 * unknown
    if way == "two missing values are taken as independent":
        unknown = unknown * np.eye(3)
    if way == "the marginal covariance is added":
        unknown = params["covariance"] * (~seen[:, :, None] & ~seen[:, None])
    if way == "imputations are written into the data":
        x[:] = filled
    mean = filled.mean(axis=0)
    covariance = ((filled - mean).T @ (filled - mean) + unknown.sum(axis=0)) / len(x)
    return {"mean": mean, "covariance": (covariance + covariance.T) / 2}


entry = variants("normal with gaps", step, loglik, make)

FAULTS = [
    entry("imputed values count as seen"),
    entry("two missing values are taken as independent"),
    entry("the marginal covariance is added"),
    entry("incomplete rows are dropped"),
    entry("loglik uses the whole determinant"),
    entry("imputations are written into the data"),
]
SOUND = [entry("exact", claim="em")]
