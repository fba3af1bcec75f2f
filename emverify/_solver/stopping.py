"""When to stop: on the estimated distance still to go, since EM can take tiny steps far from its limit."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from emverify._core.numerics import ALGEBRAIC, TIED

# A slow or unstable mode can hide under a fast one, so the estimate must stay small while that one decays.
CONFIRMATIONS = 4
MEMORY = 8  # the mean ratio of the steps is taken over the last eighth of the run
WINDOW = 16  # the steps that are examined together for rounding noise
MAX_NOISE = 1e-4  # a longer step is not put down to rounding, even in single precision
WANDERING = (
    WINDOW**-0.5
)  # so many random steps end about this fraction of their total length from their start
ERRATIC = 0.02  # of their length: a drift whose steps jitter by this much is within 50 times its noise
DECAYED = 0.7  # steps that have shrunk to this fraction in half of the run are still converging
# Steps that change by less than this fraction in half of so long a run would need millions more to decay.
STEADY, MIN_STEADY_STEPS = 1e-3, 256


class DistanceToLimit:
    """Measures each step and estimates from their decay how far the limit is.

    `logliks` is the run's own list, which grows as it goes.
    """

    def __init__(
        self, distance: Callable[[Any, Any], float], start: Any, tol: float, logliks: Sequence[float]
    ) -> None:
        self.distance, self.tol, self.logliks = distance, tol, logliks
        self.longest_noise = max(tol, MAX_NOISE)
        self.last = self.window_start = start
        self.steps: list[float] = []
        self.at_rest: float | None = None
        """The distance that is left, once the steps are nothing but rounding."""
        self.confirmed = self.in_window = 0

    def should_stop(self, params: Any) -> bool:
        """Record the next iterate, and say whether the limit is within `tol` or as near as it can get."""
        step = self.distance(self.last, params)
        self.last = params
        self.steps.append(step)
        if step == 0:
            self.at_rest = 0.0
            return True
        if not step <= self.longest_noise:
            self.window_start, self.confirmed, self.in_window = params, 0, 0
            return False
        self.confirmed = self.confirmed + 1 if step <= self.tol and self.remaining <= self.tol else 0
        self.in_window += 1
        return self.confirmed >= CONFIRMATIONS or (self.in_window == WINDOW and self._close_window(params))

    @property
    def remaining(self) -> float:
        """The sum of the steps to come, from the slower of the last ratio and the recent mean ratio."""
        if self.at_rest is not None:
            return self.at_rest
        steps = self.steps
        count = len(steps)
        if count < 2:
            return math.inf
        step, window = steps[-1], count // MEMORY + 1
        ratio = max(step / steps[-2], (step / steps[-1 - window]) ** (1 / window))
        # Steps like k^-a have 1 - ratio = a/k, and sum to k/(a-1) of the last, not the geometric k/a.
        decay = 1 - ratio - 1 / count
        return step * ratio / decay if decay > 0 else math.inf

    def _close_window(self, params: Any) -> bool:
        """Whether the last steps are rounding noise, which has no decay to extrapolate."""
        origin, self.window_start, self.in_window = self.window_start, params, 0
        recent = self.steps[-WINDOW:]
        longest, total = max(recent), sum(recent)
        shrinkage = self._shrinkage_without_gain(recent)
        if longest > self.tol and shrinkage < DECAYED:
            return False
        moved = self.distance(origin, params)
        wanders = moved <= WANDERING * total and (moved <= self.tol or shrinkage >= DECAYED)
        is_erratic = shrinkage >= DECAYED and _jitter(recent) >= ERRATIC * total
        if wanders or is_erratic or longest <= TIED:
            self.at_rest = longest
        elif abs(shrinkage - 1) <= STEADY and len(self.steps) >= MIN_STEADY_STEPS:
            # Along a flat valley the same rounding repeats, and so pushes the same way at every step.
            self.at_rest = longest if longest <= ALGEBRAIC else math.inf
        return self.at_rest is not None

    def _shrinkage_without_gain(self, recent: list[float]) -> float:
        """The recent steps over those of half the run ago, or 0 if the run is plainly making progress."""
        half, logliks = len(self.steps) // 2, self.logliks
        if half < WINDOW or all(b < a for a, b in pairwise(recent)):
            return 0.0
        largest_fall = max(earlier - later for earlier, later in pairwise(logliks[-WINDOW:]))
        last = logliks[-1]
        if last - logliks[half] > 2 * max(largest_fall, TIED * abs(last)):
            return 0.0
        return sum(recent) / sum(self.steps[half - WINDOW : half])


def _jitter(lengths: list[float]) -> float:
    """How much the lengths vary, beyond their trend."""
    return sum(abs(later - earlier) for earlier, later in pairwise(lengths)) - abs(lengths[-1] - lengths[0])
