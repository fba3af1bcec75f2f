"""Runs one claim: its witnesses, then generated cases."""

import traceback
from dataclasses import dataclass
from typing import Any

import hypothesis
from hypothesis import HealthCheck, Phase
from hypothesis.strategies import DrawFn, SearchStrategy, composite

from emverify.theorems.claim import Claim
from emverify.theorems.evidence import Verdict, judge
from emverify.theorems.source import reproducer
from emverify.theorems.tally import Tally

# A claim that needs a quota of non-vacuous cases draws at most this many times as many.
MOST_DRAWS = 5
# Hypothesis's hill climbing can go on for ever with draws that overrun, since they spend none of its budget.
MOST_FRUITLESS_DRAWS = 200


@dataclass(frozen=True)
class Plan:
    examples: int = 200
    seed: int | str = 0
    steer: bool = False
    """Whether hypothesis climbs towards small margins."""
    shrink: bool = True
    witnesses: bool = True


class _Refuted(Exception):
    pass


class _Stalled(BaseException):
    """Not an Exception, which hypothesis would take for a failure and shrink."""


def try_claim(
    claim: Claim,
    cases: SearchStrategy[Any] | None,
    plan: Plan,
    *,
    explicit: tuple[Any, ...] = (),
    quota: bool = False,
) -> Tally:
    """Stop at the first failure. With `quota`, only non-vacuous cases count towards `plan.examples`."""
    tally = Tally(claim.id, claim.status)
    try:
        if plan.witnesses:
            _show_witnesses(claim, tally)
        for case in explicit:
            _try_case(claim, case, tally)
        fixed, fixed_nonvacuous = tally.cases, tally.nonvacuous
        wanted = plan.examples
        while cases is not None and wanted > 0 and tally.cases - fixed < MOST_DRAWS * plan.examples:
            before = tally.cases
            stalled = _draw(claim, cases, plan, max(wanted, min(plan.examples, 20)), tally)
            done = tally.nonvacuous - fixed_nonvacuous if quota else tally.cases - fixed
            wanted = plan.examples - done if (quota or stalled) and tally.cases > before else 0
    except _Refuted as refuted:
        tally.failure = str(refuted)
    return tally


def _show_witnesses(claim: Claim, tally: Tally) -> None:
    for witness in claim.witnesses:
        try:
            verdict = judge(witness.show)
        except Exception:
            verdict = _crashed()
        tally.add(verdict)
        if verdict.outcome != "confirmed":
            raise _Refuted(f"{verdict.detail}\nThe {witness.kind} did not show: {witness.text}")


def _try_case(claim: Claim, case: Any, tally: Tally) -> Verdict:
    try:
        verdict = claim(case)
    except Exception:
        verdict = _crashed()
    if not tally.failure:  # the cases tried while shrinking are no sample
        tally.add(verdict)
    if verdict.outcome == "failed":
        tally.failure = f"{verdict.detail}\nTo see it again, run:\n\n{reproducer(claim.id, case)}\n"
        raise _Refuted(tally.failure)
    return verdict


def _crashed() -> Verdict:
    return Verdict("failed", -1.0, traceback.format_exc(), frozenset())


def _draw(claim: Claim, cases: SearchStrategy[Any], plan: Plan, count: int, tally: Tally) -> bool:
    """Try `count` cases. Says whether the steering stalled before that."""
    fruitless = 0
    phases = [Phase.generate] + [Phase.target] * plan.steer + [Phase.shrink] * plan.shrink

    @composite
    def watched(draw: DrawFn) -> Any:
        nonlocal fruitless
        fruitless += 1
        if fruitless > MOST_FRUITLESS_DRAWS and not tally.failure:
            raise _Stalled
        return draw(cases)

    # Every setting that matters is given, so that a user's hypothesis profile changes nothing.
    @hypothesis.seed(f"{plan.seed}/{claim.id}/{tally.cases}")
    @hypothesis.settings(
        max_examples=count,
        phases=phases,
        database=None,
        deadline=None,
        derandomize=False,
        backend="hypothesis",
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(watched() if plan.steer else cases)
    def holds(case: Any) -> None:
        nonlocal fruitless
        fruitless = 0
        verdict = _try_case(claim, case, tally)
        if plan.steer:
            hypothesis.target(1 - verdict.margin, label="share of the tolerance used")

    try:
        holds()
    except (_Stalled, hypothesis.errors.Flaky):  # hypothesis may take the abandoned draw for a flaky one
        if fruitless <= MOST_FRUITLESS_DRAWS:
            raise
        return True
    return False
