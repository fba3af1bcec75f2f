"""Sums over the outcomes of a finite family, from `start` to `stop`: all of them, or one block.

Scratch arrays are `padded`, since they are read a vector at a time.
"""

import numpy as np

from emverify._core import lanes
from emverify._core.kernels.modes import algebraic, inlined, padded, span, summing
from emverify._core.numerics import Array, Indices
from emverify._core.vectors import SHORT, WIDTH

UNDERFLOWING = 1e-250  # a group less probable than this may have lost members to underflow


@algebraic
def weigh(atoms: Array, theta: Array, start: int, stop: int, p: Array) -> float:
    """Write the outcomes' probabilities to `p`, and return the log-normaliser."""
    n, tiled = len(theta), stop - (stop - start) % WIDTH
    for i in range(start, tiled, WIDTH):
        tile = lanes.load(atoms, n, i)
        for j in range(n):
            tile += lanes.entry(theta, j) * lanes.load(atoms, j, i)
        lanes.store(tile, p, i)
    for i in range(tiled, stop, SHORT):
        logits = lanes.load_short(atoms, n, i)
        for j in range(n):
            logits += lanes.entry(theta, j) * lanes.load_short(atoms, j, i)
        lanes.store(logits, p, i)
    highest, sums = lanes.repeat_short(-np.inf), lanes.repeat_short(0.0)
    for i in range(start, stop, SHORT):
        highest = lanes.larger(lanes.load_short(p, i), highest)
    top = lanes.largest(highest)
    for i in range(start, stop, SHORT):
        weights = lanes.exp(lanes.load_short(p, i) - top)
        lanes.store(weights, p, i)
        sums += weights
    total = lanes.total(sums)
    for i in range(start, stop, SHORT):
        lanes.store(lanes.load_short(p, i) * (1 / total), p, i)
    return top + np.log(total)


@summing
def average(atoms: Array, weights: Array, start: int, stop: int, mean: Array) -> None:
    for j in range(len(atoms) - 1):
        total = 0.0
        for i in span(start, stop):
            total += weights[i] * atoms[j, i]
        mean[j] = total


@algebraic
def _weigh_within_groups(atoms: Array, pairs: Indices, theta: Array, within: Array, tops: Array) -> None:
    """Each member's weight over the largest in its group, whose logarithm goes to `tops`."""
    for g in range(len(tops)):
        tops[g] = -np.inf
    for k in range(pairs.shape[1]):
        within[k] = atoms[len(theta), pairs[0, k]]
        for j in range(len(theta)):
            within[k] += theta[j] * atoms[j, pairs[0, k]]
        tops[pairs[1, k]] = max(within[k], tops[pairs[1, k]])
    for k in range(pairs.shape[1]):
        within[k] = np.exp(within[k] - tops[pairs[1, k]])


@inlined
def _weight(pairs: Indices, work: Array, is_rescaled: bool, k: int) -> float:
    return work[2, k] if is_rescaled else work[0, np.uint64(pairs[0, k])]


@inlined
def _add_up_groups(pairs: Indices, work: Array, is_rescaled: bool, masses: Array, count: int) -> bool:
    """Says whether any of the `count` sums underflows."""
    for g in range(count):
        masses[g] = 0.0
    for k in range(pairs.shape[1]):
        masses[np.uint64(pairs[1, k])] += _weight(pairs, work, is_rescaled, k)
    underflows = False
    for g in range(count):
        underflows |= masses[g] <= UNDERFLOWING
    return underflows


@summing
def _dot(shares: Array, values: Array) -> float:
    total = 0.0
    for g in range(len(shares)):
        total += shares[g] * values[g]
    return total


@algebraic
def impute(
    atoms: Array, pairs: Indices, shares: Array, theta: Array, normaliser: float, work: Array
) -> float:
    """The E step: divide each group's share among its outcomes. Gives the log-likelihood per observation.

    Row 0 of `work` has the probabilities. Row 1 gets each outcome's total, and row 2 each pair's part.
    """
    filled, within, masses = work[1], work[2], work[3]
    count, loglik = len(shares), 0.0
    is_rescaled = _add_up_groups(pairs, work, False, masses, count)
    if is_rescaled:
        _weigh_within_groups(atoms, pairs, theta, within, masses[:count])
        loglik = _dot(shares, masses) - normaliser
        _add_up_groups(pairs, work, True, masses, count)
    for g in range(count, padded(count)):
        masses[g] = 1.0
    logs = filled  # not needed until they are summed
    for g in range(0, count, SHORT):
        lanes.store(lanes.log(lanes.load_short(masses, g)), logs, g)
    loglik += _dot(shares, logs)
    for g in range(count):
        masses[g] = shares[g] / masses[g]
    for i in range(atoms.shape[1]):
        filled[i] = 0.0
    for k in range(pairs.shape[1]):
        part = _weight(pairs, work, is_rescaled, k) * masses[np.uint64(pairs[1, k])]
        within[k] = part
        filled[np.uint64(pairs[0, k])] += part
    return loglik


@summing
def deviations_from_mean(atoms: Array, p: Array, mean: Array, start: int, stop: int, out: Array) -> None:
    """Columns whose outer products add up to the covariance. `out` needs one more row for the roots of p."""
    n = len(atoms) - 1
    for i in span(0, stop - start):
        out[n, i] = np.sqrt(p[i + np.uint64(start)])
    for j in range(n):
        centre = mean[j]
        for i in span(0, stop - start):
            out[j, i] = (atoms[j, i + np.uint64(start)] - centre) * out[n, i]


@summing
def group_means(atoms: Array, pairs: Indices, shares: Array, within: Array, means: Array) -> None:
    """A column for each group, as `atoms` has for each outcome."""
    for j in range(len(atoms) - 1):
        for g in range(len(shares)):
            means[j, g] = 0.0
        for k in range(pairs.shape[1]):
            means[j, np.uint64(pairs[1, k])] += within[k] * atoms[j, np.uint64(pairs[0, k])]
        for g in range(len(shares)):
            means[j, g] /= shares[g]


@summing
def deviations_within_groups(
    atoms: Array, pairs: Indices, within: Array, means: Array, start: int, stop: int, out: Array
) -> None:
    """Columns whose outer products add up to the conditional covariance, one for each of these pairs."""
    for k in span(start, stop):
        i, g, root = np.uint64(pairs[0, k]), np.uint64(pairs[1, k]), np.sqrt(within[k])
        for j in range(len(atoms) - 1):
            out[j, k - np.uint64(start)] = (atoms[j, i] - means[j, g]) * root
    for j in range(len(atoms) - 1):
        for k in range(stop - start, padded(stop - start)):
            out[j, k] = 0.0
