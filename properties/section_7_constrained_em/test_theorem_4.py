"""Theorem 4: a penalty on the spare part makes the whole sequence converge."""

import math
from dataclasses import replace

import numpy as np
from hypothesis import strategies as st

from emverify import families, instances, missing
from emverify._core.numerics import ALGEBRAIC, LOCATED
from emverify._solver.methods.problem import Problem
from emverify.constraints import Box, Unconstrained
from emverify.instances import Case
from emverify.instances.known import Known
from emverify.strategies.constructed import tied_branches
from emverify.strategies.exponential import problems
from emverify.strategies.schemes import step_sizes
from emverify.theorems import Claim, Evidence
from emverify.theorems.assertions.hypotheses import fibre_dimension
from emverify.theorems.assertions.instances import halving_product
from emverify.theorems.assertions.runs import assert_converges_to_critical_point, run_with_exact_steps
from emverify.theorems.assertions.steps import checked_steps
from emverify.theorems.assertions.tolerances import SIZEABLE, lengths, mean_variance

CURES = "plain EM oscillates on the same problem"


theorem_4 = Claim(
    "thm-4",
    "Theorem 4",
    "corrected",
    statement="Adding |θ'' − θ''_k|²/λ_k to the M step keeps descent, and makes all of θ_k converge to a "
    "maximum of the likelihood.",
    hypotheses="Those of Theorem 2 for the new run, and λ_k bounded above and away from zero.",
    establishes="Each step gains K_y plus the penalty, solves its subproblem and beats sampled rivals. All "
    "of θ settles at a critical point, also where plain EM oscillates under the same tie rule.",
    cannot="No finite run proves a limit. A run that uses up its steps is undecided.",
    reading="λ_k is read as any positive sequence, and 'MLE' as a maximiser. If λ_k keeps the bounds of "
    "Theorem 1 and 'MLE' means a critical point, the theorem is true.",
    repair="The limit is critical, not always a maximum, and λ_k needs those bounds: the proof treats λ = 1.",
    survives="Yes, for constant or bounded λ.",
    must_reach=(CURES,),
    options=("spare_penalty",),
)


@st.composite
def penalised(draw: st.DrawFn) -> Case:
    """One in eight has a tie at every step. λ is drawn in the data's units, so that the penalty is mild."""
    case = draw(tied_branches() if draw(st.integers(0, 7)) == 7 else problems(fibre_dimension="partial"))
    unit = 2.0 ** -round(math.log2(mean_variance(case, case.other)))
    sizes = [unit * size for size in draw(step_sizes(smallest=4, largest=64))]
    return replace(case, options={**case.options, "spare_penalty": sizes})


def walking_back_from_afar() -> Case:
    """The penalty slows a rate that starts far out. Its steady walk inwards was reported as "boundary"."""
    seen = missing.Hidden(np.array([[2.25, 2.25], [2.75, np.nan]]))
    problem = Problem(families.Gamma(np.array([1.5, 3.5])), seen)
    return Case(problem, np.array([-65536.0, -98304.0]), {"spare_penalty": 32.0}, known=Known(solvable=True))


def tiny_variances() -> Case:
    """From variances of 2e-6 the first M step once failed, and the run was reported as "unbounded"."""
    seen = missing.Hidden(np.array([[-0.5, 0], [0.5, -0.5], [-0.25, np.nan], [-0.5, 0.5]]))
    problem, start = Problem(families.FullGaussian(2, centred=True), seen), np.array([-1, 0, -1]) * 2.0**18
    return Case(problem, start, {"spare_penalty": 256.0}, known=Known(solvable=True))


def a_flat_way_off_a_bound() -> Case:
    """At this corner the subproblem is linear along (1, −1, 0, 0). The active sets cycled, and the M step
    stopped short."""
    statistics = np.array([
        [-1, 0, 1, 0, 0, -2, 2, -1, 0, 1, 0, -1, -1],
        [3, 2, 1, 3, 2, 4, 0, 3, 1, 1, 2, 3, 3],
        [2, 1, 2, 2, 2, 2, 2, 2, 2, 2, 3, 2, 2],
        [-1, -1, 0, -1, -1, -1, -1, -1, -1, -1, -1, -1, -2],
    ])  # fmt: skip
    family = families.Finite(statistics.T, np.array([2, 3, 2, 1, 4, 3, 1, 2, 5, 3, 2, 1, 4]))
    groups, counts = np.array([0, 1, 2, 3, 0, 4, 5, 0, 6, 0, 7, 0, 8]), np.array([2, 1, 0, 1, 0, 0, 0, 0, 0])
    box = Box(np.array([-64, -1, -64, -64]), np.array([1, 64, 1, 1]))
    problem, start = Problem(family, missing.Grouped(groups, counts), box), np.array([-64.0, 64, -64, -64])
    return Case(problem, start, {"spare_penalty": 8.0}, known=Known(solvable=True))


@theorem_4.for_all(penalised(), examples=[walking_back_from_afar, tiny_variances, a_flat_way_off_a_bound])
def test_the_penalty_settles_the_spare_part(case: Case, evidence: Evidence) -> None:
    evidence.assume("the case has the option spare_penalty", case.options.get("spare_penalty") is not None)
    run = run_with_exact_steps(case, evidence)
    assert_converges_to_critical_point(case, run, evidence, whole=True)
    if not case.problem.constraint.convex:
        next(checked_steps(case, run)).assert_beats_rivals(evidence)
        plain = replace(case, start=run.params).path(2, spare_penalty=None)
        evidence.reached(CURES, lengths(case, run.params, np.diff(plain, axis=0)).min() > 1 / 2)
    evidence.counts_if("a spare part", fibre_dimension(case) < len(case.start))


@theorem_4.example
def test_drift_is_cured_too(evidence: Evidence) -> None:
    """On the hyperboloid w₁² + w₂² = 1 + z², plain EM may turn w by 1/k at step k, for ever. With the
    penalty the angle stays put."""
    case = instances.drift()
    plain, cured = (case.path(30, spare_penalty=size) for size in (None, 1.0))
    angles = np.unwrap(np.arctan2(plain[:, 2], plain[:, 1]))
    evidence.equal("plain EM's angle", angles[1:], np.cumsum(1 / np.arange(1, 31)), LOCATED)
    evidence.equal("the penalised limit", cured[-1], [0, 1, 0], LOCATED)


@theorem_4.counterexample("ball")
def test_summable_step_sizes_stall(evidence: Evidence) -> None:
    """In the unconstrained Gaussian toy from w = 1, with λ_k = 2^−k, w stops at Π 2/(2 + λ_k) = 0.4194…,
    which is not critical."""
    limit = halving_product(1)
    evidence.that("the limit is above 2/5", limit > 0.4)
    case = Case(instances.toy(Unconstrained(2)), np.array([0.0, 1.0]))
    evidence.equal(
        "the run's limit", case.path(50, spare_penalty=lambda k: 2.0**-k)[-1, 1], float(limit), ALGEBRAIC
    )


@theorem_4.counterexample("symbolic")
def test_the_limit_can_be_a_minimum(evidence: Evidence) -> None:
    """Let two trials be seen to agree, beside a fully observed coin that shows each side once. The penalised
    run stays at θ = 0, where the likelihood is least in the trials' parameter."""
    import sympy

    odds = sympy.Symbol("v", positive=True)
    excess = sympy.factor((1 + odds**2) / (1 + odds) ** 2 - sympy.Rational(1, 2))
    evidence.that("q − q(0) is a square", excess == (odds - 1) ** 2 / (2 * (odds + 1) ** 2))
    outcomes = np.array(list(np.ndindex(3, 2)))
    successes, coin = outcomes.T
    seen = missing.Grouped(2 * (successes == 1) + coin, np.array([1, 1, 0, 0]))
    case = Case(Problem(families.Finite(outcomes, 1 + (successes == 1)), seen), np.zeros(2))
    evidence.equal("the run", case.path(3, spare_penalty=1.0), 0, ALGEBRAIC)


@theorem_4.sharpness
def test_a_run_that_is_not_bounded(evidence: Evidence) -> None:
    """The outcomes have T = (1, 1), (0, 0), (0, 1) and (1, 1). The second is seen once, and one of the last
    two once. The penalty does not hold θ₁, which falls by about log 2 at each step."""
    family = families.Finite(np.array([[1, 1], [0, 0], [0, 1], [1, 1]]))
    case = Case(Problem(family, missing.Grouped(np.array([0, 1, 2, 2]), np.array([0, 1, 1]))), np.zeros(2))
    path = case.path(20, spare_penalty=4.0)
    evidence.equal("the last step of θ₁", path[-2, 0] - path[-1, 0], math.log(2), SIZEABLE)
