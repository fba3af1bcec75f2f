"""Enumeration and quadrature: a rule lists points of a space or a fibre, with their probabilities."""

import itertools
import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, roots_genlaguerre, roots_jacobi, roots_legendre

Array = NDArray[np.float64]


class Nodes(NamedTuple):
    log_mass: float
    """The log of the integral of exp(θ·T) against the base measure."""
    statistics: Array
    probabilities: Array


class Rule(NamedTuple):
    nodes: Callable[[Array], Nodes]
    support: Array
    """Exact values of T whose differences span all those that occur."""


def weighed(statistics: Array, log_weights: Array, theta: Array) -> Nodes:
    exponents = statistics.dot(theta) + log_weights
    top = exponents.max()
    masses = np.exp(exponents - top)
    total = masses.sum()
    return Nodes(float(top + math.log(total)), statistics, masses / total)


def atoms(statistics: Any, weights: Any) -> Rule:
    """A base measure on listed points: exact for a finite space, and a quadrature rule for any other."""
    weights = np.asarray(weights, float)
    kept = np.asarray(statistics, float)[weights > 0]
    log_weights = np.log(weights[weights > 0])
    return Rule(lambda theta: weighed(kept, log_weights, theta), kept)


def poisson() -> Rule:
    def nodes(theta: Array) -> Nodes:
        rate = math.exp(theta[0])
        reach = 12 * math.sqrt(rate) + 30
        counts = np.arange(max(0, int(rate - reach)), rate + reach)
        return weighed(counts[:, None], -gammaln(counts + 1), theta)

    return Rule(nodes, np.array([[0.0], [1.0]]))


def poisson_total(cells: int, total: int) -> Rule:
    """Every way to put `total` counts in the cells."""
    picks = itertools.combinations_with_replacement(range(cells), total)
    counts = np.array([[pick.count(cell) for cell in range(cells)] for pick in picks], float)
    return atoms(counts, np.exp(-gammaln(counts + 1).sum(axis=1)))


def gamma(shape: float) -> Rule:
    points, weights = _laguerre(shape)
    log_total = math.log(weights.sum()) - math.lgamma(shape)

    def nodes(theta: Array) -> Nodes:
        return Nodes(
            log_total - shape * math.log(-theta[0]), points[:, None] / -theta[0], weights / weights.sum()
        )

    return Rule(nodes, np.array([[1.0], [2.0]]))


def gamma_total(shapes: Array, total: float) -> Rule:
    """One gamma variable at `total`, or two along the segment on which they sum to it."""
    if len(shapes) == 1:
        return atoms([[total]], [total ** (shapes[0] - 1) / math.gamma(shapes[0])])
    shares, weights = _beta(float(shapes[0]), float(shapes[1]))
    scale = total ** (shapes.sum() - 1) / math.gamma(shapes[0]) / math.gamma(shapes[1])
    segment = atoms(total * np.column_stack([shares, 1 - shares]), scale * weights)
    return segment._replace(support=total * np.eye(2))


def gamma_tail(shape: float, limit: float, side: str) -> Rule:
    if side == "left":
        shares, weights = _beta(shape, 1.0)
        below = atoms(limit * shares[:, None], limit**shape / math.gamma(shape) * weights)
        return below._replace(support=np.array([[0.0], [limit]]))

    def nodes(theta: Array) -> Nodes:
        logs, log_weights = interval(math.log(limit), math.log(limit + (50 + 5 * shape) / -theta[0]))
        return weighed(np.exp(logs)[:, None], log_weights + shape * logs - math.lgamma(shape), theta)

    return Rule(nodes, np.array([[limit], [2 * limit]]))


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
    return roots_genlaguerre(4, shape - 1)


@cache
def _beta(a: float, b: float) -> tuple[Array, Array]:
    """Points and weights for the weight function s^(a−1) (1−s)^(b−1) on [0, 1]."""
    points, weights = roots_jacobi(40, b - 1, a - 1)
    return (points + 1) / 2, weights / 2 ** (a + b - 1)
