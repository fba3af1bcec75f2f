"""Finite families whose logits are any smooth functions of θ, and so need not be exponential families."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from emverify._core.limits import MAX_DIMENSIONS, MAX_ENTRIES
from emverify._core.numerics import Array
from emverify._core.validation import (
    as_float_array,
    check_callable,
    check_int,
    check_size,
    check_type,
    require,
    set_frozen,
)
from emverify._solver.capabilities import Capabilities, on_constraint
from emverify._solver.loop import Method
from emverify._solver.methods.derivatives import require_expansion
from emverify._solver.methods.inexact import Inexact
from emverify._solver.methods.logit_points import LogitPoint
from emverify._solver.methods.proximal import STEP_OPTIONS, Proximal, ProximalMethod
from emverify._solver.methods.scheme import StepSizes, checked_constraint
from emverify.constraints import Constraint
from emverify.missing import Grouped
from emverify.smooth import FirstOrder, Smooth, Sum, Taylor, outside
from emverify.ties import TieRule, nearest


@dataclass(frozen=True, eq=False)
class LogitProblem:
    """Grouped counts, where outcome i has probability proportional to `exp(η_i(θ))` for any smooth η.

    An M step need not be convex: unless the constraint set can be searched in full, it is local, and the
    run's `global_steps` is false. `solve` raises ValueError if differences at the run's start or end show
    that a derivative is wrong.

    Parameters
    ----------
    logits : callable
        `logits(θ)` returns η, its gradients and its Hessians, each with a row for each outcome. Outside the
        domain, η is not finite.
    dimension : int
        The number of entries of θ.
    missing : missing.Grouped
        The group of each outcome, and the count of each group.
    constraint : Constraint, optional
        The set in which θ must lie, from `emverify.constraints`.
    """

    logits: Callable[[Array], Any]
    dimension: int
    missing: Grouped
    constraint: Constraint = None  # type: ignore[assignment]

    def __post_init__(self) -> None:
        check_callable("logits", self.logits)
        check_type("missing", self.missing, Grouped, "a Grouped map")
        n, counts = check_int("dimension", self.dimension, 1, MAX_DIMENSIONS), self.missing.counts
        check_size("logits", len(self.missing.groups) * n * n, MAX_ENTRIES, "second derivatives")
        sizes = np.bincount(self.missing.groups, minlength=len(counts))
        require("counts", counts, (counts == 0) | (sizes > 0), "must be zero for a group with no outcome")
        set_frozen(self, dimension=n, constraint=checked_constraint(self.constraint, n, "θ"))

    @cached_property
    def count(self) -> float:
        """N, the number of observations."""
        return float(self.missing.counts.sum())

    @cached_property
    def objective(self) -> Smooth:
        """Minus the log-likelihood. Its Hessian is the observed information of all N observations."""
        return _Observed(self)

    def loglik(self, theta: Any) -> float:
        """The log-likelihood of all the observations, which is minus infinity outside the domain."""
        return -self.objective.value_and_gradient(self.objective.point("theta", theta))[0]

    def score(self, theta: Any) -> Array:
        """The gradient of `loglik`. Raises ValueError outside the domain."""
        return -self.objective.value_and_gradient(self._inside(theta))[1]

    def residual(self, theta: Any) -> float:
        """How far θ is from critical on the constraint set: zero if it is critical."""
        return self.constraint.residual(self._inside(theta), -self.score(theta) / self.count)

    def complete_information(self, theta: Any) -> Array:
        """I_c per observation: minus the Hessian of Q(·, θ) at θ. It need not be positive definite."""
        point = self._at(self._inside(theta))
        return point.complete_information(point.expected[1]) / self.count

    def missing_information(self, theta: Any) -> Array:
        """I_m per observation: the covariance of the complete-data score within the observed groups."""
        return self._at(self._inside(theta)).missing_information() / self.count

    def around(self, centre: Array) -> tuple[Smooth, Array]:
        """K_y(centre‖·), as a regularizer: −Q less the objective, which then cancels from an EM step."""
        return Sum([(1.0, _Surrogate(self, centre)), (-1.0, self.objective)]), np.zeros(self.dimension)

    @property
    def capabilities(self) -> Capabilities:
        return on_constraint(self.constraint, count=self.count, step_options=STEP_OPTIONS)

    def begin(
        self,
        start: Any,
        *,
        step_sizes: StepSizes = 1.0,
        inexact: Inexact | None = None,
        ties: TieRule = nearest,
    ) -> tuple[Method, Array]:
        scheme = Proximal(self.objective, self, self.constraint)
        method = ProximalMethod(scheme, start, step_sizes, inexact, ties, self._check, self._fisher)
        return method, method.start

    def _check(self, theta: Array, _centre: Array) -> None:
        require_expansion("logits", lambda point: [part.copy() for part in self._expand(point)], theta)

    def _fisher(self, theta: Array) -> Array:
        return self._at(theta).fisher_information()

    def _inside(self, theta: Any) -> Array:
        theta = self.objective.point("theta", theta)
        set_frozen(self, _last=(None, None))  # the user may have called `logits` since
        if not self._at(theta).is_inside:
            raise ValueError(f"theta is outside the domain: the logits at {theta} are not all finite")
        return theta

    def _at(self, theta: Array) -> LogitPoint:
        """A step asks for the same point several times, so the last answer is kept."""
        key, point = vars(self).get("_last", (None, None))
        if key != theta.tobytes():
            point = LogitPoint(*self._expand(theta), self.missing, self.count)
            set_frozen(self, _last=(theta.tobytes(), point))
        return point

    def _expand(self, theta: Array) -> tuple[Array, Array, Array]:
        """The user's own arrays, which their next call may overwrite: a copy can cost more than the call."""
        set_frozen(self, _last=(None, None))
        size, n = len(self.missing.groups), self.dimension
        parts = check_type("the result of logits", self.logits(theta.copy()), (tuple, list), "three arrays")
        expansion = [
            part
            if type(part) is np.ndarray and part.dtype == float
            else as_float_array("each result of logits", part)
            for part in parts
        ]
        shapes, wanted = [part.shape for part in expansion], [(size,), (size, n), (size, n, n)]
        if shapes != wanted:
            raise ValueError(f"logits must return arrays of shapes {wanted}, but they have {shapes}")
        return expansion[0], expansion[1], expansion[2]


class _Observed(Smooth):
    """Minus the log-likelihood."""

    def __init__(self, problem: LogitProblem) -> None:
        self.problem, self.dimension = problem, problem.dimension

    def value_and_gradient(self, x: Array) -> FirstOrder:
        point = self.problem._at(x)
        if not point.is_inside:
            return outside(self.dimension)[:2]
        loglik, filled, _ = point.expected
        return -loglik, point.surrogate(filled)[1]

    def taylor(self, x: Array) -> Taylor:
        point = self.problem._at(x)
        if not point.is_inside:
            return outside(self.dimension)
        information = point.complete_information(point.expected[1]) - point.missing_information()
        return *self.value_and_gradient(x), information


class _Surrogate(Smooth):
    """−Q(·, centre). A step comes back to its centre, to see that it has descended."""

    def __init__(self, problem: LogitProblem, centre: Array) -> None:
        self.problem, self.dimension = problem, problem.dimension
        point = problem._at(centre)
        self.filled = point.expected[1]
        self.key, self.at_centre = centre.tobytes(), point.surrogate(self.filled)

    def value_and_gradient(self, x: Array) -> FirstOrder:
        if x.tobytes() == self.key:
            return self.at_centre
        point = self.problem._at(x)
        return point.surrogate(self.filled) if point.is_inside else outside(self.dimension)[:2]

    def taylor(self, x: Array) -> Taylor:
        point = self.problem._at(x)
        if not point.is_inside:
            return outside(self.dimension)
        return *point.surrogate(self.filled), point.complete_information(self.filled)
