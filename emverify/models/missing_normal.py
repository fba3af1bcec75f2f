"""One multivariate normal, with values missing at random."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from emverify._core.validation import check_size
from emverify._core.vectors import WIDTH
from emverify._tables.columns import Column, Data, columns_of, numeric, row_weights
from emverify.models.base import BaseModel, Params
from emverify.models.coordinates import Block
from emverify.models.degenerate import pooled
from emverify.models.kernels import missing
from emverify.models.kernels.mixture import LOG_ROOT_2PI, MIN_UNEXPLAINED
from emverify.models.normals import Moments, Normals
from emverify.models.patterns import Patterns
from emverify.models.table import TiledTable

MAX_COLUMNS = 400  # so that a pattern's triangle is shorter than a chunk, and every chunk has weight
# The sum of the variance inflation factors. The sweep by the precision matrix magnifies rounding by that.
ILL_CONDITIONED = 1e4
START_SPREAD = 0.3  # standard deviations, of a start's mean about the observed one
NAMES = {"mean": "means", "covariance": "covariances"}


class MissingNormal(BaseModel):
    """One multivariate normal distribution, with the blocks `mean` and `covariance`.

    Parameters
    ----------
    x : array_like, data frame or dict of columns
        A row for each observation. NaN marks a value that is missing at random.
    sample_weight : array_like, optional
        How many times each row counts.
    fixed : iterable of str, optional
        The blocks that stay at their start.
    variance_floor : float or array_like, optional
        A lower bound on the variances, or one for each column: every covariance matrix stays at least that
        diagonal matrix.

    Raises
    ------
    ValueError
        If the data have no estimate, as when a column is never observed. The message names the column.
    """

    def __init__(
        self, x: Any, *, sample_weight: Any = None, fixed: Iterable[str] = (), variance_floor: Any = None
    ) -> None:
        columns = columns_of("x", x)
        check_size("x", d := len(columns), MAX_COLUMNS, "columns")
        columns = [numeric(column) for column in columns]
        self._declare({"mean": ("real", (d,)), "covariance": ("spd", (d, d))}, fixed)
        self._held = frozenset(NAMES[name] for name in self.fixed)
        self._normals = Normals(columns, 1, "full", variance_floor, "component")
        patterns = Patterns(columns, row_weights(sample_weight, columns[0]))
        if self._normals.floor is None:
            patterns.check_varied()
        self.count = float(patterns.weights.sum(dtype=float))
        self.columns = [column.name for column in columns]
        self.rows = Data(columns, patterns.weights)
        self._centres = patterns.centres
        self._means, self._variances = patterns.means, patterns.variances
        self._constant = LOG_ROOT_2PI * float(patterns.observed.sum())
        # Padded with zeros here, since these rows count even where their last entry does not.
        rows = np.concatenate([patterns.rows, np.zeros((-len(patterns.rows) % WIDTH, d + 1))])
        changes = np.diff(np.isnan(rows), axis=0, prepend=False).any(axis=1)
        parts = [Column(j, "", values) for j, values in enumerate([*rows.T[:-1], changes])]
        self._table = TiledTable(parts, rows[:, -1], scratch=d, cost=d**3)

    def expect(self, params: Params) -> tuple[float, Any]:
        single = _as_component(params)
        if not self._normals.fits(single):
            raise self._shape_error(params)
        if math.isnan(self._normals.prepare(single)[1][0, -1, -1]):
            return math.nan, None
        mean, covariance = params["mean"] - self._centres, np.ascontiguousarray(params["covariance"], float)
        precision = covariance.copy()
        logdet = missing.invert(precision, len(precision))
        inflation = precision.diagonal().dot(covariance.diagonal())
        if not 0 < inflation < 1 / MIN_UNEXPLAINED:
            return math.nan, None
        if inflation < ILL_CONDITIONED:
            found = self._table.sweep(missing.precision_sweep, pooled, mean, precision, logdet)
        else:
            found = self._table.sweep(missing.cholesky_sweep, pooled, mean, covariance)
        return found[0] - self._constant, found[1:]

    def maximise(self, params: Params, statistics: Moments) -> Params:
        return _alone(self._normals.maximise(_as_component(params), statistics, self._held))

    def score(self, params: Params, statistics: Moments) -> Params:
        return _alone(self._normals.score(_as_component(params), statistics))

    def coordinates(self, params: Params, statistics: Moments) -> dict[str, Block]:
        blocks = self._normals.coordinates(_as_component(params), statistics[0])
        return {name: blocks[plural] for name, plural in NAMES.items()}

    def distance(self, old: Params, new: Params) -> float:
        return self._normals.distance(_as_component(old), _as_component(new))

    def project(self, params: Params) -> Params:
        return params if self._normals.floor is None else _alone(self._normals.project(_as_component(params)))

    def collapse(self, params: Params) -> str | None:
        if found := self._normals.collapse(_as_component(params)):
            return found
        # Missing values put the columns in any order, so each must keep some variance given all the others.
        precision = np.array(params["covariance"], float, order="C")
        missing.invert(precision, len(precision))
        inflations = precision.diagonal() * params["covariance"].diagonal()
        if 0 < inflations.sum() < 1 / MIN_UNEXPLAINED:
            return None
        column = self.rows.columns[np.abs(inflations).argmax()]
        return f"the covariance has no variance left in {column.label}, given the other columns"

    def _random_start(self, rng: np.random.Generator) -> Params:
        """Near the columns' own means and variances. Random correlations keep it off a symmetric saddle."""
        d, deviations = len(self._means), np.sqrt(self._variances)
        directions = rng.normal(size=(d, d + 1))
        directions *= (deviations / np.linalg.norm(directions, axis=1))[:, None]
        shared = directions @ directions.T
        covariance = (shared + shared.T) / 4 + np.diag(self._variances / 2)
        return self.project(
            {"mean": self._means + deviations * rng.normal(0, START_SPREAD, d), "covariance": covariance}
        )


def _as_component(params: Params) -> Params:
    return {"means": params["mean"][None], "covariances": params["covariance"][None]}


def _alone(params: Params) -> Params:
    return {"mean": params["means"][0], "covariance": params["covariances"][0]}
