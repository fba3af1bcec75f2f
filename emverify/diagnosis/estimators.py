"""Fitted estimators of scikit-learn and hmmlearn."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from emverify.adapters import from_fitted
from emverify.diagnosis.result import Diagnosis

NEGLIGIBLE = 1e-3  # reg_covar over the least variance. It then costs about 1e-7 nats a row.


def diagnose_estimator(estimator: Any, x: Any, lengths: Any, diagnose: Callable[..., Diagnosis]) -> Diagnosis:
    """`diagnose(problem, params, fixed=)` does the work."""
    box, params, fixed = from_fitted(estimator, x, lengths)
    rows = np.asarray(box.data["x"], dtype=float)
    found = _as_a_model(estimator, rows, params, diagnose) if "covariances" in params else None
    found = found or diagnose(box, params, fixed=fixed)
    return replace(found, data=rows, evidence=(*found.evidence, *_settings(estimator, params, len(rows))))


def _as_a_model(
    estimator: Any, rows: Any, params: Any, diagnose: Callable[..., Diagnosis]
) -> Diagnosis | None:
    """Where its ridge does not matter, scikit-learn's step is our own, which is faster and has a score."""

    def negligible(point: Any) -> bool:
        return estimator.reg_covar <= NEGLIGIBLE * _least_variance(estimator, point)

    if type(estimator).__name__ != "GaussianMixture" or not negligible(params):
        return None
    from emverify.models import GaussianMixture

    try:
        model = GaussianMixture(rows, len(params["weights"]), estimator.covariance_type)
    except ValueError:  # such as collinear columns, which only the ridge makes fit
        return None
    found = diagnose(model, params)
    return found if found.verdict != "decreasing" and negligible(found.estimates) else None


def _least_variance(estimator: Any, params: dict[str, Any]) -> float:
    spreads = params["covariances" if "covariances" in params else "covars"]
    return float(
        (np.linalg.eigvalsh(spreads) if estimator.covariance_type in ("full", "tied") else spreads).min()
    )


def _settings(estimator: Any, params: dict[str, Any], count: int) -> list[str]:
    """What the estimator said of itself, and its regulariser against the smallest variance."""
    if "covariances" in params:
        said = "reported convergence" if estimator.converged_ else "ran out"
        facts = [
            f"The estimator {said} after {estimator.n_iter_} steps, at tol={estimator.tol:g}.",
            f"The smallest component has {params['weights'].min() * count:.3g} rows' worth of weight.",
        ]
        name, ridge = "reg_covar", estimator.reg_covar
    else:
        facts = ["The log-likelihood here includes the estimator's priors."]
        if "covars" not in params:
            return facts
        name, ridge = "covars_prior", float(np.max(estimator.covars_prior)) * len(params["means"]) / count
    least = _least_variance(estimator, params)
    share = f", and {name} makes up about {min(ridge / least, 1):.0%} of it" if ridge > 0.005 * least else ""
    return [*facts, f"The smallest variance is {least:.3g}{share}."]
