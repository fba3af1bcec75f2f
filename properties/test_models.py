"""The claims that apply to the models for real data."""

from emverify.strategies.models import model_cases
from emverify.testing import claim_test
from emverify.theorems.background import b2_descent
from emverify.theorems.classical import scores
from emverify.theorems.constrained import c1_accurate, c4_information
from emverify.theorems.divergences import d1_divergence
from emverify.theorems.fitted import limits, steps  # noqa: F401  (they register the checks of models)

test_em_monotone = claim_test(b2_descent.em_monotone, model_cases(), main=False)
test_prop_1 = claim_test(d1_divergence.prop_1, model_cases(), main=False)
test_eq_30 = claim_test(c4_information.eq_30, model_cases(), main=False)
test_thm_2 = claim_test(c1_accurate.thm_2, model_cases(), main=False)
test_fisher_score = claim_test(scores.fisher_score, model_cases(), main=False)
test_linear_rate = claim_test(scores.linear_rate, model_cases(), main=False)
