"""The limits that the manual states for detection, and the rounding that its input may have."""

import numpy as np

from emverify.channel import Channel, Detection, landscape, wrong_ranges
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence
from emverify.theorems.assertions.refusals import assert_states_limit, refusal

channel_limits = Claim(
    "channel-limits",
    "emverify.channel",
    "holds",
    statement="A job past a stated limit is refused, with its size and the limit. Input that is off by "
    "rounding alone is accepted in any units, and input that is off by more is not.",
    hypotheses="None.",
    establishes="That, just past each limit of size, and on both sides of each limit on values.",
    cannot="A job just within a limit of size takes too long to be run here.",
)

ENTRIES = 5 * 10**7


def _detection(samples: int, taps: int, symbols: int = 2) -> Detection:
    return Detection(np.broadcast_to(0.0, samples), Channel(np.ones(taps), 1, 1), np.arange(symbols))


@channel_limits.example
def test_sizes(evidence: Evidence) -> None:
    """The taps, the samples, the trellis and the enumerations each have their limit."""
    stack = np.ones((30_000, 100))
    for what, message, size, limit in (
        ("taps", refusal(Channel, np.ones(65), 1, 1), 65, 64),
        ("samples", refusal(_detection, ENTRIES // 4 + 1, 1), ENTRIES // 4 + 1, ENTRIES // 4),
        ("samples", refusal(_detection, ENTRIES // 25 + 1, 5), ENTRIES // 25 + 1, ENTRIES // 25),
        ("symbols", refusal(_detection, 1, 1, 2**16 + 1), 2**16 + 1, 2**16),
        ("states", refusal(_detection, 1, 18), 2**17, 2**16),
        ("branches", refusal(_detection, 1, 2, 4097), 4097**2, 2**24),
        ("samples of 65,536 states", refusal(_detection, 2**14 + 1, 17), 2**14 + 1, 2**14),
        ("entries", refusal(_detection(100, 17).surrogate, stack, stack[0]), 17 * stack.size, ENTRIES),
        ("symbols", refusal(wrong_ranges, Channel([1], 1, 1), 1, np.arange(33)), 33, 32),
    ):
        assert_states_limit(what, message, size, limit, evidence)
    for symbols, length in (2, 17), (3, 11), (1, 17):
        message = refusal(landscape, _detection(length, 1, symbols))
        evidence.that("too many sequences are refused, with the limit", "65,536" in message)


@channel_limits.for_all(SEEDS, fraction=0.05)
def test_values(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    symbol, variance = 2.0 ** rng.integers(-20, 21, 2)
    alphabet, angle = symbol * np.array([0, 1, -4]), rng.uniform(0, 2 * np.pi)
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    problem = Detection([0, 0], Channel([1], 1, symbol**2), alphabet)
    for ratio in 0.9, 1.1:
        off = ratio * 1e-12
        messages = {
            "a symbol off by 1e-6 of the largest": refusal(problem.loglik, [symbol, ratio * 4e-6 * symbol]),
            "an asymmetry of 1e-12": refusal(Channel, [1, 1], variance * np.array([[1, off], [0, 0.5]]), 1),
            "a variance that grows by 1e-12": refusal(
                Channel, [1, 1], variance, 1, np.sqrt(1 + off) * rotation
            ),
        }
        for preamble, peak in ([0, symbol], 4 * symbol), ([0, 8 * symbol], 8 * symbol):
            quiet = Channel([1, 1, 1], variance, peak**2 * 3 * variance / 1e12 / ratio)
            messages[f"fading of 120 dB after {preamble}"] = refusal(
                Detection, [0], quiet, alphabet, preamble
            )
        for limit, message in messages.items():
            evidence.that(f"input is refused just past {limit}", bool(message) == (ratio > 1))
