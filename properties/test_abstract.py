"""Section 6: the abstract convergence theorem, its lemmas and its rates."""

from emverify.properties.published import REAL
from hypothesis import strategies as st

from emverify.strategies.constructed import prescribed_rates
from emverify.strategies.exponential import CONVEX, problems
from emverify.strategies.schemes import inexact_steps, powers, quadratics, step_sizes, with_options
from emverify.testing import claim_test
from emverify.theorems.abstract.a1_convergence import rem_11_2, thm_1, thm_1_cond_c
from emverify.theorems.abstract.a2_bounds import lemma_6, lemma_7, lemma_8
from emverify.theorems.abstract.a3_rates import cor_2, cor_2_constant, rem_12
from emverify.theorems.abstract.a4_path_length import cor_3, cor_3_refined

SCHEMES = problems(constraints=CONVEX, fibre_dimension="positive") | quadratics(partial=True, general=True)
FINITE = problems(families=["finite"], constraints=["box"], fibre_dimension="positive")
SIZES = step_sizes()

test_thm_1 = claim_test(
    thm_1, with_options(SCHEMES, step_sizes=SIZES, inexact=inexact_steps()), explicit=REAL, quota=True
)
test_thm_1_cond_c = claim_test(
    thm_1_cond_c,
    with_options(quadratics(partial=True), step_sizes=st.just(4.0), inexact=inexact_steps(conditions="c")),
)
test_rem_11_2 = claim_test(rem_11_2, with_options(quadratics(), step_sizes=SIZES))
test_lemma_6 = claim_test(lemma_6, FINITE)
test_lemma_7 = claim_test(lemma_7, FINITE)
test_lemma_8 = claim_test(lemma_8, FINITE)
test_cor_2 = claim_test(cor_2, prescribed_rates(), quota=True)
test_cor_2_constant = claim_test(cor_2_constant, with_options(quadratics(dimensions=[1]), step_sizes=SIZES))
test_rem_12 = claim_test(rem_12, quadratics(singular=True))
test_cor_3 = claim_test(cor_3, with_options(quadratics(partial=True), step_sizes=SIZES))
test_cor_3_refined = claim_test(cor_3_refined, powers())
