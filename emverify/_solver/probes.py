"""Looks a little beyond the end of a run, for the edge of the domain or for a way to infinity."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from emverify._core.numerics import EPS, TIED, Array, scaled
from emverify._solver.guarded import call_or_none
from emverify._solver.loop import OVERFLOWING, Method, Run, iterate
from emverify._solver.rays import escapes_along, faded_part
from emverify.constraints import Constraint
from emverify.smooth import Smooth

# How far ahead an edge is sought: in steps after a run has stopped, and otherwise in multiples of the
# distance that its steps extrapolate to, which is too short by a factor of 2 where they shrink like 1/k².
STEPS_AHEAD, DISTANCES_AHEAD = 1000, 4
MAX_PROBES = 200  # of a line search, enough to double and then halve a step across the range of doubles
ANYWHERE = 1e9  # relative to θ: where a step has failed, the edge may be this far off
ON_EDGE = 1e-9  # relative to θ: a step this short that leaves the domain starts from its edge
BACKWARD = (0.5, 1.0)  # of the way that the run has come


@dataclass(eq=False)
class Probes:
    """`passes` counts the evaluations that the probes have taken."""

    method: Method
    constraint: Constraint
    start: Array
    run: Run
    passes: int = 0

    def steps_lead_to_edge(self, objective: Smooth, has_m_step: Callable[[Array], bool]) -> bool:
        """Whether the domain ends within a few times the distance that the steps extrapolate to."""
        theta, converged = self.run.params, self.run.status == "converged"
        points = [point for point, _ in islice(iterate(self.method, theta), 3)]
        self.passes += min(len(points) + 1, 3)  # with the one that was not finite
        if len(points) < 3:
            return not (converged or has_m_step(points[-1]))
        steps = np.abs(np.diff(points, axis=0))
        first, second = (math.hypot(*step) for step in steps)
        if converged:  # these steps may be rounding noise, whose ratio means nothing
            steps_ahead = np.float64(STEPS_AHEAD)
        elif second < first:
            # An entry that settles sooner than the rest must not be carried along at their pace.
            steps_ahead = DISTANCES_AHEAD / np.fmax(1 - second / first, 1 - steps[1] / steps[0])
        else:
            return False
        move = steps_ahead * (points[1] - theta)
        beyond = call_or_none(self.constraint.project, theta + move)
        if beyond is None or math.isfinite(self._value(objective, beyond)):
            return False
        return converged or self._falls_to_edge(objective, move, math.inf, TIED)

    def gradient_leads_to_edge(self, objective: Smooth) -> bool:
        """Whether the objective falls all the way to its domain's edge, which is near if the run stopped."""
        gradient = objective.taylor(self.run.params)[1]
        room = ANYWHERE if self.run.status == "nonfinite" else STEPS_AHEAD * max(self.run.tol, EPS)
        reach = scaled(room, self.run.params) + DISTANCES_AHEAD * math.hypot(*gradient)
        self.passes += 1
        return self._falls_to_edge(objective, -gradient, reach, 0)

    def _falls_to_edge(self, objective: Smooth, step: Array, reach: float, rounding: float) -> bool:
        """A line search that begins with `step`, and goes no further than `reach`.

        An objective can level off before the edge, and a relative rise below `rounding` is then no rise.
        """
        x = theta = self.run.params
        value = self._value(objective, theta)
        for _ in range(MAX_PROBES):
            trial = call_or_none(self.constraint.project, x + step)
            if trial is None or not math.dist(x + step, theta) < reach:
                break
            level = self._value(objective, trial)
            if not math.isfinite(level):
                step = step / 2
                if math.hypot(*step) < scaled(ON_EDGE, x):
                    return bool(value > -OVERFLOWING)
            elif level < value + scaled(rounding, value) and (trial != x).any():
                x, value, step = trial, min(level, value), 2 * step
            else:
                break
        return False

    def _value(self, objective: Smooth, point: Array) -> float:
        self.passes += 1
        return (call_or_none(objective.taylor, point) or [math.inf])[0]

    def escapes_from(self, origin: Array, information: Callable[[Array], Array], slack: float) -> bool:
        """Whether going on from `origin` past the run's end loses nothing, where the information faded."""
        theta = self.run.params
        direction = faded_part(theta - origin, information(origin), information(theta))
        return direction is not None and escapes_along(
            self._loglik, theta, direction, level=self.run.loglik, slack=slack, drop=slack, backward=BACKWARD
        )

    def _loglik(self, point: Array) -> float:
        """At the nearest feasible point, or NaN if that takes back most of the move from the run's end."""
        theta, feasible = self.run.params, call_or_none(self.constraint.project, point)
        if feasible is None or 2 * math.dist(feasible, theta) < math.dist(point, theta):
            return math.nan
        self.passes += 1
        return (call_or_none(self.method.evaluate, feasible) or [math.nan])[0]
