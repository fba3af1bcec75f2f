"""Steps from far corners, where one outcome has nearly all the mass and the Hessian is only rounding."""

# The constructors take lists and numbers, but are annotated with the arrays that they store.
# mypy: disable-error-code="arg-type"

from itertools import pairwise

import numpy as np

from emverify._core.numerics import CRITICALITY, FEASIBLE, Array, Indices
from emverify._solver.methods.problem import Problem
from emverify._solver.solve import solve
from emverify.constraints import Ball, Polytope
from emverify.families import Finite
from emverify.missing import Grouped
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence

solver_corners = Claim(
    "solver-corners",
    "emverify.solve",
    "holds",
    statement="From a far corner of a polytope, or a far point of a sphere, each step stays in the set and "
    "solves its subproblem, with or without a spare penalty.",
    hypotheses="A finite family has small whole statistics, the start has entries up to 256, and λ ≤ 1.",
    establishes="The conditions for a constrained minimum, from direct sums.",
    cannot="With λ > 1 the subproblem is not convex, and a step from so far may fail.",
)

STEPS, LARGEST_STATISTIC = 3, 3


def _means(statistics: Array, groups: Indices, counts: Array, theta: Array) -> tuple[Array, Array]:
    """Of the statistic, before and after the data are seen."""
    logs, totals = statistics @ theta, np.full(len(counts), -np.inf)
    np.logaddexp.at(totals, groups, logs)
    filled = np.exp(logs - totals[groups]) * counts[groups] / counts.sum()
    return np.exp(logs - np.logaddexp.reduce(logs)) @ statistics, filled @ statistics


def _unbalanced(gradient: Array, normals: Array) -> float:
    """The part of the gradient that no push along the active normals can cancel."""
    from scipy.optimize import nnls

    return float(nnls(normals.T, -gradient)[1] if len(normals) else np.linalg.norm(gradient))


@solver_corners.for_all(SEEDS)
def test_steps_from_a_far_corner(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    is_ball, penalty = rng.random() < 0.5, [1.0, 8.0, None][rng.integers(3)]
    n, far, size = int(rng.integers(3, 6)), 2.0 ** int(rng.integers(5, 9)), 2.0 ** -int(rng.integers(0, 4))
    # The first outcomes make the family minimal, and the last two share a group with them.
    statistics = np.vstack([np.zeros(n), np.eye(n), rng.integers(-2, LARGEST_STATISTIC + 1, (8, n))])
    groups, counts = np.append(np.arange(n + 7), [0, 1]), np.append([1, 2], rng.integers(0, 3, n + 5))
    start = far * rng.choice([-1, 1], n)
    rows = np.vstack([np.eye(n), -np.eye(n), rng.integers(-2, 3, (seed % 3, n))])
    limits, radius = np.maximum(rows @ start, 1), np.linalg.norm(start)
    constraint = Ball(np.zeros(n), radius) if is_ball else Polytope(rows, limits)
    problem = Problem(Finite(statistics), Grouped(groups, counts), constraint)

    run = solve(problem, start, max_iter=STEPS, tol=0, keep_path=True, step_sizes=size, spare_penalty=penalty)
    evidence.that("every step is taken", run.iterations == STEPS)
    differences = statistics[-2:] - statistics[:2]
    spare = np.eye(n) - np.linalg.pinv(differences) @ differences
    for old, new in pairwise(np.array(run.path)):
        normals, slack = (
            (new[None], [radius - np.linalg.norm(new)]) if is_ball else (rows, limits - rows @ new)
        )
        evidence.that("the step stays in the set", min(slack) >= -FEASIBLE * far)
        mean, expected = _means(statistics, groups, counts, new)
        _, expected_before = _means(statistics, groups, counts, old)
        gradient = mean - expected + (expected - expected_before) / size
        if penalty is not None:
            gradient += 2 * spare @ (new - old) / penalty
        residual = _unbalanced(gradient, normals[np.less(slack, FEASIBLE * far)])
        evidence.equal("the step's residual", residual, 0, CRITICALITY * LARGEST_STATISTIC / size)
