"""Section 9: beyond exponential families."""

from emverify.properties.regressions import concave_across_bounds

from emverify.strategies.logits import logit_cases
from emverify.testing import claim_test
from emverify.theorems.beyond import b1_scores, b2_convergence, b3_spare

test_prop_7 = claim_test(b1_scores.full_rank_scores, logit_cases())
test_thm_6 = claim_test(b2_convergence.accurate_converges, logit_cases(), explicit=[concave_across_bounds])
test_prop_8 = claim_test(b3_spare.spare_block, logit_cases(spare=True))
