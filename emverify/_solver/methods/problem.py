"""A maximum-likelihood problem with missing data, and EM on it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from emverify._core.numerics import CRITICALITY, Array
from emverify._core.validation import check_type, set_frozen
from emverify._solver.capabilities import Capabilities, on_constraint
from emverify._solver.loop import Method, Run
from emverify._solver.methods.inexact import Inexact
from emverify._solver.methods.scheme import (
    LONG_STEP,
    Schedule,
    Scheme,
    StepSizes,
    checked_constraint,
    checked_start,
)
from emverify._solver.methods.steps import (
    ClosedFormSteps,
    CompiledSteps,
    GeneralSteps,
    PlainSteps,
    SecantSteps,
    Steps,
)
from emverify._solver.probes import Probes
from emverify._solver.termination import Landscape, classify_termination
from emverify.constraints import Constraint
from emverify.constraints.convex import Convex
from emverify.families import Family
from emverify.families.family import require_minimal
from emverify.missing import Missing, Observation
from emverify.regularizers import Bregman, Regularizer
from emverify.smooth import Quadratic, Sum
from emverify.smooth.finite import NO_MATRIX, FiniteSum
from emverify.ties import TieRule, nearest

UNIT_STEPS = Schedule("step_sizes", [1.0])
ORDINARY_SCALES = 1, 16  # of a statistic, for which tol is in the units of θ as it was given


@dataclass(frozen=True, eq=False)
class Problem:
    """Maximum likelihood in an exponential family, from incomplete data.

    Parameters
    ----------
    family : Family
        The distribution of the complete data, from `emverify.families`. It must be minimal.
    missing : Missing
        What was seen of them, from `emverify.missing`.
    constraint : Constraint, optional
        The set in which the natural parameter θ must lie, from `emverify.constraints`.

    Attributes
    ----------
    observation : Observation
        The conditional family given the data, the subspace V, its projection P and the split of θ.

    Raises
    ------
    ValueError
        If the family is not minimal, or the parts do not fit together.

    Examples
    --------
    >>> from emverify import Problem, families, missing, solve
    >>> problem = Problem(families.Finite([0, 1, 1]), missing.Grouped([0, 0, 1], counts=[7, 3]))
    >>> solve(problem, [0]).params.round(4)
    array([-0.2877])
    """

    family: Family
    missing: Missing
    constraint: Constraint = None  # type: ignore[assignment]
    observation: Observation = field(init=False, repr=False)

    def __post_init__(self) -> None:
        check_type("family", self.family, Family, "a family from emverify.families")
        if not hasattr(self.missing, "condition"):
            raise ValueError(
                f"missing must be a map from emverify.missing, not {type(self.missing).__name__}"
            )
        require_minimal(self.family)
        constraint = checked_constraint(self.constraint, self.family.dimension, "family")
        set_frozen(self, constraint=constraint, observation=self.missing.condition(self.family))

    def __reduce__(self) -> tuple[Any, ...]:
        return Problem, (self.family, self.missing, self.constraint)

    @property
    def count(self) -> float:
        """N, the number of observations."""
        return self.observation.count

    @property
    def conditional(self) -> Family:
        """The family of the complete data given the observed, whose log-normaliser is ψ_y."""
        return self.observation.conditional

    @cached_property
    def objective(self) -> Sum:
        """`f = ψ − ψ_y`, minus the log-likelihood per observation. Its Hessian is the information I."""
        return Sum([(1.0, self.family), (-1.0, self.conditional)])

    def loglik(self, theta: Any) -> float:
        """The log-likelihood of all the observations, which is minus infinity outside the domain."""
        return float(self.observation.expect(self.family.point("theta", theta))[0])

    def score(self, theta: Any) -> Array:
        """The gradient of `loglik`. Raises ValueError outside the domain."""
        mean = self.family.mean(theta)
        return self.count * (self.observation.expect(self.family.point("theta", theta))[1] - mean)

    def residual(self, theta: Any) -> float:
        """How far θ is from critical for f on the constraint set: zero if it is critical."""
        return self.constraint.residual(self.family.point("theta", theta), -self.score(theta) / self.count)

    @property
    def capabilities(self) -> Capabilities:
        return on_constraint(
            self.constraint,
            count=self.count,
            observation=self.observation,
            recession=self._landscape.recession,
            step_options=("step_sizes", "spare_penalty", "inexact", "ties"),
        )

    def begin(
        self,
        start: Any,
        *,
        step_sizes: StepSizes | None = None,
        spare_penalty: StepSizes | None = None,
        inexact: Inexact | None = None,
        ties: TieRule = nearest,
    ) -> tuple[Method, Array]:
        theta = checked_start(start, self.constraint)
        check_type("ties", ties, Callable, "a rule such as emverify.ties.nearest")
        sizes = UNIT_STEPS if step_sizes is None else Schedule.of("step_sizes", step_sizes)
        penalty = None if spare_penalty is None else Schedule.of("spare_penalty", spare_penalty)
        scheme = partial(self._scheme, sizes, penalty, ties, inexact)
        steps = None if inexact is not None else self._convex_steps(sizes, penalty, scheme)
        is_regularised = sizes is not UNIT_STEPS or penalty is not None or inexact is not None
        return _EM(
            self, theta, steps or GeneralSteps(self.observation, scheme(), self.distance), is_regularised
        ), theta

    def _scheme(
        self, sizes: Schedule, penalty: Schedule | None, ties: TieRule, inexact: Inexact | None
    ) -> Scheme:
        terms: list[tuple[Regularizer, Schedule]] = [(Bregman(self.conditional), sizes)]
        if penalty is not None:
            terms.append((Bregman(Quadratic(self._spare_curvature)), penalty))
        return Scheme(self.objective, terms, self.constraint, ties, inexact)

    def _convex_steps(
        self, sizes: Schedule, penalty: Schedule | None, scheme: Callable[[], Scheme]
    ) -> Steps | None:
        """The quicker ways to take exact steps on a convex set, where there is nothing to choose."""
        if not isinstance(self.constraint, Convex):
            return None
        groups, region = self.conditional.finite_sum, self.constraint.region
        if groups is None:
            if sizes.sizes != [1.0] or penalty is not None:
                return None
            return self._closed_form_steps or PlainSteps(self.observation, region, self.distance)

        def subproblem(k: int) -> FiniteSum:
            quadratic = NO_MATRIX if penalty is None else self._spare_curvature / penalty.at(k)
            return FiniteSum(*groups[:3], 1.0, 1 / sizes.at(k) - 1, quadratic)

        is_constant = sizes.listed == 1 and (penalty is None or penalty.listed == 1)
        function = subproblem(0) if is_constant else groups
        if function.is_large:
            return SecantSteps(self.observation, subproblem, region, scheme(), self.distance, self._units)
        if is_constant and sizes.at(0) <= LONG_STEP:
            return CompiledSteps(self.observation, function, region, scheme, self.distance)
        return None

    @cached_property
    def _closed_form_steps(self) -> Steps | None:
        assert isinstance(self.constraint, Convex)
        return ClosedFormSteps.of(self.observation, self.constraint.region, self.distance)

    @cached_property
    def _spare_curvature(self) -> Array:
        return 2 * self.observation.spare @ self.observation.spare.T

    @cached_property
    def _units(self) -> Array:
        scales = self.family.scales
        return scales / scales.clip(*ORDINARY_SCALES)

    @cached_property
    def _landscape(self) -> Landscape:
        return Landscape(self.observation, self.objective, self.constraint)

    @cached_property
    def distance(self) -> Callable[[Array, Array], float]:
        """The longer of a step's Euclidean length, relative past size 1, and its length in the metric I_c.

        The first sees a parameter that drifts while its distribution stands still. For it, a statistic in
        very small or large units is rescaled to ordinary ones.
        """
        from emverify._core.kernels import distances

        if self.family.finite_sum is not None:
            return partial(distances.finite_step_length, self.family.finite_sum.atoms, self._units)
        return lambda old, new: distances.step_length(self.family.taylor(new)[2], self._units, old, new)


class _EM:
    def __init__(self, problem: Problem, start: Array, steps: Steps, is_regularised: bool) -> None:
        self.problem, self.start, self.steps, self.is_regularised = problem, start, steps, is_regularised
        self.evaluate, self.advance, self.distance = steps.evaluate, steps.advance, steps.distance

    def conclude(self, run: Run) -> Run:
        run = self.steps.record(run)
        if self.is_regularised:
            run = self._with_plain_step(run)
        probes = Probes(self, self.problem.constraint, self.start, run)
        return classify_termination(probes, self.problem._landscape.status)

    def _with_plain_step(self, run: Run) -> Run:
        """A heavy regularizer keeps the steps short anywhere. The limit is as far as EM's step at least."""
        if run.status != "converged" or not isinstance(self.problem.constraint, Convex):
            return run
        plain, _ = self.problem.begin(run.params)
        with np.errstate(all="ignore"):
            length = self.problem.distance(
                run.params, plain.advance(run.params, plain.evaluate(run.params)[1])
            )
        remaining = length if length > max(run.remaining, run.tol, CRITICALITY) else run.remaining
        return replace(run, remaining=remaining, passes=run.passes + 1)
