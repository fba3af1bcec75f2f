"""What the other problems and the variants of EM promise beside their steps."""

# The constructors take lists and numbers, but are annotated with the arrays that they store.
# mypy: disable-error-code="arg-type"

import numpy as np

from emverify._core.numerics import FEASIBLE, Array
from emverify._solver.methods.incremental import IncrementalEM
from emverify._solver.methods.logits import LogitProblem
from emverify._solver.methods.problem import Problem
from emverify._solver.methods.projections import Geometry
from emverify._solver.methods.variants import ECM, GeneralisedEM
from emverify._solver.solve import solve
from emverify.constraints import Box
from emverify.families import Finite, Gaussian
from emverify.missing import Grouped, Hidden, Linear
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence
from emverify.theorems.assertions.refusals import assert_states_limit, refusal

solver_methods = Claim(
    "solver-methods",
    "emverify.solve",
    "holds",
    statement="A residual is the slope per observation that the set allows. A data set holds the parameters "
    "with the observed mean, to eight digits. The variants of EM take the steps that they describe. Jobs "
    "past a stated limit are refused.",
    hypotheses="The family is normal with a known covariance, or has a few outcomes.",
    establishes="That, against closed forms.",
    cannot="The variants' convergence is the subject of the claims from the literature.",
)


def _coin(theta: Array) -> tuple[Array, Array, Array]:
    return np.array([0, theta[0]]), np.array([[0.0], [1]]), np.zeros((2, 1, 1))


@solver_methods.for_all(SEEDS, fraction=0.03)
def test_residuals_on_a_bound(seed: int, evidence: Evidence) -> None:
    for counts in (pair := np.random.default_rng(seed).integers(1, 50, 2)), pair[::-1]:
        data, box = Grouped([0, 1], counts), Box(0, [9])
        for problem in Problem(Finite([0, 1]), data, box), LogitProblem(_coin, 1, data, box):
            evidence.equal("the residual", problem.residual([0]), max(counts[1] / counts.sum() - 1 / 2, 0))


@solver_methods.for_all(SEEDS, fraction=0.03)
def test_the_data_set(seed: int, evidence: Evidence) -> None:
    """The first of two normal variables is seen, and may miss its mean by 1e-8 of that and its deviation."""
    rng = np.random.default_rng(seed)
    deviation = 2.0 ** rng.choice([-9, 9])
    family, y = Gaussian(deviation**2 * np.eye(2)), deviation * rng.uniform(1, 3)
    along = Problem(family, Linear([[3, 4]], [[5 * y]]))
    data = Geometry(along).data
    for ratio in 0.9, 1.1:
        mean = np.array([3, 4]) / 5 * (y + ratio * FEASIBLE * (y + 7 / 5 * deviation))
        evidence.that(
            "it holds a mean just if that is near", data.contains(mean / deviation**2) == (ratio < 1)
        )
    partly = Problem(Gaussian(np.eye(3)), Linear([[3, 4, 0]], [[1]]))
    evidence.that("an entry that is not fixed is refused", "observed" in refusal(Geometry, partly, [0]))


@solver_methods.for_all(SEEDS, fraction=0.02)
def test_amaris_condition_in_any_units(seed: int, evidence: Evidence) -> None:
    """It holds if E[z | y] is linear in y. It fails if that is y², and the data are all at the middle y."""
    unit = 2.0 ** np.random.default_rng(seed).integers(20, 31)
    y, noise = np.repeat([0, 1, 2], 2), np.tile([0, 1], 3)
    for scale in unit, 1 / unit:
        for power in 1, 2:
            problem = Problem(Finite(scale * np.column_stack([y, y**power + noise])), Hidden([scale, np.nan]))
            evidence.that(
                "it holds just if linear", Geometry(problem, [0]).meets_amari([0, 0]) == (power == 1)
            )


@solver_methods.for_all(SEEDS, fraction=0.03)
def test_the_steps_of_the_variants(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    y, start = rng.normal(size=(2, 3)) * 3
    plain = Problem(Gaussian(np.eye(3)), Hidden([y]))
    for factor in -0.1, 0.1, 1.9, 2.1:
        proposal = start + factor * (y - start)
        variant = GeneralisedEM(plain, lambda _, proposal=proposal: proposal)  # type: ignore[misc]
        step = solve(variant, start, max_iter=1, tol=0).params
        evidence.equal("a proposal is taken just if it raises Q", step, proposal if 0 < factor < 2 else y)
    covariance, wanted = np.eye(3) + rng.uniform(0.5, 2), start.copy()
    pinned = Box([-np.inf, -np.inf, start[2]], [np.inf, np.inf, start[2]])
    for j in 0, 1:
        wanted[j] += (y - covariance @ wanted)[j] / covariance[j, j]
    step = solve(ECM(Problem(Gaussian(covariance), Hidden([y]), pinned)), start, max_iter=1, tol=0).params
    evidence.equal("ECM is a sweep of Gauss and Seidel", step, wanted, FEASIBLE)
    table = Problem(Finite(np.arange(5)), Grouped(np.arange(5), [1, 0, 2, 3, 4]))
    counts = [batch.counts for batch in IncrementalEM(table, 3).maps]  # type: ignore[attr-defined]
    evidence.equal("groups are dealt in turn", counts, [[1, 0, 0, 0, 4], [0, 0, 2, 0, 0], [0, 0, 0, 3, 0]])


@solver_methods.for_all(SEEDS, fraction=0.02)
def test_what_remains_after_shorter_steps(seed: int, evidence: Evidence) -> None:
    """EM's own step is a lower bound on the distance, and must not replace a larger estimate."""
    y = np.random.default_rng(seed).uniform(0.2, 0.9)
    problem = Problem(Gaussian(np.eye(1)), Hidden([[y], *[[np.nan]] * 4]))
    run = solve(problem, [0], step_sizes=0.9, tol=1e-6)
    evidence.equal("`remaining` over the distance", run.remaining / (y - run.params), 1.1, 0.1)


@solver_methods.example
def test_limits(evidence: Evidence) -> None:
    """A run has at most 10⁹ steps, and logits have at most 5·10⁷ second derivatives."""
    problem = Problem(Gaussian(np.eye(1)), Hidden([[1]]))
    for steps in 10**9, 10**9 + 1:
        message = refusal(lambda steps: solve(problem, [0], max_iter=steps), steps)
        evidence.that("max_iter is refused just past its limit", bool(message) == (steps > 10**9))
    message = refusal(LogitProblem, _coin, 1000, Grouped(np.zeros(51), [1]))
    assert_states_limit("second derivatives", message, 51 * 1000**2, 5 * 10**7, evidence)
