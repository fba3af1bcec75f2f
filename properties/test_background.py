"""Sections 2 and 3: proximal points, descent, and exponential families."""

from emverify.properties.published import REAL

from emverify.strategies.constructed import local_steps
from emverify.strategies.exponential import problems
from emverify.strategies.schemes import quadratics, step_sizes, with_options
from emverify.testing import claim_test
from emverify.theorems.background.b1_proximal_points import ppm_convex, rem_2
from emverify.theorems.background.b2_descent import em_local_step, em_monotone
from emverify.theorems.background.b3_families import lemma_1, lemma_2, rem_5

test_ppm_convex = claim_test(ppm_convex, with_options(quadratics(singular=True), step_sizes=step_sizes()))
test_rem_2 = claim_test(rem_2)
test_em_monotone = claim_test(em_monotone, problems(fibre_dimension="positive"), explicit=REAL, quota=True)
test_em_local_step = claim_test(em_local_step, local_steps())
test_lemma_1 = claim_test(lemma_1, problems(constraints=["box"], dimensions=range(2, 9)), explicit=REAL)
test_lemma_2 = claim_test(lemma_2, problems(constraints=["box"], dimensions=range(2, 9)), explicit=REAL)
test_rem_5 = claim_test(rem_5, problems(), explicit=REAL)
