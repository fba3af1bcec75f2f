"""Branch and bound along a curve."""

import heapq
import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from emverify._core.numerics import ALGEBRAIC, EPS, Array
from emverify.constraints.constraint import Optimum, lowest
from emverify.smooth import Smooth

MAX_SPLITS = 2000  # of cells in one step, which then takes some tens of milliseconds
# Along a stretch where every point ties, no number of splits is a proof. These look for a dip below it.
MAX_LEVEL_SPLITS = 128
FINEST = 4 * EPS  # the least relative tolerance that Brent's method takes


class Grid(NamedTuple):
    """A curve at evenly spaced parameters."""

    u: Array
    points: Array
    velocities: Array


class Node(NamedTuple):
    u: float
    value: float
    slope: float
    speed: float
    sag: float
    """The most that the curve's own curvature can take from φ'', given the gradient here."""
    point: Array


class CurveSearch:
    """Minimises `φ(u) = function(θ(u)) − tilt·θ(u)`. The grid is evaluated once for all tilts.

    With `bend`, a bound on each entry of θ'', it can prove its minimiser global.
    """

    def __init__(
        self, path: Callable[[float], Any], grid: Grid, bend: Array | None, function: Smooth
    ) -> None:
        from emverify.constraints.curve_kernels import floor, grid_floors, measure, measure_grid

        self.path, self.grid, self.function = path, grid, function
        self.provable = bend is not None
        self.bends = np.zeros(function.dimension) if bend is None else bend
        bounds = math.hypot(*self.bends), float(function.convexity)
        self.measure, self.floor = measure, partial(floor, *bounds)
        self.grid_floors = partial(grid_floors, *bounds, float(grid.u[1] - grid.u[0]))
        self.measure_grid = partial(
            measure_grid, *function.tabulate(grid.points, with_gradients=True), self.bends, *grid[1:]
        )

    def minimise(self, start: Array, tilt: Array) -> Optimum:
        nodes, proved = self.stationary_nodes(tilt)
        return lowest([node.point.copy() for node in nodes], [node.value for node in nodes], tilt, proved)

    def stationary_nodes(self, tilt: Array) -> tuple[list[Node], bool]:
        """The local minimisers that may be global, and whether all the rest of the curve is ruled out."""
        u, points, _ = self.grid
        table = np.empty((4, len(u)))
        self.measure_grid(tilt, table)
        values, slopes = table[0], table[1]
        least, last = int(values.argmin()), len(u) - 1
        best = float(values[least])
        if not math.isfinite(best):
            return [], False
        gap = ALGEBRAIC * (1 + abs(best) + float(np.abs(tilt).dot(np.abs(points[least]))))
        if self.provable:
            opened = (~(self.grid_floors(table) > best + gap)).nonzero()[0].tolist()
        else:
            opened = ((slopes[:-1] <= 0) & (slopes[1:] >= 0)).nonzero()[0].tolist()
        at = {
            i: Node._make([u.item(i), *table[:, i].tolist(), points[i]])
            for i in {0, last, least, *opened, *(i + 1 for i in opened)}
        }
        found = [n for i, n in at.items() if n.slope == 0 or (i, n.slope > 0) in ((0, True), (last, False))]
        proved = self._refine([(at[i], at[i + 1]) for i in opened], found, tilt, best, gap)
        return (found, proved) if found else ([at[least]], False)

    def _refine(
        self, cells: list[tuple[Node, Node]], found: list[Node], tilt: Array, best: float, gap: float
    ) -> bool:
        """Split the cell with the lowest bound until none can beat `best`. Minimisers join `found`."""
        heap = [(self._floor(*cell), cell[0].u, cell) for cell in cells]
        heapq.heapify(heap)
        proved, level_splits = self.provable, 0
        for _ in range(MAX_SPLITS):
            if not heap or heap[0][0] > best + gap:
                return proved
            floor, _, (left, right) = heapq.heappop(heap)
            if not (math.isfinite(left.value) or math.isfinite(right.value)):
                proved = False  # the curve might dip into the domain between two points outside it
                continue
            if left.slope < 0 < right.slope:
                middle = self._root(left, right, tilt)
            elif self.provable and floor < best - gap:
                is_level = left.slope == right.slope == 0 and max(left.value, right.value) <= best + gap
                level_splits += is_level
                if level_splits > MAX_LEVEL_SPLITS and is_level:
                    proved = False
                    continue
                # Beside a minimiser only a short cell can be ruled out, and next to that a far longer one.
                fraction = 1 / 2 + ((right.slope == 0) - (left.slope == 0)) / 4
                middle = self._node(left.u + fraction * (right.u - left.u), tilt)
            else:
                continue
            if middle.slope == 0:
                found.append(middle)
            best = min(best, middle.value)
            for cell in (left, middle), (middle, right):
                if cell[0].u < cell[1].u:
                    heapq.heappush(heap, (self._floor(*cell), cell[0].u, cell))
        return False

    def _node(self, u: float, tilt: Array) -> Node:
        pair = np.array(self.path(u), float)
        point, velocity = pair[0], pair[1]
        value, gradient = self.function.value_and_gradient(point)
        return Node(u, *self.measure(value, gradient, tilt, self.bends, point, velocity), point)

    def _root(self, left: Node, right: Node, tilt: Array) -> Node:
        from scipy.optimize import brentq

        seen = {left.u: left, right.u: right}

        def slope(u: float) -> float:
            if u not in seen:
                seen[u] = self._node(u, tilt)
            return seen[u].slope

        root = brentq(slope, left.u, right.u, xtol=EPS**2, rtol=FINEST, disp=False)
        slope(root)
        return seen[root]._replace(slope=0.0)

    def _floor(self, left: Node, right: Node) -> float:
        return self.floor(right.u - left.u, left[1:5], right[1:5]) if self.provable else -math.inf
