"""One extrapolation beyond EM's step, shortened until it is feasible and does not lower the likelihood."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from emverify._core.numerics import EPS, Array
from emverify._solver.acceleration.extrapolators import Anderson, QuasiNewton
from emverify._solver.acceleration.sqrt_chart import SqrtChart
from emverify._solver.capabilities import Params
from emverify._solver.guarded import call_or_none
from emverify._solver.loop import Method

ROUNDING = 8 * EPS  # of a log-likelihood, for each unit of its size and each observation
MAX_TRIALS = 2  # passes spent on one extrapolation; EM's own step is a safer use of a third
MAX_SHORTENINGS = 12  # with those for infeasible points, which cost no pass
MAX_STALLS = 10  # extrapolations in a row that gain only rounding and do not shorten EM's step
# What is kept of an extrapolation that failed: the usual limits of a backtracking line search.
MIN_KEPT, MAX_KEPT, KEPT_WITHOUT_SCORE = 0.1, 0.5, 0.3


class Iterate(NamedTuple):
    """A point that has been evaluated, with where EM goes from it."""

    params: Params
    loglik: float
    evaluation: Any
    target: Params


class Extrapolation(NamedTuple):
    origin: Iterate
    params: Params
    is_prediction: bool
    """Whether `params` is the predicted limit, unshortened. Its distance then estimates that to the limit."""


class Evaluator:
    """Counts a method's passes, and keeps the last, so that an accepted point is evaluated only once."""

    def __init__(self, method: Method, count: float | None) -> None:
        self.method, self.count = method, count
        self.passes = 0
        self._last: tuple[Params, tuple[float, Any]] = None, (math.nan, None)

    def evaluate(self, params: Params) -> tuple[float, Any]:
        if params is not self._last[0]:
            self.passes += 1
            self._last = params, self.method.evaluate(params)
        return self._last[1]

    def loglik(self, params: Params) -> float:
        """The log-likelihood at a point that EM did not choose, or NaN where there is none."""
        found = call_or_none(self.evaluate, params)
        return found[0] if found and found[0] < math.inf else math.nan

    def noise(self, loglik: float) -> float:
        return ROUNDING * (abs(loglik) + (self.count or abs(loglik)))


class Safeguard:
    """`project` moves parameters into the constraint set, or returns None to give an extrapolation up."""

    def __init__(
        self,
        evaluator: Evaluator,
        chart: SqrtChart,
        score: Callable[[Params, Any], Params] | None = None,
        project: Callable[[Params, Iterate], Params | None] = lambda params, here: params,
        sizes: Array | None = None,
    ) -> None:
        self.evaluator, self.chart, self.score, self.project = evaluator, chart, score, project
        self.extrapolator = QuasiNewton(chart.size) if score else Anderson(chart, sizes)
        self.reached: tuple[Params, Array | None] = None, None
        """The last point, with its coordinates, which give the signs of the next one's roots."""
        self.relaxation = 0.0
        self.closing_in = _Decrease()

    def extrapolate(self, here: Iterate) -> Extrapolation | None:
        """A feasible point that is no worse than `here`, already evaluated, or None to take EM's step."""
        chart, (last, point) = self.chart, self.reached
        if point is None or here.params is not last:
            point = chart.coordinates(here.params, point)
        target = chart.coordinates(here.target, point)
        self.reached = here.target, target
        step = target - point
        gradient = chart.gradient(self.score(here.params, here.evaluation), point) if self.score else None
        has_history = self.extrapolator.last is not None
        extra = self.extrapolator.predict(point, step, gradient)
        if not has_history:
            return None
        # Where the history shows no maximum ahead, over-relax: double EM's own step again and again.
        self.relaxation = 2 * self.relaxation + 1 if extra is None else 0.0
        if extra is None:
            extra = self.relaxation * step
        found = self._backtrack(here, point, target, extra, gradient)
        if found is None:
            self.relaxation = 0.0
            self.extrapolator.restart()
        return found

    def _backtrack(
        self, here: Iterate, point: Array, target: Array, extra: Array, gradient: Array | None
    ) -> Extrapolation | None:
        noise, trials = self.evaluator.noise(here.loglik), 0
        for shortenings in range(MAX_SHORTENINGS):
            trial = target + extra
            if (free := self.chart.params(trial)) is None:
                extra = extra / 2
                continue
            if (params := self.project(free, here)) is None:
                return None
            if self.score and params is not free and any((params[n] != free[n]).any() for n in free):
                # On a variance floor the score points out of the set, and says little of where EM is going.
                self.score, self.extrapolator = None, Anderson(self.chart)
            gain = self.evaluator.loglik(params) - here.loglik
            # Once gains are lost in rounding, EM's step must keep getting shorter, or the run only wanders.
            if gain > noise or (gain >= -noise and self.closing_in.continues(target - point)):
                self.reached = free, trial
                return Extrapolation(here, params, not (shortenings or self.relaxation))
            trials += 1
            if trials == MAX_TRIALS or gain >= -noise:
                return None
            extra = extra * _fraction_to_keep(gradient, trial - point, gain)
        return None


class _Decrease:
    """Whether the shortest of some vectors is a recent one."""

    def __init__(self) -> None:
        self.shortest, self.stalls = math.inf, 0

    def continues(self, vector: Array) -> bool:
        length = float(vector.dot(vector))
        self.stalls = 0 if length < self.shortest else self.stalls + 1
        self.shortest = min(self.shortest, length)
        return self.stalls < MAX_STALLS


def _fraction_to_keep(gradient: Array | None, move: Array, gain: float) -> float:
    """Where the parabola through a failed move has its top, as a fraction of the move."""
    if gradient is None:
        return KEPT_WITHOUT_SCORE
    expected = float(gradient.dot(move))
    if not expected > gain:
        return MIN_KEPT
    return min(max(expected / (2 * (expected - gain)), MIN_KEPT), MAX_KEPT)
