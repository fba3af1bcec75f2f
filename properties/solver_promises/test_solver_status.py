"""How a run ends: at a limit, at infinity or at the edge of the domain."""

# The constructors take lists and numbers, but are annotated with the arrays that they store.
# mypy: disable-error-code="arg-type"

import math
from functools import partial

import numpy as np
from hypothesis import strategies as st

from emverify._core.numerics import LOCATED, Array
from emverify._solver.methods.logits import LogitProblem
from emverify._solver.methods.problem import Problem
from emverify._solver.methods.proximal import Proximal
from emverify._solver.solve import solve
from emverify._solver.termination import _is_degenerate
from emverify.constraints import Box, Polytope
from emverify.families import Finite, FullGaussian, Gamma, Poisson, Product
from emverify.instances import Case, normal_pair
from emverify.missing import Censored, Each, Grouped, Hidden
from emverify.properties.solver_promises.constructions import KINDS, NEAR_LIMIT, UNDECIDED, Construction
from emverify.smooth import Function, Quadratic, Taylor
from emverify.strategies.exponential import problems
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence

solver_status = Claim(
    "solver-status",
    "emverify.Run.status",
    "holds",
    statement="A run is called unbounded only if it is leaving for infinity, and converged only at a finite "
    "limit. It says which unless rounding or its number of steps prevents that.",
    hypotheses="The limit of the exact sequence is known from the way that the problem was built.",
    establishes="That, with and without acceleration, for empty and nearly empty cells, bounds that stop an "
    "escape, ridges, far starts, censoring, collinear data and objectives with an edge.",
    cannot="Where a cell's probability is below 1e-7, or convergence is very slow, the run may say that it "
    "stalled or used up its steps, and the case is undecided.",
    must_reach=("converged", "unbounded"),
)

STEPS, STEPS_IF_HARD = 2000, 200


@solver_status.for_all(
    st.builds(Construction, st.sampled_from(list(KINDS)), SEEDS, st.booleans()),
    examples=[
        *(partial(Construction, kind, seed, seed % 2 == 1) for kind in KINDS for seed in range(6)),
        partial(Construction, "zero_count", 2000577, False),  # the M step fails on one piece of a union
        partial(Construction, "rare_outcomes", 13202664, False),  # no face lies along its constraint
        partial(Construction, "rare_outcomes", 10004390, False),  # the least cells hide under small ones
        partial(Construction, "rare_outcomes", 2800718, False),  # rounding leaves under five digits
        partial(Construction, "normal_valley", 323750, False),  # a trial point overflows
    ],
    fraction=0.5,
)
def test_the_status_is_the_constructed_one(case: Construction, evidence: Evidence) -> None:
    answer = case.answer
    run = case.solve(STEPS_IF_HARD if answer.hard else STEPS)
    evidence.decided("a run that gets to its limit", not (answer.hard and run.status in UNDECIDED))
    evidence.that(f"the status, {run.status}, is {answer.status}", run.status == answer.status)
    evidence.equal("the distance from the limit", case.error(run), 0, NEAR_LIMIT + answer.rounding)
    evidence.that("only a limit is within tol", (run.remaining <= run.tol) == (run.status == "converged"))
    evidence.reached(run.status)


@solver_status.for_all(problems(hazards=["boundary", "infinity", "saddle", "zero counts"]), fraction=0.1)
def test_the_status_of_a_hazard(case: Case, evidence: Evidence) -> None:
    evidence.assume("a known status", case.known.status is not None)
    run = case.solve(max_iter=STEPS_IF_HARD)
    evidence.decided("a run that ends within its steps", run.status != "max_iter")
    evidence.that(f"the status, {run.status}, is {case.known.status}", run.status == case.known.status)


def _parabola_on_a_half_line(centre: float, edge: float, x: Array) -> Taylor:
    return (x[0] - centre) ** 2 / 2 if x[0] > edge else math.inf, x - centre, np.eye(1)


@solver_status.for_all(SEEDS, fraction=0.03)
def test_an_objective_with_an_edge(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    edge, gap = rng.uniform(-3, 3), 10 ** rng.uniform(-4, 0)
    for centre, status in (edge + gap, "converged"), (edge - gap, "boundary"):
        problem = Proximal(Function(partial(_parabola_on_a_half_line, centre, edge), 1))
        run = solve(problem, [edge + 2], step_sizes=4)
        evidence.that(f"the status, {run.status}, is {status}", run.status == status)
    seen = Censored([rng.uniform(1, 2) * 2.0 ** rng.choice([-9, 0, 9])], [True])
    status = solve(Problem(Gamma([1]), seen), -1 / seen.values, max_iter=STEPS_IF_HARD).status
    evidence.that(f"a lifetime that is only censored gives {status}", status == "boundary")
    concave = Quadratic(-np.eye(1) * rng.uniform(0.8, 0.9))
    evidence.that("a fall without end", solve(Proximal(concave), [gap]).status == "unbounded")
    run = solve(Proximal(Quadratic(np.diag([concave.matrix[0, 0], 1]))), [gap, 1])
    evidence.that("it ends before any entry passes 1e100", 1e99 <= run.params[0] < 1e100)
    held = solve(Proximal(concave, constraint=Box(-np.inf, 5)), [gap])
    evidence.that("a fall to a bound", held.status == "converged" and held.params[0] == 5)


def _cubic_logits(sign: float, theta: Array) -> tuple[Array, Array, Array]:
    (t,), second = sign * theta, np.array([0.0, 1.0])
    return second * (t + t**3), second[:, None] * sign * (1 + 3 * t**2), second[:, None, None] * 6 * t


@solver_status.for_all(SEEDS, fraction=0.03)
def test_logits_that_saturate(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    sign, root = rng.choice([-1.0, 1.0]), rng.uniform(2.3, 2.7)
    logits = partial(_cubic_logits, sign)
    never = solve(LogitProblem(logits, 1, Grouped([0, 1], [5, 0])), [0])
    evidence.that(f"an outcome never seen gives {never.status}", never.status == "unbounded")
    seldom = solve(LogitProblem(logits, 1, Grouped([0, 1], [5, 5 * math.exp(-root - root**3)])), [0])
    evidence.that(f"one that is seldom seen gives {seldom.status}", seldom.status == "converged")
    evidence.equal("its limit", seldom.params, -sign * root, LOCATED)


@solver_status.for_all(SEEDS, fraction=0.03)
def test_a_face_on_which_the_slope_vanishes(seed: int, evidence: Evidence) -> None:
    """Two outcomes with one statistic are seen equally often, so a third in either group can only lose."""
    rng = np.random.default_rng(seed)
    unit, sign, depth = 2.0 ** rng.choice([-20, 0, 20]), rng.choice([-1.0, 1.0]), rng.uniform(25, 30)
    family, groups = Finite(sign * unit * np.array([[0, 0], [0, 0], [1, 0], [0, 1]])), [0, 1, 0, 2]
    half_space = Polytope([sign, 0], -3 / unit)
    for constraint in None, half_space:
        problem = Problem(family, Grouped(groups, [3, 3, 2]), constraint)
        run = solve(problem, sign * np.array([-4, 0]) / unit, max_iter=STEPS_IF_HARD)
        evidence.that(f"an escape like 1/k gives {run.status}", run.status == "unbounded")
    # With a parameter to make up for it, the third outcome may keep any probability.
    on_ridge = Problem(Finite(sign * unit * np.eye(3)[:, 1:]), Grouped([0, 1, 0], [3, 5]))
    for log_odds in -12, -depth:
        run = solve(on_ridge, sign * np.array([0, log_odds]) / unit)
        evidence.that(f"a ridge gives {run.status}", run.status == "converged")


@solver_status.for_all(SEEDS, fraction=0.03)
def test_a_collapse_and_huge_counts(seed: int, evidence: Evidence) -> None:
    """Both swamp the log-likelihood in rounding, but only the first has no maximum."""
    rng = np.random.default_rng(seed)
    status = normal_pair(y=rng.uniform(1, 2)).solve(max_iter=100).status
    evidence.that(f"a variance that halves for ever gives {status}", status == "unbounded")
    for variance in 1e-12, 1e-14:
        theta = np.array([1, -0.5]) / variance
        is_collapsed = _is_degenerate(FullGaussian(1), theta)
        evidence.that(
            "a variance has collapsed just if it has three digits", is_collapsed == (variance < 1e-13)
        )
    counts, lifetimes = Hidden([[10.0 ** rng.integers(13, 16)]]), Hidden([[rng.uniform(1, 2)]])
    run = solve(Problem(Product([Poisson(1), Gamma([1])]), Each([counts, lifetimes])), [0, -1])
    evidence.that(f"a huge count gives {run.status}", run.status == "converged")
