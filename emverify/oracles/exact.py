"""Finite families in rational and ball arithmetic. With `exp(θ)` rational, so is every probability.

Moments are sums over outcomes, and derivatives are those of polynomials, so that each checks the other.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from flint import arb, ctx, fmpq, fmpq_mat, fmpq_mpoly_ctx, fmpz

BITS = 128
# A ball about zero that is narrower than this, times the size of its terms, bears an identity out.
NEGLIGIBLE = 1e-30

Roots = tuple[Any, ...]
"""A parameter, as `exp(θ_j/d_j)`, where d_j is the common denominator of the j-th statistic."""


def balls() -> Any:
    """The context in which to compute with balls."""
    return ctx.workprec(BITS)


def number(value: Any) -> Any:
    """An int, a Fraction or a float as the rational that it is."""
    return fmpq(*value.as_integer_ratio())


def floats(matrix: Any) -> Any:
    """A rational matrix, rounded. A single row becomes a vector."""
    entries = np.array([float(entry) for entry in matrix.entries()])
    return entries if matrix.nrows() == 1 else entries.reshape(matrix.nrows(), matrix.ncols())


def positive_definite(matrix: Any) -> bool:
    """By Sylvester's test: every leading minor of the symmetric matrix is positive."""
    rows = matrix.tolist()
    return all(fmpq_mat([row[:k] for row in rows[:k]]).det() > 0 for k in range(1, len(rows) + 1))


class Lattice(NamedTuple):
    """Statistics as `origin + exponents/denominators`, with exponents that are whole and not negative."""

    origin: list[Any]
    denominators: list[int]

    @classmethod
    def of(cls, statistics: Sequence[Sequence[Any]]) -> "Lattice":
        columns = list(zip(*statistics, strict=True))
        return cls([min(c) for c in columns], [math.lcm(*(int(t.q) for t in c)) for c in columns])

    def exponents(self, row: Sequence[Any]) -> tuple[int, ...]:
        return tuple(int(((t - o) * d).p) for t, o, d in zip(row, *self, strict=True))

    def roots(self, exp_theta: Sequence[Any]) -> Roots | None:
        """None if some root is irrational."""
        pairs = list(zip(exp_theta, self.denominators, strict=True))
        roots = tuple(fmpq(fmpz(v.p).root(d), fmpz(v.q).root(d)) for v, d in pairs)
        return roots if all(root**d == v for root, (v, d) in zip(roots, pairs, strict=True)) else None

    def theta(self, at: Roots) -> list[Any]:
        return [d * arb(root).log() for root, d in zip(at, self.denominators, strict=True)]

    def slope(self, polynomial: Any, j: int) -> Any:
        """∂/∂θ_j of a polynomial in the roots."""
        return polynomial.derivative(j) * polynomial.context().gen(j) / self.denominators[j]

    def log_gradient(self, polynomial: Any, at: Roots) -> Any:
        return fmpq_mat([[self.slope(polynomial, j)(*at) for j in range(len(at))]]) / polynomial(*at)

    def log_hessian(self, polynomial: Any, at: Roots) -> Any:
        n, value = len(at), polynomial(*at)
        slopes, second = [self.slope(polynomial, j) for j in range(n)], fmpq_mat(n, n)
        for j in range(n):
            for k in range(j + 1):
                second[j, k] = second[k, j] = self.slope(slopes[j], k)(*at)
        gradient = fmpq_mat([[slope(*at) for slope in slopes]]) / value
        return second / value - gradient.transpose() * gradient


class Outcomes:
    """The family confined to some outcomes of positive weight: all of them, or one fibre."""

    def __init__(self, lattice: Lattice, statistics: Sequence[Sequence[Any]], weights: Sequence[Any]) -> None:
        self.lattice, self.weights, self.statistics = lattice, weights, fmpq_mat(statistics)
        ring = fmpq_mpoly_ctx.get(("r", len(lattice.origin)))
        self.terms = [ring.term(w, lattice.exponents(t)) for t, w in zip(statistics, weights, strict=True)]
        self.polynomial: Any = sum(self.terms)
        """The total mass, less the factor exp(θ·origin), which all outcomes share."""
        self._laws: dict[Roots, list[Any]] = {}

    @cached_property
    def differences(self) -> list[list[Any]]:
        first, *rest = self.statistics.tolist()
        return [[t - s for t, s in zip(row, first, strict=True)] for row in rest]

    def probabilities(self, at: Roots) -> list[Any]:
        if at not in self._laws:
            masses = [term(*at) for term in self.terms]
            total = sum(masses)
            self._laws[at] = [mass / total for mass in masses]
        return self._laws[at]

    def mean(self, at: Roots) -> Any:
        return fmpq_mat([self.probabilities(at)]) * self.statistics

    def covariance(self, at: Roots) -> Any:
        pairs = zip(self.probabilities(at), self.statistics.tolist(), strict=True)
        mean, weighted = self.mean(at), fmpq_mat([[p * t for t in row] for p, row in pairs])
        return self.statistics.transpose() * weighted - mean.transpose() * mean

    def gradient(self, at: Roots) -> Any:
        """Of the log-normaliser, from its polynomial."""
        return self.lattice.log_gradient(self.polynomial, at) + fmpq_mat([self.lattice.origin])

    def hessian(self, at: Roots) -> Any:
        return self.lattice.log_hessian(self.polynomial, at)

    def log_mass(self, at: Roots) -> Any:
        shared = sum(t * o for t, o in zip(self.lattice.theta(at), self.lattice.origin, strict=True))
        return arb(self.polynomial(*at)).log() + shared

    def expected_log_density(self, at: Roots, under: Roots, whole: "Outcomes | None" = None) -> Any:
        """E_under[log density at `at`], against the weights. `whole` normalises it, if these do not."""
        total = (whole or self).polynomial(*at)
        triples = zip(self.probabilities(under), self.terms, self.weights, strict=True)
        return sum(p * arb(term(*at) / (weight * total)).log() for p, term, weight in triples)

    def kl(self, a: Roots, b: Roots) -> Any:
        pairs = zip(self.probabilities(a), self.probabilities(b), strict=True)
        return sum(p * arb(p / q).log() for p, q in pairs)
