"""pykalman's KalmanFilter, through its public interface. `data` has `x`, with NaN for gaps, and `em_vars`."""
# mypy: disable-error-code="import-untyped,import-not-found"

from typing import Any

import numpy as np
from pykalman import KalmanFilter


def step(params: dict[str, Any], data: dict[str, Any]) -> dict[str, Any]:
    fitted = KalmanFilter(**params).em(np.ma.masked_invalid(data["x"]), n_iter=1, em_vars=data["em_vars"])
    return {name: np.asarray(getattr(fitted, name)) for name in params}


def loglik(params: dict[str, Any], data: dict[str, Any]) -> float:
    return float(KalmanFilter(**params).loglikelihood(np.ma.masked_invalid(data["x"])))
