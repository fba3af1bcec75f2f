"""Constraint sets, as a checker sees them: who belongs, the normal cone, and rivals to a minimiser."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from emverify.oracles.errors import InconclusiveError

Array = NDArray[np.float64]

TOUCHING = 1e-9


class Piece(Protocol):
    def cones(self, x: Array) -> Sequence[Array | None]:
        """For each branch through `x`, rows that generate its normal cone, or None if unknown."""

    def rivals(self, rng: np.random.Generator) -> list[Array]:
        """Points spread over the piece."""


class Set(NamedTuple):
    pieces: list[Piece]

    def contains(self, x: Array) -> bool:
        return any(piece.cones(x) for piece in self.pieces)

    def criticality(self, x: Array, gradient: Array, held: Array | None = None) -> float:
        """The distance from `−gradient` to the normal cone of each branch through `x`, or infinity.

        The columns of `held` are directions in which `x` may not move.
        """
        distances = []
        for cone in [cone for piece in self.pieces for cone in piece.cones(x)]:
            if cone is None:
                raise InconclusiveError("a chart whose Jacobian has full rank there")
            rows = cone if held is None else np.vstack([cone, held.T, -held.T])
            distances.append(_distance_to_cone(-gradient, rows))
        return max(distances, default=math.inf)

    def rivals(self, rng: np.random.Generator) -> list[Array]:
        return [point for piece in self.pieces for point in piece.rivals(rng)]


def _distance_to_cone(vector: Array, cone: Array) -> float:
    if not len(cone):
        return math.hypot(*vector)
    # Two-sided rows make the problem singular, so they are projected out first.
    units = cone / np.linalg.norm(cone, axis=1)[:, None]
    paired = (np.abs(units[:, None] + units).max(axis=2) < 1e-12).any(axis=1)
    if paired.any():
        _, values, axes = np.linalg.svd(units[paired])
        across = axes[(values > 1e-9).sum() :].T
        vector, units = vector @ across, units[~paired] @ across
        units = units[np.linalg.norm(units, axis=1) > 1e-9]
    if not units.size:
        return math.hypot(*vector)
    from scipy.optimize import nnls

    try:
        weights = nnls(units.T, vector, maxiter=50 * len(units))[0]
    except RuntimeError:
        raise InconclusiveError("a normal cone on which the oracle's projection converges") from None
    return math.hypot(*(vector - weights @ units))


def slack(x: Array) -> float:
    return TOUCHING * (1 + math.hypot(*x))


def solves(points: Array, matrix: Array, values: Array) -> NDArray[np.bool_]:
    """Which of the points solve `matrix·x = values`, up to the rounding of the largest of them."""
    sizes = np.abs(matrix) @ np.abs(points).max(axis=0)
    return (np.abs(points @ matrix.T - values) <= TOUCHING * sizes).all(axis=1)


class Halfspaces(NamedTuple):
    """`rows·x ≤ limits`. An equation is two of them. A critical point of a convex problem needs no rivals."""

    rows: Array
    limits: Array

    def cones(self, x: Array) -> list[Array]:
        lengths = np.linalg.norm(self.rows, axis=1)
        excess, near = self.rows.dot(x) - self.limits, slack(x) * lengths
        return [] if (excess > near).any() else [self.rows[(excess >= -near) & (lengths > 0)]]

    def rivals(self, rng: np.random.Generator) -> list[Array]:
        lower, upper = (
            np.where(side * self.rows == 1, side * self.limits[:, None], side * np.inf) for side in (-1, 1)
        )
        along_axis = (np.abs(self.rows).sum(axis=1) == 1)[:, None]
        low, high = (
            lower.max(0, where=along_axis, initial=-np.inf),
            upper.min(0, where=along_axis, initial=np.inf),
        )
        if not np.isfinite([low, high]).all():
            return []
        draws = low + (high - low) * rng.uniform(-0.5, 1.5, (8, len(low))).clip(0, 1)
        return [x for x in draws if self.cones(x)]


class Disc(NamedTuple):
    centre: Array
    radius: float

    def cones(self, x: Array) -> list[Array]:
        excess = math.dist(x, self.centre) - self.radius
        return [] if excess > slack(x) else [(x - self.centre)[None][: int(excess >= -slack(x))]]

    def rivals(self, rng: np.random.Generator) -> list[Array]:
        return [
            self.centre + self.radius * d / math.hypot(*d) for d in rng.normal(size=(8, len(self.centre)))
        ]


class Isolated(NamedTuple):
    points: Array

    def cones(self, x: Array) -> list[Array]:
        near = np.linalg.norm(self.points - x, axis=1).min() <= slack(x)
        return [np.vstack([np.eye(len(x)), -np.eye(len(x))])] if near else []

    def rivals(self, rng: np.random.Generator) -> list[Array]:
        return list(self.points)
