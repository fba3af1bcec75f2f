"""The sums of a large finite family, a block of outcomes at a time, so that each is read from memory once.

Block b has the outcomes from `starts[b]` to `starts[b + 1]`.
"""

import numpy as np

from emverify._core.kernels import products, sums
from emverify._core.kernels.modes import span, summing
from emverify._core.numerics import Array, Indices


@summing
def weigh_and_average(
    atoms: Array,
    theta: Array,
    starts: Indices,
    p: Array,
    normalisers: Array,
    means: Array,
    first: int,
    last: int,
) -> None:
    """Treat each block as a family of its own. `means` has no columns if they are not wanted."""
    for b in range(first, last):
        start, stop = starts[b], starts[b + 1]
        normalisers[b] = sums.weigh(atoms, theta, start, stop, p)
        if means.shape[1]:
            sums.average(atoms, p, start, stop, means[b])


@summing
def pool(starts: Indices, p: Array, normalisers: Array, means: Array, mean: Array) -> float:
    """The whole family's probabilities, mean and log-normaliser, from those of its blocks."""
    top, total = -np.inf, 0.0
    for normaliser in normalisers:
        top = max(top, normaliser)
    for normaliser in normalisers:
        total += np.exp(normaliser - top)
    for j in range(len(mean)):
        mean[j] = 0.0
    for b in range(len(normalisers)):
        probability = np.exp(normalisers[b] - top) / total
        for j in range(means.shape[1]):
            mean[j] += probability * means[b, j]
        for i in span(starts[b], starts[b + 1]):
            p[i] *= probability
    return top + np.log(total)


@summing
def average_twice(atoms: Array, weights: Array, starts: Indices, parts: Array, first: int, last: int) -> None:
    """Each block's part of two means, end to end. Those that were weighed last are still in the cache."""
    n = len(atoms) - 1
    for b in range(last - 1, first - 1, -1):
        products.average_twice(atoms, weights, starts[b], starts[b + 1], parts[b, :n], parts[b, n:])
