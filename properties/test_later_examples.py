"""Section 10: Examples 5 to 7."""

from functools import partial

from emverify.instances.graphs import QuarticObjective, SquareGraph
from emverify.strategies.projections import arcs, quartic_objectives, square_graphs
from emverify.testing import claim_test
from emverify.theorems.examples import e5_gap_pairs, e6_mexican_hat, e7_proximal_points

TWO_VALLEYS = partial(SquareGraph, (1, 0.125, -1), lift=0, x=0.25)
# The global step leaves the nearer well, in which a local one would stay.
OVER_THE_HILL = partial(QuarticObjective, (-2, 0, 1), line=(1, 0.5), step_size=4, x=1.25)

test_ex_5 = claim_test(e5_gap_pairs.gap_pair, arcs())
test_ex_6 = claim_test(e6_mexican_hat.hat)
test_eq_36 = claim_test(e6_mexican_hat.projection_equation, square_graphs(), explicit=[TWO_VALLEYS])
test_ex_7 = claim_test(e7_proximal_points.proximal_is_em, quartic_objectives(), explicit=[OVER_THE_HILL])
