"""The right projection among all laws on a finite space, in ignorance of any exponential family."""

from typing import Any

import numpy as np
from scipy.optimize import LinearConstraint, minimize


def nearest_law(p: Any, statistic: Any, mean: float) -> Any:
    """The probabilities r that minimise KL(r ‖ p) among all under which `statistic` has this mean."""
    rows = np.vstack([np.ones(len(p)), statistic])
    return minimize(
        lambda r: float(r @ np.log(r / p)),
        p,
        jac=lambda r: np.log(r / p) + 1,
        method="SLSQP",
        bounds=[(1e-12, 1)] * len(p),
        constraints=LinearConstraint(rows, [1, mean], [1, mean]),
        options={"ftol": 1e-15, "maxiter": 500},
    ).x
