"""Standard errors from the observed information, or the reason why there are none."""

from typing import Any

import numpy as np

from emverify.diagnosis.derivatives import DENSE, Derivatives

MOST_WITHOUT_SCORE = 400
AGREEMENT = 2e-3  # in a variance, so 0.1% in a standard error
SINGULAR = "the observed information is singular, or too nearly so: the data do not identify every parameter"


def standard_errors(derivatives: Derivatives) -> tuple[Any, str | None]:
    """Errors in the shape of the parameters, zero for those that are held, or None and the reason."""
    subject, size = derivatives.subject, derivatives.chart.size
    most = DENSE if subject.model else MOST_WITHOUT_SCORE
    if size > most or not derivatives.dense:
        return None, f"there are {size} free parameters, and the limit for standard errors is {most}"
    if not size:
        return subject.layout.unflatten(np.zeros(subject.layout.size)), None
    information = derivatives.information()
    if not np.isfinite(information).all():
        return None, "the log-likelihood is not finite all around the estimate"
    values, vectors = np.linalg.eigh(information)
    # Noise in the differences can pass for a little curvature, but a second, longer probe will not repeat it.
    again = derivatives.probe(2 * vectors[:, 0]).curvature / 4
    if not (values[0] > 1e-10 * values[-1] and abs(again - values[0]) <= AGREEMENT * values[0]):
        return None, SINGULAR
    spread = derivatives.tangents.T @ (vectors / np.sqrt(values))
    return subject.layout.unflatten(np.linalg.norm(spread, axis=1)), None
