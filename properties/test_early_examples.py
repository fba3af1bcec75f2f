"""Examples 1 to 4."""

from emverify.strategies.geometry import pair_starts, split_problems
from emverify.testing import claim_test
from emverify.theorems.examples import e1_hidden_coordinates, e2_domains, e3_normal_pair, e4_em_differs

test_hidden_coordinates = claim_test(
    e1_hidden_coordinates.hidden_coordinates, split_problems(constraints=["none"])
)
test_domains = claim_test(e2_domains.domains, split_problems(constraints=["none"]))
test_curved = claim_test(e3_normal_pair.curved, pair_starts())
test_unconstrained = claim_test(e3_normal_pair.unconstrained, pair_starts())
test_differs = claim_test(e4_em_differs.differs, pair_starts())
test_remedy = claim_test(e4_em_differs.remedy, pair_starts())
