"""The Hessian that a large family keeps: when it is kept, when it is formed again, and when a step ends."""

from typing import TYPE_CHECKING
from unittest import mock

import numpy as np
from hypothesis import strategies as st

from emverify._core.numerics import CRITICALITY, Array
from emverify._solver.methods.scheme import Scheme
from emverify._solver.solve import solve
from emverify.properties.solver_promises.large_tables import DIMENSION, LargeTable
from emverify.smooth.finite import FiniteSum
from emverify.smooth.minimise import Region
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence

if TYPE_CHECKING:
    from emverify.smooth.secant import SecantDescent

solver_secant = Claim(
    "solver-secant",
    "emverify.solve",
    "holds",
    statement="A large family keeps its Hessian through any schedule of step sizes, and forms it again only "
    "once the run rests away from where it was formed. An M step ends as soon as its residual is known to "
    "be small, and gives up after thirty passes.",
    hypotheses="The family is finite, and there is no constraint.",
    establishes="That, against direct sums and by counting the passes, on both sides of each threshold.",
    cannot="It says nothing of the time that a pass takes.",
)

TABLES = st.builds(LargeTable, SEEDS)


def _descent(table: LargeTable) -> "SecantDescent":
    from emverify.smooth.secant import SecantDescent

    groups = table.problem().conditional.finite_sum
    assert groups is not None
    return SecantDescent(groups._replace(complete=1.0, conditional=0.0), *Region.everywhere(DIMENSION), True)


def _of_length(length: float, metric: Array) -> Array:
    direction = np.cos(np.arange(DIMENSION))
    return direction * length / np.sqrt(direction @ metric @ direction)


@solver_secant.for_all(
    TABLES,
    examples=[
        # After the shortest step, the secants' correction to its Hessian is larger than the next Hessian.
        lambda: LargeTable(10311680),
        # In the shortest step, rounding along the spare part hides a residual along the rest.
        lambda: LargeTable(55),
    ],
    fraction=0.01,
)
def test_a_schedule_of_step_sizes(table: LargeTable, evidence: Evidence) -> None:
    """Only a step so long that it magnifies rounding is left to Newton's method."""
    sizes, origin = np.array([0.5, 1.5, 1e-4, 0.8, 2e3, 1.2]), np.zeros(DIMENSION)
    with mock.patch.object(Scheme, "advance", autospec=True, side_effect=Scheme.advance) as general:
        run = solve(table.problem(), origin, max_iter=6, tol=0, keep_path=True, step_sizes=sizes.tolist())
    starts = [call.args[1] for call in general.call_args_list]
    evidence.that("only the longest step is a general one", np.array_equal(starts, np.array(run.path)[4:5]))
    _, p, filled = (np.array(part) for part in zip(*map(table.sums, np.array(run.path)), strict=True))
    gradients = (p[1:] - filled[1:] + np.diff(filled, axis=0) / sizes[:, None]) @ table.data[0]
    evidence.equal("each step's residual", gradients, 0, CRITICALITY)
    descent, (complete, missing) = _descent(table), table.informations(origin)
    descent.reweight(descent.function._replace(conditional=3.0), origin)
    evidence.equal("the Hessian for another step size", descent.hessian, complete + 3 * missing)


@solver_secant.for_all(TABLES, fraction=0.01)
def test_when_an_m_step_ends(table: LargeTable, evidence: Evidence) -> None:
    """The residual is at most a step's length times the root of the Hessian's largest row sum."""
    origin = np.zeros(DIMENSION)
    mean, hessian = table.sums(origin)[1] @ table.data[0], table.informations(origin)[0]
    longest = CRITICALITY / 2 / np.sqrt(max(np.abs(hessian).sum(axis=1).max(), 1))
    for ratio, passes in (0.9, 1), (1.1, 2):
        descent = _descent(table)
        descent(origin, mean + hessian @ _of_length(ratio * longest, hessian))
        evidence.that("a step is checked just if it may leave half of 1e-10", descent.passes == passes)
    descent = _descent(table)
    end = descent(origin, mean + 100)
    evidence.that("a mean outside the hull is given up", np.isnan(end).all())
    evidence.at_most("the passes before that", descent.passes, 30 + 9, 0.5)  # a line search may be under way


@solver_secant.for_all(TABLES, fraction=0.01)
def test_when_a_hessian_is_formed(table: LargeTable, evidence: Evidence) -> None:
    """After a pass for each dimension, at a step that is 0.03 of the way from where it was last formed."""
    hessian = table.informations(np.zeros(DIMENSION))[0]
    for ratio in 0.8, 1.25:
        descent, end = _descent(table), 0.1 * (1 + 0.03 * ratio)
        descent.reweight(descent.function, np.zeros(DIMENSION))
        for length in *np.linspace(0, 0.01, DIMENSION + 1), 0.1, end:
            descent._taylor(_of_length(length, hessian))
        evidence.that("it is formed just if the run rests", descent.formed_at.any() == (ratio < 1))


@solver_secant.example
def test_which_families_are_large(evidence: Evidence) -> None:
    """Those whose Hessian takes over 300,000 products, of which each one within a group counts twice."""
    for outcomes, members, is_large in (
        (3000, 0, False),
        (3001, 0, True),
        (1000, 1000, False),
        (999, 1001, True),
    ):
        function = FiniteSum(np.empty((10, outcomes)), np.empty((2, members), np.intp), conditional=1.0)
        evidence.that(f"{outcomes} outcomes, {members} in groups", function.is_large == is_large)
