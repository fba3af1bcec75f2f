"""The looks beyond the end of a run, and what they cost."""

# The constructors take lists and numbers, but are annotated with the arrays that they store.
# mypy: disable-error-code="arg-type"

import math
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any
from unittest import mock

import numpy as np

from emverify._core.numerics import TIED, Array
from emverify._solver.loop import Run, Status
from emverify._solver.methods.blackbox import BlackBox
from emverify._solver.methods.problem import Problem
from emverify._solver.probes import Probes
from emverify._solver.solve import solve
from emverify.constraints import Affine, Constraint, Optimum, Unconstrained
from emverify.families import FullGaussian, Gamma
from emverify.missing import Hidden, Observation
from emverify.properties.solver_promises.constructions import Construction
from emverify.smooth import Function, Sum, Taylor
from emverify.smooth.combined import NearlyFlatSum
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence

solver_probes = Claim(
    "solver-probes",
    "emverify.Run.status",
    "holds",
    statement="An edge is blamed only if it is near and the objective falls all the way to it, and infinity "
    "only if the set leads there. A step that fails although Q has a maximum blames neither. Every "
    "evaluation that this takes is counted in `passes`.",
    hypotheses="The objective and the steps are given by a formula.",
    establishes="That, on both sides of each distance, and against a count of the calls.",
    cannot="An edge at more than half of the distance that is searched may be missed.",
)


def _probes(
    end: Array,
    status: Status,
    tol: float = 1e-9,
    step: Callable[[Array], Array] = lambda x: x,
    loglik: Callable[[Array], float] = lambda x: 0.0,
    constraint: Constraint | None = None,
) -> Probes:
    method = BlackBox(lambda x, _: step(x), lambda x, _: loglik(x), None).begin(end)[0]
    run = Run(end, np.array([loglik(end)]), status, 1, tol=tol)
    return Probes(method, constraint or Unconstrained(len(end)), end, run)


def _ramp(slope: float, origin: float, edge: float, visited: list[float]) -> Function:
    """It falls from 0 at `origin`, and its domain ends so far beyond that."""

    def expand(x: Array) -> Taylor:
        visited.append(way := x[0] - origin)
        return -slope * way if way < edge else math.inf, np.array([-slope]), np.zeros((1, 1))

    return Function(expand, 1)


@solver_probes.for_all(SEEDS, fraction=0.03)
def test_how_far_an_edge_is_sought(seed: int, evidence: Evidence) -> None:
    """After a run has stopped: for a thousand times tol, and four times the gradient."""
    rng = np.random.default_rng(seed)
    end, tol = rng.uniform(1, 9, 1), 10 ** rng.uniform(-8, -5)
    reach = 1000 * tol * (1 + end[0])
    for slope, edge, is_near in (tol, 0.4 * reach, True), (tol, 1.1 * reach, False), (1, 3.5, False):
        found = _probes(end, "converged", tol).gradient_leads_to_edge(_ramp(slope, end[0], edge, []))
        evidence.that("an edge is found just if it is near", found == is_near)
    probes, visited = _probes(end, "converged", tol), list[float]()
    evidence.that(
        "so is one down a steep slope", probes.gradient_leads_to_edge(_ramp(1, end[0], 1.7, visited))
    )
    evidence.equal("the step is doubled inside, and halved outside", visited[2:6], [1, 3, 2, 1.5])
    evidence.that("each value is a pass", probes.passes == len(visited))


@solver_probes.for_all(SEEDS, fraction=0.03)
def test_steps_towards_an_edge(seed: int, evidence: Evidence) -> None:
    """Steps that halve have 1 to go. An objective may level off before the edge, but must not creep up."""
    end = np.random.default_rng(seed).uniform(1, 9, 1)
    for rise, is_level in (0, True), (0.8 * TIED, True), (1.2 * TIED, False):
        probes = _probes(end, "max_iter", step=lambda x: (x + end + 1) / 2)
        found = probes.steps_lead_to_edge(_ramp(-rise / 3, end[0], 3, []), lambda x: True)
        evidence.that("the edge is blamed just if the rise is rounding", found == is_level)
    for steps in 0, 1:
        limit, has_m_step = end[0] + steps + 0.5, mock.Mock(return_value=False)
        probes = _probes(end, "nonfinite", step=lambda x: x + 1, loglik=_ramp_value(limit))
        evidence.that("a step with no maximum", probes.steps_lead_to_edge(_ramp(1, 0, 0, []), has_m_step))
        evidence.equal("is the one from the last point", has_m_step.call_args.args[0], end + steps)
        evidence.that("the point outside is a pass", probes.passes == steps + 2)


def _ramp_value(edge: float) -> Callable[[Array], float]:
    return lambda x: x[0] if x[0] < edge else math.nan


@solver_probes.for_all(SEEDS, fraction=0.03)
def test_an_escape_within_a_set(seed: int, evidence: Evidence) -> None:
    """The information fades along the first axis. The set must keep half of a move that way."""
    origin = np.array([-np.random.default_rng(seed).uniform(100, 999), 0])
    for cosine in 0.45, 0.55:
        sine = math.sqrt(1 - cosine**2)
        line, end = Affine([sine, -cosine], sine * origin[0]), origin + 20 * np.array([1, sine / cosine])
        probes = _probes(end, "converged", loglik=lambda x: -math.exp(origin[0] - x[0]), constraint=line)
        escapes = probes.escapes_from(origin, lambda x: np.diag([math.exp(origin[0] - x[0]), 1]), 1e-12)
        evidence.that("the run escapes just if it does", escapes == (cosine > 0.5))


class _Failing(Constraint):
    """The whole space, on which no M step succeeds."""

    bounded = False

    def __init__(self, dimension: int) -> None:
        self.dimension = dimension

    def minimiser(self, function: Any) -> Callable[[Array, Array], Optimum]:
        return lambda start, tilt: Optimum([], is_global=False)

    def project(self, x: Any) -> Array:
        return np.array(x, dtype=float)

    def contains(self, x: Any) -> bool:
        return True


def _counted(problem: Problem, start: Any, evidence: Evidence, **options: Any) -> Run:
    from emverify.smooth import elementary_kernels

    counted = (
        (Observation, "expect"),
        (elementary_kernels, "step"),
        (Sum, "taylor"),
        (NearlyFlatSum, "taylor"),
        (NearlyFlatSum, "term_sizes"),
    )
    calls: list[Any] = []

    def spy(method: Callable[..., Any]) -> Callable[..., Any]:
        def call(owner: Any, *arguments: Any) -> Any:
            calls.append(owner)
            return method(owner, *arguments)

        return call

    with ExitStack() as stack:
        for owner, name in counted:
            stack.enter_context(mock.patch.object(owner, name, spy(getattr(owner, name))))
        run = solve(problem, start, max_iter=200, **options)
    passes = sum(not isinstance(owner, Sum) or owner.terms == problem.objective.terms for owner in calls)
    evidence.that(f"{run.passes} passes are reported, and {passes} were made", run.passes == passes)
    return run


@solver_probes.for_all(SEEDS, fraction=0.03)
def test_every_probe_is_a_pass(seed: int, evidence: Evidence) -> None:
    """These runs end by a search for an edge, by a refit on a face, by a ray and by a step that fails."""
    for kind in "all_censored", "zero_count_tied_to_a_sum", "custom_coin":
        problem, start = Construction(kind, seed, False).answer[:2]
        _counted(problem, start, evidence)
    values = np.random.default_rng(seed).uniform(1, 2, (2, 1))
    _counted(Problem(Gamma([1]), Hidden(values)), [-1], evidence, step_sizes=0.5)
    for sample, status in ([[1], [2]], "nonfinite"), ([[1]], "unbounded"):
        problem = Problem(FullGaussian(1), Hidden(sample), _Failing(2))
        run = _counted(problem, [0, -1], evidence)
        evidence.that(f"a failed step on {sample} is {status}, not {run.status}", run.status == status)
