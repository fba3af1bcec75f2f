"""Exact mode: the identities of finite families, in rational and ball arithmetic."""

from emverify.instances.exact import ExactCase, ExactLine, exact_table, exact_trinomial
from emverify.strategies.exact import exact_cases
from emverify.testing import claim_test
from emverify.theorems.background import b2_descent, b3_families
from emverify.theorems.certified import enclosed, rational  # noqa: F401  (they register the exact checks)
from emverify.theorems.constrained import c1_accurate, c4_information
from emverify.theorems.divergences import d1_divergence, d2_information, d3_reduction


def corner():
    """Only a corner of the hull is seen, so that the M step leaves for infinity."""
    return ExactCase(
        [[5, 11, -3, -7], [0, -8, -8, 5], [11, -5, -8, 9], [2, 4, 2, 5], [9, -10, -1, 8]],
        [7, 7, 5, 3, 8],
        [1, 0, 2, 1, 1],
        [0, 0, 3],
        [937 / 716, 109 / 228, 307 / 942, 364 / 401],
        [1, 1, 1, 1],
    )


def exact_test(claim):
    return claim_test(claim, exact_cases(), explicit=[exact_table, exact_trinomial, corner], main=False)


test_em_monotone = exact_test(b2_descent.em_monotone)
test_lemma_2 = exact_test(b3_families.lemma_2)
test_prop_1 = exact_test(d1_divergence.prop_1)
test_prop_2 = exact_test(d1_divergence.prop_2)
test_lemma_3 = exact_test(d1_divergence.lemma_3)
test_eq_18 = exact_test(d2_information.eq_18)
test_lemma_5 = exact_test(d2_information.lemma_5)
test_prop_3 = exact_test(d3_reduction.prop_3)
test_cor_1 = exact_test(d3_reduction.cor_1)
test_eq_30 = exact_test(c4_information.eq_30)
test_prop_5 = exact_test(c4_information.prop_5)
test_krawczyk = claim_test(c1_accurate.thm_2, explicit=[lambda: ExactLine(exact_table(), [1, 1])], main=False)
