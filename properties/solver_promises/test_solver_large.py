"""Finite families that are large enough to be summed in blocks, and to keep their Hessian between steps."""

# The constructors take lists and numbers, but are annotated with the arrays that they store.
# mypy: disable-error-code="arg-type"

from contextlib import ExitStack
from unittest import mock

import numpy as np
from hypothesis import strategies as st

from emverify._core.numerics import ALGEBRAIC, CRITICALITY, LOCATED, scaled
from emverify._solver.methods.problem import Problem
from emverify._solver.solve import solve
from emverify.constraints import Ball, Box
from emverify.families import Finite
from emverify.missing import Grouped
from emverify.oracles.sets import Disc, Halfspaces, Piece, Set
from emverify.properties.solver_promises.large_tables import DIMENSION, LargeTable
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence

solver_large = Claim(
    "solver-large",
    "emverify.solve",
    "holds",
    statement="On a large finite family every M step still leaves a residual below 1e-10, though the run "
    "forms only a few Hessians and takes a few passes a step.",
    hypotheses="Outcomes times the square of the dimension exceed 300,000, and the set is convex.",
    establishes="That, and the log-likelihood and both informations, against direct sums; also where groups "
    "underflow, in mixed units, with other step sizes, with the spare penalty and on several threads.",
    cannot="The families have at most 120,001 outcomes.",
)

STEPS = 24
# Newton's method would form three Hessians a step. Secant steps that each gain two digits take six passes.
MAX_HESSIANS, MAX_PASSES = STEPS // 2, 6 * STEPS


def _assert_steps(table: LargeTable, kind: str, size: float, spare: float | None, evidence: Evidence) -> None:
    from emverify._core.kernels import blocks
    from emverify.smooth.blocked import BlockedSums

    axes, origin = np.eye(DIMENSION), np.zeros(DIMENSION)
    sets: dict[str, tuple[Box | Ball | None, Piece]] = {
        "none": (None, Halfspaces(axes[:0], origin[:0])),
        "box": (Box(origin - 0.2, 0.2), Halfspaces(np.vstack([axes, -axes]), np.full(2 * DIMENSION, 0.2))),
        "ball": (Ball(origin, 0.5), Disc(origin, 0.5)),
        "small ball": (Ball(origin, 2.0**-10), Disc(origin, 2.0**-10)),  # more curved than the objective
    }
    constraint, piece = sets[kind]
    problem = table.problem(constraint)
    with ExitStack() as stack:
        hessians = stack.enter_context(
            mock.patch.object(BlockedSums, "information", autospec=True, side_effect=BlockedSums.information)
        )
        passes = stack.enter_context(mock.patch.object(blocks, "pool", side_effect=blocks.pool))
        run = solve(
            problem, origin, max_iter=STEPS, tol=0, keep_path=True, step_sizes=size, spare_penalty=spare
        )
    evidence.at_most("the Hessians", hessians.call_count, MAX_HESSIANS, 0.5)
    evidence.at_most("the passes", passes.call_count, MAX_PASSES, 0.5)
    path = np.array(run.path)
    for k in 0, 1, STEPS - 1:
        (_, _, before), (loglik, p, filled) = table.sums(path[k]), table.sums(path[k + 1])
        evidence.equal("the log-likelihood", run.logliks[k + 1], loglik)
        gradient = (p - filled + (filled - before) / size) @ table.data[0]
        if spare:
            gradient[-1] += 2 * (path[k + 1] - path[k])[-1] / spare
        evidence.equal("a step's residual", Set([piece]).criticality(path[k + 1], gradient), 0, CRITICALITY)
    evidence.that("it is called global just if it is convex", run.global_steps == (size <= 1))


@solver_large.for_all(st.builds(LargeTable, SEEDS), fraction=0.01)
def test_every_step_keeps_its_residual(table: LargeTable, evidence: Evidence) -> None:
    for kind, size in ("none", 1), ("box", 0.5), ("ball", 1.5), ("small ball", 1):
        _assert_steps(table, kind, size, None, evidence)
    _assert_steps(table, "none", 0.7, 3, evidence)


@solver_large.for_all(st.builds(LargeTable, SEEDS), examples=[lambda: LargeTable(0, 120_001)], fraction=0.01)
def test_the_informations(table: LargeTable, evidence: Evidence) -> None:
    problem = table.problem()
    for length in 0.3, 300:
        theta = length * np.cos(np.arange(DIMENSION))
        rounding = scaled(ALGEBRAIC, length * DIMENSION)
        complete, missing = table.informations(theta)
        evidence.equal("the log-likelihood", problem.loglik(theta), table.sums(theta)[0])
        evidence.equal("the complete information", problem.family.information(theta), complete, rounding)
        evidence.equal("the missing information", problem.conditional.information(theta), missing, rounding)


@solver_large.for_all(st.builds(LargeTable, SEEDS), fraction=0.01)
def test_whole_runs(table: LargeTable, evidence: Evidence) -> None:
    problem, origin = table.problem(), np.zeros(DIMENSION)
    near, far = (solve(problem, origin + start, tol=LOCATED / 10) for start in (0, 40))
    evidence.that("runs from near and far converge", near.status == far.status == "converged")
    _, p, filled = table.sums(near.params)
    evidence.equal("the gradient there", (p - filled) @ table.data[0], 0, LOCATED)
    evidence.equal("the two limits", far.params, near.params, LOCATED)


@solver_large.for_all(st.builds(LargeTable, SEEDS), fraction=0.01)
def test_the_residual_in_mixed_units(table: LargeTable, evidence: Evidence) -> None:
    """The residual has the statistics' units, so that the largest of them sets how exact a step must be."""
    statistics, weights, labels, counts = table.data
    units = np.random.default_rng(table.seed).permutation(np.geomspace(2.0**-20, 2.0**7, DIMENSION))
    problem = Problem(Finite(statistics * units, weights), Grouped(labels, counts))
    path = np.array(solve(problem, np.zeros(DIMENSION), max_iter=STEPS // 4, tol=0, keep_path=True).path)
    _, p, filled = (np.array(part) for part in zip(*(table.sums(x * units) for x in path), strict=True))
    evidence.equal("each step's residual", (p[1:] - filled[:-1]) @ statistics * units, 0, CRITICALITY)
