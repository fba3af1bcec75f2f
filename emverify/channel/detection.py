"""Maximum-likelihood detection of a symbol sequence, as a problem for `emverify.solve`."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from emverify._core.errors import InputError
from emverify._core.limits import MAX_ENTRIES
from emverify._core.numerics import ALGEBRAIC, Array
from emverify._core.validation import check_size, check_type, require, set_frozen
from emverify._solver.capabilities import Capabilities
from emverify._solver.loop import Method, Run
from emverify.channel.fading import Channel, Taps
from emverify.channel.maximise import least_squares, search_trellis
from emverify.channel.signals import Signal, power, signal, windows
from emverify.constraints import Unconstrained

BPSK = (-1.0, 1.0)
"""The two real symbols of binary phase-shift keying."""
QPSK = tuple(complex(real, imaginary) / math.sqrt(2) for real in (-1, 1) for imaginary in (-1, 1))
"""The four complex symbols of quadrature phase-shift keying, of modulus 1."""

MAX_STATES = 2**16
MAX_BRANCHES = 2**24  # states times symbols, which one sample takes
MAX_SURVIVORS = 2**30  # states times samples, at two bytes each
MAX_FADING = 1e12  # the signal's variance over the noise's: rounding then costs 1e-4 of the noise
SYMBOL_TOLERANCE = 1e-6  # relative, so that a symbol given in single precision is still recognised


@dataclass(frozen=True, eq=False)
class Detection:
    """Maximum-likelihood detection of the symbols that were sent. The channel's taps are the hidden data.

    Run it with `emverify.solve(problem, problem.first_guess())`.

    Parameters
    ----------
    received : array_like
        One sample for each unknown symbol. If its dtype is complex, then taps, noise and continuous symbols
        are circular complex. Otherwise all are real.
    channel : Channel
        The distribution of the taps and the noise.
    alphabet : array_like or None, default BPSK
        The values that a symbol may take, or None for continuous symbols.
    preamble : array_like, optional
        The known symbols sent before the first, oldest first: one fewer than the taps. By default zeros.
    """

    received: Any
    channel: Channel
    alphabet: Any = BPSK
    preamble: Any = None

    def __post_init__(self) -> None:
        check_type("channel", self.channel, Channel, "a Channel")
        set_frozen(
            self,
            received=self.channel.checked_signal("received", self.received),
            alphabet=None if self.alphabet is None else signal("alphabet", self.alphabet, (None,)),
            preamble=self.channel.checked_preamble(self.preamble),
        )
        self._match_field("channel", self.channel.dtype)
        self._match_field("preamble", self.preamble.dtype)
        if self.alphabet is not None:
            self._match_field("alphabet", self.alphabet.dtype)
            self._check_trellis()
            self._check_noise()

    @property
    def weight(self) -> float:
        # What one unit of cost is in log-likelihood: a complex sample counts as two real ones.
        return 1.0 if self.received.dtype.kind == "c" else 0.5

    @property
    def count(self) -> int:
        return len(self.received)

    @property
    def capabilities(self) -> Capabilities:
        if self.alphabet is None and self.received.dtype.kind != "c":
            return Capabilities(count=self.count, constraint=Unconstrained(self.count))
        return Capabilities(
            count=self.count,
            acceleration_needs="symbols that are real and continuous",
            neighbours=None if self.alphabet is None else self._promising_neighbours,
        )

    def _promising_neighbours(self, symbols: Signal) -> list[Signal]:
        """The best change of one symbol, and then as many good changes at once as share no sample."""
        from emverify.channel.neighbours import better_neighbours  # which imports this module

        changes = better_neighbours(self, symbols)
        if not changes:
            return []
        single, several = self.checked("symbols", symbols), self.checked("symbols", symbols)
        single[changes[0].position] = changes[0].symbol
        is_affected = np.zeros(self.count, bool)
        for position, symbol, _ in changes:
            samples = slice(position, position + self.channel.taps)
            if not is_affected[samples].any():
                several[position] = symbol
                is_affected[samples] = True
        return [single, several]

    def loglik(self, symbols: Any) -> float:
        """The log-density of the received samples if `symbols` were sent, with the taps integrated out."""
        return self.e_step(self.checked("symbols", symbols))[0]

    def posterior(self, symbols: Any) -> Taps:
        """The distribution of the taps at each time, given all samples, if `symbols` were sent."""
        return self.e_step(self.checked("symbols", symbols))[1]

    def surrogate(self, symbols: Any, given: Any) -> Any:
        """The expected squared error that an M step from `given` minimises.

        `symbols` is one sequence, or a stack of them as rows. Up to a constant, Q(symbols | given) is minus
        this error over the noise, and half of that for real samples.
        """
        stack = signal("symbols", symbols)
        self._match_field("symbols", stack.dtype)
        if stack.shape[-1:] != self.received.shape:
            raise InputError(f"must have rows of length {self.count}, not shape {stack.shape}", "symbols")
        check_size("symbols", stack.size * self.channel.taps, MAX_ENTRIES, "entries times taps")
        return self._squared_errors(self.e_step(self.checked("given", given))[1], stack).sum(axis=-1)

    def first_guess(self) -> Signal:
        """A start: the best sequence if the taps were independent over time, so the maximum if they are.

        For continuous symbols it is the least-squares fit under the taps' prior.
        """
        channel, length = self.channel, len(self.received)
        prior = Taps(channel.mean[None], channel.covariance[None])
        if self.alphabet is not None:
            return search_trellis(prior, self.received, self.alphabet, self.preamble, channel.noise)[0]
        repeated = Taps(*(np.repeat(part, length, axis=0) for part in prior))
        return self.m_step(np.zeros_like(self.received), repeated)[0]

    def begin(self, start: Any, /) -> tuple[Method, Signal]:
        return _EM(self), self.checked("start", start)

    def checked(self, name: str, symbols: Any) -> Signal:
        # A copy of `symbols`, each replaced by the alphabet's exact value.
        given = signal(name, symbols, self.received.shape)
        self._match_field(name, given.dtype)
        if self.alphabet is None:
            return given.astype(self.received.dtype)
        nearest = np.empty(len(given), self.alphabet.dtype)
        gap = np.full(len(given), np.inf)
        for symbol in self.alphabet:
            distance = np.abs(given - symbol)
            nearest[distance < gap] = symbol
            gap = np.minimum(gap, distance)
        require(
            name, given, gap <= SYMBOL_TOLERANCE * np.abs(self.alphabet).max(), "must come from the alphabet"
        )
        return nearest

    def e_step(self, symbols: Signal) -> tuple[float, Taps]:
        # The log-likelihood and the posterior from one pass. `symbols` is not checked.
        costs, posterior = self.channel.infer(windows(symbols, self.preamble), self.received)
        return -self.weight * (float(costs.sum()) + len(costs) * math.log(math.pi / self.weight)), posterior

    def m_step(self, symbols: Signal, posterior: Taps) -> tuple[Signal, bool]:
        # The next iterate, and whether it was chosen among ties. It stays put if `symbols` is among them.
        if self.alphabet is None:
            return least_squares(posterior, self.received, symbols, windows(symbols, self.preamble)), False
        best, tie = search_trellis(posterior, self.received, self.alphabet, self.preamble)
        if tie:
            old, new = self._squared_errors(posterior, np.array([symbols, best]))
            if (old - new).sum() <= ALGEBRAIC * old[old != new].sum():
                return symbols.copy(), True
        return best, tie

    def _squared_errors(self, posterior: Taps, symbols: Signal) -> Array:
        return posterior.squared_errors(windows(symbols, self.preamble), self.received)

    def _match_field(self, name: str, dtype: np.dtype[Any]) -> None:
        if dtype.kind == "c" and self.received.dtype.kind != "c":
            raise InputError("is complex, so received must be too, but its dtype is real", name)

    def _check_trellis(self) -> None:
        size, taps, length = len(self.alphabet), self.channel.taps, len(self.received)
        check_size("alphabet", size, MAX_STATES, "symbols")
        if len(set(self.alphabet.tolist())) < size:
            raise InputError("must not repeat a symbol", "alphabet")
        states = size ** (taps - 1)
        name = f"an alphabet of {size} symbols with a channel of {taps} taps"
        check_size(name, states, MAX_STATES, "trellis states")
        check_size(name, states * size, MAX_BRANCHES, "trellis branches")
        if states * length > MAX_SURVIVORS:
            raise ValueError(
                f"received has {length:,} samples, and the limit is {MAX_SURVIVORS // states:,} "
                f"with {states:,} trellis states; detect it in blocks"
            )

    def _check_noise(self) -> None:
        peak = max(power(self.alphabet).max(), power(self.preamble).max(initial=0))
        least = peak * self.channel.covariance.trace().real / MAX_FADING
        if self.channel.noise < least:
            raise ValueError(
                f"noise must be at least {least:.3g}, 120 dB below the variance that the channel gives the "
                f"alphabet and the preamble, or rounding swamps it; it is {self.channel.noise:.3g}"
            )


def require_alphabet(problem: Detection) -> None:
    if check_type("problem", problem, Detection, "a Detection").alphabet is None:
        raise InputError("must have an alphabet: continuous symbols cannot be listed", "problem")


class _EM:
    """One run's view of a `Detection`."""

    def __init__(self, problem: Detection) -> None:
        self.problem = problem
        self.evaluate = problem.e_step
        self.tied: list[bool] = []
        channel = problem.channel
        # The size of a symbol that arrives as strong as the noise.
        self.unit = math.sqrt(channel.noise / (power(channel.mean).sum() + channel.covariance.trace().real))

    def advance(self, symbols: Signal, posterior: Taps) -> Signal:
        best, tie = self.problem.m_step(symbols, posterior)
        self.tied.append(tie)
        return best

    def distance(self, old: Signal, new: Signal) -> float:
        if self.problem.alphabet is not None:
            return float(np.count_nonzero(old != new))
        return float((np.abs(new - old) / (self.unit + np.abs(new))).max())

    def conclude(self, run: Run) -> Run:
        return replace(run, ties=tuple(k for k, tie in enumerate(self.tied[: run.iterations], 1) if tie))
