"""Curves and surfaces, as a checker sees them: the normal cone, also at an edge or a fold."""

import math
from typing import NamedTuple

import numpy as np

from emverify.oracles.charts import Chart
from emverify.oracles.sets import TOUCHING, Array, slack

RIVALS = 32  # points, or up to twice as many
PARALLEL = 1e-3  # a cusp's two sides part by about the square root of TOUCHING before they leave its tip
DEPENDENT = 1e-5  # a point on a fold fixes its parameter only to the square root of rounding


class Exit(NamedTuple):
    """Where one parameter has taken the chart clear of a point, and its unit direction from there."""

    value: float
    heading: Array


class Image(Chart):
    """The image of a chart's box, as a piece of a set."""

    def cones(self, x: Array) -> list[Array | None]:
        return [self._cone(u) for u in self.preimages(x)]

    def rivals(self, rng: np.random.Generator) -> list[Array]:
        stride = len(self.grid.points) // RIVALS
        return list(self.grid.points[rng.integers(stride) :: stride])

    def _cone(self, u: Array) -> Array | None:
        """Each parameter gives a line of tangents, a ray at an edge or a fold, or nothing if idle."""
        ways = []
        for j in range(len(u)):
            exits = [found for side in (1, -1) for found in self._exit(u, j, side)]
            if len(exits) == 2 and math.dist(exits[0].heading, exits[1].heading) <= PARALLEL:
                u, exits = self._turning_point(u, j, exits), exits[:1]
            elif len(exits) == 2 and math.dist(exits[0].heading, -exits[1].heading) > PARALLEL:
                return None
            ways.append(exits)
        x, jacobian = self.at(u)
        tangents = np.reshape(
            [_sharpened(way[0].heading, own) for way, own in zip(ways, jacobian.T, strict=True) if way],
            (-1, len(x)),
        )
        one_sided = np.array([len(way) == 1 for way in ways if way], bool)
        lines = tangents[~one_sided]
        if (np.linalg.svd(lines)[1] > DEPENDENT).sum() == len(x):
            return np.empty((0, len(x)))
        _, values, axes = np.linalg.svd(tangents)
        if (values > DEPENDENT).sum() < len(tangents):
            return None
        across = axes[len(tangents) :]
        return np.vstack([across, -across, -np.linalg.pinv(tangents).T[one_sided]])

    def _exit(self, u: Array, j: int, side: int) -> list[Exit]:
        x, moved = self.at(u)[0], u.copy()
        step = TOUCHING * (self.upper[j] - self.lower[j])
        while step > 0 and self.lower[j] <= (value := u[j] + side * step) <= self.upper[j]:
            moved[j] = value
            point, jacobian = self.at(moved)
            if math.dist(point, x) > slack(x) and jacobian[:, j].any():
                return [Exit(value, side * jacobian[:, j] / math.hypot(*jacobian[:, j]))]
            step *= 4
        return []

    def _turning_point(self, u: Array, j: int, exits: list[Exit]) -> Array:
        """The other tangents change across a fold, so they are taken exactly on it."""
        (high, heading), (low, _) = exits
        u = u.copy()
        for _ in range(50):
            u[j] = (low + high) / 2
            low, high = (low, u[j]) if heading.dot(self.at(u)[1][:, j]) > 0 else (u[j], high)
        return u


def _sharpened(heading: Array, column: Array) -> Array:
    """The Jacobian's own column is exact, unless it has vanished."""
    along = column.dot(heading)
    exact = column / math.copysign(math.hypot(*column), along) if along else heading
    return exact if math.dist(exact, heading) <= PARALLEL else heading
