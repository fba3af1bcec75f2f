"""The whole search: rounds of draws, each followed by climbs from the most promising."""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import Any, TypeVar

import numpy as np

from emverify.conjectures.definition import Conjecture
from emverify.conjectures.search.climbing import Climb, Point, visit
from emverify.conjectures.search.findings import IDEAL, MAX_OUTCOMES, Finding, confirm, escapes
from emverify.conjectures.search.goals import Goal, Unit
from emverify.conjectures.search.outcomes import may_change_outcomes, outcomes, rearranged
from emverify.conjectures.search.record import Record
from emverify.conjectures.search.simplify import Simplifier
from emverify.conjectures.search.slack import Trial, try_case
from emverify.conjectures.search.variables import Variables
from emverify.instances.case import Case
from emverify.proofs.describe import UnsupportedError, model_data, region_data
from emverify.theorems.drawing import draw_cases
from emverify.theorems.evidence import Verdict

T = TypeVar("T")

DRAWS = 60  # in a round
SCATTER = 12  # random changes are tried on each draw that is varied
# The units in which the climbs of a round measure slack.
UNITS: tuple[Unit, ...] = ("sides", "one", "step", "sides", "pair", "one", "sides", "sides")
ORIGINS = 24  # of a round's draws are varied: the simplest half of these, and the rest at random
LEADER_SHARE = 0.2  # of the climbs go on from the best point so far
TIGHT_SHARE = 0.2  # of the others may start where the two sides are equal
TOURNAMENTS = (4, 16, 64)  # they start from the best of so many points, or of all
# Fractions of the time allowed.
SEARCH_TIME = 0.85
CLIMB_TIME = 0.05  # for each
SCATTER_TIME = 0.002  # for each draw, so that slow ones do not crowd out the rest
CERTIFYING_TIME = 0.06  # for each failure, since a limit that is slow to prove could take all
SIMPLIFYING_TIME = 0.08
PATIENCE = 0.7  # for bettering a counterexample that is large or not certified


class _Finished(BaseException):
    """Not an Exception, which hypothesis would take for a failure."""


class Campaign:
    def __init__(self, conjecture: Conjecture, seconds: float, seed: int) -> None:
        self.conjecture = conjecture
        self.seconds = seconds
        self.seed = seed
        self.rng = np.random.default_rng(seed)
        self.end = time.monotonic() + seconds
        self.end_of_search = time.monotonic() + SEARCH_TIME * seconds
        self.record = Record(conjecture.claim.id)
        self.finding: Finding | None = None
        self.leaders: dict[Goal, Point] = {}
        self.can_certify = False
        """Whether any case drawn was of a kind that balls cover."""
        self.may_escape = False
        """Whether any was not known to have runs that stay bounded and inside the domain."""

    @property
    def vary(self) -> list[str]:
        return [name for name in self.conjecture.vary if name != "other" or self.record.reads_other]

    def run(self) -> Finding | None:
        with suppress(_Finished):
            for number in count():
                self._round(number)
        if self.finding is None:
            return None
        return self._simplifier(self.finding).with_round_numbers()

    def _round(self, number: int) -> None:
        size = DRAWS if number else DRAWS // 3  # the first is short, in case the time is
        cases = self._draw(size, number)
        trials = [self._attempt(case) for case in cases if self._could_better(case)]
        chosen = [*trials[: ORIGINS // 2], *self._sample(trials[ORIGINS // 2 :], ORIGINS // 2)]
        points = [point for trial in chosen for point in self._scatter(trial)]
        # One that already fails has been judged, and found wanting.
        points = [point for point in points if point.trial is not None and not point.trial.fails]
        if points:
            for unit in UNITS:
                self._climb(points, unit)
        elif len(cases) < size and not any(Variables(case, self.vary).size for case in cases):
            raise _Finished  # the strategy has no more, and none of them can be varied

    def _draw(self, size: int, number: int) -> list[Any]:
        """The simplest come first, since they make the best counterexamples."""
        cases: list[Any] = []

        def keep(case: Any) -> Verdict:
            self._stop_if_late()
            cases.append(case)
            return Verdict("vacuous", 1.0, "")

        draw_cases(self.conjecture.cases, keep, size, f"{self.seed}/{number}", steer=False, shrink=False)
        self.can_certify |= any(map(_is_certifiable, cases))
        self.may_escape |= not all(isinstance(case, Case) and case.known.solvable for case in cases)
        return sorted(cases, key=_complexity)

    def _sample(self, items: list[T], size: int) -> list[T]:
        return [items[i] for i in self.rng.permutation(len(items))[:size]]

    def _scatter(self, trial: Trial) -> Iterator[Point]:
        variables = Variables(trial.case, self.vary)
        if variables.size and self._could_better(trial.case):
            yield Point(variables, np.zeros(variables.size), trial)
            end = time.monotonic() + SCATTER_TIME * self.seconds
            for number in range(SCATTER):
                if number >= SCATTER // 2:  # the later ones also have other outcomes
                    variables = self._rearranged(variables)
                origin = variables.with_points_together() if number % 3 == 1 else variables
                yield visit(self._attempt, origin, origin.scattered(self.rng))
                if time.monotonic() > end:
                    return

    def _rearranged(self, variables: Variables) -> Variables:
        if may_change_outcomes(variables.case, self.vary):
            with suppress(ValueError):
                return Variables(rearranged(variables.case, self.rng), self.vary)
        return variables

    def _climb(self, points: list[Point], unit: Unit) -> None:
        points = [point for point in points if self._could_better(point.variables.case)]
        if not points:
            return
        conclusions = sorted({what for point in points if point.trial for what in point.trial.sides})
        if unit == "pair" and not self.record.reads_other:
            unit = "step"
        goal = Goal(self._sample(conclusions, 1)[0] if conclusions else None, unit)
        leader = self.leaders.get(goal)
        # The best point so far is often near a bound that is met but never crossed, so others get a turn.
        if leader is not None and self.rng.random() < LEADER_SHARE:
            origin = leader
        else:
            rivals = self._sample(points, self.rng.choice([*TOURNAMENTS, len(points)]))
            rank = goal.score if self.rng.random() < TIGHT_SHARE else goal.promise
            origin = max(rivals, key=lambda point: rank(point.trial))
        end = time.monotonic() + CLIMB_TIME * self.seconds

        def is_done(trial: Trial | None) -> bool:
            return time.monotonic() > end or (trial is not None and trial.fails)

        best = Climb(self._attempt, origin, goal, self.rng, is_done).run(rearrange=True)
        if best.trial is None or best.trial.fails or goal.is_tight(best.trial):
            self.leaders.pop(goal, None)
        elif leader is None or goal.promise(best.trial) > goal.promise(leader.trial):
            self.leaders[goal] = best

    def _attempt(self, case: Any) -> Trial:
        self._stop_if_late()
        trial = try_case(self.conjecture.check, case, hasten=True)
        if trial.is_hastened and self.record.would_report(trial):
            trial = try_case(self.conjecture.check, case)
        self.record.add(trial)
        if trial.verdict.outcome == "failed" and self._could_better(case):
            found = self._confirm(trial) if trial.fails else None
            if found is None:
                self.record.dismissed += 1
            elif self.finding is None or found.certified:
                self._keep(found)
        return trial

    def _confirm(self, trial: Trial) -> Finding | None:
        found = confirm(self.conjecture.check, self.vary, trial, self._certifying_deadline())
        if found is None or found.certified or self.may_escape:
            return found
        # The changes have left the kind of case that was drawn, for one where floats cannot be trusted.
        return None if escapes(trial.case) else found

    def _keep(self, found: Finding) -> None:
        patience = time.monotonic() + PATIENCE * self.seconds
        found = self._simplifier(found).with_fewer_outcomes()
        if self.finding is None or found.rank > self.finding.rank:
            self.finding = found
        if found.rank == IDEAL or not self.can_certify:
            raise _Finished
        self.end_of_search = min(self.end_of_search, patience)
        self.leaders.clear()

    def _simplifier(self, found: Finding) -> Simplifier:
        deadline = min(time.monotonic(), self.end_of_search) + SIMPLIFYING_TIME * self.seconds
        return Simplifier(self.conjecture.check, self.vary, found, deadline, self._certifying_deadline)

    def _certifying_deadline(self) -> float:
        """For one attempt, which always leaves time for another."""
        now = time.monotonic()
        return min(now + CERTIFYING_TIME * self.seconds, (now + self.end) / 2)

    def _stop_if_late(self) -> None:
        if time.monotonic() > self.end_of_search:
            raise _Finished

    def _could_better(self, case: Any) -> bool:
        if self.finding is None:
            return True
        is_small = outcomes(case) <= MAX_OUTCOMES
        return _is_certifiable(case) and (is_small or not self.finding.certified)


def _is_certifiable(case: Any) -> bool:
    if isinstance(case, Case):
        with suppress(UnsupportedError):
            return bool(model_data(case.problem) and region_data(case.problem.constraint))
    return False


def _complexity(case: Any) -> tuple[bool, int]:
    return not _is_certifiable(case), outcomes(case)
