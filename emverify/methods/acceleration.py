"""Acceleration as a wrapper: leap beyond EM's step, and keep the leap only if the likelihood did not fall."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from emverify.coordinates import Layout, blocks
from emverify.loop import Method, Run
from emverify.methods.blackbox import Calls
from emverify.methods.secants import Anderson, QuasiNewton
from emverify.methods.space import Space
from emverify.numerics import EPS, Array

# EM's first, long steps choose the maximum. Leaps begin once a step gains less than this for each observation.
SETTLED = 1e-3
LONGEST_WAIT = 50
ROUNDING = 8 * EPS  # of a log-likelihood, for each unit of its size
TRIALS = 2
SHRINKS = 12
HIDDEN_LEAPS = 4
# A leap estimates the distance to go. It is believed only if EM's own step is this much shorter than tol.
MARGIN = 1e-3


class Stop(NamedTuple):
    """A point that has been evaluated, with where EM goes from it."""

    params: Any
    loglik: float
    evaluation: Any
    target: Any


class Accelerated:
    """Wraps any method. Subclasses say how a kind of problem is laid out, and what a leap may rely on."""

    space: Space
    predictor: Any
    count: float
    score: Callable[[Any, Any], Any] | None = None

    def __init__(self, method: Method, tol: float) -> None:
        self.method, self.tol = method, tol
        self.passes = self.waited = self.failures = 0
        self.known: tuple[Any, float, Any] = None, -math.inf, None
        self.previous = -math.inf
        self.leaping = False
        self.place: Array | None = None
        self.stretch = 0.0
        self.shortest, self.stalls = math.inf, 0
        self.full_leap: tuple[Stop, Any] | None = None
        self.remaining: float | None = None

    def prepare(self, here: Stop) -> None:
        """Set `space` and `predictor`. It is called only if the run lasts long enough to leap."""
        raise NotImplementedError

    def evaluate(self, params: Any, /) -> tuple[float, tuple[float, Any]]:
        if params is not self.known[0]:
            self.passes += 1
            self.known = params, *self.method.evaluate(params)
        return self.known[1], self.known[1:]

    def advance(self, params: Any, evaluation: tuple[float, Any], /) -> Any:
        loglik, inner = evaluation
        here = Stop(params, loglik, inner, self.method.advance(params, inner))
        self.full_leap = None
        if not self.leaping:
            gain, self.previous = loglik - self.previous, loglik
            self.waited += 1
            if gain > SETTLED * self.observations(loglik) and self.waited < LONGEST_WAIT:
                return here.target
            self.leaping = True
            self.prepare(here)
        with np.errstate(all="ignore"):
            found = self.improve(here)
        return here.target if found is None else found

    def observations(self, loglik: float) -> float:
        return self.count

    def project(self, params: Any, here: Stop) -> Any:
        """`params` moved into the constraint set, or None to give the leap up."""
        return params

    def improve(self, here: Stop) -> Any:
        """The next iterate, already evaluated, or None to take EM's step."""
        return self.leap(here)

    def leap(self, here: Stop) -> Any:
        """A feasible point that is no worse than `here`, already evaluated, or None."""
        space = self.space
        place = self.place = space.place(here.params, self.place)
        target = space.place(here.target, place)
        step = target - place
        slope = self.score and space.slope(self.score(here.params, here.evaluation), place)
        learning = self.predictor.last is None
        extra = self.predictor.predict(place, step, slope)
        if learning:
            return None
        # Where the history shows no maximum ahead, follow EM's own direction with ever longer steps.
        self.stretch = 2 * self.stretch + 1 if extra is None else 0.0
        if extra is None:
            extra = self.stretch * step
        noise = ROUNDING * (abs(here.loglik) + self.observations(here.loglik))
        trials = 0
        for shrunk in range(SHRINKS):
            landing = target + extra
            params = space.params(landing)
            if params is None:
                extra = extra / 2
                continue
            params = self.project(params, here)
            if params is None:
                break
            gain = self.attempt(params) - here.loglik
            if gain >= -noise and (gain > noise or self.closing_in(step)):
                self.place = landing
                if not (shrunk or self.stretch):
                    self.full_leap = here, params
                return params
            trials += 1
            if trials == TRIALS or gain >= -noise:
                break
            extra = extra * _shrinkage(slope, landing - place, gain)
        self.stretch = 0.0
        self.failed()
        return None

    def failed(self) -> None:
        self.predictor.forget()

    def attempt(self, params: Any) -> float:
        """The log-likelihood at a point that EM did not choose, where users' code may well raise."""
        try:
            loglik = self.evaluate(params)[0]
        except Exception:
            return math.nan
        return loglik if loglik < math.inf else math.nan

    def closing_in(self, step: Array) -> bool:
        """Once gains are lost in rounding, EM's step must keep getting shorter, or leaps only wander."""
        length = float(step.dot(step))
        self.shortest, self.stalls = (
            (length, 0) if length < self.shortest else (self.shortest, self.stalls + 1)
        )
        return self.stalls < 10

    def distance(self, old: Any, new: Any, /) -> float:
        distance = self.method.distance
        if self.full_leap:
            origin, landing = self.full_leap
            self.full_leap = None
            if distance(origin.params, origin.target) <= MARGIN * self.tol:
                leap = distance(origin.params, landing)
                if leap <= self.tol:
                    self.remaining = leap
                    return 0.0
        return distance(old, new)

    def conclude(self, run: Run, /) -> Run:
        remaining = run.remaining if self.remaining is None else self.remaining
        return self.method.conclude(dataclasses.replace(run, passes=self.passes, remaining=remaining))


def _shrinkage(slope: Array | None, move: Array, gain: float) -> float:
    """Where the parabola through a failed leap has its top, as a share of the leap."""
    if slope is None:
        return 0.3
    expected = float(slope.dot(move))
    return min(max(expected / (2 * (expected - gain)), 0.1), 0.5) if expected > gain else 0.1


class AcceleratedModel(Accelerated):
    def __init__(self, model: Any, method: Method, tol: float) -> None:
        super().__init__(method, tol)
        self.model, self.count, self.score = model, model.count, model.score

    def project(self, params: Any, here: Stop) -> Any:
        return self.model.project(params)

    def prepare(self, here: Stop) -> None:
        self.space = Space(Layout(here.params, self.model.kinds, name=None), self.model.fixed)
        self.predictor = QuasiNewton(self.space.size)


class AcceleratedProblem(Accelerated):
    def __init__(self, problem: Any, method: Method, tol: float) -> None:
        super().__init__(method, tol)
        self.constraint, self.count = problem.constraint, getattr(problem, "count", 1.0)

    def prepare(self, here: Stop) -> None:
        self.space = space = Space(Layout(here.params, "real", name=None))
        self.predictor = Anderson(space.size, space.size, [])

    def project(self, params: Array, here: Stop) -> Array | None:
        if not np.isfinite(params).all():
            return None
        constraint = self.constraint
        params = constraint.starting_point(params) if constraint.convex else constraint.project(params)
        # A leap that is projected back to where it began would pass for convergence.
        return params if 2 * math.dist(params, here.params) > math.dist(here.target, here.params) else None


class AcceleratedCalls(Accelerated):
    """A black box may keep to a set that we are not told, outside which `loglik` can be higher.

    So leaps stay hidden, and a run of them counts only through the output of `step` at its end.
    """

    method: Calls

    def observations(self, loglik: float) -> float:
        return abs(loglik) / 2

    def prepare(self, here: Stop) -> None:
        layout = self.method.layout
        layout.widen(here.params, here.target)
        self.space = space = Space(layout, straight=_tied(layout, here.target))
        self.place = None
        self.predictor = Anderson(space.size, space.freedom, space.roots)

    def improve(self, here: Stop) -> Any:
        if not self.space.widen(here.target):
            self.prepare(here)
        last = here
        for _ in range(HIDDEN_LEAPS):
            params = self.leap(last)
            if params is None:
                break
            try:
                last = Stop(params, self.known[1], None, self.method.advance(params, None))
            except Exception:
                break
        if last is here:
            return None
        if self.attempt(last.target) >= here.loglik - 2 * ROUNDING * abs(here.loglik):
            return last.target
        self.full_leap = None
        self.predictor.forget()
        return None


def _tied(layout: Layout, params: Any) -> list[str]:
    """The guessed blocks whose entries may keep a sum that we are not told. Only straight lines respect it."""
    tied = []
    for name in layout.guessed:
        block = blocks(params)[name]
        sums = [block.sum(axis) for axis in (None, *range(block.ndim))]
        if not layout.named or any(np.allclose(total, 1) for total in sums):
            tied.append(name)
    return tied


def accelerated(problem: Any, method: Method, tol: float) -> Method:
    if isinstance(method, Calls):
        return AcceleratedCalls(method, tol)
    if hasattr(problem, "constraint"):
        return AcceleratedProblem(problem, method, tol)
    return AcceleratedModel(problem, method, tol)
