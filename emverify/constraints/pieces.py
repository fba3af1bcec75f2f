"""Sets made of separate pieces, where the best piece gives the global minimiser."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from emverify._core.limits import check_coordinates
from emverify._core.numerics import Array
from emverify._core.validation import check_type, set_frozen
from emverify.constraints.constraint import Constraint, Minimiser, Optimum, lowest, tie_level
from emverify.smooth import Smooth
from emverify.smooth.minimise import Region


@dataclass(frozen=True, eq=False)
class Points(Constraint):
    """A finite set, one point to a row."""

    points: Array
    is_finite = True

    def __post_init__(self) -> None:
        points = check_coordinates("points", self.points, (None, None))
        set_frozen(self, points=points, dimension=points.shape[1])

    def minimiser(self, function: Smooth) -> Minimiser:
        untilted = function.tabulate(self.points)[0]

        def minimise(start: Array, tilt: Array) -> Optimum:
            values = untilted - self.points.dot(tilt)
            best = values.argmin()
            # Only these can tie, so that `lowest` need not sort the rest.
            rows = (values <= tie_level(self.points[best], values.item(best), tilt)).nonzero()[0].tolist()
            return lowest(
                [self.points[i].copy() for i in rows], [values.item(i) for i in rows], tilt, is_global=True
            )

        return minimise

    def neighbours(self, x: Array) -> list[Array]:
        # As many as `x` and its neighbours on a grid.
        return list(self.points[np.argsort(np.linalg.norm(self.points - x, axis=1))[: 2 * len(x) + 1]])

    def _project(self, x: Array) -> Array:
        return self.points[((self.points - x) ** 2).sum(axis=1).argmin()].copy()

    def residual(self, x: Array, gradient: Array) -> float:
        return 0.0  # every isolated point is critical


@dataclass(frozen=True, eq=False)
class Union(Constraint):
    """The points that lie in any of `pieces`, which are sets of one dimension."""

    pieces: Sequence[Constraint]

    def __post_init__(self) -> None:
        pieces = tuple(check_type("pieces", self.pieces, Sequence, "a list of constraint sets"))
        if not pieces or not all(isinstance(piece, Constraint) for piece in pieces):
            raise ValueError(f"pieces must be one or more constraint sets, but it is {self.pieces!r}")
        dimensions = sorted({piece.dimension for piece in pieces})
        if len(dimensions) > 1:
            raise ValueError(f"pieces must share one dimension, but have dimensions {dimensions}")
        set_frozen(
            self, pieces=pieces, dimension=dimensions[0], bounded=all(piece.bounded for piece in pieces)
        )

    def region_at(self, x: Array) -> Region | None:
        holding = [piece for piece in self.pieces if piece.contains(x)]
        return min(holding, key=lambda piece: piece.bounded).region_at(x) if holding else None

    def minimiser(self, function: Smooth) -> Minimiser:
        minimisers = [piece.minimiser(function) for piece in self.pieces]

        def minimise(start: Array, tilt: Array) -> Optimum:
            optima = [
                on_piece(piece.starting_point(start), tilt)
                for piece, on_piece in zip(self.pieces, minimisers, strict=True)
            ]
            points = [point for optimum in optima for point in optimum.points]
            values = [function.value_and_gradient(point)[0] - point.dot(tilt) for point in points]
            # A piece that gave no minimiser may still hold lower values.
            is_global = all(optimum.is_global and optimum.points for optimum in optima)
            return lowest(points, values, tilt, is_global)

        return minimise

    def residual(self, x: Array, gradient: Array) -> float:
        # The worst over the pieces that hold `x`, since a move into any of them is allowed.
        return max(
            (piece.residual(x, gradient) for piece in self.pieces if piece.contains(x)), default=math.inf
        )
