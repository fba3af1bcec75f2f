"""Proximal methods for any objective and regularizer."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np

from emverify._core.numerics import Array
from emverify._core.validation import check_type, set_frozen
from emverify._solver.capabilities import Capabilities, on_constraint
from emverify._solver.guarded import call_or_none
from emverify._solver.loop import OVERFLOWING, Method, Run
from emverify._solver.methods.derivatives import require_functions
from emverify._solver.methods.inexact import Inexact
from emverify._solver.methods.scheme import Schedule, Scheme, StepSizes, checked_constraint, checked_start
from emverify._solver.probes import Probes
from emverify._solver.termination import classify_termination, objective_status
from emverify.constraints import Constraint
from emverify.regularizers import Regularizer, quadratic
from emverify.smooth import Curvature, Function, Smooth, Taylor
from emverify.ties import TieRule, nearest

STEP_OPTIONS = ("step_sizes", "inexact", "ties")
LARGE = 64  # an objective above this is scaled down to about 1, where Newton's tolerances are set
REMEMBERED = 8  # points: a step's start outlasts the iterations of Newton's method, as a rule
PERTURBATION = 1 / 16  # relative: where a run stayed at its start, derivatives are checked this far from it


@dataclass(frozen=True, eq=False)
class Proximal:
    """Minimisation by proximal steps `argmin f + Ψ(·, x_k)/λ_k`, as a problem for `solve`.

    A run's `logliks` are the values of −f. `solve` raises ValueError if differences at the run's start or
    end show that a derivative is wrong.

    Parameters
    ----------
    objective : Smooth
        f, from `emverify.smooth`.
    regularizer : Regularizer, optional
        Ψ, from `emverify.regularizers`. The default is `|x − x_k|²/2`.
    constraint : Constraint, optional
        The set in which x must lie, from `emverify.constraints`.
    """

    objective: Smooth
    regularizer: Regularizer = None  # type: ignore[assignment]
    constraint: Constraint = None  # type: ignore[assignment]

    def __post_init__(self) -> None:
        n = check_type("objective", self.objective, Smooth, "a function from emverify.smooth").dimension
        regularizer = quadratic(n) if self.regularizer is None else self.regularizer
        check_type("regularizer", regularizer, Regularizer, "one from emverify.regularizers")
        if regularizer.dimension != n:
            raise ValueError(
                f"regularizer has dimension {regularizer.dimension}, but objective has dimension {n}"
            )
        set_frozen(
            self, regularizer=regularizer, constraint=checked_constraint(self.constraint, n, "objective")
        )

    @property
    def capabilities(self) -> Capabilities:
        return on_constraint(self.constraint, is_likelihood=False, step_options=STEP_OPTIONS)

    def begin(
        self,
        start: Any,
        *,
        step_sizes: StepSizes = 1.0,
        inexact: Inexact | None = None,
        ties: TieRule = nearest,
    ) -> tuple[Method, Array]:
        method = ProximalMethod(self, start, step_sizes, inexact, ties, self._check)
        return method, method.start

    def _check(self, x: Array, centre: Array) -> None:
        require_functions("objective", self.objective, x)
        if around := call_or_none(self.regularizer.around, centre):
            require_functions("regularizer", around[0], x)


class _Remembered(Smooth):
    """A user's function for one run, which asks for each iterate as it ends one step and starts the next."""

    def __init__(self, function: Smooth) -> None:
        self.function, self.dimension = function, function.dimension
        self._from_bytes = lru_cache(REMEMBERED)(lambda key: function.taylor(np.frombuffer(key)))

    def taylor(self, x: Array) -> Taylor:
        return self._from_bytes(x.tobytes())

    @property
    def curvature(self) -> Curvature:
        return self.function.curvature


class ProximalMethod:
    def __init__(
        self,
        problem: Proximal,
        start: Any,
        step_sizes: StepSizes,
        inexact: Inexact | None,
        ties: TieRule,
        check: Callable[[Array, Array], None],
        information: Callable[[Array], Array] | None = None,
    ) -> None:
        """`check(x, centre)` raises for a wrong derivative. `information` is that of any complete data."""
        terms = [(problem.regularizer, Schedule.of("step_sizes", step_sizes))]
        is_users = isinstance(problem.objective, Function)
        self.objective = _Remembered(problem.objective) if is_users else problem.objective
        self.scheme = Scheme(self.objective, terms, problem.constraint, ties, inexact)
        self.problem, self.check, self.information = problem, check, information
        self.start = checked_start(start, problem.constraint)
        with np.errstate(all="ignore"):
            check(self.start, self.start)

    def evaluate(self, x: Array) -> tuple[float, float]:
        is_bounded = math.hypot(*x.tolist()) < OVERFLOWING
        value = float(self.objective.value_and_gradient(x)[0]) if is_bounded else math.nan
        return -value, value

    def advance(self, x: Array, value: float) -> Array:
        # Without convexity, Newton's method must reach a residual that rounding denies to large objectives.
        large = abs(value) > LARGE and not self.problem.objective.is_convex
        unit = 2.0 ** -math.frexp(value)[1] if large else 1.0
        return self.scheme.advance(x, self.problem.regularizer.around(x), unit)

    def distance(self, old: Array, new: Array) -> float:
        return self.scheme.measure(math.dist(old, new) / max(1.0, math.hypot(*new)))

    def conclude(self, run: Run) -> Run:
        # A wrong derivative can be right at the start, above all at zero or at the regularizer's centre.
        end = run.params
        with np.errstate(all="ignore"):
            if run.status != "max_iter" and np.array_equal(end, self.start):
                end = call_or_none(
                    self.problem.constraint.project, end + PERTURBATION * np.where(end, end, 1)
                )
            if end is not None:
                self.check(end, self.start)
        probes = Probes(self, self.problem.constraint, self.start, self.scheme.record(run))
        return classify_termination(
            probes, partial(objective_status, self.problem.objective, self.information)
        )
