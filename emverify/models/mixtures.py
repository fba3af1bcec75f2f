"""Mixtures of normal and of Poisson components."""

from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np

from emverify._core.numerics import Array
from emverify._tables.columns import columns_of
from emverify.models.base import Params, component_count, ratio_or_zero
from emverify.models.components import ComponentModel
from emverify.models.coordinates import Block, Simplex
from emverify.models.degenerate import pooled
from emverify.models.kernels.mixture import normal_sweep, normalise, poisson_sweep
from emverify.models.kernels.steps import weight_change
from emverify.models.louis import missing_information
from emverify.models.normals import Moments, Normals
from emverify.models.poissons import Poissons
from emverify.models.seeding import Clustering
from emverify.models.table import Rows, TiledTable, condensed


class _Mixture(ComponentModel):
    has_louis = True

    def __init__(self, table: TiledTable, emissions: Normals | Poissons, fixed: Iterable[str]) -> None:
        self._declare({"weights": ("simplex", (emissions.count,)), **emissions.blocks}, fixed)
        super().__init__(table, emissions)
        self.components = emissions.count

    def maximise(self, params: Params, statistics: Moments) -> Params:
        new = {
            "weights": statistics[0] / self.count,
            **self._emissions.maximise(params, statistics, self.fixed),
        }
        return self._with_fixed(params, new) if self.fixed else new

    def score(self, params: Params, statistics: Moments) -> Params:
        return {
            "weights": ratio_or_zero(statistics[0], params["weights"]),
            **self._emissions.score(params, statistics),
        }

    def coordinates(self, params: Params, statistics: Moments) -> dict[str, Block]:
        weights = Simplex(params["weights"], self.count)
        return {"weights": weights, **self._emissions.coordinates(params, statistics[0])}

    def missing_information(self, params: Params, blocks: Mapping[str, Block]) -> Array:
        scores = self._emissions.row_scores(params)
        return missing_information(blocks, params["weights"], self._posteriors(params), scores)

    def _posteriors(self, params: Params) -> Iterator[tuple[Array, Array]]:
        prepared = self._emissions.prepare(params)
        for span in self._table.spans:
            tiles = self._table.tiles(*span)
            posteriors = self._emissions.densities(tiles, params["weights"], *prepared)
            normalise(tiles, posteriors)
            yield np.concatenate(tiles, axis=1)[:-1], np.concatenate(posteriors, axis=1)

    def distance(self, old: Params, new: Params) -> float:
        return self._emissions.distance(old, new, weight_change(old["weights"], new["weights"], self.count))

    def resampled(self, rng: np.random.Generator, size: int) -> Self:
        return self._on(self._table.resampled(rng, size))

    def subsampled(self, rng: np.random.Generator, size: int) -> Self:
        return self._on(self._table.coreset(rng, size))

    def _on(self, table: TiledTable) -> Self:
        model = copy(self)
        model._use(table)
        return model

    def _start(self, clustering: Clustering, rng: np.random.Generator) -> Params:
        return {"weights": clustering.weights, **self._emissions.start(clustering, rng)}


class GaussianMixture(_Mixture):
    """A mixture of normal distributions, with the blocks `weights`, `means` and `covariances`.

    Parameters
    ----------
    x : array_like, data frame or dict of columns
        A row for each observation.
    components : int
        The number of normal distributions.
    covariance : {"full", "tied", "diag", "spherical"}, default "full"
        The form of the covariances, which have scikit-learn's shapes.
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
        If the data have no estimate, as when a column is constant. The message names the column.

    Examples
    --------
    >>> import emverify
    >>> model = emverify.models.GaussianMixture(emverify.datasets.load("faithful"), 2)
    >>> round(emverify.fit(model).loglik, 2)
    -1130.26
    """

    def __init__(
        self,
        x: Any,
        components: int,
        covariance: str = "full",
        *,
        sample_weight: Any = None,
        fixed: Iterable[str] = (),
        variance_floor: Any = None,
    ) -> None:
        columns = columns_of("x", x)
        count = component_count("components", components)
        self._normals = Normals(columns, count, covariance, variance_floor, "component")
        self.covariance = covariance
        table = TiledTable(columns, sample_weight, scratch=count, cost=self._normals.cost)
        super().__init__(table, self._normals, fixed)

    def support(self, params: Params) -> float:
        fewest = len(self.columns) + 1 if self.covariance == "full" else 2
        return float(params["weights"].min()) * self.count / fewest

    def expect(self, params: Params) -> tuple[float, Moments]:
        weights, normals = params["weights"], self._normals
        if len(weights) != self.components or not normals.fits(params):
            raise self._shape_error(params)
        means, factors = normals.prepare(params)
        found = self._table.sweep(normal_sweep, pooled, weights, means, factors)
        return found[0], found[1:]


class PoissonMixture(_Mixture):
    """A mixture of Poisson distributions, with the blocks `weights` and `rates`.

    Parameters
    ----------
    x : array_like, data frame or dict of columns
        Counts. Several columns are independent within a component, and `rates` then has a row for each
        component.
    components : int
        The number of Poisson distributions.
    sample_weight : array_like, optional
        How many times each row counts.
    fixed : iterable of str, optional
        The blocks that stay at their start.

    Raises
    ------
    ValueError
        If a value is not a count, or there are fewer distinct rows than components.
    """

    def __init__(
        self, x: Any, components: int, *, sample_weight: Any = None, fixed: Iterable[str] = ()
    ) -> None:
        columns = columns_of("x", x)
        count = component_count("components", components)
        self._poissons = Poissons(columns, count, "component")
        table = TiledTable(columns, sample_weight, scratch=count, cost=self._poissons.cost)
        super().__init__(table, self._poissons, fixed)
        if table.width == 1 and table.tile_count > 1:
            values, weights = condensed(table.blocks(), _tally)
            self._use(TiledTable([replace(columns[0], values=values[:, 0])], weights, scratch=count))

    def expect(self, params: Params) -> tuple[float, Moments]:
        weights, poissons = params["weights"], self._poissons
        if len(weights) != self.components or not poissons.fits(params):
            raise self._shape_error(params)
        found = self._table.sweep(
            poisson_sweep, pooled, weights, *poissons.prepare(params), poissons.origin, 0
        )
        return found[0] + poissons.saturated, found[1:]


def _tally(rows: Array, weights: Array) -> Rows:
    values, which = np.unique(rows[:, 0], return_inverse=True)
    return values[:, None], np.bincount(which, weights)
