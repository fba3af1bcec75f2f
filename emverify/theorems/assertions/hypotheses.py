"""What a case must meet for a check to apply or to count, and the record of what it covered."""

import numpy as np

from emverify._core.numerics import ALGEBRAIC, Array
from emverify.families import Finite
from emverify.instances import Case
from emverify.oracles.distributions import Distribution
from emverify.theorems.evidence import Evidence

MAX_PAIRED = 2000
# Along a probe, outcomes of probability p give a variance of about p^(2/3). These are p = 1e-6 and 1e-12.
MIN_VARIANCE = 1e-4  # ten times what a second difference can see
MIN_FIBRE_VARIANCE = 1e-8  # only ever compared with rounding


def is_definite(matrix: Array) -> bool:
    """Positive definite by more than rounding could make it, whatever the units."""
    if not (matrix.diagonal() > 0).all():
        return False
    spread = np.sqrt(matrix.diagonal())
    return bool(np.linalg.eigvalsh(matrix / spread / spread[:, None]).min(initial=1) > ALGEBRAIC)


def require_interior(case: Case, evidence: Evidence, *thetas: Array) -> None:
    """For checks that need the distribution to vary in every direction. A zero count can send one step to
    infinity."""
    varies = all(_varies(case, case.oracle.complete, theta, MIN_VARIANCE) for theta in thetas)
    evidence.decided("a parameter that is not numerically at infinity", varies)


def require_interior_of_fibre(case: Case, evidence: Evidence, *thetas: Array) -> None:
    """The same for the conditional distribution, in the directions of V."""
    varies = all(_varies(case, case.oracle.conditional, theta, MIN_FIBRE_VARIANCE) for theta in thetas)
    evidence.decided("a conditional distribution that is not numerically on a face of its fibre", varies)


def varying_directions(distribution: Distribution) -> Array:
    """The basis in which to judge definiteness. A rotation of it would mix the units."""
    dimension, rank = distribution.directions.shape
    return np.eye(dimension) if rank == dimension else distribution.directions


def _varies(case: Case, distribution: Distribution, theta: Array, least: float) -> bool:
    covariance = distribution.covariance(theta)
    basis = varying_directions(distribution)
    within = basis.T @ covariance @ basis
    if not is_definite(within):
        return False
    scale = np.sqrt(within.diagonal())
    if (scale <= ALGEBRAIC * case.oracle.magnitude(theta) @ np.abs(basis)).any():
        return False  # a constant, less its rounded mean
    axes = (basis / scale @ np.linalg.eigh(within / scale / scale[:, None])[1]).T
    units = (case.oracle.unit(theta, d / np.abs(d).max()) for d in axes)
    return all(d @ covariance @ d > least for d in units)


def fibre_dimension(case: Case) -> int:
    """m, from the oracle's exact rank."""
    return int(case.oracle.conditional.directions.shape[1])


def require_small_finite_family(case: Case, evidence: Evidence) -> None:
    """For checks that compare every outcome with every other."""
    family = case.problem.family
    small = isinstance(family, Finite) and len(family.statistics) <= MAX_PAIRED
    evidence.decided(f"a finite family of at most {MAX_PAIRED:,} outcomes", small)


def count_if_both_parts(case: Case, evidence: Evidence) -> None:
    evidence.counts_if("an accurate and a spare part", 0 < fibre_dimension(case) < len(case.start))


def note_kinds(case: Case, evidence: Evidence) -> None:
    problem = case.problem
    evidence.reached(f"family: {type(problem.family).__name__}")
    evidence.reached(f"map: {type(problem.missing).__name__}")
    evidence.reached(f"constraint: {type(problem.constraint).__name__}")
    evidence.reached(f"hazard: {case.known.hazard}", case.known.hazard)
    evidence.reached(f"dimension: {len(case.start)}")


def hazards(*names: str) -> tuple[str, ...]:
    """For `must_reach`: the features that `note_kinds` records of cases with these hazards."""
    return tuple(f"hazard: {name}" for name in names)
