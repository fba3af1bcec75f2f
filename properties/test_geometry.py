"""Section 8: alternating Bregman projections."""

import math

from emverify.instances.geometry import Reaching, trinomial
from emverify.instances.toys import hyperbola, toy
from emverify.strategies.exponential import CONVEX
from emverify.strategies.geometry import FINITE, amari_problems, crossings, split_problems, two_branches
from emverify.testing import claim_test
from emverify.theorems.geometry import g1_steps, g2_amari, g3_alternation, g4_remarks, g5_reach


def not_convex():
    """An indefinite Hessian, which is drawn only now and then."""
    return trinomial(start=(math.log(6), 0))


def hollow():
    """So is a datum on a branch's hollow side."""
    return Reaching(toy(hyperbola(), [1.5]), [0.25, math.hypot(1, 0.25)], reach=1)


test_right_projection = claim_test(g1_steps.right_projection, split_problems(constraints=["none"]))
test_two_steps = claim_test(g1_steps.two_steps, split_problems())
test_same_steps = claim_test(g2_amari.same_steps, split_problems())
test_unpredictability = claim_test(
    g2_amari.unpredictability, split_problems(kinds=FINITE, constraints=["none"])
)
test_alternation = claim_test(g3_alternation.alternation, amari_problems(), explicit=[not_convex])
test_attraction = claim_test(g3_alternation.alternation, crossings(), main=False)
test_flatness = claim_test(g4_remarks.flatness, split_problems(constraints=CONVEX) | crossings())
test_free_case = claim_test(g4_remarks.free_case, amari_problems(constraints=["none"]), explicit=[not_convex])
test_within_reach = claim_test(g5_reach.within_reach, two_branches(), explicit=[hollow])
