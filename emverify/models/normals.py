"""Normal components of a mixture, of a hidden chain or alone: all that follows from their moments."""

from collections.abc import Callable
from typing import Any

import numpy as np

from emverify._core.numerics import Array
from emverify._core.validation import as_float_array, check_choice, check_positive, check_size, require
from emverify._tables.columns import LARGEST, Column, Data
from emverify.models import degenerate
from emverify.models.base import MAX_ENTRIES, Params
from emverify.models.coordinates import Block
from emverify.models.covariances import coordinates, row_scores, stacked
from emverify.models.kernels.mixture import factorise, moments, normal_densities
from emverify.models.kernels.steps import normal_change
from emverify.models.louis import Scores
from emverify.models.seeding import Clustering
from emverify.models.spikes import spike
from emverify.models.table import TiledTable

MIN_WITHIN = 1e-20  # of a column's variance: clusters that leave less of it are constant, but for rounding
START_CORRELATION = 0.9  # shrinks a start's correlations, so that its covariance is positive definite

Moments = tuple[Array, Array, Array]
"""Each component's mass, its weighted mean less its current mean, and its scatter about the former."""


class Normals:
    def __init__(self, columns: list[Column], count: int, covariance: str, floor: Any, noun: str) -> None:
        k, d = count, len(columns)
        shapes = {"full": (k, d, d), "tied": (d, d), "diag": (k, d), "spherical": (k,)}
        check_choice("covariance", covariance, shapes)
        self.columns = columns
        self.count = count
        self.form = covariance
        self.noun = noun
        self.matrices = covariance in ("full", "tied")
        self.rows = d if self.matrices else 1
        self.cost = k * self.rows * d
        """The multiplications for one row."""
        check_size(f"covariance={covariance!r}, over all {noun}s,", self.cost, MAX_ENTRIES, "entries")
        self.shapes = (k, d), shapes[covariance]
        self.blocks = {
            "means": ("real", self.shapes[0]),
            "covariances": ("spd" if self.matrices else "positive", self.shapes[1]),
        }
        self.floor = variance_floors(floor, d)
        if covariance == "spherical":
            self._average = np.full(d, 1 / d)

    def check_data(self, table: TiledTable) -> None:
        """Without a floor, the data must vary in every direction in which a covariance can shrink."""
        table.check_finite()
        degenerate.check_distinct(table, self.count, f"{self.noun}s")
        mean, scatter = degenerate.summary(table, full=self.matrices)
        self.variances = scatter.diagonal() if self.matrices else scatter[0]
        if self.floor is None:
            degenerate.check_varying(self.columns, mean, self.variances, degenerate.OR_FLOOR)
            if self.matrices:
                blocks = (rows for rows, _ in table.blocks())
                degenerate.check_independent(self.columns, scatter, blocks, degenerate.OR_FLOOR)

    def fits(self, params: Params) -> bool:
        return (params["means"].shape, params["covariances"].shape) == self.shapes

    def stacked(self, covariances: Array) -> Array:
        return stacked(covariances, self.form, self.count, len(self.columns))

    def prepare(self, params: Params) -> tuple[Array, Array]:
        """What the kernels need: the means and the factors of the covariances."""
        return params["means"], factorise(params["means"], self.stacked(params["covariances"]))

    densities = staticmethod(normal_densities)

    def moments(self, tiles: Array, posteriors: Array, means: Array, factors: Array) -> Moments:
        return moments(tiles, posteriors, means, self.rows)

    def maximise(self, params: Params, found: Moments, fixed: frozenset[str]) -> Params:
        mass, shift, scatter = found
        means, covariances = params["means"], params["covariances"]
        if "means" in fixed:
            scatter = self._about_means(shift, scatter)
        else:
            means = means + shift
        if "covariances" not in fixed:
            if 0.0 in mass.tolist():  # a component without rows keeps what it had
                scatter = np.where(mass[:, None, None] > 0, scatter, self.stacked(covariances))
            covariances = self._floored(self._shaped(mass, scatter))
        return {"means": means, "covariances": covariances}

    def score(self, params: Params, found: Moments) -> Params:
        mass, shift, scatter = found
        covariances = self.stacked(params["covariances"])
        excess = (self._about_means(shift, scatter) - covariances) * (mass[:, None, None] / 2)
        if self.matrices:
            precisions = np.linalg.inv(covariances)
            by_mean = (precisions @ shift[..., None])[..., 0]
            by_covariance = precisions @ excess @ precisions
            by_covariance = (by_covariance + by_covariance.mT) / 2
        else:
            by_mean = shift / covariances[:, 0]
            by_covariance = (excess / covariances / covariances)[:, 0]
        shared = {"tied": 0, "spherical": 1}.get(self.form, ())
        return {"means": mass[:, None] * by_mean, "covariances": by_covariance.sum(axis=shared)}

    def coordinates(self, params: Params, mass: Array) -> dict[str, Block]:
        return coordinates(params, self.form, mass)

    def row_scores(self, params: Params) -> Callable[[int, Array], Scores]:
        return row_scores(params, self.form)

    def distance(self, old: Params, new: Params, others: float = 0.0) -> float:
        before, after = self.stacked(old["covariances"]), self.stacked(new["covariances"])
        return normal_change(old["means"], before, new["means"], after, others)

    def project(self, params: Params) -> Params:
        return (
            params if self.floor is None else {**params, "covariances": self._floored(params["covariances"])}
        )

    def collapse(self, params: Params) -> str | None:
        vanished = np.isnan(self.prepare(params)[1])
        if not vanished.any():
            return None
        c, row, j = np.argwhere(vanished)[0]
        whose = "the covariance" if self.form == "tied" or self.count == 1 else f"{self.noun} {c}"
        given = ", given the columns before it" if row else ""
        return f"{whose} has no variance left in {self.columns[j].label}{given}"

    def spike(self, params: Params, data: Data) -> str | None:
        if self.floor is not None:  # the user has said how narrow a component may be
            return None
        covariances = self.stacked(params["covariances"])
        variances = covariances.diagonal(axis1=1, axis2=2) if self.matrices else covariances[:, 0]
        return spike(data, params["means"], variances, self.noun)

    def start(self, clustering: Clustering, rng: np.random.Generator) -> Params:
        """Components at the centres, each with the covariance within clusters."""
        weights, means, residuals = clustering
        variances = (residuals * residuals).sum(axis=0)
        variances = np.where(variances > MIN_WITHIN * self.variances, variances, self.variances)
        scatter = variances[None]
        if self.matrices:
            scatter = START_CORRELATION * (residuals.T @ residuals)
            scatter = (scatter + scatter.T) / 2
            np.fill_diagonal(scatter, variances)
        covariances = self._shaped(weights, scatter[None].repeat(self.count, axis=0))
        return {"means": means, "covariances": self._floored(covariances)}

    def _about_means(self, shift: Array, scatter: Array) -> Array:
        return scatter + shift[:, None] * (shift[:, :, None] if self.matrices else shift[:, None])

    def _shaped(self, mass: Array, scatter: Array) -> Array:
        """The covariances of this form that fit the scatter matrices best."""
        if self.form == "full":
            return scatter
        if self.form == "tied":
            return np.add.reduce(scatter * (mass / sum(mass.tolist()))[:, None, None])
        if self.form == "diag":
            return scatter[:, 0]
        return scatter[:, 0].dot(self._average)

    def _floored(self, covariances: Array) -> Array:
        """Raising the eigenvalues that are below the floor solves the constrained M step exactly."""
        if self.floor is None:
            return covariances
        if not self.matrices:
            return np.maximum(covariances, self.floor if self.form == "diag" else self.floor.max())
        units = np.outer(np.sqrt(self.floor), np.sqrt(self.floor))
        values, vectors = np.linalg.eigh(covariances / units)
        increase = (vectors * np.maximum(1 - values, 0)[..., None, :]) @ vectors.mT
        return covariances + (increase + increase.mT) / 2 * units


def variance_floors(floor: Any, columns: int) -> Array | None:
    """`variance_floor` with one entry for each column, or None if there is no floor."""
    if floor is None:
        return None
    floor = as_float_array("variance_floor", floor)
    if floor.shape == () and floor == 0:
        return None
    check_positive("variance_floor", floor, (columns,) if floor.ndim else ())
    require("variance_floor", floor, floor <= LARGEST, f"must be at most {LARGEST:g}")
    return floor * np.ones(columns)
