"""Enumeration and quadrature: a rule lists points of a space or a fibre, with their probabilities."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, log_expit, roots_legendre

from emverify.oracles.errors import InconclusiveError

Array = NDArray[np.float64]

DEPTH = 45  # a density that has fallen by this many nats adds nothing to a sum
MAX_ENTRIES = 10_000_000  # in one rule's table of points by statistics


def within_reach(name: str, entries: int) -> None:
    if entries > MAX_ENTRIES:
        raise ValueError(f"{name} needs an oracle of {entries:,} entries, and the limit is {MAX_ENTRIES:,}")


class Nodes(NamedTuple):
    log_mass: float
    """The log of the integral of exp(θ·T) against the base measure."""
    statistics: Array
    probabilities: Array


class Rule(NamedTuple):
    nodes: Callable[[Array], Nodes]
    support: Array
    """Exact values of T whose differences span all those that occur."""
    fixed: tuple[Array, Array] | None = None
    """The nodes' statistics and the log weights of the base measure, if they do not move with θ."""


def weighed(statistics: Array, log_weights: Array, theta: Array) -> Nodes:
    exponents = statistics.dot(theta) + log_weights
    top = exponents.max()
    masses = np.exp(exponents - top)
    total = masses.sum()
    return Nodes(float(top + math.log(total)), statistics, masses / total)


def atoms(statistics: Array, weights: Array) -> Rule:
    """A base measure on listed points: exact for a finite space, and a quadrature rule for any other."""
    return _listed(statistics[weights > 0], np.log(weights[weights > 0]))


def _listed(statistics: Array, log_weights: Array) -> Rule:
    return Rule(lambda theta: weighed(statistics, log_weights, theta), statistics, (statistics, log_weights))


def poisson() -> Rule:
    def nodes(theta: Array) -> Nodes:
        rate = math.exp(theta[0])
        reach = 12 * math.sqrt(rate) + 30
        counts = np.arange(max(0, int(rate - reach)), rate + reach)
        return weighed(counts[:, None], -gammaln(counts + 1), theta)

    return Rule(nodes, np.array([[0.0], [1.0]]))


def poisson_total(cells: int, total: int) -> Rule:
    """Every way to put `total` counts in the cells."""
    within_reach(
        f"a case with a total of {total} in {cells} cells", cells * math.comb(total + cells - 1, total)
    )
    counts = np.full((1, 1), float(total))
    for _ in range(cells - 1):  # split the last cell in every way
        ways = counts[:, -1].astype(int) + 1
        moved = np.arange(ways.sum()) - np.repeat(ways.cumsum() - ways, ways)
        counts = np.column_stack([np.repeat(counts, ways, axis=0), moved])
        counts[:, -2] -= moved
    corners = total * np.eye(cells)
    return _listed(counts, -gammaln(counts + 1).sum(axis=1))._replace(support=corners)


def gamma(shape: float) -> Rule:
    points, probabilities = _laguerre(shape)
    return Rule(
        lambda theta: Nodes(-shape * math.log(-theta[0]), points[:, None] / -theta[0], probabilities),
        np.array([[1.0], [2.0]]),
    )


def gamma_total(shapes: Array, total: float) -> Rule:
    """One gamma variable at `total`, or two along the segment on which they sum to it."""
    log_scale = (shapes.sum() - 1) * math.log(total) - gammaln(shapes).sum()
    if len(shapes) == 1:
        return _listed(np.array([[total]]), np.array([log_scale]))

    def place(u: Array) -> tuple[Array, Array]:
        logs = log_expit(np.column_stack([u, -u]))
        return total * np.exp(logs), log_scale + logs.dot(shapes)

    return Rule(_on_the_line(place, shapes.min()), total * np.eye(2))


def gamma_tail(shape: float, limit: float, side: str) -> Rule:
    def place(u: Array) -> tuple[Array, Array]:
        """x/limit is the logistic function of u, or its reciprocal. Both have |dx/du| = x·expit(−u)."""
        logs = math.log(limit) + log_expit(u) * (1 if side == "left" else -1)
        return np.exp(logs)[:, None], shape * logs + log_expit(-u) - math.lgamma(shape)

    return Rule(_on_the_line(place, min(shape, 1) if side == "left" else 1), np.array([[limit], [2 * limit]]))


def _on_the_line(place: Callable[[Array], tuple[Array, Array]], decay: float) -> Callable[[Array], Nodes]:
    """The trapezoidal rule, which is exact to rounding once it resolves a smooth peak on the whole line.

    `place(u)` gives the statistics and the log density. That falls at least like `−decay·|u|`.
    """
    reach = 30 + DEPTH / min(decay, 1)
    widest = np.arange(-reach, reach, 1 / 8)
    first = place(widest)

    def nodes(theta: Array) -> Nodes:
        u, (statistics, logs) = widest, first
        for _ in range(8):
            exponents = statistics.dot(theta) + logs
            low, high = np.flatnonzero(exponents >= exponents.max() - DEPTH)[[0, -1]]
            if high - low >= 48:
                break
            u = np.linspace(u[max(low - 1, 0)], u[min(high + 1, len(u) - 1)], 129)
            statistics, logs = place(u)
        else:
            raise InconclusiveError("a density whose peak the oracle's quadrature resolves")
        width = (u[-1] - u[0]) / (len(u) - 1)
        return weighed(statistics[low:high], logs[low:high] + math.log(width), theta)

    return nodes


def interval(lower: float, upper: float) -> tuple[Array, Array]:
    """Gauss-Legendre points and log weights."""
    points, log_weights = _legendre()
    half = (upper - lower) / 2
    return lower + half * (points + 1), log_weights + math.log(half)


@cache
def _legendre() -> tuple[Array, Array]:
    # Many short panels: the weights of one long rule are less accurate than the identities that it checks.
    points, weights = roots_legendre(16)
    panels = 12
    centres = (2 * np.arange(panels)[:, None] + 1) / panels - 1
    return (centres + points / panels).ravel(), np.log(np.tile(weights / panels, panels))


@cache
def _laguerre(shape: float) -> tuple[Array, Array]:
    """Gauss's four points for the gamma distribution. scipy's weights sum to Γ(shape), which overflows."""
    k = np.arange(4)
    points, vectors = np.linalg.eigh(np.diag(2 * k + shape) + np.diag(np.sqrt(k * (k + shape - 1))[1:], -1))
    return points, vectors[0] ** 2
