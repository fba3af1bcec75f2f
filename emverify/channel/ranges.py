"""For one real symbol: the received values at which EM misses the maximum of the likelihood."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from emverify._core.numerics import ALGEBRAIC, Array, scaled
from emverify._core.validation import check_size, check_type
from emverify._solver.solve import solve
from emverify.channel.detection import BPSK, Detection
from emverify.channel.fading import Channel, Taps, condition
from emverify.channel.signals import signal, windows

MAX_SYMBOLS = 32  # the breakpoints grow as the cube of the alphabet


def wrong_ranges(
    channel: Channel, start: float, alphabet: Any = BPSK, preamble: Any = None
) -> list[tuple[float, float]]:
    """The open intervals of the sample r on which EM from the symbol `start` does not end at the best one.

    There is one real sample and one symbol. `alphabet` and `preamble` are as in `Detection`.
    """
    real = check_type("channel", channel, Channel, "a Channel").dtype.kind != "c"
    if not real or alphabet is None or signal("alphabet", alphabet).dtype.kind == "c":
        raise ValueError("wrong_ranges needs a real channel and a real, finite alphabet")
    template = Detection([0.0], channel, alphabet, preamble)
    check_size("alphabet", len(template.alphabet), MAX_SYMBOLS, "symbols")
    # EM and MAP decide by comparing quadratics in r, so one run settles all r between two crossings.
    pairs = (pair for costs in _quadratics(template) for pair in itertools.combinations(costs, 2))
    ends = [-math.inf]
    for crossing in sorted(root for pair in pairs for root in _crossings(*pair)):
        if crossing - ends[-1] > ALGEBRAIC * (abs(crossing) + math.sqrt(channel.noise)):
            ends.append(crossing)
    found: list[tuple[float, float]] = []
    for low, high in itertools.pairwise([*ends, math.inf]):
        problem = Detection([_inside(low, high, math.sqrt(channel.noise))], channel, alphabet, preamble)
        best = problem.loglik(problem.first_guess())
        if solve(problem, [start]).loglik < best - scaled(ALGEBRAIC, best):
            found.append((found.pop()[0] if found and found[-1][1] == low else low, high))
    return found


def _quadratics(problem: Detection) -> Iterator[Array]:
    """Coefficients of r², r and 1 for each symbol: of the MAP cost, then of each symbol's surrogate."""
    channel = problem.channel
    rows = windows(problem.alphabet[:, None], problem.preamble)[:, 0]
    centre = rows @ channel.mean
    variance = channel.noise + np.einsum("ai,ij,aj->a", rows, channel.covariance, rows)
    yield np.c_[1 / variance, -2 * centre / variance, centre**2 / variance + np.log(variance)]
    # The posterior mean is affine in r: its slope is the mean for a centred prior and r = 1.
    zeros, ones = np.zeros(len(rows)), np.ones(len(rows))
    centred = Taps(np.zeros(channel.taps), channel.covariance)
    _, at_zero = condition(Taps(channel.mean, channel.covariance), rows, zeros, channel.noise)
    _, slopes = condition(centred, rows, ones, channel.noise)
    for mean, covariance, slope in zip(*at_zero, slopes.means, strict=True):
        tilt = 1 - rows @ slope
        yield np.c_[tilt**2, -2 * tilt * (rows @ mean), Taps(mean, covariance).squared_errors(rows, zeros)]


def _crossings(first: Array, second: Array) -> list[float]:
    # A coefficient that cancels must vanish exactly, or rounding would invent a crossing far out.
    a, b, c = np.where(np.abs(first - second) > ALGEBRAIC * np.abs(first), first - second, 0).tolist()
    if a == 0:
        return [-c / b] if b else []
    if b * b < 4 * a * c:
        return []
    half = -(b + math.copysign(math.sqrt(b * b - 4 * a * c), b)) / 2
    return [half / a, c / half] if half else [0.0]


def _inside(low: float, high: float, unit: float) -> float:
    if math.isinf(low):
        return 0.0 if math.isinf(high) else high - abs(high) - unit
    return low + abs(low) + unit if math.isinf(high) else (low + high) / 2
