"""Random mixture fits as scikit-learn's defaults leave them, and where plain EM goes from there."""

import math
import warnings
from typing import NamedTuple

import numpy as np

from emverify import models, solve

TRACE_STEPS = 50


class Stopped(NamedTuple):
    estimator: object
    x: np.ndarray
    gap: float
    """What plain EM gains from the estimator's parameters. Infinite if it collapses."""
    trace: np.ndarray
    """The log-likelihoods of the first 50 plain steps from the estimator's start."""
    trace_gap: float


def stopped(seed):
    from sklearn.mixture import GaussianMixture

    rng = np.random.default_rng(seed)
    rows, columns, components = int(rng.integers(200, 1500)), int(rng.integers(1, 4)), int(rng.integers(2, 5))
    form = ("full", "full", "tied", "diag", "spherical")[rng.integers(5)]
    centres = rng.normal(size=(components, columns)) * rng.uniform(0.7, 3)
    shapes = np.eye(columns) * rng.uniform(0.6, 1.4, (components, 1, 1))
    shapes = shapes + 0.25 * rng.normal(size=shapes.shape) * (1 - np.eye(columns))
    labels = rng.choice(components, rows, p=rng.dirichlet(np.full(components, 5.0)))
    x = centres[labels] + np.einsum("nij,nj->ni", shapes[labels], rng.normal(size=(rows, columns)))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # max_iter=1 is meant not to converge
        fitted, begun = (
            GaussianMixture(components, covariance_type=form, random_state=seed, **options).fit(x)
            for options in ({}, {"max_iter": 1})
        )
    model = models.GaussianMixture(x, components, form)
    run = solve(model, _parameters(fitted), max_iter=300_000, tol=1e-7)
    limit = math.inf if run.status == "collapsed" else run.loglik
    trace = solve(model, _parameters(begun), max_iter=TRACE_STEPS, tol=0).logliks
    return Stopped(fitted, x, limit - run.logliks[0], trace, max(limit - trace[-1], 0))


def _parameters(estimator):
    return {name: getattr(estimator, f"{name}_") for name in ("weights", "means", "covariances")}


def is_close(gap, truth):
    return gap is not None and (gap == truth or abs(gap - truth) <= max(0.1 * truth, 1e-4) < math.inf)


def as_code(fit):
    """The arguments of `diagnose` for the same fit as a black box, which has no score."""
    estimator = fit.estimator
    model = models.GaussianMixture(fit.x, estimator.n_components, estimator.covariance_type)
    return step, loglik, _parameters(estimator), model, model.kinds


def step(params, model):
    return model.maximise(params, model.expect(params)[1])


def loglik(params, model):
    return model.expect(params)[0]
