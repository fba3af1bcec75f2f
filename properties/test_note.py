"""The discrete note."""

from emverify.instances.note import one_symbol
from emverify.strategies.cases import Reception
from emverify.strategies.channel import one_symbol_receptions, receptions
from emverify.testing import claim_test
from emverify.theorems.note import n1_steps, n2_convergence, n3_stuck, n4_continuous

BESIDE_THE_ENDS = [
    lambda r=r: Reception(one_symbol(r), [-1]) for r in (-2.001, -1.999, -1.698, -1.697, 5.983, 5.984)
]

test_monotone = claim_test(n1_steps.monotone, receptions() | receptions(continuous=True))
test_q_decomposition = claim_test(n1_steps.q_decomposition, receptions())
test_posterior = claim_test(n1_steps.posterior, receptions())
test_continuous_theory = claim_test(n2_convergence.continuous_theory, receptions(continuous=True))
test_zangwill = claim_test(n2_convergence.global_convergence, receptions())
test_compact = claim_test(n2_convergence.compact, receptions())
test_stuck = claim_test(n3_stuck.stuck, receptions())
test_bpsk = claim_test(n3_stuck.bpsk, one_symbol_receptions(), explicit=BESIDE_THE_ENDS)
test_continuous = claim_test(n4_continuous.continuous, one_symbol_receptions(continuous=True))
