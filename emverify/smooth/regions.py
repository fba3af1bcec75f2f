"""The convex sets that Newton's method takes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emverify._core.numerics import ALGEBRAIC, Array, scaled


class Region(NamedTuple):
    """A polyhedron or a ball, packed as `emverify._core.kernels` describes."""

    rows: Array
    equalities: int

    @classmethod
    def everywhere(cls, dimension: int) -> "Region":
        return cls(np.empty((0, dimension + 1)), 0)

    @property
    def is_ball(self) -> bool:
        return self.equalities < 0

    def active(self, x: Array) -> "Region":
        """The constraints that are active at `x`, as a polyhedron. That of a ball is its tangent plane."""
        if self.is_ball:
            normals = (x - self.rows[:, :-1]) / self.rows[:, -1]
            normals = normals[np.linalg.norm(normals, axis=1) >= 1 - ALGEBRAIC]
            return Region(np.column_stack([normals, normals @ x]), 0)
        return Region(self.rows[self.is_active(x)], self.equalities)

    def is_active(self, x: Array) -> NDArray[np.bool_]:
        """Which rows of a polyhedron are active at `x`."""
        is_active = self.rows[:, :-1] @ x >= self.rows[:, -1] - scaled(ALGEBRAIC, x)
        is_active[: self.equalities] = True
        return is_active

    def room(self, x: Array, direction: Array) -> float:
        """The largest multiple of `direction` by which `x` can move within a polyhedron."""
        rows, limits = self.rows[self.equalities :, :-1], self.rows[self.equalities :, -1]
        speeds = rows @ direction
        outward = speeds > ALGEBRAIC * (np.abs(rows) @ np.abs(direction))
        return float(((limits - rows @ x).clip(0)[outward] / speeds[outward]).min(initial=np.inf))

    def bounds(self) -> tuple[Array, Array] | None:
        """The lower and upper bounds, if the region is a box."""
        rows, limits = self.rows[:, :-1], self.rows[:, -1]
        if self.is_ball or np.count_nonzero(rows) != len(rows):
            return None
        axes = np.abs(rows).argmax(axis=1)
        signs, is_equality = rows[np.arange(len(rows)), axes], np.arange(len(rows)) < self.equalities
        below, above = is_equality | (signs < 0), is_equality | (signs > 0)
        lower, upper = np.full(rows.shape[1], -np.inf), np.full(rows.shape[1], np.inf)
        np.maximum.at(lower, axes[below], (limits / signs)[below])
        np.minimum.at(upper, axes[above], (limits / signs)[above])
        return lower, upper
