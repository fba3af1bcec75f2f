"""Whether a censored regression has a maximum, decided from its data.

In β/σ and 1/σ the log-likelihood is concave. So it has no maximum exactly if some direction leaves the
residual of every observed row unchanged, moves no censored row against its censoring, and moves one with it.
The commonest case is a group without an event.
"""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from emverify._core.numerics import EPS, Array
from emverify._solver.recession import recession_cone
from emverify.models.kernels.censored import DESIGN
from emverify.models.table import TiledTable

ROUNDING = 64 * EPS  # relative to a column's size: its own rounding, and that of a QR factorisation
# Observed rows that clearly span every direction settle the question, and in most data the first few do.
HEAD_ROWS = 8  # for each column
CLEAR = 1e-6  # their least mean square in a direction, where all the rows have 1: far above any rounding


class Separation:
    """`centres` has those of the design and then the response's. `whiten` gives the design unit moments."""

    def __init__(
        self,
        table: TiledTable,
        centres: Array,
        whiten: Array,
        limits: tuple[float, float],
        informative: Callable[[Array], NDArray[np.bool_]],
    ) -> None:
        self.table = table
        self.centres = centres
        self.whiten = whiten
        self.limits = limits
        self.informative = informative

    @cached_property
    def direction(self) -> Array | None:
        """A direction of recession of the coefficients of the centred design, or None."""
        if self._clearly_spanned:
            return None
        found, _ = self._recession(np.vstack([self.whiten, np.zeros(len(self.whiten))]))
        return found

    @cached_property
    def fits_exactly(self) -> bool:
        """Whether some coefficients fit every observed row exactly, and agree with every censored one."""
        if self._clearly_spanned:
            return False
        size = max(np.abs(rows[:, -1]).max(initial=0) for rows, _ in self._blocks()) or 1.0
        basis = np.zeros((len(self.centres), len(self.centres)))
        basis[:-1, :-1] = self.whiten
        basis[-1, -1] = -1 / size
        return self._recession(basis)[1]

    @cached_property
    def _clearly_spanned(self) -> bool:
        head = slice(HEAD_ROWS * len(self.centres))
        rows = self.table.rows(head)
        rows = rows[(rows[:, 1] == 0) & (self.table.weights[head] > 0)]
        response = rows[:, 0] - self.centres[-1]
        if not response.any():
            return False
        design = (rows[:, DESIGN:] - self.centres[:-1]) @ self.whiten
        both = np.column_stack([design, response / np.abs(response).max()])
        return bool(np.linalg.eigvalsh(both.T @ both)[0] > CLEAR * len(both))

    def _recession(self, basis: Array) -> tuple[Array | None, bool]:
        """A direction among the columns of `basis`, and whether 1/σ, if it is the last, can grow in one."""
        triangle = np.zeros((basis.shape[1], basis.shape[1]))
        sizes = np.zeros(len(basis))
        observed = 0
        for rows, sides in self._blocks():
            triangle = np.asarray(np.linalg.qr(np.vstack([triangle, rows[sides == 0] @ basis]), mode="r"))
            sizes = np.maximum(sizes, np.abs(rows + self.centres).max(axis=0, initial=0))
            observed += int(np.count_nonzero(sides == 0))
        # The data's own rounding, which is large far from the origin, decides what counts as zero.
        noise = ROUNDING * (sizes @ np.abs(basis)).max()
        _, values, vectors = np.linalg.svd(triangle / np.sqrt(observed))
        free = basis @ vectors[values <= noise].T
        if not free.size:
            return None, False
        # The null space is known only to the noise over the next singular value.
        noise /= values[values > noise].min(initial=1.0)
        # The first row keeps 1/σ from falling. It is zero where `basis` leaves the response out.
        rising = [free[-1:] / (basis[-1, -1] or 1.0)]
        rising += [np.unique(sides[:, None] * rows @ free, axis=0) for rows, sides in self._blocks()]
        slopes = np.vstack(rising)
        slopes[np.abs(slopes).max(axis=1) <= noise] = 0
        # Directions that move no row at all would otherwise be rescaled until their noise counted.
        _, lengths, axes = np.linalg.svd(slopes, full_matrices=False)
        moving = axes[lengths > noise * np.sqrt(np.count_nonzero(slopes.any(axis=1)))].T
        found, positive = recession_cone(slopes @ moving, np.zeros((0, moving.shape[1])))
        return (None if found is None else free[:-1] @ moving @ found), bool(positive[0])

    def _blocks(self) -> Iterator[tuple[Array, Array]]:
        """The centred design with the centred response last, and the sides of censoring."""
        for rows, _ in self.table.blocks():
            rows = rows[self.informative(rows)]
            both = np.column_stack([rows[:, DESIGN:], rows[:, 0].clip(*self.limits)])
            yield both - self.centres, rows[:, 1]
