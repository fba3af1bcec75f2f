"""Families on finitely many outcomes."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from emverify._core.limits import MAX_DIMENSIONS, check_bounded, with_axes
from emverify._core.numerics import ALGEBRAIC, Array
from emverify._core.validation import check_array, check_size, require, set_frozen
from emverify.families.family import FromNormaliser
from emverify.families.spans import blocks, joint_span
from emverify.smooth import Curvature
from emverify.smooth.compiled import FiniteNormaliser
from emverify.smooth.finite import FiniteSum, pack_atoms

MAX_OUTCOMES = 10**7
MAX_PRODUCTS = 5 * 10**9  # in one information matrix, which then takes under a second


@dataclass(frozen=True, eq=False)
class Finite(FromNormaliser):
    """Outcome i has probability proportional to `weights[i] * exp(θ·statistics[i])`.

    `statistics` has one row for each outcome, or in one dimension a number. `weights` are 1 by default. An
    outcome of weight zero is impossible, and plays no part in minimality.
    """

    statistics: Array
    weights: Array | None = None
    atoms: Array = field(init=False, repr=False)
    finite_sum: FiniteSum = field(init=False, repr=False)

    def __post_init__(self) -> None:
        _require_size(getattr(self.statistics, "shape", ()))
        given = with_axes("statistics", self.statistics, 1)
        given = np.asanyarray(given)[:, None] if given.ndim == 1 else given
        statistics = check_bounded("statistics", given, (None, None))
        _require_size(statistics.shape)
        size, n = statistics.shape
        weights = np.ones(size) if self.weights is None else check_array("weights", self.weights, (size,))
        require("weights", weights, weights >= 0, "must not be negative")
        if not weights.any():
            raise ValueError("weights must not all be zero")
        possible = weights > 0
        log_weights = np.log(weights[possible])
        packed = pack_atoms(statistics if possible.all() else statistics[possible], log_weights)
        set_frozen(self, statistics=statistics, weights=weights, dimension=n)
        set_frozen(self, atoms=packed[:, : len(log_weights)], finite_sum=FiniteSum(packed))

    @property
    def possible(self) -> Any:
        # Which outcomes have positive weight. `atoms` holds these only.
        return np.asarray(self.weights) > 0

    @cached_property
    def normaliser(self) -> FiniteNormaliser:  # type: ignore[override]
        return FiniteNormaliser(self.finite_sum)

    def tabulate(self, points: Array, with_gradients: bool = False) -> tuple[Array, Array]:
        from emverify.smooth.gradient_kernels import tabulate

        values, means = np.empty(len(points)), np.empty(points.shape if with_gradients else (0, 0))
        tabulate(self.finite_sum.atoms, points, values, means)
        return values, means

    def probabilities(self, theta: Any) -> Array:
        """The probability of each outcome at the natural parameter `theta`."""
        logits = check_bounded("theta", theta, (self.dimension,)) @ self.atoms[:-1] + self.atoms[-1]
        p = np.zeros(len(self.statistics))
        p[self.possible] = np.exp(logits - logits.max())
        return p / p.sum()

    def resolves(self, theta: Array) -> bool:
        # A statistic that is constant to rounding marks a face along an axis, which the general test misses.
        varying = self.taylor(theta)[2].diagonal() > (ALGEBRAIC * self.scales) ** 2
        return bool(varying.all()) and super().resolves(theta)

    @property
    def scales(self) -> Array:
        low, high = self._ranges
        return high - low

    @cached_property
    def rows(self) -> Array:
        # The statistics of the possible outcomes.
        return self.atoms[:-1].T

    @cached_property
    def _ranges(self) -> tuple[Array, Array]:
        return self.rows.min(axis=0), self.rows.max(axis=0)

    @cached_property
    def units(self) -> Array:
        # The largest size of each statistic, which sets its rounding.
        return np.abs(self._ranges).max(axis=0)

    @cached_property
    def span(self) -> Array:
        return joint_span((self.rows[block] - self.rows[0] for block in blocks(len(self.rows))), self.units)

    @cached_property
    def curvature(self) -> Curvature:
        # No variance exceeds the square of the radius of a ball that holds the statistics.
        offsets = self.rows - np.mean(self._ranges, axis=0)
        return np.zeros((self.dimension,) * 2), (offsets**2).sum(axis=1).max() * np.eye(self.dimension)


def _require_size(shape: tuple[int, ...]) -> None:
    if len(shape) == 2:
        check_size("statistics", shape[0], MAX_OUTCOMES, "outcomes")
        check_size("statistics", shape[1], MAX_DIMENSIONS, "dimensions")
        check_size("statistics", shape[0] * shape[1] ** 2, MAX_PRODUCTS, "products (outcomes × dimension²)")
