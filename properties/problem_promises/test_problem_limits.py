"""The limits that the manual states for a problem."""

# The constructors take lists and numbers, but are annotated with the arrays that they store.
# mypy: disable-error-code="arg-type"

import numpy as np

from emverify._core.numerics import Array
from emverify.families import Finite, FullGaussian, Gaussian
from emverify.missing import Hidden, Linear
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence
from emverify.theorems.assertions.refusals import assert_states_limit, refusal

problem_limits = Claim(
    "problem-limits",
    "emverify.Problem",
    "holds",
    statement="A family or a data set past a stated limit is refused, with its size and the limit. So are "
    "normal data far from zero, with the shift that would mend them, and data that no outcome fits.",
    hypotheses="None.",
    establishes="That, just past each limit. Limits on values are tried from both sides.",
    cannot="A job just within a limit of size takes too long to be run here.",
)

ENTRIES, PRODUCTS = 5 * 10**7, 5 * 10**9


def _distinct_gaps(count: int, width: int) -> Array:
    """Rows of zeros, whose gaps spell their numbers in binary."""
    digits = np.unpackbits(np.arange(count, dtype="<u2")[:, None].view(np.uint8), axis=1, bitorder="little")
    return np.where(np.pad(digits, ((0, 0), (0, width - digits.shape[1]))), np.nan, 0)


@problem_limits.example
def test_families(evidence: Evidence) -> None:
    """A finite family has at most 10⁷ outcomes, and 5·10⁹/dimension². Any has at most 1,000 dimensions."""
    for what, shape, size, limit in (
        ("outcomes", (10**7 + 1, 1), 10**7 + 1, 10**7),
        ("products", (5001, 1000), 5001 * 1000**2, PRODUCTS),
        ("dimensions", (1, 1001), 1001, 1000),
    ):
        assert_states_limit(what, refusal(Finite, np.broadcast_to(0.0, shape)), size, limit, evidence)
    assert_states_limit("dimensions", refusal(FullGaussian, 44), 44 + 990, 1000, evidence)
    assert_states_limit("dimensions", refusal(FullGaussian, 45, True), 1035, 1000, evidence)


@problem_limits.example
def test_data(evidence: Evidence) -> None:
    """The work of an E step is limited: by the outcomes that fit each row, or by the patterns of gaps."""
    tall = Linear(np.ones((1000, 1)), np.zeros(1000))
    message = refusal(tall.condition, Finite(np.zeros(50_001)))
    assert_states_limit("images", message, 1000 * 50_001, ENTRIES, evidence)
    # Each row fits the 50 outcomes at zero, and not the last one.
    family = Finite(np.vstack([np.zeros((50, 1000)), np.ones(1000)]))
    message = refusal(Linear(np.eye(16, 1000), _distinct_gaps(101, 16)).condition, family)
    assert_states_limit("pairs", message, 101 * 50, PRODUCTS // 1000**2, evidence)
    for normal, width, limit in (
        (Gaussian(np.eye(250)), 250, ENTRIES // 250**2),
        (FullGaussian(43), 43, 10**9 // 989**2),
    ):
        message = refusal(Hidden(np.tile(_distinct_gaps(limit + 1, width), (2, 1))).condition, normal)
        assert_states_limit("patterns", message, limit + 1, limit, evidence)


@problem_limits.for_all(SEEDS, fraction=0.05)
def test_limits_on_values(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    known, sign = Gaussian(np.diag(rng.uniform(1, 9, 2))), rng.choice([-1, 1])
    units, deviation = 2.0 ** rng.integers(-10, 11, 2), 2 * np.sqrt(known.covariance[0, 0])
    for ratio in 0.9, 1.1:
        centre = sign * ratio * 1e4
        pair = Hidden(np.array([[0, centre - 1], [1, centre + 1]]) * units)
        # One value has no spread of its own, so with a known covariance the deviation counts.
        lone = Linear([[2, 0]], [[centre * deviation]])
        for data, family, shift in (pair, FullGaussian(2), units[1]), (lone, known, deviation):
            message = refusal(data.condition, family)
            evidence.that("data are refused just past 10,000 spreads", bool(message) == (ratio > 1))
            evidence.that("the shift is given", not message or f" {centre * shift:.9g} " in message)
        faint = Linear([[1, 0], [0, 1e-50 / ratio]], [0, 0])
        evidence.that(
            "a row is refused just below 1e-50", bool(refusal(faint.condition, known)) == (ratio > 1)
        )
    corners = Finite(np.eye(3) * units[0])
    for row in [1, 1, np.nan], [0, 0, 0], [np.nan, np.nan, 1 + 1e-6]:
        impossible = Hidden(np.array([[1, 0, 0], row]) * units[0])
        evidence.that(
            "a row that no outcome fits is named", " row 1 " in refusal(impossible.condition, corners)
        )
