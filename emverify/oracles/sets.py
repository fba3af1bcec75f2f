"""Constraint sets, as a checker sees them: who belongs, the normal cone, and rivals to a minimiser."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

TOUCHING = 1e-9


class Piece(Protocol):
    def normals(self, x: Array) -> Array | None:
        """Rows that generate the normal cone at `x`, or None if `x` is not in the piece."""

    def rivals(self, rng: np.random.Generator) -> list[Array]:
        """Points spread over the piece."""


class Set(NamedTuple):
    pieces: list[Piece]

    def contains(self, x: Array) -> bool:
        return any(piece.normals(x) is not None for piece in self.pieces)

    def criticality(self, x: Array, gradient: Array, held: Array | None = None) -> float:
        """The distance from `−gradient` to the normal cone of each piece that holds `x`, or infinity.

        The columns of `held` are directions in which `x` may not move.
        """
        distances = []
        for piece in self.pieces:
            cone = piece.normals(x)
            if cone is not None:
                cone = cone if held is None else np.vstack([cone, held.T, -held.T])
                distances.append(_distance_to_cone(-gradient, cone))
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

    return math.hypot(*(vector - nnls(units.T, vector, maxiter=50 * len(units))[0] @ units))


def _slack(x: Array) -> float:
    return TOUCHING * (1 + math.hypot(*x))


class Halfspaces(NamedTuple):
    """`rows·x ≤ limits`. An equation is two of them. A critical point of a convex problem needs no rivals."""

    rows: Array
    limits: Array

    def normals(self, x: Array) -> Array | None:
        lengths = np.linalg.norm(self.rows, axis=1)
        excess, slack = self.rows.dot(x) - self.limits, _slack(x) * lengths
        return None if (excess > slack).any() else self.rows[(excess >= -slack) & (lengths > 0)]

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
        return [x for x in draws if self.normals(x) is not None]


class Disc(NamedTuple):
    centre: Array
    radius: float

    def normals(self, x: Array) -> Array | None:
        excess = math.dist(x, self.centre) - self.radius
        return None if excess > _slack(x) else (x - self.centre)[None][: int(excess >= -_slack(x))]

    def rivals(self, rng: np.random.Generator) -> list[Array]:
        return [
            self.centre + self.radius * d / math.hypot(*d) for d in rng.normal(size=(8, len(self.centre)))
        ]


class Isolated(NamedTuple):
    points: Array

    def normals(self, x: Array) -> Array | None:
        near = np.linalg.norm(self.points - x, axis=1).min() <= _slack(x)
        return np.vstack([np.eye(len(x)), -np.eye(len(x))]) if near else None

    def rivals(self, rng: np.random.Generator) -> list[Array]:
        return list(self.points)


@dataclass(frozen=True)
class Image:
    """The image of a box under a one-to-one smooth `chart`, which returns a point and its Jacobian."""

    chart: Callable[[Array], Any]
    lower: Array
    upper: Array
    samples: int = 128

    @cached_property
    def _grid(self) -> tuple[Array, Array]:
        side = math.ceil(self.samples ** (1 / len(self.lower)))
        axes = np.meshgrid(*(np.linspace(a, b, side) for a, b in zip(self.lower, self.upper, strict=True)))
        parameters = np.column_stack([axis.ravel() for axis in axes])
        return parameters, np.array([self.chart(u)[0] for u in parameters])

    def normals(self, x: Array) -> Array | None:
        u = self._locate(x)
        if u is None:
            return None
        jacobian = self.chart(u)[1]
        across = np.linalg.svd(jacobian.T)[2][len(u) :]
        outwards, edge = np.linalg.pinv(jacobian), TOUCHING * (self.upper - self.lower)
        return np.vstack(
            [across, -across, outwards[u >= self.upper - edge], -outwards[u <= self.lower + edge]]
        )

    def _locate(self, x: Array) -> Array | None:
        parameters, points = self._grid
        for u in parameters[np.argsort(((points - x) ** 2).sum(axis=1))[:3]]:
            for _ in range(8):
                point, jacobian = self.chart(u)
                if math.dist(point, x) <= 1e-6 * _slack(x):
                    break
                u = (u + np.linalg.lstsq(jacobian, x - point)[0]).clip(self.lower, self.upper)
            if math.dist(self.chart(u)[0], x) <= _slack(x):
                return u
        return None

    def rivals(self, rng: np.random.Generator) -> list[Array]:
        points = self._grid[1]
        return list(points[rng.integers(4) :: 4])
