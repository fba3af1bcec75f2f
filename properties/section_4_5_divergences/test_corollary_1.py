"""Corollary 1: the block form of the missing information."""

import numpy as np

from emverify import Problem, families, missing
from emverify._core.numerics import CRITICALITY
from emverify.instances import Case
from emverify.instances.exact import ExactCase
from emverify.oracles.exact import positive_definite
from emverify.properties.examples import EXACT_EXAMPLES, PUBLISHED
from emverify.strategies.exact import exact_cases
from emverify.strategies.exponential import problems
from emverify.theorems import Claim, Evidence
from emverify.theorems.assertions.exact import checked_missing_information, is_zero
from emverify.theorems.assertions.hypotheses import (
    count_if_both_parts,
    fibre_dimension,
    is_definite,
    require_interior_of_fibre,
    varying_directions,
)
from emverify.theorems.assertions.tolerances import rounding

corollary_1 = Claim(
    "cor-1",
    "Corollary 1",
    "holds",
    statement="In an orthonormal basis adapted to V, I_m is a definite block of size m bordered by zeros, "
    "at every θ.",
    hypotheses="The conditional distribution is an exponential family.",
    establishes="The library's m and P match an exact rank and span. At two parameters I_m vanishes on the "
    "spare directions and is definite on V.",
    cannot="Definiteness is seen at sampled parameters only.",
)


def distant_units() -> Case:
    """Two variances in V are 14 digits apart, so a basis that mixes them hides the smaller."""
    seen = missing.Sums(np.array([0, 1, 0]), np.array([[np.nan, 2.5], [2.5, 3.75], [3.25, 1]]))
    problem = Problem(families.Gamma(np.array([3, 2.5, 2])), seen)
    return Case(problem, -np.array([2.0**13, 1, 2.0**-11]), other=-np.array([2.0, 3, 2]))


@corollary_1.for_all(
    problems(constraints=["box"], fibre_dimension="partial"), examples=[*PUBLISHED, distant_units]
)
def test_missing_information_lives_on_v(case: Case, evidence: Evidence) -> None:
    seen = case.problem.observation
    evidence.that("m is the exact rank", seen.accurate.shape[1] == fibre_dimension(case))
    # Orthogonalising columns whose units differ by up to 1e5 loses that factor.
    evidence.equal("P", seen.projection, case.oracle.projection, CRITICALITY)
    basis = varying_directions(case.oracle.conditional)
    for theta in case.start, case.other:
        information = seen.conditional.information(theta)
        tolerance = rounding(case, theta).information
        evidence.equal("I_m on the spare directions", information @ seen.spare, 0, tolerance.max())
        require_interior_of_fibre(case, evidence, theta)
        evidence.that("I_m is definite on V", is_definite(basis.T @ information @ basis))
    count_if_both_parts(case, evidence)


@corollary_1.for_all(exact_cases(), examples=EXACT_EXAMPLES, exact=True)
def test_kernel_is_the_spare_space_exactly(case: ExactCase, evidence: Evidence) -> None:
    oracle = case.oracle
    basis = case.oracle.accurate
    for information in (
        checked_missing_information(case, evidence),
        oracle.average(lambda f: f.covariance(case.b.exact)),
    ):
        evidence.that("I_m vanishes on the spare space", is_zero(oracle.spare * information))
        evidence.that("I_m is definite on V", positive_definite(basis * information * basis.transpose()))
    evidence.that("the library's dimension of V", case.observation.accurate.shape[1] == basis.nrows())
