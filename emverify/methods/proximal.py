"""Proximal methods for any objective and regularizer."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from emverify.constraints import Constraint
from emverify.loop import FAR, Method, Run
from emverify.methods.fate import Fate
from emverify.methods.inexact import Inexact
from emverify.methods.scheme import Schedule, Scheme, StepSizes, checked_constraint, checked_start
from emverify.numerics import Array
from emverify.regularizers import Regularizer, quadratic
from emverify.smooth import Smooth
from emverify.ties import TieRule, nearest
from emverify.validation import settle, typed

LARGE = 64


@dataclass(frozen=True, eq=False)
class Proximal:
    """Minimise `objective` over `constraint` by steps `argmin f + Ψ(·, x_k)/λ_k`.

    `objective` comes from `emverify.smooth`, and `regularizer` from `emverify.regularizers`: Ψ is
    `|x − x_k|²/2` by default. `solve` runs it, and a run's `logliks` are the values of `−objective`.
    """

    objective: Smooth
    regularizer: Regularizer = None  # type: ignore[assignment]
    constraint: Constraint = None  # type: ignore[assignment]

    def __post_init__(self) -> None:
        n = typed("objective", self.objective, Smooth, "a function from emverify.smooth").dimension
        regularizer = quadratic(n) if self.regularizer is None else self.regularizer
        typed("regularizer", regularizer, Regularizer, "one from emverify.regularizers")
        if regularizer.dimension != n:
            raise ValueError(
                f"regularizer has dimension {regularizer.dimension}, but objective has dimension {n}"
            )
        settle(self, regularizer=regularizer, constraint=checked_constraint(self.constraint, n, "objective"))

    def begin(
        self,
        start: Any,
        *,
        step_sizes: StepSizes = 1.0,
        inexact: Inexact | None = None,
        ties: TieRule = nearest,
    ) -> tuple[Method, Array]:
        method = ProximalMethod(self, start, step_sizes, inexact, ties)
        return method, method.start


class ProximalMethod:
    def __init__(
        self,
        problem: Proximal,
        start: Any,
        step_sizes: StepSizes,
        inexact: Inexact | None,
        ties: TieRule,
        information: Callable[[Array], Array] | None = None,
    ) -> None:
        """`information` is that of the complete data, if the objective is a likelihood."""
        terms = [(problem.regularizer, Schedule.of("step_sizes", step_sizes))]
        self.scheme = Scheme(problem.objective, terms, problem.constraint, ties, inexact)
        self.problem, self.information = problem, information
        self.start = checked_start(start, problem.constraint)

    def evaluate(self, x: Array) -> tuple[float, float]:
        value = float(self.problem.objective.taylor(x)[0]) if np.abs(x).max() < FAR else math.nan
        return -value, value

    def advance(self, x: Array, value: float) -> Array:
        # Without convexity, Newton's method must reach a residual that rounding denies to large objectives.
        large = abs(value) > LARGE and self.problem.objective.convexity < 0
        unit = 2.0 ** -math.frexp(value)[1] if large else 1.0
        return self.scheme.advance(x, self.problem.regularizer.around(x), unit)

    def distance(self, old: Array, new: Array) -> float:
        return self.scheme.measure(math.dist(old, new) / max(1.0, math.hypot(*new)))

    def conclude(self, run: Run) -> Run:
        fate = Fate(self, self.problem.constraint, self.start, self.scheme.record(run))
        return fate.told(lambda: fate.on_objective(self.problem.objective, self.information))
