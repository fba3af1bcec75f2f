"""The subproblem of a small finite family's step, and the work that Newton's subproblem takes."""

# The constructors take lists and numbers, but are annotated with the arrays that they store.
# mypy: disable-error-code="arg-type"

from contextlib import ExitStack
from typing import Any
from unittest import mock

import numpy as np

from emverify._core.numerics import CRITICALITY, FEASIBLE, Array
from emverify._solver.methods.problem import Problem
from emverify.constraints import Ball, Polytope
from emverify.families import Finite
from emverify.missing import Grouped
from emverify.smooth import Quadratic, Sum
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence

solver_subproblems = Claim(
    "solver-subproblems",
    "emverify.solve",
    "holds",
    statement="The compiled step of a small family solves its subproblem unaided at any step size, and gives "
    "up just where that is not convex. Near its solution, Newton's subproblem takes one linear system.",
    hypotheses="The family has a few dozen outcomes, and the set is a polyhedron or a ball.",
    establishes="The first against direct sums, and the second by counting the systems.",
    cannot="A general step takes over where the compiled one gives up. Other claims cover that.",
)

DIMENSION, OUTCOMES = 4, 24


def _moments(statistics: Array, theta: Array) -> tuple[float, Array, Array]:
    weights = np.exp(statistics @ theta)
    return (
        np.log(weights.sum()),
        weights @ statistics / weights.sum(),
        np.cov(statistics.T, aweights=weights, ddof=0),
    )


@solver_subproblems.for_all(SEEDS, fraction=0.05)
def test_the_compiled_step(seed: int, evidence: Evidence) -> None:
    from emverify._core.kernels import small

    rng = np.random.default_rng(seed)
    statistics, start = rng.normal(size=(OUTCOMES, DIMENSION)), rng.uniform(-0.3, 0.3, DIMENSION)
    problem = Problem(Finite(statistics), Grouped(np.arange(OUTCOMES) % 2, [1, 1]))
    region, size = problem.constraint.region_at(start), rng.uniform(0.3, 0.9)
    axes = np.linalg.qr(rng.normal(size=(DIMENSION, DIMENSION)))[0]
    penalty = axes * rng.uniform(1, 3, DIMENSION) @ axes.T

    def conditional(theta: Array) -> tuple[Any, ...]:
        halves = (_moments(statistics[first::2], theta) for first in (0, 1))
        return tuple((one + other) / 2 for one, other in zip(*halves, strict=True))

    subproblem = Sum([(1.0, problem.family), (1 / size - 1, problem.conditional), (1.0, Quadratic(penalty))])
    complete, within = _moments(statistics, start), conditional(start)
    quadratic = start @ penalty @ start / 2, penalty @ start, penalty
    for got, *terms in zip(subproblem.taylor(start), complete, within, quadratic, strict=True):
        evidence.equal("its expansion", got, np.tensordot([1, 1 / size - 1, 1], terms, 1))
    x, function = start.copy(), subproblem.finite_sum
    assert function is not None
    assert region is not None
    small.step(*function, *region, x)
    pull = (conditional(x)[1] - within[1]) / size + penalty @ (x - start)
    evidence.equal(
        "the step's residual", _moments(statistics, x)[1] - conditional(x)[1] + pull, 0, CRITICALITY
    )
    for least in -0.01, 0.01:
        hessian = axes * np.append(least, rng.uniform(2, 9, DIMENSION - 1)) @ axes.T
        bent = function._replace(conditional=0.0, quadratic=hessian - complete[2])
        x = start.copy()
        small.minimise(*bent, *region, complete[1] + bent.quadratic @ start, x)
        evidence.that("it gives up just at a saddle", np.isnan(x).all() == (least < 0))


def _systems(constraint: Ball | Polytope, hessian: Array, x: Array, normal: Array, evidence: Evidence) -> int:
    """The linear systems that it takes to find that `x`, where the gradient is minus `normal`, stays."""
    from emverify._core.kernels import newton, quadratic

    with ExitStack() as stack:
        # Calls from compiled code cannot be counted, so the same source is run by Python.
        for module in newton, quadratic:
            for name, value in vars(module).copy().items():
                if hasattr(value, "py_func"):
                    stack.enter_context(mock.patch.object(module, name, value.py_func))
        spy = stack.enter_context(mock.patch.object(quadratic, "_eliminate", wraps=quadratic._eliminate))
        end, tilt = x.copy(), hessian @ x + normal
        newton.minimise(
            lambda x: (x @ hessian @ x / 2, hessian @ x, hessian),
            *constraint.region,
            FEASIBLE,
            tilt,
            end,
            tilt,
        )
    evidence.equal("the minimiser", end, x, FEASIBLE)
    return spy.call_count


@solver_subproblems.for_all(SEEDS, fraction=0.05)
def test_a_warm_start(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    axes = np.linalg.qr(rng.normal(size=(DIMENSION, DIMENSION)))[0]
    hessian, x = axes * rng.uniform(1, 3, DIMENSION) @ axes.T, rng.uniform(1, 2, DIMENSION)
    # Four faces meet at x. The third only repeats what the first two say.
    rows = np.array([[1, 0, 0, 0], [1, 1, 0, 0], [2, 1, 0, 0], [1, 1, 1, 0]]) @ axes
    normal = rng.uniform(1, 2, 4) @ rows
    evidence.that("on a polyhedron", _systems(Polytope(rows, rows @ x), hessian, x, normal, evidence) == 1)
    # The last face is found to hold only by its last entry.
    rows = np.array([[1.0, 0, 0, 0], [1, 0, 0, 1]])
    evidence.that(
        "on a wedge", _systems(Polytope(rows, rows @ x), hessian, x, rows.sum(axis=0), evidence) == 1
    )
    radius = rng.uniform(3, 9)
    ball = Ball(x - radius * axes[0], radius)
    evidence.that("on a ball", _systems(ball, hessian, x, rng.uniform(3, 9) * axes[0], evidence) == 1)
