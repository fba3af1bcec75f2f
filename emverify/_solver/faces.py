"""The faces of a problem: the limits of its distribution as θ goes to infinity along a straight line.

On a face some cells of a log-linear table have mean zero. A linear programme finds the direction that takes
them there, and the slope of the likelihood that way is a sum over those cells alone. So it keeps its sign
and its digits long after the cells have been lost in the rounding of the likelihood and of EM's step.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emverify._core.numerics import Array, Indices, complement, row_space
from emverify._solver.recession import ORTHOGONAL, recession_cone, unit_rows
from emverify.missing.asymptotics import Asymptotics
from emverify.smooth.minimise import Region

Mask = NDArray[np.bool_]

MAX_FACES = 12  # linear programmes for one point
ALIKE = np.log(10)  # cells whose log means are this close join a face together


class Face(NamedTuple):
    direction: Array
    """In θ times `LogLinearTable.units`."""
    decay: Array
    """How fast each cell's log mean falls that way: zero for those that stay."""
    subspace: Array
    """Orthonormal rows that span all the directions to this face, in the same units."""


class LogLinearTable:
    """The cells of all the factors of a problem, as one table.

    A multinomial table is a Poisson one with a free intercept, so directions have an entry for each.
    """

    def __init__(self, factors: Sequence[Asymptotics]) -> None:
        from scipy.linalg import block_diag

        n = sum(factor.dimension for factor in factors)
        tables = [factor.cells for factor in factors if factor.cells]
        ends = np.cumsum([0, *(cells.atoms.shape[1] for cells in tables)])
        self.spans = [(slice(*ends[i : i + 2]), cells.is_multinomial) for i, cells in enumerate(tables)]
        self.offsets = np.concatenate([[], *(cells.atoms[-1] for cells in tables)])
        self.counts = np.concatenate([[], *(cells.counts for cells in tables)])
        members = [cells.groups[cells.groups[0] :] + end for cells, end in zip(tables, ends, strict=False)]
        sizes = [np.diff(cells.groups[: cells.groups[0]]) for cells in tables]
        self.members: Indices = np.concatenate([[], *members]).astype(np.intp)
        self.sizes: Indices = np.concatenate([[], *sizes]).astype(np.intp)
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.observed = np.zeros(ends[-1], dtype=bool)
        self.observed[self.members] = True

        statistics = block_diag(*map(_statistics, factors))
        level, rising, inward = (block_diag(*rows) for rows in zip(*(f[:3] for f in factors), strict=True))
        units = np.abs(np.vstack([statistics, unit_rows(level)])).max(axis=0, initial=0)
        self.units = np.where(units > 0, units, 1)
        """The size of each statistic. θ times this has no unit."""
        self.design = np.zeros((ends[-1], n + len(tables)))
        self.design[:, :n] = statistics / self.units
        for column, (span, is_multinomial) in enumerate(self.spans, n):
            self.design[span, column] = is_multinomial
        self.level, self.rising, self.inward = map(self._directional, (level, rising, inward))

    def _directional(self, rows: Array) -> Array:
        """Rows on θ as rows on directions."""
        return np.hstack([unit_rows(rows / self.units), np.zeros((len(rows), len(self.spans)))])

    def log_means(self, theta: Array) -> Array:
        return self.normalised(self.design[:, : len(theta)] @ (theta * self.units) + self.offsets)

    def normalised(self, logs: Array) -> Array:
        logs = logs.copy()
        for span, is_multinomial in self.spans:
            if is_multinomial:
                logs[span] -= np.logaddexp.reduce(logs[span])
        return logs

    def log_masses(self, logs: Array) -> Array:
        """The log means as fractions of their own table's total, or of one count if that is more."""
        masses = logs.copy()
        for span, _ in self.spans:
            masses[span] -= max(np.logaddexp.reduce(logs[span]), 0)
        return masses

    def likeliest(self, logs: Array) -> Mask:
        """The likeliest cell of each group. A face that empties a group has no finite likelihood."""
        chosen = np.zeros(len(logs), dtype=bool)
        if len(self.sizes):
            within = logs[self.members]
            chosen[self.members[within == np.maximum.reduceat(within, self.starts).repeat(self.sizes)]] = True
        return chosen

    def log_growth(self, logs: Array, face: Face) -> float:
        """The log of the factor by which the E step multiplies the cells that vanish on `face`.

        Cells are weighted by their decay, so the likelihood rises towards the face just if it is negative.
        """
        off = face.decay > 0
        growth = self._log_growths(logs)
        weights = np.log(face.decay[off]) + logs[off]
        return float(np.logaddexp.reduce(weights + growth[off]) - np.logaddexp.reduce(weights))

    def largest_slope(self, logs: Array, kept: Mask, active: Region) -> float:
        """The likelihood's steepest slope along the `active` constraints, in the cells that are not `kept`.

        It is relative to the cells that move, and so is about the step that exact EM would take in them.
        """
        held = np.vstack([self.level, self.rising, self._directional(active.rows[:, :-1])])
        excess, largest = np.expm1(self._log_growths(logs).clip(None, 1)), 0.0
        # The larger of the cells that move hide the smaller, so they are held too in the next round.
        for _ in range(MAX_FACES):
            moves = self.design @ complement(row_space(unit_rows(np.vstack([self.design[kept], held]))))
            moving = np.abs(moves).max(axis=1, initial=0) > ORTHOGONAL
            if not moving.any():
                break
            weighted = np.exp(logs[moving] - logs[moving].max())[:, None] * moves[moving]
            slope = np.abs(excess[moving] @ weighted).max() / np.abs(weighted).sum(axis=0).max()
            largest = max(largest, float(slope))
            kept = ~moving | (logs == logs[moving].max())
        return largest

    def _log_growths(self, logs: Array) -> Array:
        growth = np.full(len(logs), -np.inf)
        if len(self.sizes):
            ratios = np.log(self.counts) - np.logaddexp.reduceat(logs[self.members], self.starts)
            np.logaddexp.at(growth, self.members, ratios.repeat(self.sizes))
        return growth

    def recession(self, cone: Region) -> Array | None:
        """A direction in `cone` in which the likelihood rises for ever, from every θ, or None."""
        gaining = np.vstack([-self.design[~self.observed], self.rising])
        direction, positive = recession_cone(*self._inequalities(gaining, self.observed, cone))
        if direction is None or not positive[: len(gaining)].any():
            return None
        return direction[: len(self.units)] / self.units

    def faces(self, masses: Array, kept: Mask, cone: Region) -> Iterator[Face]:
        """Ever larger faces that hold the `kept` cells and the next likeliest, reached within `cone`."""
        for _ in range(MAX_FACES):
            if kept.all():
                return
            rising, level = self._inequalities(-self.design[~kept], kept, cone)
            level = np.vstack([level, self.rising])
            direction, positive = recession_cone(rising, level)
            off = ~kept
            off[~kept] = positive[: off.sum()]
            if direction is None or not off.any():
                return
            decay = np.where(off, -self.design @ direction, 0)
            n, unit = len(self.units), decay[off].min()
            free = complement(row_space(unit_rows(np.vstack([level, rising[~positive]]))))
            yield Face(direction[:n] / unit, decay / unit, row_space(free[:n].T).T)
            kept = ~off | (masses >= masses[off].max() - ALIKE)

    def _inequalities(self, gaining: Array, kept: Mask, cone: Region) -> tuple[Array, Array]:
        """The rows that a direction may not lower, which begin with `gaining`, and those it may not move."""
        normals = self._directional(cone.rows[:, :-1])
        return (
            np.vstack([gaining, self.inward, -normals[cone.equalities :]]),
            np.vstack([self.design[kept], self.level, normals[: cone.equalities]]),
        )


def _statistics(factor: Asymptotics) -> Array:
    if factor.cells is None:
        return np.empty((0, factor.dimension))
    rows = factor.cells.atoms[:-1].T
    return rows - rows[0] if factor.cells.is_multinomial else rows
