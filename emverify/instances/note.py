"""The discrete note's example: one symbol, three taps."""

from typing import Any

from emverify.channel import BPSK, Channel, Detection
from emverify.channel.signals import signal


def one_symbol(received: complex, alphabet: Any = BPSK) -> Detection:
    """The discrete note's example, as a `channel.Detection`.

    One sample through taps of mean 1 and variance 0.05, in noise of variance 0.3, after two symbols −1.
    From the start [−1] and with `received` = −1.8, EM never moves, although +1 is more likely.
    """
    return Detection(signal("received", received, ())[None], _CHANNEL, alphabet, preamble=[-1, -1])


_CHANNEL = Channel(mean=[1, 1, 1], covariance=0.05, noise=0.3)
