"""The random channel, and what the received samples say about its taps: the E step."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from emverify.channel.signals import Signal, power, signal, windows
from emverify.numerics import ALGEBRAIC, Array
from emverify.validation import positive, require, settle


class Taps(NamedTuple):
    """A Gaussian law of the taps h at each time: the mean g and the covariance G = E[(h − g)(h − g)ᴴ]."""

    means: Signal
    covariances: Signal

    def misfits(self, rows: Signal, received: Signal) -> Array:
        """E|r − aᵀh|² at each time for the windows a in `rows`: the note's branch costs V."""
        error = received - np.einsum("...i,...i->...", rows, self.means)
        return power(error) + np.einsum("...i,...ij,...j->...", rows, self.covariances, rows.conj()).real


class Smoothed(NamedTuple):
    """A Kalman smoother's pass. Entry k of the last three looks from before sample k, up to k = length."""

    costs: Array
    posterior: Taps
    predicted: Taps
    scores: Signal
    """The gradient, in the predicted mean, of the log-likelihood of the samples still to come."""
    curvatures: Signal
    """Minus its Hessian."""


def condition(prior: Taps, rows: Signal, received: Signal, noise: float) -> tuple[Array, Taps]:
    """Update each prior on its own sample. A sample's cost is |error|²/variance + log variance."""
    reach = np.einsum("...ij,...j->...i", prior.covariances, rows.conj())
    variance = noise + np.einsum("...i,...i->...", rows, reach).real
    error = received - np.einsum("...i,...i->...", rows, prior.means)
    gain = reach / variance[:, None]
    means = prior.means + gain * error[:, None]
    covariances = prior.covariances - gain[:, :, None] * reach.conj()[:, None, :]
    return power(error) / variance + np.log(variance), Taps(means, covariances)


@dataclass(frozen=True, eq=False)
class Channel:
    """Sample k is `h[k] @ (a[k], a[k-1], ...)` plus white Gaussian noise of variance `noise`.

    The taps h[k] are Gaussian with this `mean` and `covariance` at every time. With `correlation` F they
    follow h[k] − mean = F (h[k−1] − mean) + innovation, and with the default they are independent over time.
    `covariance` and `correlation` may each be a matrix, its diagonal, or one number for all taps.
    """

    mean: Any
    covariance: Any
    noise: float
    correlation: Any = 0.0

    def __post_init__(self) -> None:
        mean = signal("mean", self.mean, (None,))
        covariance = _matrix("covariance", self.covariance, len(mean))
        size = np.abs(covariance).max()
        symmetric = np.abs(covariance - covariance.conj().T) <= ALGEBRAIC * size
        require("covariance", covariance, symmetric, "must equal its conjugate transpose")
        if (least := np.linalg.eigvalsh(covariance)[0]) <= 0:
            raise ValueError(f"covariance must be positive definite, but has the eigenvalue {least:.3g}")
        settle(
            self,
            mean=mean,
            covariance=(covariance + covariance.conj().T) / 2,
            noise=float(positive("noise", self.noise)),
            correlation=_matrix("correlation", self.correlation, len(mean)),
        )
        if (least := np.linalg.eigvalsh(self.innovation)[0]) < -ALGEBRAIC * size:
            raise ValueError(
                "correlation is too strong for the taps to keep their covariance C: "
                f"C − F C Fᴴ must be positive semidefinite, but has the eigenvalue {least:.3g}"
            )

    @property
    def taps(self) -> int:
        return len(self.mean)

    @cached_property
    def independent(self) -> bool:
        return not self.correlation.any()

    @cached_property
    def innovation(self) -> Signal:
        """The covariance that each step adds to the taps."""
        return self.covariance - self.correlation @ self.covariance @ self.correlation.conj().T

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return np.result_type(self.mean, self.covariance, self.correlation)

    def checked_preamble(self, preamble: Any) -> Signal:
        """The symbols sent before the first unknown one, oldest first. None stands for silence."""
        shape = (self.taps - 1,)
        return np.zeros(shape) if preamble is None else signal("preamble", preamble, shape)

    def transmit(self, symbols: Any, rng: np.random.Generator, preamble: Any = None) -> Signal:
        """Draw the received samples. If any input is complex, taps and noise are circular complex."""
        rows = windows(signal("symbols", symbols, (None,)), self.checked_preamble(preamble))
        dtype = np.result_type(rows, self.dtype)
        white = rng.standard_normal((len(rows), self.taps + 1))
        if dtype.kind == "c":
            white = (white + 1j * rng.standard_normal(white.shape)) / np.sqrt(2)
        deviations = white[:, 1:] @ _root(self.innovation).T
        deviations[0] = _root(self.covariance) @ white[0, 1:]
        # The recursion as a scan: after the pass with this lag, each row sums its last 2·lag innovations.
        lag, carry = 1, self.correlation
        while lag < len(rows) and carry.any():
            deviations[lag:] += deviations[:-lag] @ carry.T
            lag, carry = 2 * lag, carry @ carry
        return (rows * (self.mean + deviations)).sum(axis=1) + np.sqrt(self.noise) * white[:, 0]

    def infer(self, rows: Signal, received: Signal) -> tuple[Array, Taps]:
        """Each sample's cost given the earlier ones, and the taps' posterior, if `rows` were sent."""
        if self.independent:
            return condition(Taps(self.mean, self.covariance), rows, received, self.noise)
        return self.smooth(rows, received)[:2]

    def smooth(self, rows: Signal, received: Signal) -> Smoothed:
        from emverify.channel import kernels

        law = (self.mean, self.covariance, self.correlation, self.innovation)
        mean, covariance, correlation, innovation = (np.ascontiguousarray(a, received.dtype) for a in law)
        rows = rows.astype(received.dtype, copy=False)
        errors, variances, gains, means, covariances = kernels.kalman_filter(
            rows, received, self.noise, mean, covariance, correlation, innovation
        )
        scores, curvatures = kernels.kalman_smoother(rows, errors, variances, gains, correlation)
        posterior = Taps(*kernels.correct(means, covariances, scores, curvatures))
        costs = power(errors) / variances + np.log(variances)
        return Smoothed(costs, posterior, Taps(means, covariances), scores, curvatures)


def _matrix(name: str, value: Any, size: int) -> Signal:
    given = signal(name, value)
    if given.shape not in ((), (size,), (size, size)):
        raise ValueError(f"{name} must have shape (), ({size},) or {size, size}, but has shape {given.shape}")
    return given if given.ndim == 2 else given * np.eye(size)


def _root(covariance: Signal) -> Signal:
    values, vectors = np.linalg.eigh(covariance)
    return vectors * np.sqrt(values.clip(0))
