"""Section 3: M steps that are only locally optimal."""

from fractions import Fraction

import numpy as np

from emverify._core.numerics import ALGEBRAIC
from emverify._solver.methods.problem import Problem
from emverify.constraints import Box, Surface
from emverify.families import FullGaussian, Gaussian
from emverify.instances import Case
from emverify.instances.paths import Saddle
from emverify.missing import Hidden
from emverify.strategies.cases import Constructed, LastPieceOnly
from emverify.strategies.constructed import local_steps
from emverify.theorems import Claim, Evidence
from emverify.theorems.assertions.steps import checked_steps, first_steps

em_local_step = Claim(
    "em-local-step",
    "Section 3",
    "corrected",
    statement="Descent survives when the M step finds only a local optimum.",
    hypotheses="The local optimum has a Q no lower than the current point's.",
    establishes="With M steps that are only local, the solver says so, refuses an optimum that lowers Q, and "
    "descends as in em-monotone.",
    cannot="A run of local steps need not end at a critical point.",
    reading="'A local minimum' is read as any local optimum of the M step. If it means one reached by "
    "descent from the current point, the claim is true.",
    repair="Accept a local optimum only if its Q is at least the current one, as a descent method started at "
    "the current point ensures.",
    survives="The theorems assume global M steps, and are unaffected.",
    must_reach=("a refused step", "an accepted step"),
)


def large_surface() -> Constructed:
    """The data are small, so the surface's points are of size 1e5. The solver once failed to locate them."""
    sheet = Saddle(np.array([[-66, 2, -66], [0, -3, 12], [12, 0, 0], [0, 3, 0]]) * 2.0**12)
    values = np.array([[-1, 0], [2, -3], [3, np.nan], [np.nan, -2], [2, 0], [-1, -1]]) / 2**10
    problem = Problem(FullGaussian(2, centred=True), Hidden(values), Surface(sheet, -np.ones(2), np.ones(2)))
    return Constructed(problem, sheet(np.array([0.5, -0.5]))[0])


@em_local_step.for_all(local_steps(), examples=[large_surface])
def test_local_steps_descend(case: Constructed, evidence: Evidence) -> None:
    run = first_steps(case, 2)
    evidence.that("the run does not call its steps global", not run.global_steps)
    for step in checked_steps(case, run):
        step.assert_descends(evidence)
        if step.k == 0:
            evidence.reached("a refused step" if np.array_equal(step.old, step.new) else "an accepted step")


@em_local_step.counterexample("exact")
def test_a_local_optimum_can_lose(evidence: Evidence) -> None:
    """N(θ, 1) is seen at 0, and M is [0, 1] with [3, 4]. From θ = 0, the local optimum 3 raises f by 9/2."""
    local = Fraction(3)
    evidence.that(
        "f = θ²/2 rises from 3 into [3, 4], and is 9/2 there", local > 0 and local**2 / 2 == Fraction(9, 2)
    )
    pieces = [Box(np.array([low]), np.array([low + 1])) for low in (0.0, 3.0)]
    case = Case(Problem(Gaussian(np.eye(1)), Hidden(np.zeros(1)), LastPieceOnly(pieces)), np.zeros(1))
    offered = case.problem.constraint.minimise(case.problem.family, [0]).points
    evidence.equal("the local optimum", offered, float(local), ALGEBRAIC)
    evidence.equal("the run, which refuses it", case.path(1), 0, ALGEBRAIC)
