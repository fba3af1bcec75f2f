"""Two ways to predict, from the steps so far, how much further than EM's step the limit lies.

Both see a point in the chart's coordinates, EM's `step` from it, and the `gradient` there, if there is one.
"""

from typing import NamedTuple

import numpy as np

from emverify._core.numerics import Array
from emverify._solver.acceleration.sqrt_chart import SqrtChart

MAX_SECANTS, MIN_SECANTS = 100, 4  # the steps that BFGS remembers before it restarts
MAX_STORED = 2**24  # numbers; a very large model remembers fewer steps
MAX_MIXED = 10  # steps; older ones add more rounding than information
RIDGE = 1e-10  # on normal equations with a unit diagonal, whose condition number it bounds
# An entry counts as having moved at least this fraction as far as any other, each against its own size. One
# that has come to rest would otherwise have its rounding magnified to the size of the others' steps.
MIN_MOVE = 0.1
ZERO = 1e-8  # of the largest entry: one that is smaller may be only the rounding of a zero
TINY = 1e-150  # keeps a divisor from zero, and its square from underflow


class _Visit(NamedTuple):
    point: Array
    gradient: Array
    step: Array
    """The quasi-Newton step from there."""


class QuasiNewton:
    """BFGS on what EM lacks: the inverse information is taken as I_c⁻¹ + S, and EM's step as I_c⁻¹ · score.

    This is QN2 of Jamshidian and Jennrich (1997). S is kept as a sum of symmetric products of a move and
    its update vector, so time and memory are linear in the number of parameters.
    """

    def __init__(self, size: int) -> None:
        depth = min(MAX_SECANTS, max(MAX_STORED // size, MIN_SECANTS))
        self.moves, self.updates = np.empty((2, depth, size))
        self.restart()

    def restart(self) -> None:
        self.used = 0
        self.last: _Visit | None = None

    def predict(self, point: Array, step: Array, gradient: Array | None) -> Array | None:
        """What to add to EM's step, or None if the history points backwards."""
        assert gradient is not None
        if self.used == len(self.moves):
            self.restart()
        moves, updates = self.moves[: self.used], self.updates[: self.used]
        extra = updates.dot(gradient).dot(moves) + moves.dot(gradient).dot(updates)
        correction = None if self.last is None else self._update(self.last, point, gradient, step + extra)
        if correction is not None:
            extra += correction
        whole = step + extra
        self.last = _Visit(point, gradient, whole)
        return extra if correction is not None and whole.dot(gradient) > 0 else None

    def _update(self, last: _Visit, point: Array, gradient: Array, step: Array) -> Array | None:
        """Add the last secant to S, and return what that adds to `step`. None unless it shows concavity."""
        move, change = point - last.point, last.gradient - gradient
        curvature = float(move.dot(change))
        if not curvature > 0:
            return None
        image = last.step - step
        update = move * (0.5 + 0.5 * float(change.dot(image)) / curvature) - image
        update /= curvature
        self.moves[self.used], self.updates[self.used] = move, update
        self.used += 1
        return move * update.dot(gradient) + update * move.dot(gradient)


class Anderson:
    """Mixes the last few EM steps so that their combination is as short as it can be. It needs no score.

    `sizes` has the natural size of each entry, if the problem knows it.
    """

    def __init__(self, chart: SqrtChart, sizes: Array | None = None) -> None:
        depth = max(min(MAX_MIXED, chart.degrees_of_freedom), 1)
        self.targets, self.changes = np.empty((2, depth, chart.size))
        self.probabilities, self.sizes = chart.probabilities, sizes
        self.longest_moves = np.full(chart.size, TINY)
        self.ridge = np.eye(depth) * RIDGE
        self.restart()

    def restart(self) -> None:
        self.used = 0
        self.last: tuple[Array, Array] | None = None

    def predict(self, point: Array, step: Array, gradient: Array | None) -> Array | None:
        """What to add to EM's step, or None if the history points backwards, as it does near a saddle."""
        last, self.last = self.last, (point, step)
        if last is None:
            return None
        move, change = point - last[0], step - last[1]
        row = self.used % len(self.changes)
        self.targets[row], self.changes[row] = move + change, change
        self.used += 1
        units = self._units(point, move)
        changes, scaled = self.changes[: self.used] / units, step / units
        gram = changes @ changes.T
        lengths = np.sqrt(np.maximum(gram.diagonal(), TINY))
        gram = gram / lengths / lengths[:, None] + self.ridge[: self.used, : self.used]
        weights = np.linalg.solve(gram, changes.dot(scaled) / lengths) / lengths
        extra = -weights.dot(self.targets[: self.used])
        return extra if scaled.dot(scaled + extra / units) > 0 else None

    def _units(self, point: Array, move: Array) -> Array:
        """Each entry's unit is its longest move. Probabilities have a common one."""
        moves, sizes = self.longest_moves, self.sizes
        np.maximum(moves, np.abs(move), out=moves)
        moves[self.probabilities] = moves[self.probabilities].max(initial=0)
        if sizes is None:
            sizes = np.maximum(np.abs(point), moves)
            largest = min(sizes.max(), 1)  # what an entry at zero counts against, as in `tol`
            sizes[sizes < ZERO * largest] = largest
        return np.maximum(moves, MIN_MOVE * (moves / sizes).max() * sizes)
