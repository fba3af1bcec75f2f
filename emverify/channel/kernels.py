"""The recursions over time, compiled for real and for complex samples. Loaded on first use."""

import numpy as np
from numpy.typing import NDArray

from emverify.channel.signals import Signal
from emverify.compiled import kernel
from emverify.numerics import ALGEBRAIC, Array


@kernel(inline="always")
def _power(value: complex) -> float:
    return value.real * value.real + value.imag * value.imag


@kernel()
def _add_congruence(out: Signal, outer: Signal, inner: Signal, sign: float, work: Signal) -> None:
    """Add sign · outer inner outerᴴ to the Hermitian matrix `out`, and keep it exactly Hermitian."""
    size = len(out)
    for i in range(size):
        for j in range(size):
            total = outer[i, 0] * inner[0, j]
            for m in range(1, size):
                total += outer[i, m] * inner[m, j]
            work[j] = sign * total
        for j in range(i + 1):
            total = out[i, j]
            for m in range(size):
                total += work[m] * outer[j, m].conjugate()
            out[i, j] = total
            out[j, i] = total.conjugate()
        out[i, i] = out[i, i].real


@kernel()
def kalman_filter(
    rows: Signal,
    received: Signal,
    noise: float,
    mean: Signal,
    covariance: Signal,
    correlation: Signal,
    innovation: Signal,
) -> tuple[Signal, Array, Signal, Signal, Signal]:
    """Each sample's prediction error, its variance and its gain, and the taps predicted before it."""
    length, taps = rows.shape
    errors, variances, gains = np.empty_like(received), np.empty(length), np.empty_like(rows)
    means = np.empty((length + 1, taps), rows.dtype)
    covariances = np.empty((length + 1, taps, taps), rows.dtype)
    work, updated = np.empty_like(mean), np.empty_like(covariance)
    for i in range(taps):
        means[0, i] = mean[i]
        for j in range(taps):
            covariances[0, i, j] = covariance[i, j]
    for k in range(length):
        error, variance = received[k], noise
        for i in range(taps):
            work[i] = 0
            for j in range(taps):
                work[i] += covariances[k, i, j] * rows[k, j].conjugate()
            error -= rows[k, i] * means[k, i]
            variance += (rows[k, i] * work[i]).real
        errors[k], variances[k] = error, variance
        for i in range(taps):
            gains[k, i] = work[i] * (1 / variance)
        for i in range(taps):
            means[k + 1, i] = mean[i]
            for j in range(taps):
                means[k + 1, i] += correlation[i, j] * (means[k, j] + gains[k, j] * error - mean[j])
                updated[i, j] = covariances[k, i, j] - gains[k, i] * work[j].conjugate()
                covariances[k + 1, i, j] = innovation[i, j]
        _add_congruence(covariances[k + 1], correlation, updated, 1.0, work)
    return errors, variances, gains, means, covariances


@kernel()
def kalman_smoother(
    rows: Signal, errors: Signal, variances: Array, gains: Signal, correlation: Signal
) -> tuple[Signal, Signal]:
    """The backward pass in the Bryson-Frazier form, which inverts nothing and so allows constant taps."""
    length, taps = rows.shape
    scores = np.zeros((length + 1, taps), rows.dtype)
    curvatures = np.zeros((length + 1, taps, taps), rows.dtype)
    work, back = np.empty(taps, rows.dtype), np.empty_like(correlation)
    for k in range(length - 1, -1, -1):
        for j in range(taps):
            work[j] = 0
            for m in range(taps):
                work[j] += correlation[j, m] * gains[k, m]
        for i in range(taps):
            weight = rows[k, i].conjugate() * (1 / variances[k])
            scores[k, i] = weight * errors[k]
            for j in range(taps):
                back[i, j] = (correlation[j, i] - work[j] * rows[k, i]).conjugate()
                scores[k, i] += back[i, j] * scores[k + 1, j]
                curvatures[k, i, j] = weight * rows[k, j]
        _add_congruence(curvatures[k], back, curvatures[k + 1], 1.0, work)
    return scores, curvatures


@kernel()
def correct(means: Signal, covariances: Signal, scores: Signal, curvatures: Signal) -> tuple[Signal, Signal]:
    """Turn the predictions into the posterior given every sample."""
    smoothed, spreads = means[:-1].copy(), covariances[:-1].copy()
    length, taps = smoothed.shape
    work = np.empty(taps, means.dtype)
    for k in range(length):
        for i in range(taps):
            for j in range(taps):
                smoothed[k, i] += covariances[k, i, j] * scores[k, j]
        _add_congruence(spreads[k], covariances[k], curvatures[k], -1.0, work)
    return smoothed, spreads


@kernel()
def viterbi(
    received: Signal, means: Signal, covariances: Signal, alphabet: Signal, preamble: Signal, noise: float
) -> tuple[NDArray[np.intp], bool]:
    """The sequence of least total cost, as positions in the alphabet, and whether another one ties with it.

    With `noise` 0 a branch costs its expected misfit, and otherwise the sample's marginal cost. A state
    holds the last taps − 1 symbols as digits, the newest lowest. A single row of `means` serves all times.
    """
    length, taps, size = len(received), len(preamble) + 1, len(alphabet)
    states = size ** (taps - 1)
    past = np.empty((states, taps), alphabet.dtype)
    for state in range(states):
        for lag in range(1, taps):
            past[state, lag] = alphabet[state // size ** (lag - 1) % size]
    # A branch is state · size + symbol. Its low digits are the next state, so only its top digit is kept.
    survivors = np.zeros((length, states), np.uint16)
    totals, reached = np.full(states, np.inf), np.empty(states)
    tied, now_tied = np.zeros(states, np.bool_), np.zeros(states, np.bool_)
    window = np.empty(taps, alphabet.dtype)
    totals[0], best = 0.0, 0
    for k in range(length):
        row = k if len(means) > 1 else 0
        floor, target, top = totals[best], 0, 0
        reached[:] = np.inf
        for state in range(states):
            rest, cross, spread = received[k], received[k] * 0, 0.0
            for i in range(1, taps):
                window[i] = past[state, i] if i <= k else preamble[taps - 1 + k - i]
                rest -= window[i] * means[row, i]
                cross += covariances[row, 0, i] * window[i].conjugate()
                spread += _power(window[i]) * covariances[row, i, i].real
                for j in range(1, i):
                    spread += 2 * (window[i] * covariances[row, i, j] * window[j].conjugate()).real
            for symbol in alphabet:
                misfit = _power(rest - symbol * means[row, 0])
                variance = spread + _power(symbol) * covariances[row, 0, 0].real + 2 * (symbol * cross).real
                if noise:
                    cost = misfit / (noise + variance) + np.log1p(variance / noise)
                else:
                    cost = misfit + variance
                total, rival = totals[state] - floor + cost, reached[target]
                close = abs(total - rival) < ALGEBRAIC * min(total, rival)
                if total < rival:
                    reached[target], survivors[k, target], now_tied[target] = total, top, tied[state]
                now_tied[target] |= close
                target += 1
                if target == states:
                    target, top = 0, top + 1
        totals, reached, tied, now_tied = reached, totals, now_tied, tied
        for state in range(states):
            if totals[state] < totals[best]:
                best = state
    tie = tied[best]
    for state in range(states):
        tie |= state != best and totals[state] <= totals[best] * (1 + ALGEBRAIC)
    path = np.empty(length, np.intp)
    for k in range(length - 1, -1, -1):
        best, path[k] = divmod(np.intp(survivors[k, best]) * states + best, size)
    return path, tie
