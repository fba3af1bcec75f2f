"""Whether a run on a log-linear table is heading for a face, and whether rounding has stopped it near one."""

import math

import numpy as np

from emverify._core.numerics import TIED, Array, scaled
from emverify._solver.faces import Face, LogLinearTable, Mask
from emverify._solver.recession import unit_rows
from emverify.smooth import Smooth, Sum, Taylor
from emverify.smooth.combined import NearlyFlatSum
from emverify.smooth.minimise import Region, descent

# Each of these is a mass: the fraction of a table's total that lies off a face.
NEAR = 0.03  # a cell that vanishes like the root of 1/k is below this after a thousand steps
VANISHED = 1e-18  # far below the rounding of the cells that stay
BLURRED = 1e-9  # above this, the M step places the cells to seven digits
RESOLVED = 1e-6  # a likelihood that falls like the square of this mass does so by far more than SLOPING
# A log growth factor that is 0 but for the rounding of a maximiser whose condition number is up to 1e5.
NEUTRAL = 1e-10
SLOPING = 1e-8  # the same where cells of mass RESOLVED are fitted too, and so known to fewer digits
MISPLACED = 5e-6  # a log growth factor: ten times what rounding leaves in cells of mass BLURRED
# Where the slope is read on the way to a face, as fractions of the way to VANISHED. The last shows its limit.
WAYPOINTS = (*np.linspace(0, 1, 17), 2, 8, 64)
MAX_SHIFT = 4 * NEAR  # the total change of the cells, between the run and a maximum that counts as its own


def resolution(tol: float) -> float:
    """What a step of `tol`, in the metric of the information, does to the logarithm of a mass of `tol`."""
    return math.sqrt(max(tol, BLURRED))


class Approach:
    """The end of a run, at `theta` in the convex `region`. `passes` counts evaluations of `objective`."""

    def __init__(
        self, table: LogLinearTable, objective: Sum, region: Region, theta: Array, tol: float
    ) -> None:
        self.table, self.region, self.theta, self.tol = table, region, theta, tol
        self.objective = _Rescaled(objective, table.units)
        self.logs = table.log_means(theta)
        self.masses = table.log_masses(self.logs)

    @property
    def passes(self) -> int:
        return self.objective.passes

    def reaches_face(self) -> bool:
        """Whether the run is near a face that attracts it."""
        kept = self._bulk(NEAR) | self.table.likeliest(self.logs)
        faces = list(self.table.faces(self.masses, kept, self.region))
        # Cells that are coming back may change everything for the others.
        if any(self.table.log_growth(self.logs, face) > resolution(self.tol) for face in faces):
            return False
        return any(self._attracts(face) for face in faces)

    def is_stuck(self) -> bool:
        """Whether the likelihood has a slope in cells that are too small for the M step to see."""
        rows, equalities = self.region.active(self.theta)
        # The log growth is the step that exact EM would take, and tol is relative to θ.
        visible = max(scaled(self.tol, np.abs(self.theta * self.table.units).sum()), MISPLACED)
        bulk = self._bulk(BLURRED)
        if self.table.largest_slope(self.logs, bulk, Region(rows, equalities)) > visible:
            return True
        for sign in (1, -1):  # towards a face, and back from it
            cone = Region(sign * rows, equalities)
            for face in self.table.faces(self.masses, bulk, cone):
                if sign * self.table.log_growth(self.logs, face) < -visible:
                    return True
        return False

    def _bulk(self, mass: float) -> Mask:
        """All the cells but the least, which have this mass together."""
        order = np.argsort(self.masses)
        bulk = np.empty(len(order), dtype=bool)
        bulk[order] = np.cumsum(np.exp(self.masses[order])) > mass
        return bulk

    def _attracts(self, face: Face) -> bool:
        """Whether the face has a maximum nearby, to which the likelihood rises all the way from the run."""
        table, here = self.table, self.theta * self.table.units
        way = max(self._distance(self.masses, face, VANISHED), 0)
        limit = self._maximiser(here + way * face.direction, face.subspace)
        if limit is None:
            return False
        logs = table.log_means(limit / table.units)
        shift = np.abs(np.exp(table.log_masses(logs)) - np.exp(self.masses)).sum()
        loss = self.objective.taylor(limit)[0] - self.objective.taylor(here)[0]
        rounding = scaled(TIED, np.abs(limit).sum()) * (1 + table.counts.sum())
        if not (shift <= MAX_SHIFT and loss <= rounding):
            return False
        on_the_way = (table.normalised(logs + (way - t * max(way, 1)) * face.decay) for t in WAYPOINTS)
        growth = max(table.log_growth(each, face) for each in on_the_way)
        return growth <= NEUTRAL and not self._may_be_ridge(face, limit, way)

    def _may_be_ridge(self, face: Face, limit: Array, way: float) -> bool:
        """Where the slope vanishes on the face, finite points may be just as good."""
        table = self.table
        unobserved = ~table.observed
        if unobserved.any() and (face.decay[unobserved] > 0).all():
            return False  # along a ridge, the cells in no observed group keep their total
        masses = table.log_masses(table.log_means(limit / table.units))
        back = max(way, -self._distance(masses, face, RESOLVED))
        back = min(back, self.region.room(limit / table.units, -face.direction / table.units))
        profile = self._maximiser(limit - back * face.direction, face.direction[None])
        if profile is None:
            return True
        return table.log_growth(table.log_means(profile / table.units), face) >= -SLOPING

    @staticmethod
    def _distance(masses: Array, face: Face, mass: float) -> float:
        """The multiple of the face's direction after which its largest vanishing cell has this mass."""
        off = face.decay > 0
        return float(((masses[off] - math.log(mass)) / face.decay[off]).max())

    def _maximiser(self, start: Array, held: Array) -> Array | None:
        """The nearby maximum of the likelihood in the region, with `held·θ` as at `start`."""
        rows, equalities = self.region
        normals = np.vstack([held, rows[:, :-1] / self.table.units])
        limits = np.concatenate([held @ start, rows[:, -1]]) / np.linalg.norm(normals, axis=1)
        region = Region(np.column_stack([unit_rows(normals), limits]), len(held) + equalities)
        point = descent(self.objective, region)(start, np.zeros(len(start)))
        return point if np.isfinite(point).all() else None


class _Rescaled(Smooth):
    """The objective as a function of θ times `units`."""

    def __init__(self, objective: Sum, units: Array) -> None:
        self.objective, self.units, self.dimension = NearlyFlatSum(objective.terms), units, len(units)
        self.passes = 0

    def taylor(self, x: Array) -> Taylor:
        self.passes += 1
        value, gradient, hessian = self.objective.taylor(x / self.units)
        return value, gradient / self.units, hessian / self.units / self.units[:, None]

    def term_sizes(self, x: Array) -> Array:
        self.passes += 1
        return self.objective.term_sizes(x / self.units) / self.units
