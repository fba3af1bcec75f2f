"""A parametrised curve."""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from emverify._core.limits import check_bounded, check_coordinates
from emverify._core.numerics import FEASIBLE, Array
from emverify._core.validation import as_float_array, check_callable, require, set_frozen
from emverify.constraints.constraint import Constraint, Minimiser, touching
from emverify.constraints.rays import ways_on
from emverify.constraints.search import CurveSearch, Grid
from emverify.smooth import Quadratic, Smooth
from emverify.smooth.slopes import require_derivative

MIN_CELLS, MAX_CELLS = 16, 4096  # of the grid, which only sets the search's speed: the proof refines it
CELLS_PER_RADIAN = 6  # that the curve may turn
CELLS_WITHOUT_BEND = 512  # with no proof, the grid must itself show every dip


@dataclass(frozen=True, eq=False)
class Curve(Constraint):
    """The points `θ(u)` for `lower ≤ u ≤ upper`, where `path(u)` returns `θ(u)` and `dθ/du`.

    `bend` bounds `|d²θ/du²|` over the whole range, by one number or entry by entry. With it the search
    proves its minimiser global. Without it a dip between grid points may be missed, and the run says so.
    Raises `ValueError` if differences show that the derivative is wrong, or that `bend` is too small.
    """

    path: Callable[[float], Any]
    lower: float
    upper: float
    bend: Any = None

    def __post_init__(self) -> None:
        lower, upper = (
            float(check_bounded("lower", self.lower, ())),
            float(check_bounded("upper", self.upper, ())),
        )
        if not lower < upper:
            raise ValueError(
                f"lower must be below upper, or the curve is empty, but they are {lower} and {upper}"
            )
        inner = lower + (upper - lower) / math.e  # at the middle, symmetry could hide a mistake
        point, velocity = check_coordinates(
            "the result of path", check_callable("path", self.path)(inner), (2, None)
        )
        set_frozen(self, lower=lower, upper=upper, dimension=len(point))
        require_derivative(
            "path must return a point and its derivative",
            lambda u: self.path(float(u[0]))[0],
            np.array([inner]),
            velocity[:, None],
            np.array([upper - lower]),
        )
        if self.bend is not None:
            bend = as_float_array("bend", self.bend)
            bend = np.full(len(point), check_bounded("bend", bend, point.shape if bend.ndim else ()))
            require("bend", bend, bend >= 0, "must not be negative")
            set_frozen(self, bend=bend)
            self._check_bend()

    def minimiser(self, function: Smooth) -> Minimiser:
        return self._search(function).minimise

    def residual(self, x: Array, gradient: Array) -> float:
        # The steepest fall along the curve, on every branch through `x`.
        nodes = [n for n in self._nearest.stationary_nodes(x)[0] if math.dist(n.point, x) <= touching(x)]
        rays = [ray for node in nodes for ray in ways_on(self.path, node.u, self.lower, self.upper)]
        return max([0.0, *(-float(gradient.dot(ray)) for ray in rays)]) if nodes else math.inf

    def _search(self, function: Smooth) -> CurveSearch:
        if self.bend is None or function.convexity == -math.inf:
            return CurveSearch(self.path, self._fine_grid, None, function)
        return CurveSearch(self.path, self._grid, self.bend, function)

    @cached_property
    def _nearest(self) -> CurveSearch:
        return self._search(Quadratic(np.eye(self.dimension)))

    @cached_property
    def _projector(self) -> Minimiser:
        return self._nearest.minimise

    @cached_property
    def _grid(self) -> Grid:
        """Fine enough that the curve turns little within a cell, so that the grid alone rules out most."""
        speed = statistics.median(math.hypot(*velocity) for velocity in self._sample(4).velocities) or 1.0
        turning = (self.upper - self.lower) * math.hypot(*self.bend) / speed
        return self._sample(int(min(max(CELLS_PER_RADIAN * turning, MIN_CELLS), MAX_CELLS)))

    @cached_property
    def _fine_grid(self) -> Grid:
        return self._sample(CELLS_WITHOUT_BEND)

    def _sample(self, cells: int) -> Grid:
        u = np.linspace(self.lower, self.upper, cells + 1)
        pairs = check_bounded(
            "the results of path", [*map(self.path, u.tolist())], (len(u), 2, self.dimension)
        )
        return Grid(u, pairs[:, 0].copy(), pairs[:, 1].copy())

    def _check_bend(self) -> None:
        """A bound that is too small would have a local minimiser reported as global."""
        u, _, velocities = self._grid
        changes, width = np.abs(np.diff(velocities, axis=0)).max(axis=0), np.diff(u).max()
        broken = changes > self.bend * width + FEASIBLE * np.abs(velocities).max()
        if broken.any():
            j = int(broken.argmax())
            raise ValueError(
                f"bend must bound the second derivative of path, but is {self.bend[j]:.6g} for entry {j}, "
                f"which reaches at least {changes[j] / width:.6g}"
            )
