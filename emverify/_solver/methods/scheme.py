"""The general scheme (4): `x⁺ ∈ argmin f + Ψ(·, x)/λ` over a set. EM is its case λ = 1."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from emverify._core.errors import InputError
from emverify._core.limits import with_axes
from emverify._core.numerics import TIED, Array
from emverify._core.validation import as_float_array, check_array, check_positive, check_type
from emverify._solver.loop import Run
from emverify._solver.methods.inexact import Inexact
from emverify.constraints import Constraint, Optimum, Unconstrained
from emverify.constraints.constraint import Minimiser
from emverify.regularizers import Regularizer
from emverify.smooth import Smooth, Sum
from emverify.smooth.combined import NearlyFlatSum
from emverify.ties import TieRule, nearest

StepSizes = float | Sequence[float] | Callable[[int], float]

Penalties = tuple[tuple[float, Smooth], ...]
Subproblem = tuple[Smooth, Minimiser]

MAX_TRIALS = 6  # halvings of an inexact step's error, after which the step is exact
MAX_CACHED = 8  # subproblems, one for each step size in a short cycle
# Along a valley of f, a step magnifies the gradient's rounding by λ. Past this λ that can come near tol.
LONG_STEP = 1e3


class Schedule(NamedTuple):
    """λ_k for k from 0: a constant, a list whose last entry then stays, or a function of k."""

    name: str
    sizes: list[float] | Callable[[int], float]

    @classmethod
    def of(cls, name: str, sizes: StepSizes) -> "Schedule":
        if callable(sizes):
            return cls(name, sizes)
        if isinstance(sizes, float) and 0 < sizes < math.inf:  # the general check takes as long as five steps
            return cls(name, [float(sizes)])
        return cls(
            name,
            check_positive(name, sizes, (None,) if as_float_array(name, sizes).ndim else ()).ravel().tolist(),
        )

    @property
    def listed(self) -> int:
        return 0 if callable(self.sizes) else len(self.sizes)

    def at(self, k: int) -> float:
        if not callable(self.sizes):
            return self.sizes[min(k, len(self.sizes) - 1)]
        size = self.sizes(k)
        if not (isinstance(size, int | float | np.integer | np.floating) and 0 < size < math.inf):
            raise ValueError(f"{self.name} must be positive and finite, but at step {k} it is {size!r}")
        return float(size)


@dataclass(eq=False)
class Scheme:
    """Takes the steps of one run, and remembers which had ties or were not global."""

    objective: Smooth
    terms: Sequence[tuple[Regularizer, Schedule]]
    """Each adds Ψ/λ_k. Theorem 4's penalty is a second term."""
    constraint: Constraint
    ties: TieRule = nearest
    inexact: Inexact | None = None

    def __post_init__(self) -> None:
        check_type("ties", self.ties, Callable, "a rule such as emverify.ties.nearest")
        check_type("inexact", self.inexact, Inexact | None, "an emverify.Inexact")
        self.k = 0
        self.tied: list[int] = []
        self.global_steps = self.inexact is None
        self._subproblems: dict[tuple[float, Penalties], Subproblem] = {}
        self._rng = None if self.inexact is None else np.random.default_rng(self.inexact.seed)

    def advance(self, x: Array, first: tuple[Smooth, Array], unit: float = 1.0) -> Array:
        """The next iterate, all NaN if there is none. `first` is the first regularizer around `x`.

        The whole subproblem is multiplied by `unit`, which moves no minimiser.
        """
        penalties: Penalties = ()
        tilt: Any = None
        for regularizer, schedule in self.terms:
            penalty, part = regularizer.around(x) if penalties else first
            weight = unit * (1 / schedule.at(self.k))
            tilt = tilt + weight * part if penalties else weight * part
            penalties += ((weight, penalty),)
        self.k += 1
        function, minimise = subproblem = self._subproblem(unit, penalties)
        optimum = minimise(x, tilt)
        point = self._choose(optimum, x)
        self.global_steps &= optimum.is_global
        if not optimum.points:
            return point
        # A merely local optimum can lie above the current point, and would break descent.
        if not optimum.is_global and _rises(function, tilt, x, point):
            return x.copy()
        if len(optimum.points) > 1:
            self.tied.append(self.k)
        return point if self.inexact is None else self._perturb(subproblem, penalties, tilt, x, point)

    def measure(self, length: float) -> float:
        """A step's length. Standing still proves nothing while a list of step sizes has more to come."""
        pending = any(self.k < schedule.listed for _, schedule in self.terms)
        return math.inf if length == 0 and pending else length

    def record(self, run: Run) -> Run:
        ties = tuple(k for k in self.tied if k <= run.iterations)
        return replace(run, global_steps=self.global_steps, ties=ties)

    def _subproblem(self, unit: float, penalties: Penalties) -> Subproblem:
        if (unit, penalties) not in self._subproblems:
            if len(self._subproblems) >= MAX_CACHED:
                self._subproblems.clear()
            function = Sum([(unit, self.objective), *penalties]).simplified()
            if isinstance(function, Sum) and unit > LONG_STEP * penalties[0][0]:
                function = NearlyFlatSum(function.terms)
            self._subproblems[unit, penalties] = function, self.constraint.minimiser(function)
        return self._subproblems[unit, penalties]

    def _choose(self, optimum: Optimum, x: Array) -> Array:
        if len(optimum.points) < 2:
            return optimum.points[0] if optimum.points else np.full(len(x), np.nan)
        chosen = check_array(
            "the result of ties", self.ties([p.copy() for p in optimum.points], x.copy()), x.shape
        )
        if not any(np.array_equal(chosen, point) for point in optimum.points):
            raise ValueError(f"ties must return one of the tied points, but returned {chosen}")
        return chosen

    def _perturb(
        self, subproblem: Subproblem, penalties: Penalties, tilt: Array, x: Array, exact: Array
    ) -> Array:
        """Try ever smaller errors until one gives a step that descends and meets the condition."""
        (function, minimise), inexact = subproblem, self.inexact
        assert inexact is not None
        assert self._rng is not None
        regularizer, step_size = Sum(penalties), 1 / penalties[0][0]
        direction = inexact.direction(self._rng, len(x))
        gradient = regularizer.value_and_gradient(exact)[1] - tilt
        size = min(inexact.allowance(self.k, step_size, 0 * gradient, gradient), 2 * math.hypot(*gradient))
        for _ in range(MAX_TRIALS):
            size /= 2
            point = self._choose(minimise(x, tilt + size * direction), x)
            if math.isnan(point[0]) or _rises(function, tilt, x, point):
                continue
            if size <= inexact.allowance(
                self.k, step_size, size * direction, regularizer.value_and_gradient(point)[1] - tilt
            ):
                return point
        return exact


def _rises(function: Smooth, tilt: Array, old: Array, new: Array) -> bool:
    before = function.value_and_gradient(old)[0]
    rounding = TIED * (1 + abs(before) + np.abs(tilt).dot(np.abs(old)))
    return bool(function.value_and_gradient(new)[0] - before - tilt.dot(new - old) > rounding)


def checked_start(start: Any, constraint: Constraint) -> Array:
    n = constraint.dimension
    x = check_array("start", with_axes("start", start, 1) if n == 1 else start, (n,))
    if not constraint.contains(x):
        raise InputError(
            f"is outside the constraint set: it is {x}, and constraint.project gives {constraint.project(x)}",
            "start",
        )
    return x


def checked_constraint(constraint: Constraint | None, dimension: int, owner: str) -> Constraint:
    if constraint is None:
        return Unconstrained(dimension)
    check_type("constraint", constraint, Constraint, "a set from emverify.constraints")
    if constraint.dimension != dimension:
        raise ValueError(
            f"constraint has dimension {constraint.dimension}, but {owner} has dimension {dimension}"
        )
    return constraint
