"""Section 7.4, reason 4: a family that is not minimal."""

from itertools import pairwise

from emverify import instances
from emverify._core.numerics import CRITICALITY, LOCATED
from emverify.theorems import Claim, Evidence

fail_4 = Claim(
    "fail-4",
    "Section 7.4, reason 4",
    "holds",
    statement="Without minimality the spare part can diverge even with no constraint.",
    hypotheses="The complete family is not minimal.",
    establishes="With a statistic listed twice, iterates that alternate along (1, −1) each match the "
    "enumerated moments exactly, while θ₁ + θ₂ converges.",
    cannot="It needs a tie rule that alternates.",
)


@fail_4.example
def test_a_repeated_statistic(evidence: Evidence) -> None:
    """A count in {1, 2, 3} of 4 with T = (j, j): a whole line solves each M step."""
    path = instances.redundant().path(40)
    oracle = instances.rate_linear().oracle
    logits = path.sum(axis=1, keepdims=True)
    matched = [oracle.complete.mean(new) - oracle.conditional.mean(old) for old, new in pairwise(logits)]
    evidence.equal("each unconstrained M step's residual", matched, 0, CRITICALITY)
    evidence.equal("θ₁ − θ₂", path[:, 0] - path[:, 1], [2 * (-1) ** k for k in range(41)], LOCATED)
    evidence.equal("the last two iterates", path[-2:], [[-1, 1], [1, -1]], LOCATED)
