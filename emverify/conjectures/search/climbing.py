"""A local search for a case that breaks a conclusion."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from emverify._core.numerics import Array
from emverify.conjectures.search.goals import Goal
from emverify.conjectures.search.outcomes import may_change_outcomes, outcomes, rearranged
from emverify.conjectures.search.rows import may_repeat_rows, rows, with_a_row_repeated
from emverify.conjectures.search.slack import Trial
from emverify.conjectures.search.variables import Variables

# In each variable, so a weight changes by at most e^20. Far beyond, doubles lose the quantities compared.
MAX_CHANGE = 20.0
# Scores are as good as each other if they differ by less than this fraction of the way to a failure.
SETTLED = 1e-3
MIN_GAP = 1e-4  # a bound that is this near to tight, and has not been crossed, is likely to be true
# One lap of a climb has these three parts.
LINES = 25  # random directions, along each of which it goes as far as it gains
REARRANGEMENTS = 10  # of the outcomes, or of the rows of data
SIMPLEX_VARIABLES = 8  # Nelder and Mead's method is slow in more
SIMPLEX_EVALUATIONS = 10  # for each of those
MIN_PROGRESS = 0.1  # the fraction of the way to a failure that a lap must cover to earn another
STRIDES = 0.02, 4.0  # the least and the greatest typical length of a step
LENGTHEN, SHORTEN = 1.3, 0.8  # after a direction that gains, and one that does not: steady if half do

DISCRETE_CHANGES = (rearranged, may_change_outcomes), (with_a_row_repeated, may_repeat_rows)

Attempt = Callable[[Any], Trial]


class Point(NamedTuple):
    variables: Variables
    x: Array
    trial: Trial | None


class _Done(Exception):
    pass


def try_changed(attempt: Attempt, build: Callable[[], Any]) -> Trial | None:
    """A changed case may be no valid problem, or lack what the conjecture reads from drawn ones."""
    with suppress(Exception), np.errstate(all="ignore"):
        return attempt(build())
    return None


def visit(attempt: Attempt, variables: Variables, x: Array) -> Point:
    is_near = np.abs(x).max() <= MAX_CHANGE
    return Point(variables, x, try_changed(attempt, partial(variables.at, x)) if is_near else None)


class Climb:
    """Random lines cope with many variables, kinks and plateaus, and a simplex follows a narrow ridge."""

    def __init__(
        self,
        attempt: Attempt,
        origin: Point,
        goal: Goal,
        rng: np.random.Generator,
        is_done: Callable[[Trial | None], bool],
    ) -> None:
        self.attempt = attempt
        self.goal = goal
        self.rng = rng
        self.is_done = is_done
        self.best, self.highest = origin, goal.score(origin.trial)
        self.stride = 1.0

    @property
    def gap(self) -> float:
        """How far the best point is from a failure, or 1 if it is far."""
        return min(max(abs(self.highest), MIN_GAP), 1)

    def run(self, *, rearrange: bool) -> Point:
        """The best point found, or the first at which `is_done`."""
        with suppress(_Done):
            while True:
                before, gap = self.highest, self.gap
                self._search_lines()
                self._search_simplex()
                if rearrange:
                    self._rearrange()
                if self.highest - before <= MIN_PROGRESS * gap:
                    break
        return self.best

    def _consider(self, point: Point, sacrifice: float = 0.0) -> float:
        """Its score. A tie is taken, so as to cross a plateau."""
        score, done = self.goal.score(point.trial), self.is_done(point.trial)
        breaks_another = point.trial is not None and point.trial.fails and self.highest <= 0
        if score >= self.highest - sacrifice or (done and breaks_another):
            self.best, self.highest = point, score
        if done:
            raise _Done
        return score

    def _score_at(self, x: Array) -> float:
        return self._consider(visit(self.attempt, self.best.variables, x))

    def _go_along(self, step: Array) -> bool:
        """Whether it gained. The step doubles for as long as it does."""
        first = before = self.highest
        while (score := self._score_at(self.best.x + step)) > before + SETTLED * self.gap:
            before, step = score, 2 * step
        return self.highest > first

    def _search_lines(self) -> None:
        origin = self.best.x
        for _ in range(LINES):
            step = self.best.variables.direction(self.rng) * self.stride * self.rng.lognormal()
            gained = self._go_along(step) or self._go_along(-step)
            self.stride = float(np.clip(self.stride * (LENGTHEN if gained else SHORTEN), *STRIDES))
        self._go_along((self.best.x - origin) / 2)

    def _search_simplex(self) -> None:
        origin, places = self.best.x, self.best.variables.some(SIMPLEX_VARIABLES, self.rng)

        def objective(change: Array) -> float:
            x = origin.copy()
            x[places] += change
            return -self._score_at(x)

        edges = np.diag(self.rng.choice([-1, 1], len(places))) * self.stride
        options: Any = {
            "initial_simplex": np.vstack([0 * edges[0], edges]),
            "maxfev": SIMPLEX_EVALUATIONS * (len(places) + 1),
            "adaptive": len(places) > 1,
            "fatol": SETTLED * self.gap,
            "xatol": math.inf,
        }
        minimize(objective, 0 * edges[0], method="Nelder-Mead", options=options)

    def _rearrange(self) -> None:
        vary = self.best.variables.vary
        for _ in range(REARRANGEMENTS):
            case: Any = None if self.best.trial is None else self.best.trial.case
            changes = [change for change, is_allowed in DISCRETE_CHANGES if is_allowed(case, vary)]
            if not changes:
                return
            change = changes[self.rng.integers(len(changes))]
            trial = try_changed(self.attempt, partial(change, case, self.rng))
            if trial is not None:
                variables = Variables(trial.case, vary)
                # An outcome or a row must earn its place, since each makes the search slower.
                saved = outcomes(case) + rows(case) - outcomes(trial.case) - rows(trial.case)
                self._consider(Point(variables, np.zeros(variables.size), trial), saved * SETTLED * self.gap)
