"""Projections in the plane by other means: roots of polynomials, and bisection along an arc."""

from fractions import Fraction
from typing import Any

import numpy as np


def polynomial(coefficients: Any) -> Any:
    """The exact polynomial with these coefficients, from the constant up."""
    from flint import fmpq, fmpq_poly

    return fmpq_poly([fmpq(*Fraction(c).as_integer_ratio()) for c in coefficients])


def critical_points(exact: Any) -> list[tuple[Any, Any]]:
    """Balls around each real critical point of an exact polynomial and its value, the lowest first."""
    from flint import arb_poly

    points = [root.real for root, _ in exact.derivative().complex_roots() if root.imag.is_zero()]
    value = arb_poly(exact.coeffs())
    return sorted(((point, value(point)) for point in points), key=lambda pair: float(pair[1]))


def arc_step(p: Any, q: Any, shares: Any) -> Any:
    """One round of projections from the points `exp(t·p + (1 − t)·q)` of an arc, as the new values of t."""
    ends = np.exp(p), np.exp(q)

    def between(t: Any, first: Any, second: Any) -> Any:
        return second + t[:, None] * (first - second)

    logs = between(np.asarray(shares, float), p, q)
    b = between(_bisect(lambda s: (np.log(between(s, *ends)) - logs) @ (ends[0] - ends[1]), len(logs)), *ends)
    return _bisect(lambda t: (np.exp(between(t, p, q)) - b) @ (p - q), len(logs))


def _bisect(rising: Any, count: int) -> Any:
    """The roots in [0, 1] of `count` increasing functions at once."""
    low = np.zeros(count)
    for width in 0.5 ** np.arange(1, 53):
        low += width * (rising(low + width) < 0)
    return low
