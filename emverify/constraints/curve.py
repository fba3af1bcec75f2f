"""A parametrised curve, searched by branch and bound."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from emverify.constraints.constraint import Constraint, Minimiser, Optimum, lowest
from emverify.numerics import ALGEBRAIC, EPS, FEASIBLE, Array
from emverify.smooth import Quadratic, Smooth
from emverify.validation import numbers, require, settle

FEWEST_CELLS, MOST_CELLS, CELLS_WITHOUT_BEND = 16, 4096, 512
MOST_SPLITS = 2000


@dataclass(frozen=True, eq=False)
class Curve(Constraint):
    """The points `θ(u)` for `lower ≤ u ≤ upper`, where `path(u)` returns `θ(u)` and `dθ/du`.

    `bend` bounds `|d²θ/du²|` over the whole range, by one number or entry by entry. With it the search
    proves its minimiser global. Without it a dip between grid points may be missed, and the run says so.
    """

    path: Callable[[float], Any]
    lower: float
    upper: float
    bend: Any = None

    def __post_init__(self) -> None:
        lower, upper = float(numbers("lower", self.lower, ())), float(numbers("upper", self.upper, ()))
        if not lower < upper:
            raise ValueError(
                f"lower must be below upper, or the curve is empty, but they are {lower} and {upper}"
            )
        n = numbers("the result of path", self.path(lower), (2, None)).shape[1]
        settle(self, lower=lower, upper=upper, dimension=n)
        if self.bend is not None:
            bend = numbers("bend", self.bend, (n,) if np.ndim(self.bend) else ()) * np.ones(n)
            require("bend", bend, bend >= 0, "must not be negative")
            settle(self, bend=bend)

    def minimiser(self, function: Smooth) -> Minimiser:
        return _Search(self, function).minimise

    def residual(self, x: Array, gradient: Array) -> float:
        """The slope along the curve, on every branch through `x`; at an end, only if it leads inwards."""
        nodes = _Search(self, Quadratic(np.eye(self.dimension))).stationary_nodes(x)[0]
        slopes = []
        for node in nodes:
            if math.dist(node.point, x) <= FEASIBLE * (1 + math.hypot(*x)):
                slope = gradient.dot(node.velocity) / (math.hypot(*node.velocity) or 1.0)
                margin = FEASIBLE * (self.upper - self.lower)
                forwards, backwards = node.u < self.upper - margin, node.u > self.lower + margin
                slopes.append(max(-slope * forwards, slope * backwards, 0.0))
        return float(max(slopes, default=math.inf))


class _Node(NamedTuple):
    u: float
    value: float
    slope: float
    point: Array
    velocity: Array
    gradient: Array


class _Search:
    """Minimises `φ(u) = function(θ(u)) − tilt·θ(u)`. The grid is evaluated once for all tilts."""

    def __init__(self, curve: Curve, function: Smooth) -> None:
        self.curve, self.function = curve, function
        self.provable = curve.bend is not None and function.convexity > -math.inf
        self.bend = math.hypot(*curve.bend) if self.provable else math.inf
        cells = self._cells() if self.provable else CELLS_WITHOUT_BEND
        flat = np.zeros(curve.dimension)
        nodes = [self._node(u, flat) for u in np.linspace(curve.lower, curve.upper, cells + 1).tolist()]
        self.grid = _Node(*(np.array(column) for column in zip(*nodes, strict=True)))  # type: ignore[arg-type]
        self.width = (curve.upper - curve.lower) / cells

    def _cells(self) -> int:
        """Enough that the curve turns little within one, so that the grid alone rules out most."""
        curve = self.curve
        speed = np.median([math.hypot(*curve.path(u)[1]) for u in np.linspace(curve.lower, curve.upper, 5)])
        return int(
            np.clip(6 * (curve.upper - curve.lower) * self.bend / (speed or 1), FEWEST_CELLS, MOST_CELLS)
        )

    def minimise(self, start: Array, tilt: Array) -> Optimum:
        nodes, proved = self.stationary_nodes(tilt)
        return lowest([node.point for node in nodes], [node.value for node in nodes], tilt, proved)

    def stationary_nodes(self, tilt: Array) -> tuple[list[_Node], bool]:
        """The local minimisers that may be global, and whether all the rest of the curve is ruled out."""
        untilted: Any = self.grid
        grid: Any = untilted._replace(
            value=untilted.value - untilted.point.dot(tilt),
            slope=untilted.slope - untilted.velocity.dot(tilt),
            gradient=untilted.gradient - tilt,
        )
        least = int(grid.value.argmin())
        best = float(grid.value[least])
        if not math.isfinite(best):
            return [], False
        gap = ALGEBRAIC * (1 + abs(best) + np.abs(tilt).dot(np.abs(grid.point[least])))
        if self.provable:
            speed = np.sqrt((grid.velocity**2).sum(axis=1))
            pull = np.abs(grid.gradient).dot(self.curve.bend)
            reach = (
                np.abs(grid.slope) * self.width / 2
                - self._bending(speed, pull, self.width) * self.width**2 / 8
            )
            rivals = ~(grid.value - np.maximum(reach, np.abs(grid.slope) * self.width / 2) > best + gap)
            opened = np.flatnonzero(rivals[:-1] | rivals[1:])
        else:
            opened = np.flatnonzero((grid.slope[:-1] <= 0) & (grid.slope[1:] >= 0))
        last = len(grid.u) - 1
        at = {i: _Node(*(column[i] for column in grid)) for i in {0, last, least, *opened, *(opened + 1)}}
        found = [n for i, n in at.items() if n.slope == 0 or (i, n.slope > 0) in ((0, True), (last, False))]
        # The most promising cell is last, so that it is taken first and its minimum rules out the others.
        cells = sorted(((at[i], at[i + 1]) for i in opened), key=lambda c: -min(c[0].value, c[1].value))
        proved = self._refine(cells, found, tilt, best, gap)
        return (found, proved) if found else ([at[least]], False)

    def _refine(
        self, cells: list[tuple[_Node, _Node]], found: list[_Node], tilt: Array, best: float, gap: float
    ) -> bool:
        proved = self.provable
        for _ in range(MOST_SPLITS):
            if not cells:
                return proved
            left, right = cells.pop()
            if not (math.isfinite(left.value) or math.isfinite(right.value)):
                proved = False  # the curve might dip into the domain between two points outside it
                continue
            floor = self._floor(left, right) if self.provable else best
            if left.slope < 0 < right.slope and floor <= best + gap:
                middle = self._root(left, right, tilt)
                found.append(middle)
            elif floor < best - gap:
                # Beside a minimiser only a short cell can be ruled out, and next to that a far longer one.
                share = 1 / 4 if left.slope == 0 else 3 / 4 if right.slope == 0 else 1 / 2
                middle = self._node(left.u + share * (right.u - left.u), tilt)
                found += [middle] * (middle.slope == 0)
            else:
                continue
            best = min(best, middle.value)
            cells += pairwise([left, middle, right])
        return False

    def _node(self, u: float, tilt: Array) -> _Node:
        point, velocity = np.array(self.curve.path(u), float)
        value, gradient, _ = self.function.taylor(point)
        gradient = gradient - tilt
        return _Node(
            u, float(value - point.dot(tilt)), float(gradient.dot(velocity)), point, velocity, gradient
        )

    def _root(self, left: _Node, right: _Node, tilt: Array) -> _Node:
        from scipy.optimize import brentq

        seen = {left.u: left, right.u: right}

        def slope(u: float) -> float:
            if u not in seen:
                seen[u] = self._node(u, tilt)
            return seen[u].slope

        root = brentq(slope, left.u, right.u, xtol=EPS**2, rtol=np.float64(4 * EPS), disp=False)
        slope(root)
        return seen[root]._replace(slope=0.0)

    def _floor(self, left: _Node, right: _Node) -> float:
        """A lower bound on φ between two nodes. Each covers its half, or all if the other is not finite."""
        both = math.isfinite(left.value) and math.isfinite(right.value)
        width = (right.u - left.u) * (1 if both else 2)
        floors = []
        for node, slope in ((left, left.slope), (right, -right.slope)):
            if math.isfinite(node.value):
                pull = np.abs(node.gradient).dot(self.curve.bend)
                bending = self._bending(math.hypot(*node.velocity), pull, width)
                s = min(max(-slope / bending, 0.0), width / 2) if bending > 0 else width / 2
                floors.append(node.value + min(slope * s + bending * s**2 / 2, 0.0))
        return min(floors)

    def _bending(self, speed: Any, pull: Any, width: float) -> Any:
        """A `c` with `φ(u + s) ≥ φ(u) + φ'(u)·s + c·s²/2` for `|s| ≤ width/2`.

        The function lies above its tangent plus `convexity·|δ|²/2`, and the curve leaves its own tangent
        by at most `bend·s²/2`, which the gradient turns into at most `pull·s²/2`.
        """
        convexity, drift = self.function.convexity, self.bend * width / 4
        return convexity * ((speed - drift) * (speed > drift) if convexity > 0 else speed + drift) ** 2 - pull
