"""Sections 4 and 5: divergences, missing information, and dimension reduction."""

from emverify.properties.published import REAL

from emverify.strategies.constructed import curved_fibres
from emverify.strategies.exponential import problems
from emverify.testing import claim_test
from emverify.theorems.divergences.d1_divergence import lemma_3, lemma_4, prop_1, prop_2
from emverify.theorems.divergences.d2_information import eq_18, lemma_5
from emverify.theorems.divergences.d3_reduction import cor_1, prop_3, rem_10

# These claims are about parameters, not runs, so the cheapest set will do.
ANY = problems(constraints=["box"])
WITH_MISSING = problems(constraints=["box"], fibre_dimension="positive")
WITH_BOTH_PARTS = problems(constraints=["box"], fibre_dimension="partial")

test_prop_1 = claim_test(prop_1, problems(fibre_dimension="positive"), explicit=REAL, quota=True)
test_prop_2 = claim_test(prop_2, ANY, explicit=REAL, quota=True)
test_lemma_3 = claim_test(lemma_3, ANY, explicit=REAL)
test_lemma_4 = claim_test(lemma_4, ANY, explicit=REAL)
test_eq_18 = claim_test(eq_18, WITH_MISSING, explicit=REAL)
test_lemma_5 = claim_test(lemma_5, WITH_MISSING, explicit=REAL)
test_prop_3 = claim_test(prop_3, WITH_BOTH_PARTS, explicit=REAL)
test_cor_1 = claim_test(cor_1, WITH_BOTH_PARTS, explicit=REAL)
test_rem_10 = claim_test(rem_10, curved_fibres())
