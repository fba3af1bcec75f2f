"""Fisher's identity and the linear rate."""

from emverify.properties.published import REAL

from emverify.strategies.exponential import problems
from emverify.testing import claim_test
from emverify.theorems.classical.scores import fisher_score, linear_rate

test_fisher_score = claim_test(fisher_score, problems(constraints=["box"]), explicit=REAL)
test_linear_rate = claim_test(
    linear_rate, problems(constraints=["none"], fibre_dimension="positive"), explicit=REAL
)
