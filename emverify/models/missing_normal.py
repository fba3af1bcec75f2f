"""One multivariate normal, with values missing at random."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from emverify.models.base import BaseModel
from emverify.models.columns import Column, Data, columns_of, numeric, row_weights
from emverify.models.degenerate import pooled
from emverify.models.kernels import gaps
from emverify.models.kernels.mixture import LOG_ROOT_2PI
from emverify.models.kernels.vectors import WIDTH
from emverify.models.normals import Moments, Normals
from emverify.models.patterns import Patterns
from emverify.models.protocol import Params
from emverify.models.table import Table

MOST_COLUMNS = 400  # so that a pattern's triangle is shorter than a chunk, and every chunk has weight
NAMES = {"mean": "means", "covariance": "covariances"}


class MissingNormal(BaseModel):
    """The blocks are `mean` and `covariance`. NaN marks a missing value.

    `variance_floor`, a number or one for each column, keeps the covariance at least that diagonal matrix.
    """

    def __init__(
        self, x: Any, *, sample_weight: Any = None, fixed: Iterable[str] = (), variance_floor: Any = None
    ) -> None:
        columns = [numeric(column) for column in columns_of("x", x)]
        if (d := len(columns)) > MOST_COLUMNS:
            raise ValueError(f"x must have at most {MOST_COLUMNS} columns, but has {d}")
        self._declare({"mean": ("real", (d,)), "covariance": ("spd", (d, d))}, fixed)
        self._held = frozenset(NAMES[name] for name in self.fixed)
        self._normals = Normals(columns, 1, "full", variance_floor, "component")
        patterns = Patterns(columns, row_weights(sample_weight, columns[0]))
        if self._normals.floor is None:
            patterns.check_varied()
        self.count, self.columns = (
            float(patterns.weights.sum(dtype=float)),
            [column.name for column in columns],
        )
        self.rows = Data(columns, patterns.weights)
        self._centres, self._means, self._variances = patterns.centres, patterns.means, patterns.variances
        self._constant = LOG_ROOT_2PI * float(patterns.observed.sum())
        # Padded with zeros here, since these rows count even where their last entry does not.
        rows = np.concatenate([patterns.rows, np.zeros((-len(patterns.rows) % WIDTH, d + 1))])
        changes = np.diff(np.isnan(rows), axis=0, prepend=False).any(axis=1)
        parts = [Column(j, "", values) for j, values in enumerate([*rows.T[:-1], changes])]
        self._table = Table(parts, rows[:, -1], scratch=d)

    def expect(self, params: Params) -> tuple[float, Any]:
        single = _as_component(params)
        if not self._normals.fits(single):
            raise self._misshapen(params)
        if math.isnan(self._normals.prepare(single)[1][0, -1, -1]):
            return math.nan, None
        precision = np.array(params["covariance"], dtype=float, order="C")
        logdet = gaps.invert(precision, len(precision))
        found = self._table.sweep(gaps.gap_sweep, pooled, params["mean"] - self._centres, precision, logdet)
        return found[0] - self._constant, found[1:]

    def maximise(self, params: Params, statistics: Moments) -> Params:
        return _alone(self._normals.maximise(_as_component(params), statistics, self._held))

    def score(self, params: Params, statistics: Moments) -> Params:
        return _alone(self._normals.score(_as_component(params), statistics))

    def distance(self, old: Params, new: Params) -> float:
        return self._normals.distance(_as_component(old), _as_component(new))

    def project(self, params: Params) -> Params:
        return params if self._normals.floor is None else _alone(self._normals.project(_as_component(params)))

    def collapse(self, params: Params) -> str | None:
        return self._normals.collapse(_as_component(params))

    def random_start(self, rng: np.random.Generator) -> Params:
        """Near the columns' own means and variances. Random correlations keep it off a symmetric saddle."""
        d, deviations = len(self._means), np.sqrt(self._variances)
        directions = rng.normal(size=(d, d + 1))
        directions *= (deviations / np.linalg.norm(directions, axis=1))[:, None]
        shared = directions @ directions.T
        covariance = (shared + shared.T) / 4 + np.diag(self._variances / 2)
        return self.project(
            {"mean": self._means + deviations * rng.normal(0, 0.3, d), "covariance": covariance}
        )


def _as_component(params: Params) -> Params:
    return {"means": params["mean"][None], "covariances": params["covariance"][None]}


def _alone(params: Params) -> Params:
    return {"mean": params["means"][0], "covariance": params["covariances"][0]}
