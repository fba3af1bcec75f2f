"""Tells a run that is leaving for infinity or for its domain's edge from one that converged or ran out."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from emverify._core.numerics import TIED, Array, has_cholesky, scaled
from emverify._solver.faces import LogLinearTable
from emverify._solver.infinity import BLURRED, NEAR, Approach, resolution
from emverify._solver.loop import OVERFLOWING, Run, Status
from emverify._solver.probes import Probes
from emverify._solver.rays import FADED, information_ratios
from emverify.constraints import Constraint
from emverify.families import Family
from emverify.missing import Observation
from emverify.smooth import Smooth, Sum
from emverify.smooth.minimise import Region, descent

# Near an edge the information has grown by this factor, while θ has not.
EXPLODED = 1e3
# Terms of this size leave three decimals of a log-likelihood, and a normal variance that is this much
# smaller than its variable's mean square has three digits. Rounding stops a collapse a little further on.
SWAMPED = 1e13


def classify_termination(probes: Probes, classify: Callable[[Probes], Status]) -> Run:
    """The run with the status that `classify` gives it. With `tol=0`, one that used its steps is left so."""
    run = probes.run
    if run.tol == 0 and run.status == "max_iter":
        return run
    with np.errstate(all="ignore"):
        status = classify(probes)
    if status != run.status:
        run = replace(run, status=status, remaining=math.inf)
    return replace(run, passes=run.passes + probes.passes) if probes.passes else run


def objective_status(
    objective: Smooth, information: Callable[[Array], Array] | None, probes: Probes
) -> Status:
    """For any objective. `information` is that of the complete data, if there are any."""
    run, constraint = probes.run, probes.constraint
    if run.status != "max_iter" and constraint.convex and probes.gradient_leads_to_edge(objective):
        return "boundary"
    if constraint.bounded:
        return run.status
    if run.status == "nonfinite":
        return "unbounded"
    if information and probes.escapes_from(probes.start, information, scaled(TIED, run.logliks[0])):
        return "unbounded"
    return run.status


@dataclass(frozen=True, eq=False)
class Landscape:
    """The likelihood of an exponential family on a constraint set, far from its interior."""

    observation: Observation
    objective: Sum
    constraint: Constraint

    def recession(self, theta: Array) -> Array | None:
        """A direction in which the likelihood rises for ever, within the piece of the set that holds θ."""
        can_rise = any(
            len(f.rising) or (f.cells and f.cells.has_unobserved) for f in self.observation.factors
        )
        region = self.constraint.region_at(theta) if can_rise and not self.constraint.bounded else None
        return None if region is None or region.is_ball else self._table.recession(region)

    def status(self, probes: Probes) -> Status:
        run, is_complete = probes.run, self._is_complete
        if not is_complete and self._reaches_edge(probes):
            return "boundary"
        if status := self._status_from_structure(probes):
            return status
        if self.constraint.bounded or (is_complete and self.constraint.region_at(run.params) is not None):
            return run.status
        return "unbounded" if self._escapes(probes) else run.status

    @cached_property
    def _is_complete(self) -> bool:
        return all(factor.is_complete for factor in self.observation.factors)

    @cached_property
    def _is_monotone(self) -> bool:
        return any(len(factor.rising) for factor in self.observation.factors)

    @cached_property
    def _table(self) -> LogLinearTable:
        return LogLinearTable(self.observation.factors)

    def _status_from_structure(self, probes: Probes) -> Status | None:
        run, theta = probes.run, probes.run.params
        converged = run.status == "converged"
        if self.constraint.bounded:
            is_near = converged and self._may_be_near_face(theta, BLURRED)
        elif converged and run.remaining <= run.tol:
            # A run that seems to converge on its way to a face has little more than rounding left off it.
            is_near = self._may_be_near_face(theta, resolution(run.tol))
        else:
            is_near = self._may_be_near_face(theta, NEAR)
        # Exact steps cannot come to rest away from a face while a direction of recession is open.
        is_at_rest = converged and run.global_steps and not (is_near or self._is_monotone)
        if not is_at_rest and self.recession(theta) is not None:
            return "unbounded"
        if not is_near or (region := self.constraint.region_at(theta)) is None:
            return None
        approach = Approach(self._table, self.objective, region, theta, run.tol)
        reaches_face = not (self.constraint.bounded or region.is_ball) and approach.reaches_face()
        probes.passes += approach.passes
        if reaches_face:
            return "unbounded"
        return "stalled" if converged and approach.is_stuck() else None

    def _may_be_near_face(self, theta: Array, mass: float) -> bool:
        first = 0
        for factor in self.observation.factors:
            if factor.cells and factor.cells.may_be_near_face(theta[first : first + factor.dimension], mass):
                return True
            first += factor.dimension
        return False

    def _reaches_edge(self, probes: Probes) -> bool:
        family, theta, start = self.observation.family, probes.run.params, probes.start
        if probes.run.status != "converged":
            ratios = information_ratios(family.taylor(theta)[2], family.taylor(start)[2])
            stayed_near = math.hypot(*theta) < scaled(EXPLODED, math.hypot(*start))
            if not (ratios and ratios[0][-1] > EXPLODED and stayed_near):
                return False
        if _is_degenerate(family, theta):
            return False
        return probes.steps_lead_to_edge(self.objective, partial(self._has_m_step, probes))

    def _has_m_step(self, probes: Probes, theta: Array) -> bool:
        """Whether Q has a maximum with no constraint or penalty. It then has one with them too.

        So a step that failed from such a point did so by rounding, and says nothing of the likelihood.
        """
        probes.passes += 1
        m_step = descent(self.observation.family, Region.everywhere(len(theta)))
        return bool(np.isfinite(m_step(theta, self.observation.expect(theta)[1])).all())

    def _escapes(self, probes: Probes) -> bool:
        """For a family or a set whose structure is not known, by the values of the likelihood."""
        family, theta = self.observation.family, probes.run.params
        if _is_degenerate(family, theta):
            return True
        if probes.run.status == "nonfinite" and not self._has_m_step(probes, theta):
            return True  # away from an edge, the maximum of Q is then at infinity
        normaliser, mean, _ = family.taylor(theta)
        slack = self.observation.count * scaled(TIED, normaliser, np.abs(theta) @ np.abs(mean))
        # A run that starts far out shows no fading.
        return any(
            probes.escapes_from(origin, lambda point: family.taylor(point)[2], slack)
            for origin in (probes.start, family.interior)
        )


def _is_degenerate(family: Family, theta: Array) -> bool:
    """Whether the distribution has collapsed as far as doubles can follow, so that no probe can go on."""
    if math.hypot(*theta) > OVERFLOWING:
        return True
    _, mean, information = family.taylor(theta)
    is_swamped = bool(np.abs(theta) @ np.abs(mean) > SWAMPED)
    return is_swamped and not has_cholesky(information - FADED * np.diag(information.diagonal()))
