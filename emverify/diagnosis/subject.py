"""A model or a black box near one point, seen through flat vectors. A probe that fails gives NaN."""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from emverify.coordinates import Layout
from emverify.loop import Run
from emverify.methods.blackbox import BlackBox
from emverify.methods.solve import solve
from emverify.methods.trying import tried
from emverify.numerics import EPS, Array

GAIN = 1e-6  # the fewest nats that count as an improvement


class Look(NamedTuple):
    loglik: float
    target: Array
    """Where EM's step goes."""
    score: Array | None


class Subject:
    def __init__(self, problem: Any, params: Any, fixed: Collection[str] = ()) -> None:
        self.problem = problem
        self.model = None if isinstance(problem, BlackBox) else problem
        if self.model and not hasattr(problem, "kinds"):
            raise TypeError(f"problem must be a model or a BlackBox, not {type(problem).__name__}")
        self.method, self.params = problem.begin(params)
        self.layout = layout = Layout(self.params, problem.kinds, name=None)
        for name in set(fixed) - layout.shapes.keys():
            raise ValueError(f"fixed must name blocks among {', '.join(layout.shapes)}, but has {name!r}")
        self.held = layout.mask(names={*fixed, *getattr(problem, "fixed", ())})
        self.centre = layout.flatten(self.params)
        self.passes = 0
        # Here, unlike in the probes, an error in users' code is theirs to see.
        self.here = self._look(self.centre)
        if not math.isfinite(self.here.loglik):
            raise ValueError("params has no finite log-likelihood: it is outside the model's domain")
        self.noise = 16 * EPS * (1 + abs(self.here.loglik))
        self.bar = self.here.loglik + GAIN + 100 * self.noise
        """The log-likelihood that a better point must exceed."""

    def _look(self, vector: Array) -> Look:
        self.passes += 1
        flatten, params = self.layout.flatten, self.layout.unflatten(vector)
        loglik, evaluation = self.method.evaluate(params)
        if not math.isfinite(loglik):
            return self._failure()
        score = flatten(self.model.score(params, evaluation)) if self.model else None
        return Look(loglik, flatten(self.method.advance(params, evaluation)), score)

    def _failure(self) -> Look:
        unknown = np.full(self.layout.size, np.nan)
        return Look(math.nan, unknown, unknown if self.model else None)

    def look(self, vector: Array) -> Look:
        return tried(self._look, vector) or self._failure()

    def loglik(self, vector: Array) -> float:
        self.passes += 1
        found = tried(self.method.evaluate, self.layout.unflatten(vector))
        return found[0] if found and math.isfinite(found[0]) else math.nan

    def climb(self, params: Any, steps: int) -> Run | None:
        """Go on from `params`, and return the run if it ends clearly above the centre.

        It ends at a point that the method itself accepts, so it is a proof under any constraint.
        """
        start = self.model.project(params) if self.model else params
        if (run := tried(lambda: solve(self.problem, start, accelerate=True, max_iter=steps))) is None:
            return None
        self.passes += run.passes
        return run if run.iterations and run.loglik > self.bar else None
