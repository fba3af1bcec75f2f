"""Families on finitely many outcomes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from emverify.families.family import MOST_DIMENSIONS, Family
from emverify.numerics import Array, row_space
from emverify.smooth import Taylor
from emverify.smooth.functions import Curvature
from emverify.validation import numbers, require, settle, within

MOST_ENTRIES = 10**8


@dataclass(frozen=True, eq=False)
class Finite(Family):
    """Outcome i has probability proportional to `weights[i] * exp(θ·statistics[i])`.

    An outcome of weight zero is impossible, and plays no part in minimality.
    """

    statistics: Array
    weights: Array | None = None

    def __post_init__(self) -> None:
        within("statistics", getattr(self.statistics, "size", 0), MOST_ENTRIES, "entries")
        statistics = numbers("statistics", self.statistics, (None, None))
        size, n = statistics.shape
        within("statistics", n, MOST_DIMENSIONS, "columns")
        weights = np.ones(size) if self.weights is None else numbers("weights", self.weights, (size,))
        require("weights", weights, weights >= 0, "must not be negative")
        if not weights.any():
            raise ValueError("weights must not all be zero")
        possible = weights > 0
        atoms = np.ascontiguousarray(np.vstack([statistics[possible].T, np.log(weights[possible])]))
        settle(self, statistics=statistics, weights=weights, dimension=n, atoms=atoms)

    @property
    def possible(self) -> Any:
        """Which outcomes have positive weight. `atoms` holds these only."""
        return np.asarray(self.weights) > 0

    @cached_property
    def _kernel(self) -> Callable[[Array], Taylor]:
        from emverify import kernels

        assert self.atoms is not None
        return unpacked(partial(kernels.finite_taylor, self.atoms), self.dimension)

    def taylor(self, x: Array) -> Taylor:
        return self._kernel(x)

    def probabilities(self, theta: Any) -> Array:
        """The probability of each outcome."""
        theta = self.point("theta", theta)
        assert self.atoms is not None
        p = np.zeros(len(self.statistics))
        p[self.possible] = np.exp(theta @ self.atoms[:-1] + self.atoms[-1] - self.log_normalizer(theta))
        return p

    def resolves(self, theta: Array) -> bool:
        """Nor does it once a statistic is constant to rounding, which is a face along an axis."""
        ranges = np.ptp(self.statistics[self.possible], axis=0)
        return bool((self.taylor(theta)[2].diagonal() > 1e-24 * ranges**2).all()) and super().resolves(theta)

    @cached_property
    def span(self) -> Array:
        rows = self.statistics[self.possible]
        return row_space(rows - rows[0], np.abs(rows).max(axis=0))

    @cached_property
    def curvature(self) -> Curvature:
        """No variance exceeds the square of the radius of a ball that holds the statistics."""
        rows = self.statistics[self.possible]
        centre = (rows.min(axis=0) + rows.max(axis=0)) / 2
        return super().curvature[0], ((rows - centre) ** 2).sum(axis=1).max() * np.eye(self.dimension)


def unpacked(kernel: Callable[[Array, Array], float], dimension: int) -> Callable[[Array], Taylor]:
    """A `taylor` from a kernel that fills an expansion. Kernels check no bounds, so this checks the shape."""
    return partial(_unpack, kernel, dimension)


def _unpack(kernel: Callable[[Array, Array], float], n: int, theta: Array) -> Taylor:
    if len(theta) != n:
        raise ValueError(f"theta must have shape {(n,)}, but has shape {np.shape(theta)}")
    expansion = np.empty((n + 1, n))
    return kernel(theta, expansion), expansion[n], expansion[:n]
