"""Section 7: EM for constrained exponential families, and why it fails."""

from emverify.properties.published import REAL
from emverify.properties.regressions import long_first_step
from hypothesis import strategies as st

from emverify.strategies.constructed import lipschitz_graphs, near_the_edge, prescribed_rates, tied_branches
from emverify.strategies.exponential import CONVEX, problems
from emverify.strategies.schemes import step_sizes, with_options
from emverify.testing import claim_test
from emverify.theorems.constrained.c1_accurate import cor_4, rem_13, thm_2
from emverify.theorems.constrained.c2_boundary import rem_14_4, rem_15, sec_7_1
from emverify.theorems.constrained.c3_slices import prop_4, rem_16
from emverify.theorems.constrained.c4_information import eq_30, prop_5
from emverify.theorems.constrained.c5_spare import cor_5, rem_17, rem_17_3, thm_3
from emverify.theorems.constrained.c6_penalty import thm_4
from emverify.theorems.constrained.c7_definable import rem_18, sec_7_3
from emverify.theorems.constrained.c8_failures import fail_1, fail_2, fail_3, fail_4, rem_19

WITH_MISSING = problems(constraints=["box"], fibre_dimension="positive")
WITH_BOTH_PARTS = problems(fibre_dimension="partial")
# Long steps stay provably global where f is convex, or where the set is finite.
LONG_STEPS = problems(families=["gaussian"], maps=["hidden", "linear", "sums"]) | problems(
    constraints=["points"]
)
OTHER_STEPS = with_options(problems(), step_sizes=step_sizes(largest=1)) | with_options(
    LONG_STEPS, step_sizes=step_sizes()
)

MOSTLY_RANDOM = st.integers(0, 7).flatmap(lambda k: tied_branches() if k == 7 else WITH_BOTH_PARTS)

test_thm_2 = claim_test(thm_2, WITH_BOTH_PARTS, explicit=REAL, quota=True)
test_rem_13 = claim_test(rem_13, OTHER_STEPS, explicit=[long_first_step])
test_cor_4 = claim_test(cor_4, problems(fibre_dimension="full"), explicit=REAL)
test_sec_7_1 = claim_test(sec_7_1, near_the_edge())
test_rem_14_4 = claim_test(rem_14_4)
test_rem_15 = claim_test(rem_15, problems(constraints=["none", "box", "affine", "polytope", "points"]))
test_prop_4 = claim_test(
    prop_4, problems(constraints=["none", "box", "ball", "polytope", "union"], fibre_dimension="partial")
)
test_rem_16 = claim_test(rem_16, tied_branches())
test_eq_30 = claim_test(eq_30, WITH_MISSING, explicit=REAL, quota=True)
test_prop_5 = claim_test(prop_5, problems(constraints=["box"], fibre_dimension="partial"))
test_thm_3 = claim_test(thm_3, problems(constraints=CONVEX, fibre_dimension="partial"), explicit=REAL)
test_cor_5 = claim_test(cor_5, lipschitz_graphs())
test_rem_17 = claim_test(rem_17, problems(constraints=["points"]))
test_rem_17_3 = claim_test(rem_17_3, lipschitz_graphs())
test_thm_4 = claim_test(thm_4, with_options(MOSTLY_RANDOM, spare_penalty=step_sizes(smallest=4, largest=64)))
test_sec_7_3 = claim_test(sec_7_3, WITH_MISSING, explicit=REAL)
test_rem_18 = claim_test(rem_18, prescribed_rates(with_spare_part=True))
test_fail_1 = claim_test(fail_1)
test_fail_2 = claim_test(fail_2)
test_fail_3 = claim_test(fail_3)
test_fail_4 = claim_test(fail_4)
test_rem_19 = claim_test(rem_19)
