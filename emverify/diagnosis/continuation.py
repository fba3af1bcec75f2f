"""Continuing a run to its limit, and through any saddles on the way.

Plain steps come first, since they choose the maximum and show the rate. Accelerated ones cover the rest.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import TypeVar

import numpy as np

from emverify._core.numerics import EPS, Array
from emverify._params.domain import INFERENCE_POINTS, ROUNDINGS
from emverify._probing.degeneracy import variances
from emverify._probing.limit import run_to_limit
from emverify._probing.noise import rounding_noise, significant
from emverify._probing.target import Target
from emverify._solver.loop import Run
from emverify.diagnosis.analysis import PointAnalysis
from emverify.diagnosis.endings import cycle_of, failure_of
from emverify.diagnosis.facts import Breakdown, Collapse, Decrease, Fact, OpenEdge
from emverify.diagnosis.neighbourhood import TOL
from emverify.diagnosis.result import ARRIVED, GAIN, Stretch
from emverify.diagnosis.symptoms import PathReader
from emverify.diagnosis.targets import capabilities
from emverify.diagnosis.trajectory import has_real_path, joined, stretch

State = TypeVar("State")

MAX_STEPS = 10_000
FIRST_PLAIN, ACCELERATED = 100, 200  # steps in the first plain segment, and in each accelerated one
STEADY_EXPONENT = 800  # plain steps after which a steady exponent is good to about 0.01
PLAIN_WORK = 1e8  # steps times rows times parameters that a model may spend in the transient phase
MAX_TRANSIENT = 8 * STEADY_EXPONENT  # plain steps, however small the model
CONFIRMING = 2000  # plain steps in which a failure of the accelerated ones has to show too
NO_GAIN = 1e-8  # nats in an accelerated segment: all the segments together would gain less than GAIN
MAX_KEPT = 2e7  # numbers in the paths
MAX_ESCAPES = 10


def leave_saddles(
    state: State,
    analyse: Callable[[State], PointAnalysis | None],
    resume: Callable[[State, Run], State | None],
) -> tuple[State, PointAnalysis | None]:
    """Analyse the end of a run, and `resume` from the better run for as long as that shows one.

    Either function returns None to stop. The result is the last state, with its analysis.
    """
    analysis = analyse(state)
    for _ in range(MAX_ESCAPES):
        if not (analysis and analysis.better) or (following := resume(state, analysis.better)) is None:
            break
        state, analysis = following, analyse(following)
    return state, analysis


class Continuation:
    """The steps taken so far from `target.start`, where the log-likelihood is `first_level`."""

    def __init__(self, target: Target, first_level: float, run: Run | None, max_steps: int) -> None:
        self.target, self.x, size = target, target.start, target.layout.size
        self.first_level = self.level = first_level
        self.steps_left = min(max_steps, max(int(MAX_KEPT / size), FIRST_PLAIN))
        offers, self.max_transient = capabilities(target), float(STEADY_EXPONENT)
        if offers.random_start and offers.count:  # our own compiled models, whose cost is known
            self.max_transient = min(max(PLAIN_WORK / offers.count / size, FIRST_PLAIN), MAX_TRANSIENT)
        self.max_transient *= max(max_steps / MAX_STEPS, 1)
        self.stretches: list[Stretch] = []
        if run is not None:
            kept = run.path if target.black_box or has_real_path(run) else None
            path = np.array([target.vector(params) for params in kept]) if kept else None
            self.stretches.append(stretch("run", 0, run.logliks, path))
        self.plain: Stretch | None = None
        """The first plain steps."""
        self.names = [target.label(entry) for entry in range(size)]
        self.reader = self._reader()

    def _reader(self) -> PathReader:
        # The highest level, since a faulty run can fall to where rounding would excuse anything.
        eps, level = self.target.domain.eps, max(self.level, self.first_level)
        noise = rounding_noise(level) if eps == EPS else eps * (1 + abs(level))
        candidates = variances(self.target, self.target.start)
        return PathReader(self.names, candidates, noise, significant(ARRIVED, noise))

    def run_from(self, x: Array, steps: int, *, accelerate: bool = False) -> Run:
        tol = max(TOL, ROUNDINGS * self.target.domain.eps)
        return run_to_limit(self.target, x, max_steps=steps, tol=tol, accelerate=accelerate, keep_path=True)

    def jump(self, better: Run) -> None:
        self.x, self.level = better.params, better.loglik

    def _advance(self, steps: int, *, accelerate: bool = False) -> Run:
        last = self.stretches[-1] if self.stretches else None
        continues = last is not None and last.logliks[-1] == self.level
        accelerate = accelerate and capabilities(self.target).acceleration_needs is None
        run = self.run_from(self.x, max(min(steps, self.steps_left), 1), accelerate=accelerate)
        self.steps_left -= max(run.iterations, 1)
        self.x, self.level = run.params, run.loglik
        first = int(last.steps[-1]) if last else 0
        added = stretch("accelerated" if accelerate else "plain", first, run.logliks, np.array(run.path))
        if last and continues and last.kind == added.kind:
            added = joined(self.stretches.pop(), added)
        self.stretches.append(added)
        return run

    def _failure(self, run: Run) -> Fact | None:
        course = reduce(joined, [part for part in self.stretches if part.path is not None])
        found, latest = failure_of(self.target, self.reader, course, run), self.stretches[-1]
        if found is None and latest.kind == "plain":
            return cycle_of(self.target, self.reader, course, latest)
        return found

    def failure_of_users_run(self, run: Run) -> Fact | None:
        course = self.stretches[0]
        if run.status in ("collapsed", "unbounded", "boundary") or self.reader.first_fall(course) is not None:
            return failure_of(self.target, self.reader, course, replace(run, params=self.target.start))
        return None

    def step_plainly(self) -> tuple[Run, Fact | None]:
        """Take plain steps for as long as they are showing something that acceleration would hide."""
        run = self._advance(FIRST_PLAIN)
        if self.target.black_box:  # the step's output says more of kinds and precision than a start does
            first_half = (run.path or [])[1 : run.iterations // 2 + 1]
            for x in first_half[: INFERENCE_POINTS - 1]:
                self.target.domain.admit(x)
            self.reader = self._reader()
        while True:
            self.plain = plain = self.stretches[-1]
            found, taken = self._failure(run), len(plain.logliks) - 1
            if not isinstance(found, OpenEdge | None) or run.status not in ("max_iter", "boundary"):
                return run, found
            affordable = taken <= min(self.max_transient, self.steps_left) // 2
            if not (self._shows_a_pattern(plain) or (affordable and self.is_transient(plain))):
                return run, found
            run = self._advance(taken)

    def is_transient(self, course: Stretch) -> bool:
        """Whether convergence is not yet linear. Accelerating then can change the basin of attraction."""
        tail = self.reader.trajectory(course).decay()
        half, lengths = len(course.logliks) // 2, course.lengths
        assert lengths is not None
        rising = course.logliks[-1] - course.logliks[half] > GAIN or lengths[-1] > 2 * lengths[half]
        return bool(rising and not (tail and tail.linear) and not self.reader.divergence(course))

    def _shows_a_pattern(self, course: Stretch) -> bool:
        """Whether more plain steps could establish a power law or a cycle."""
        track = self.reader.trajectory(course)
        if self.steps_left <= 0 or not track.long or len(track.path) < len(course.logliks):
            return False
        tail = track.decay()
        if tail and tail.power:
            return tail.endless or len(course.logliks) < STEADY_EXPONENT
        return track.oscillates

    def accelerate(self) -> tuple[Fact | None, bool]:
        """Go on to the limit, or until nothing is gained. Returns any failure, and if it is confirmed."""
        before = self.stretches.copy(), self.x, self.level
        while self.steps_left > 0:
            level, run = self.level, self._advance(ACCELERATED, accelerate=True)
            found = self._failure(run)
            if isinstance(found, Collapse | Decrease | Breakdown):
                # An extrapolation can land in a hole that EM would pass, so plain steps have the last word.
                self.stretches, self.x, self.level = before
                run = self._advance(CONFIRMING)
                confirmed = self._failure(run)
                return (confirmed, True) if confirmed or run.status != "max_iter" else (found, False)
            if found or run.status != "max_iter" or self.level - level < NO_GAIN:
                return found, True
        return None, True
