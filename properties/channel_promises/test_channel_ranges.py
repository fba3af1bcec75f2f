"""The samples at which EM misses the best symbol."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from hypothesis import strategies as st

from emverify._core.numerics import ALGEBRAIC, LOCATED, Array
from emverify.channel import Channel, wrong_ranges
from emverify.strategies.seeded import SeededDraws
from emverify.theorems import Claim, Evidence

channel_ranges = Claim(
    "channel-ranges",
    "emverify.channel.wrong_ranges",
    "holds",
    statement="For one real symbol, `wrong_ranges` gives the maximal intervals of the sample on which EM "
    "does not end at the most likely symbol.",
    hypotheses="A real channel and a real, finite alphabet.",
    establishes="Just inside and just outside each end, and on a grid of samples, EM by enumeration is "
    "wrong exactly within the intervals. They are the same in other units.",
    cannot="An interval that lies between two points of the grid could be left out unnoticed.",
    must_reach=("three or more symbols", "an unbounded range"),
)

GRID = np.sinh(np.linspace(-5.1, 5.3, 41))  # samples: dense near zero, and out to about 100


@dataclass(frozen=True)
class OneSymbol:
    """Independent taps with these means and variances. EM starts from the alphabet's first symbol."""

    means: list[float]
    variances: list[float]
    noise: float
    alphabet: list[int]
    preamble: list[float]
    unit: float
    """Another unit for the samples."""


@st.composite
def one_symbol_channels(draw: st.DrawFn) -> OneSymbol:
    draws = SeededDraws(draw)
    taps = draws.count(1, 3)
    alphabet = draw(st.sampled_from([[-1, 1], [0, 1], [1, 3, -1], [3, -3, -1, 1]]))
    variances = draws.integers(1, 8, taps) / 16
    return OneSymbol(
        draws.nonzero(2, taps).tolist(),
        variances.tolist(),
        draws.choice([1, 1 / 4]),
        alphabet,
        draws.integers(-1, 1, taps - 1).tolist(),
        draws.choice([2.0**-40, 2.0**40]),
    )


EXAMPLES = (
    # The outermost crossing is nearer to zero than the noise's deviation, on each side in turn.
    partial(OneSymbol, [-1, 1], [0.3, 0.1], 0.25, [1, 0], [1], 2.0**40),
    partial(OneSymbol, [1, -1], [0.3, 0.1], 0.25, [1, 0], [1], 2.0**-40),
    # Two costs have opposite coefficients, which must not be taken to cancel.
    partial(OneSymbol, [-1, -1], [0.25, 0.25], 0.25, [0, 1], [-1], 2.0**40),
)


@channel_ranges.for_all(one_symbol_channels(), examples=EXAMPLES, fraction=0.15)
def test_em_is_wrong_exactly_on_the_ranges(case: OneSymbol, evidence: Evidence) -> None:
    channel = Channel(case.means, case.variances, case.noise)
    ranges = wrong_ranges(channel, case.alphabet[0], case.alphabet, case.preamble)
    ends = np.ravel(ranges)
    evidence.that("the ranges are in order, and apart", (np.diff(ends) > 0).all())
    finite = ends[np.isfinite(ends)]
    beside = LOCATED * (1 + np.abs(finite))
    samples = np.concatenate([GRID, finite - beside, finite + beside])
    inside = np.searchsorted(ends, samples) % 2 == 1
    evidence.that(
        "EM is wrong inside them, and only there", np.array_equal(_em_is_wrong(case, samples), inside)
    )
    unit = case.unit
    rescaled = Channel(unit * channel.mean, unit**2 * channel.covariance, unit**2 * case.noise)
    same = np.ravel(wrong_ranges(rescaled, case.alphabet[0], case.alphabet, case.preamble)) / unit
    evidence.that("as many ranges in other units", len(same) == len(ends))
    evidence.equal("the same ranges", np.arctan(same), np.arctan(ends), LOCATED)
    evidence.reached("three or more symbols", len(case.alphabet) > 2)
    evidence.reached("an unbounded range", np.isinf(ends).any())


def _em_is_wrong(case: OneSymbol, samples: Array) -> Array:
    """At each sample, from the note's equations 17 to 19. Rows are symbols."""
    windows = np.array([[symbol, *case.preamble[::-1]] for symbol in case.alphabet], float)
    covariances = windows * case.variances @ windows.T
    variances = case.noise + covariances.diagonal()[:, None]
    errors = samples - (windows @ case.means)[:, None]
    columns = np.arange(len(samples))
    current = np.zeros(len(samples), int)
    for _ in case.alphabet:
        gains = covariances[:, current] / variances[current, 0]
        expected = (
            (errors - gains * errors[current, columns]) ** 2 + variances - gains * covariances[:, current]
        )
        improves = expected.min(axis=0) < expected[current, columns] * (1 - ALGEBRAIC)
        current = np.where(improves, expected.argmin(axis=0), current)
    costs = errors**2 / variances + np.log(variances)
    return costs[current, columns] - costs.min(axis=0) > ALGEBRAIC * (1 + np.abs(costs.min(axis=0)))
