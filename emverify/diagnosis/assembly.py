"""From a target to its `Diagnosis`: gather the facts, apply the rules, and put it all together once."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from emverify._probing.code import CodeTarget
from emverify._probing.linearisation import Progress
from emverify._probing.target import SolvableTarget, Target
from emverify._solver.loop import Run
from emverify.diagnosis import estimates
from emverify.diagnosis.analysis import PointAnalysis
from emverify.diagnosis.continuation import Continuation
from emverify.diagnosis.facts import (
    Cycle,
    EndlessPath,
    Fact,
    Inconclusive,
    Maximum,
    OpenEdge,
    Saddle,
    Slope,
    StillRising,
)
from emverify.diagnosis.gathering import Facts, facts_at_maximum, gather_facts
from emverify.diagnosis.messages import describe
from emverify.diagnosis.result import (
    CAUSES,
    NO_MAXIMUM,
    Diagnosis,
    Split,
    Stretch,
    Verdict,
    build_diagnosis,
    label_in,
)
from emverify.diagnosis.standard_errors import ON_A_BOUND, Uncertainty
from emverify.diagnosis.targets import capabilities, passes, shown
from emverify.diagnosis.trajectory import stretch
from emverify.diagnosis.verdict import end_of, judge

NOT_EM = {"step_sizes", "spare_penalty", "inexact"}  # options under which the rate is no missing information


def diagnose_target(
    target: Target,
    loglik: float,
    run: Run | None,
    *,
    model: Any,
    max_steps: int,
    accepts: Collection[str],
    analysis: PointAnalysis | None = None,
    progress: Progress | None = None,
    notes: tuple[str, ...] = (),
) -> Diagnosis:
    """`loglik` is that of `target.start`, where `run` ended. `analysis` saves examining a maximum again."""
    with np.errstate(all="ignore"):
        way = Continuation(target, loglik, run, max_steps)
        if analysis and isinstance(analysis.fact, Maximum):
            facts = facts_at_maximum(way, analysis)
        else:
            facts = gather_facts(way, run, progress)
        conclusion = judge(facts)
        gap = estimates.gap_of(conclusion, facts, way)
        rates, slowest = estimates.rates_of(conclusion, facts, way)
        steps_needed = estimates.steps_needed(conclusion, gap, rates, way)
        split, stretches = estimates.split_of(way), _in_users_terms(target, way.stretches)

    limit = facts.limit if isinstance(conclusion, Maximum | StillRising) else None
    maximum = limit if limit and isinstance(limit.fact, Maximum) else None
    errors = _uncertainty(target, conclusion, maximum)
    missing_information = _missing_information(target, maximum)
    finding = describe(_labelled(conclusion, partial(label_in, model, way.names)), accepts)
    evidence = (
        *finding.evidence,
        *_at_the_limit(facts, maximum),
        *_record(conclusion, facts, way, split),
        *notes,
    )
    return build_diagnosis(
        finding._replace(evidence=evidence, culprit=conclusion.name),
        rates,
        loglik=loglik,
        gap=gap.value,
        gap_range=gap.bounds,
        destination=_destination(conclusion, facts),
        steps_needed=steps_needed,
        slowest=slowest,
        missing_information=missing_information,
        missing_fractions=None if missing_information is None else errors.missing_fractions,
        split=split,
        params=shown(target, target.start),
        estimates=shown(target, way.x if maximum else target.start),
        standard_errors=errors.standard_errors,
        covariance=errors.covariance,
        withheld=errors.withheld,
        names=tuple(way.names),
        stretches=stretches,
        model=model,
        data=target.data if isinstance(target, CodeTarget) else None,
        passes=passes(target),
    )


def _labelled(fact: Fact, label: Callable[[str], str]) -> Fact:
    """With its parameters named for a reader."""
    if isinstance(fact, Maximum):
        fact = replace(fact, bounds=tuple(map(label, fact.bounds)))
    return replace(fact, name=fact.name and label(fact.name))


def _missing_information(target: Target, maximum: PointAnalysis | None) -> float | None:
    """Its largest fraction is the rate of exact EM at an interior maximum."""
    changed = isinstance(target, SolvableTarget) and target.options.keys() & NOT_EM
    if changed or not capabilities(target).is_likelihood:
        return None
    if maximum is None or maximum.verdict != "maximum" or maximum.rate is None:
        return None
    return min(maximum.rate, 1)


def _uncertainty(target: Target, conclusion: Fact, maximum: PointAnalysis | None) -> Uncertainty:
    if maximum is None or not isinstance(maximum.fact, Maximum):
        return Uncertainty(withheld=ON_A_BOUND if isinstance(conclusion, OpenEdge) else NO_MAXIMUM)
    if not capabilities(target).is_likelihood:
        return Uncertainty(withheld="the objective is not a likelihood")
    return maximum.uncertainty


def _destination(conclusion: Fact, facts: Facts) -> Verdict | None:
    """None where the verdict is itself a failure at the end."""
    if facts.unconfirmed_failure:
        return "undecided"
    end = end_of(facts)
    if end is None or isinstance(conclusion, OpenEdge | EndlessPath):
        return None
    return None if end is conclusion and not isinstance(end, Maximum) else CAUSES[end.cause][0]


def _in_users_terms(target: Target, stretches: list[Stretch]) -> tuple[Stretch, ...]:
    """The engine holds log weights as probabilities."""
    if not (isinstance(target, CodeTarget) and target.tree.logs):
        return tuple(stretches)
    logs = target.layout.mask(names=target.tree.logs)

    def converted(part: Stretch) -> Stretch:
        path = None if part.path is None else np.where(logs, np.log(part.path), part.path)
        return stretch(part.kind, int(part.steps[0]), part.logliks, path)

    return tuple(map(converted, stretches))


def _at_the_limit(facts: Facts, maximum: PointAnalysis | None) -> Iterator[str]:
    rates, _, basis = facts.convergence
    if maximum is None or basis is None:
        return
    more = "the observed information is positive definite"
    if maximum.withheld:
        more = "no perturbation leads higher"
    yield f"At the limit no eigenvalue of the step's Jacobian exceeds 1, and {more}."
    if not (maximum.withheld or maximum.is_strict_maximum):
        yield "Standard errors are conditional on the parameters at a bound, which are held there."
    if basis == "ridge":
        yield "The maxima form a ridge, along which EM does not move. The rate is that across it."
    if rates.exponent is not None:
        yield f"Plain steps near the limit shrink like k^-{rates.exponent + 1:.3f}."


def _record(conclusion: Fact, facts: Facts, way: Continuation, split: Split | None) -> Iterator[str]:
    """The evidence that any verdict may have."""
    target, plain = way.target, way.plain
    if plain and len(plain.logliks) > 1:
        counts = Counter[str]()
        for part in way.stretches:
            counts[part.kind] += len(part.steps) - 1
        taken = " and ".join(f"{counts[kind]:,} {kind}" for kind in ("plain", "accelerated") if counts[kind])
        first = plain.logliks[1] - plain.logliks[0]
        yield f"The diagnosis took {taken} steps. The first gained {first:.2g} nats."
    if isinstance(conclusion, StillRising) and any(isinstance(v.analysis.fact, Saddle) for v in facts.visits):
        yield "The way leads past a saddle, where plain steps may linger or stop."
    if isinstance(conclusion, Cycle) and split:
        accurate, spare = split.last_steps
        yield f"In the last step the accurate part moved by {accurate:.2g}, the spare by {spare:.2g}."
    if target.black_box and plain and plain.path is not None:
        kept = np.isclose(plain.path[-1], target.start, rtol=target.domain.slack, atol=0)
        for name, moved in target.layout.split(target.domain.fixed & ~kept).items():
            if moved.any():
                yield f"{name} is declared fixed, but the step moves it."
    if target.layout.guessed and isinstance(conclusion, Slope | Inconclusive):
        inferred = ", ".join(f"{name} is {target.layout.kinds[name]}" for name in target.layout.guessed)
        yield f"Kinds were inferred: {inferred}."
