"""Corollary 4: with no spare part, the whole sequence converges."""

import numpy as np

from emverify._solver.methods.problem import Problem
from emverify.families import Gamma
from emverify.instances import Case
from emverify.instances.paths import Sinusoid
from emverify.missing import Hidden
from emverify.properties.examples import PUBLISHED
from emverify.strategies.exponential import problems
from emverify.theorems import Claim, Evidence
from emverify.theorems.assertions.hypotheses import fibre_dimension, hazards, note_kinds
from emverify.theorems.assertions.runs import (
    assert_converges_to_critical_point,
    count_real_steps,
    run_with_exact_steps,
)

corollary_4 = Claim(
    "cor-4",
    "Corollary 4",
    "holds",
    statement="If the fibre's statistics span all n dimensions, the whole sequence converges.",
    hypotheses="Those of Theorem 2, and m = n.",
    establishes="As for thm-2 with P = I, where m = n is decided by exact rank.",
    cannot="No finite run proves a limit. With m < n it can fail: see fail-3.",
    must_reach=hazards("slow", "several maxima", "saddle"),
)


def steep_ripples() -> Case:
    """The samples nearest to an iterate all lie on other ripples, so the oracle once took it to be off M."""
    seen = Hidden(np.array([[np.nan] * 4, [2.75, 0.75, 0.25, 2.25]]))
    axes = np.array([[-12 / 11, -4, -16, -10 / 9], [-41 / 352, 0, 0, 35 / 96], [41 / 352, 0, 2, 0]])
    path = Sinusoid(axes, frequency=24.0)
    return Case(Problem(Gamma(np.array([3, 3, 4, 2.5])), seen, path.curve(-1.0, 1.0)), path(-0.5)[0])


@corollary_4.for_all(problems(fibre_dimension="full"), examples=[*PUBLISHED, steep_ripples])
def test_the_whole_parameter_converges(case: Case, evidence: Evidence) -> None:
    evidence.assume("m = n", fibre_dimension(case) == len(case.start))
    evidence.that("the library finds no spare part", not case.problem.observation.spare.size)
    run = run_with_exact_steps(case, evidence)
    assert_converges_to_critical_point(case, run, evidence, whole=True)
    evidence.counts_if("two real steps", count_real_steps(case, run) >= 2)
    note_kinds(case, evidence)
