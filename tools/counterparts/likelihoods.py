"""Families with missing data, for emverify and as plain functions.

Whatever depends only on the data, such as a sum over the rows, is worked out once and is not timed.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from emverify import families, missing


@dataclass
class Likelihood:
    family: families.Family
    seen: missing.Missing
    start: np.ndarray
    normaliser: Callable
    """ψ and its gradient."""
    expect: Callable
    """The log-likelihood per observation, up to a constant, and the E step's statistic."""
    invert: Callable | None = None
    """The M step with no constraint, where it has a closed form."""
    tabulate: Callable | None = None
    """ψ at each row of an array."""
    bounds: list | None = None
    """The domain, where it is a box."""


def finite(rng, outcomes, dimension):
    return grouped(rng, rng.normal(size=(outcomes, dimension)))


def grouped(rng, statistics):
    """A finite family seen through groups of about three outcomes."""
    outcomes, dimension = statistics.shape
    count = 3 * outcomes // 8
    groups = np.concatenate([np.arange(count), rng.integers(0, count, outcomes - count)])
    masses = np.bincount(groups, np.exp(statistics @ rng.normal(size=dimension) * 1.5 / np.sqrt(dimension)))
    counts = rng.multinomial(100 * count, masses / masses.sum()) + 1.0
    shares = counts / counts.sum()

    def normaliser(theta):
        odds = np.exp(statistics.dot(theta))
        total = odds.sum()
        return np.log(total), odds.dot(statistics) / total

    def expect(theta):
        odds = np.exp(statistics.dot(theta))
        masses = np.bincount(groups, odds)
        return shares.dot(np.log(masses / odds.sum())), (odds * (shares / masses)[groups]).dot(statistics)

    def tabulate(points):
        return np.log(np.exp(points @ statistics.T).sum(axis=1))

    parts = families.Finite(statistics), missing.Grouped(groups, counts)
    return Likelihood(*parts, np.zeros(dimension), normaliser, expect, tabulate=tabulate)


def custom(rng, outcomes, dimension):
    """A finite family as a user's own functions."""
    table = finite(rng, outcomes, dimension)
    statistics, groups, counts = table.family.statistics, table.seen.groups, table.seen.counts
    shares, members = counts / counts.sum(), np.eye(len(counts))[groups].T

    def complete(theta):
        odds = np.exp(statistics @ theta)
        p = odds / odds.sum()
        mean = p @ statistics
        return np.log(odds.sum()), mean, (statistics.T * p) @ statistics - np.outer(mean, mean)

    def conditional(theta):
        odds = np.exp(statistics @ theta)
        masses = np.bincount(groups, odds)
        p = odds / masses[groups]
        means, filled = members * p @ statistics, shares[groups] * p
        covariance = (statistics.T * filled) @ statistics - (means.T * shares) @ means
        return shares @ np.log(masses), filled @ statistics, covariance

    def expect(theta):
        value, statistic, _ = conditional(theta)
        return value - complete(theta)[0], statistic

    parts = families.Custom(complete, table.start), missing.Custom(conditional, counts.sum())
    return Likelihood(*parts, table.start, lambda theta: complete(theta)[:2], expect)


def product(first, second):
    """Of two likelihoods with closed forms and equally many rows."""
    cut = len(first.start)

    def expect(theta):
        (a, s), (b, t) = first.expect(theta[:cut]), second.expect(theta[cut:])
        return a + b, np.concatenate([s, t])

    def invert(statistic):
        return np.concatenate([first.invert(statistic[:cut]), second.invert(statistic[cut:])])

    parts = families.Product([first.family, second.family]), missing.Each([first.seen, second.seen])
    return Likelihood(*parts, np.concatenate([first.start, second.start]), None, expect, invert)
