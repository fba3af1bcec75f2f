"""One try at a proof, at the present precision, with the reason if it does not close."""

from collections.abc import Callable
from functools import partial

import numpy as np
from flint import arb, arb_mat, ctx

from emverify.constraints import Constraint, Curve
from emverify.proofs.balls import NotProved, eigenvalue
from emverify.proofs.curves import CurveMap
from emverify.proofs.describe import RegionData, UnsupportedError, region_data
from emverify.proofs.model import Model
from emverify.proofs.path import follow
from emverify.proofs.result import Cause, Proof, proved
from emverify.proofs.step import Ellipsoid

# These two choose only the words for a failure, and whether more precision is tried.
FAR_OUTCOME = 2.0**21  # twice the standard deviations to an outcome whose probability is below 1e-12
NEARLY_ONE = 0.99  # of a fraction of missing information
STEPS_PER_CURVE_STEP = 50  # a step on a curve is a global search, and costs about as much as this many others

Attempt = Callable[[Model, arb_mat, int], tuple[Proof, bool]]
"""From a start and a number of steps to the result, and whether a higher precision would be wasted."""


def attempt_on(constraint: Constraint) -> Attempt:
    if type(constraint) is Curve:
        return partial(_on_curve, constraint)
    region = region_data(constraint)
    if not region.is_polyhedron:
        raise UnsupportedError(f"limits on the constraint {type(constraint).__name__} are not covered")
    return partial(_on_polyhedron, region)


def _on_polyhedron(region: RegionData, model: Model, start: arb_mat, max_steps: int) -> tuple[Proof, bool]:
    steps = 0
    first = None
    last = None
    obstacle = ""
    try:
        for last, basin in follow(model, region.build(), start):
            steps, first = steps + 1, first or last
            if basin is not None:
                return proved(basin.limit, basin.rate, steps), True
            if steps == max_steps:
                break
    except NotProved as error:
        obstacle = str(error)
    cause, reason = _explain(model, first, last, obstacle)
    if steps:
        reason = f"after {steps:,} steps, {reason}"
    failure = Proof(False, steps=steps, precision=ctx.prec, cause=cause, reason=reason)
    return failure, cause == "escape" or not obstacle


def _on_curve(curve: Curve, model: Model, start: arb_mat, max_steps: int) -> tuple[Proof, bool]:
    steps = max(1, max_steps // STEPS_PER_CURVE_STEP)
    try:
        steps_on = CurveMap(model, curve.path, curve.lower, curve.upper)
        steps_on.jet(arb(curve.lower))
    except Exception as error:  # it is the user's code, and was written for floats
        reason = f"the curve's path does not run on balls ({type(error).__name__}: {error})"
        return Proof(False, cause="unsupported", reason=reason), True
    try:
        found = steps_on.limit(start, steps)
    except NotProved as error:
        return Proof(False, precision=ctx.prec, cause="no step", reason=str(error)), False
    if found is None:
        reason = f"after {steps:,} steps, no interval was mapped into itself. Try a larger max_steps"
        return Proof(False, steps=steps, precision=ctx.prec, cause="too slow", reason=reason), True
    return proved(*found), True


def _explain(
    model: Model, first: Ellipsoid | None, last: Ellipsoid | None, obstacle: str
) -> tuple[Cause, str]:
    if first is None or last is None:
        return "no step", f"the first M step was not shown to have a solution ({obstacle})"
    point = np.array([float(entry) for entry in last.centre.point.entries()])
    where = np.array2string(point, precision=6, suppress_small=True, separator=", ")
    if last.metric.diameter > FAR_OUTCOME and last.metric.diameter > 2 * first.metric.diameter:
        return (
            "escape",
            f"at {where}, some outcomes are losing all probability: θ seems to leave for infinity",
        )
    rate = float(eigenvalue(model.conditional(last.centre.point).covariance, last.metric.matrix))
    seen = f"the sequence is near {where}, where the largest fraction of missing information is {rate:.6g}"
    if rate > 1 / NEARLY_ONE or (obstacle and rate > NEARLY_ONE):
        return "not a maximum", f"{seen}. That is a saddle, a minimum or a ridge, or too like one to tell"
    return "too slow", f"{seen}. The limit is degenerate or at infinity, or it needs a larger max_steps"
