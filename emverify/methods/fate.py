"""Tells a run that is leaving the family from one that converged or merely used up its steps."""

import math
from itertools import islice, pairwise

import numpy as np
from scipy.linalg import eigh

from emverify.constraints import Constraint, Unconstrained
from emverify.families import Family
from emverify.loop import Method, Run, Status, iterate
from emverify.numerics import Array

# The factors by which the information in some direction must have changed since the start.
VANISHED, FADED, EXPLODED = 1e-12, 1e-6, 1e3


def fate(method: Method, family: Family, constraint: Constraint, start: Array, run: Run) -> Status:
    theta = run.params
    if run.status == "converged":
        if family.atoms is None and _heads_for_edge(method, family, theta, settled=True):
            return "boundary"
        # Far enough out, the E step rounds to a face of the hull and the run stands still.
        if constraint.bounded or family.resolves(theta):
            return "converged"
        # A constraint may hold the law near a face from the start, and the run then has not left.
        origin = family.interior if isinstance(constraint, Unconstrained) else start
        return "unbounded" if _information_change(family, origin, theta)[0] < FADED else "converged"
    least, most = _information_change(family, start, theta)
    stayed_near = math.hypot(*theta) < EXPLODED * (1 + math.hypot(*start))
    if most > EXPLODED and stayed_near and _heads_for_edge(method, family, theta, settled=False):
        return "boundary"
    if not constraint.bounded and (run.status == "nonfinite" or least < VANISHED):
        return "unbounded"
    return run.status


def _information_change(family: Family, start: Array, theta: Array) -> tuple[float, float]:
    """The least and the greatest ratio, over all directions, of the information at `theta` and at `start`."""
    try:
        ratios = eigh(family.taylor(theta)[2], family.taylor(start)[2], eigvals_only=True)
    except (np.linalg.LinAlgError, ValueError):  # the start's law is itself degenerate, to rounding
        return (1.0, 1.0) if family.resolves(theta) else (0.0, 1.0)
    return float(ratios[0]), float(ratios[-1])


def _heads_for_edge(method: Method, family: Family, theta: Array, settled: bool) -> bool:
    """Whether the edge of the domain lies within a few times the distance that the steps extrapolate to."""
    points = [point for point, _ in islice(iterate(method, theta), 3)]
    if len(points) < 3:
        return not settled
    first, second = (math.dist(*pair) for pair in pairwise(points))
    if settled:  # these steps may be rounding noise, whose ratio means nothing
        steps_ahead = 1000.0
    elif second < first:
        steps_ahead = 4 * first / (first - second)
    else:
        return False
    return not math.isfinite(family.taylor(theta + steps_ahead * (points[1] - theta))[0])
