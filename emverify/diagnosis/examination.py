"""The verdict on one point, from its neighbourhood."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from emverify.diagnosis.derivatives import Derivatives, Progress
from emverify.diagnosis.edges import edges, floored
from emverify.diagnosis.errors import standard_errors
from emverify.diagnosis.escape import NEUTRAL, STEPS, escape, runaway
from emverify.diagnosis.subject import GAIN, Subject
from emverify.loop import Run

Verdict = Literal["maximum", "boundary", "climbing", "saddle", "collapsing", "unbounded", "undecided"]


@dataclass(frozen=True, eq=False)
class Examination:
    verdict: Verdict
    reason: str
    rate: float | None = None
    """The largest modulus among the eigenvalues of the step's Jacobian. Above 1 at most saddles."""
    slowest: str | None = None
    """The parameter that moves most, in standard errors, in the direction that has this rate."""
    standard_errors: Any = field(default=None, repr=False)
    withheld: str | None = "they mean something only at a maximum"
    """Why there are no standard errors."""
    boundary: tuple[str, ...] = ()
    """The entries at the edge of their domain, and the blocks at a variance floor."""
    better: Run | None = field(default=None, repr=False)
    """A short run from nearby that ends higher: the proof of a saddle, and the way out of it."""
    passes: int = 0


def examine(
    problem: Any,
    params: Any,
    *,
    fixed: Collection[str] = (),
    keep_zeros: Any = None,
    errors: bool = True,
    progress: Progress | None = None,
) -> Examination:
    """Say what `params` is for a model or a `BlackBox`. It takes two to four passes for each parameter.

    `fixed` names blocks that a black box holds. Probabilities and rates that are exactly zero in the
    parameters `keep_zeros` are taken as part of the model. `errors=False` skips the standard errors.
    """
    subject = Subject(problem, params, fixed)
    if keep_zeros is not None:
        layout = subject.layout
        subject.held |= (layout.flatten(keep_zeros) == 0) & ~layout.mask("real", "spd")
    with np.errstate(all="ignore"):
        found = _examine(subject, errors, progress)
    return replace(found, passes=subject.passes)


def _examine(subject: Subject, errors: bool, progress: Progress | None) -> Examination:
    layout, here = subject.layout, subject.here
    stepped = layout.unflatten(here.target)
    if subject.model and (collapse := subject.model.collapse(stepped)):
        return Examination("collapsing", f"After one more step, {collapse}.")
    if not np.isfinite(here.target).all():
        return Examination("undecided", "The step from this point is not finite.")
    if subject.loglik(here.target) > subject.bar:
        return _climbing(subject, subject.climb(subject.params, STEPS), Examination("climbing", ""))

    layout.widen(subject.params, stepped)
    at_edge, at_floor = list(edges(subject)), floored(subject)
    boundary = (*(layout.label(edge.entry) for edge in at_edge), *at_floor)
    held = subject.held.copy()
    held[[edge.entry for edge in at_edge]] = True
    # A mean that happens to be small and positive must not be probed by factors.
    layout.kinds |= {n: "real" for n in layout.guessed if layout.kinds[n] in ("positive", "probability")}
    derivatives = Derivatives(subject, held, progress)
    if derivatives.modes is None:
        return Examination("undecided", "The step's Jacobian could not be measured here.", boundary=boundary)
    values, vectors = derivatives.modes
    rates = [(edge.rate, edge.entry) for edge in at_edge]
    if len(values):
        rates.append((float(abs(values[0])), int(derivatives.chart.entries[np.abs(vectors[0]).argmax()])))
    rate, entry = max(rates, default=(0.0, 0))
    found = Examination("undecided", "", rate, layout.label(entry), boundary=boundary)

    for edge in at_edge:
        if edge.better:
            return _saddle(subject, edge.better, found, f"lifting {layout.label(edge.entry)} off its bound")
    repels = bool((values.real > 1 + NEUTRAL).any())
    if repels and (better := escape(derivatives, values, vectors)):
        return _saddle(subject, better, found, "a small kick")
    if better := subject.climb(subject.params, STEPS):
        return _climbing(subject, better, found)
    if repels or rate > 1 + NEUTRAL:
        return replace(found, reason="EM moves away from this point, yet no higher one was found nearby.")
    if not subject.model and derivatives.unclaimed_gain() > 10 * GAIN:
        return replace(
            found,
            reason="The step stands still where the log-likelihood has a slope: it has a prior, a floor, "
            "a held block or a fault.",
        )

    withheld: str | None
    spread, withheld = None, "they were not asked for"
    if boundary:
        withheld = "the estimate is on the boundary, where they do not describe its uncertainty"
    elif errors:
        spread, withheld = standard_errors(derivatives)
    if spread is None and (better := escape(derivatives, values, vectors)):
        return _saddle(subject, better, found, "a small kick")
    if spread is None and not boundary and (name := runaway(derivatives, values, vectors)):
        reason = f"The likelihood has no maximum: it rises to its limit as {name} leaves for infinity."
        return replace(found, verdict="unbounded", reason=reason, rate=None, slowest=None)
    found = replace(found, standard_errors=spread, withheld=withheld)
    flat = " It is flat in some direction." if (values.real > 1 - NEUTRAL).any() and spread is None else ""
    if boundary:
        named = ", ".join(boundary[:4]) + (f" and {len(boundary) - 4} more" if len(boundary) > 4 else "")
        return replace(found, verdict="boundary", reason=f"A local maximum, at a bound in {named}.{flat}")
    return replace(found, verdict="maximum", reason=f"A local maximum.{flat}")


def _saddle(subject: Subject, better: Run, found: Examination, how: str) -> Examination:
    gain = better.loglik - subject.here.loglik
    reason = f"EM stands still here, but after {how} it gains {gain:.3g} nats."
    return replace(found, verdict="saddle", reason=reason, better=better)


def _climbing(subject: Subject, better: Run | None, found: Examination) -> Examination:
    gain = f" It gains at least {better.loglik - subject.here.loglik:.3g} nats more." if better else ""
    return replace(found, verdict="climbing", reason=f"EM has not arrived.{gain}", better=better)
