"""A check of users' derivatives. With a wrong one, a run converges to a wrong point and says nothing."""

from collections.abc import Callable
from typing import Any

import numpy as np

from emverify.numerics import ALGEBRAIC, SECOND_DIFFERENCE, Array

STEPS = np.array([[-1e-4], [-1e-5], [1e-5], [1e-4]])


def require_derivative(
    complaint: str, evaluate: Callable[[Array], Any], x: Array, derivative: Array, units: Array
) -> None:
    """Raise if differences show that `derivative` is not the Jacobian of `evaluate` at `x`.

    It tries one direction, on the scale of `units`. Differences that disagree among themselves, as at a kink
    or an edge, show nothing.
    """
    direction = units * np.sqrt(np.arange(2.0, len(x) + 2) / (len(x) + 1))
    with np.errstate(all="ignore"):
        value, claimed = np.asarray(evaluate(x)), derivative @ direction
        slopes = (np.array([evaluate(x + step * direction) for step in STEPS]) - value) / STEPS
        found, rounding = slopes.mean(axis=0), ALGEBRAIC * (1 + np.abs(value)) / STEPS[2]
        spread = np.ptp(slopes, axis=0)
        steady = spread <= 1e-2 * np.abs(found) + rounding
        # Derivatives that were themselves differenced pass too, also where an entry should be zero.
        slack = 1e-3 * np.abs(found) + SECOND_DIFFERENCE * np.abs(claimed).max()
        wrong = steady & (np.abs(claimed - found) > spread + slack + rounding)
    if wrong.any():
        raise ValueError(
            f"{complaint}: at {x} it gives the slope {claimed[wrong][0]:.6g} along {direction}, "
            f"where differences give {found[wrong][0]:.6g}"
        )
