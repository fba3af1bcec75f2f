"""Proximal methods for any objective and regularizer."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from emverify.constraints import Constraint
from emverify.loop import Method, Run
from emverify.methods.inexact import Inexact
from emverify.methods.scheme import Schedule, Scheme, StepSizes, checked_constraint, checked_start
from emverify.numerics import Array
from emverify.regularizers import Regularizer, quadratic
from emverify.smooth import Smooth
from emverify.ties import TieRule, nearest
from emverify.validation import settle

FAR = 1e100


@dataclass(frozen=True, eq=False)
class Proximal:
    """Minimise `objective` over `constraint` by steps `argmin f + Ψ(·, x_k)/λ_k`.

    The regularizer Ψ is `|x − x_k|²/2` by default. A run's `logliks` are the values of `−objective`.
    """

    objective: Smooth
    regularizer: Regularizer = None  # type: ignore[assignment]
    constraint: Constraint = None  # type: ignore[assignment]

    def __post_init__(self) -> None:
        if not isinstance(self.objective, Smooth):
            raise TypeError(
                f"objective must come from emverify.smooth, not be {type(self.objective).__name__}"
            )
        n = self.objective.dimension
        regularizer = self.regularizer or quadratic(n)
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
        terms = [(self.regularizer, Schedule("step_sizes", step_sizes))]
        scheme = Scheme(self.objective, terms, self.constraint, ties, inexact)
        return _ProximalMethod(self, scheme), checked_start(start, self.constraint)


@dataclass(frozen=True)
class _ProximalMethod:
    problem: Proximal
    scheme: Scheme

    def evaluate(self, x: Array) -> tuple[float, Any]:
        if not np.abs(x).max() < FAR:
            return math.nan, None
        return -float(self.problem.objective.taylor(x)[0]), None

    def advance(self, x: Array, evaluation: None) -> Array:
        return self.scheme.advance(x, self.problem.regularizer.around(x))

    def distance(self, old: Array, new: Array) -> float:
        return self.scheme.measure(math.dist(old, new) / max(1.0, math.hypot(*new)))

    def conclude(self, run: Run) -> Run:
        escaped = run.status == "nonfinite" and not self.problem.constraint.bounded
        return self.scheme.record(replace(run, status="unbounded") if escaped else run)
