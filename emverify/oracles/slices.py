"""The slice of a set through a point: the members that share the point's accurate part."""

import math

import numpy as np

from emverify.oracles.charts import resolves_ripples
from emverify.oracles.errors import InconclusiveError
from emverify.oracles.images import Image
from emverify.oracles.sets import Array, Disc, Halfspaces, Isolated, Piece, Set

# Relative to 1 + |θ|. A limit is known to about this, so a piece that comes as near meets its slice.
THICKNESS = 1e-6
INFEASIBLE = 2  # the status with which `linprog` says so


def slice_is_convex(feasible: Set, theta: Array, accurate: Array) -> bool | None:
    """Whether the slice through `theta` is convex, or None if that is not worked out.

    The orthonormal columns of `accurate` span V. The slice is a union of convex parts. It is convex if only
    one is not empty, and it is not if the midpoint between `theta` and one of them lies outside the set.
    """
    pieces = feasible.pieces
    if len(pieces) == 1 and isinstance(pieces[0], Halfspaces | Disc):
        return True
    if any(isinstance(piece, Image) and len(piece.lower) > 1 for piece in pieces):
        return None
    members = [member for piece in pieces for member in slice_members(piece, theta, accurate)]
    if len(members) <= 1:
        return True
    return None if all(feasible.contains((theta + member) / 2) for member in members) else False


def slice_members(piece: Piece, theta: Array, accurate: Array) -> list[Array]:
    """One point of each convex part in which the piece meets the slice."""
    near = THICKNESS * (1 + math.hypot(*theta))
    match piece:
        case Isolated(points):
            return list(points[np.linalg.norm((points - theta) @ accurate, axis=1) <= near])
        case Disc(centre, radius):
            offset = accurate @ ((theta - centre) @ accurate)
            return [centre + offset] if math.hypot(*offset) <= radius + near else []
        case Halfspaces(rows, limits):
            from scipy.optimize import linprog

            slab = np.vstack([accurate.T, -accurate.T])
            bounds = np.concatenate([limits, slab @ theta + near])
            found = linprog(np.zeros(len(theta)), np.vstack([rows, slab]), bounds, bounds=(None, None))
            if not found.success and found.status != INFEASIBLE:
                raise InconclusiveError("a slice whose linear programme the oracle can solve")
            return [np.asarray(found.x)] if found.success else []
        case Image():
            return _curve_members(piece, theta, accurate, near)
    raise InconclusiveError("a piece whose slices are worked out")


def _curve_members(curve: Image, theta: Array, accurate: Array, near: float) -> list[Array]:
    """Each sample that is nearer to the slice than its neighbours are, refined."""
    from scipy.optimize import minimize_scalar

    def point(u: float) -> Array:
        return np.asarray(curve.chart(np.array([u]))[0], float)

    def squared_distance(offset: float, u: float) -> float:
        return float(np.sum(((point(u + offset) - theta) @ accurate) ** 2))

    if not resolves_ripples(curve.grid):
        raise InconclusiveError("a curve whose ripples the oracle's grid resolves")
    grid = curve.grid.parameters[:, 0]
    values = np.array([math.inf, *(((curve.grid.points - theta) @ accurate) ** 2).sum(axis=1), math.inf])
    members = []
    for i in np.flatnonzero((values[1:-1] < values[:-2]) & (values[1:-1] <= values[2:])).tolist():
        # The search finds eight digits of its argument, which is therefore measured from the sample.
        ends = grid[max(i - 1, 0)] - grid[i], grid[min(i + 1, len(grid) - 1)] - grid[i]
        inner = minimize_scalar(squared_distance, bounds=ends, args=(grid[i],), options={"xatol": 0})
        if min(inner.fun, values[i + 1]) <= near**2:
            members.append(point(grid[i] + inner.x if inner.fun < values[i + 1] else grid[i]))
    return members
