"""Poisson components of a mixture or a hidden chain. Columns are independent given the component."""

import math
from collections.abc import Callable

import numpy as np

from emverify._core.numerics import Array
from emverify._core.vectors import WIDTH
from emverify._tables.columns import Column, Data
from emverify.models import degenerate
from emverify.models.base import Params, ratio_or_zero
from emverify.models.coordinates import Block, Rates
from emverify.models.kernels.mixture import moments, poisson_densities
from emverify.models.kernels.steps import change
from emverify.models.louis import Scores
from emverify.models.normals import Moments
from emverify.models.seeding import Clustering
from emverify.models.table import TiledTable

LOG_COST = 20  # multiplications, for a logarithm in a vector
STIRLING_FROM = 32  # from this count on, four terms of Stirling's series are exact to rounding
START_OFFSETS = 0.05, 0.5  # added to a start's rates, in `unit`s, since EM never moves a rate from zero
_SMALL = np.array([n * math.log(max(n, 1)) - n - math.lgamma(n + 1) for n in range(STIRLING_FROM)])


class Poissons:
    def __init__(self, columns: list[Column], count: int, noun: str) -> None:
        self.count, self.noun = count, noun
        self.shape = (count,) if len(columns) == 1 else (count, len(columns))
        self.blocks = {"rates": ("positive", self.shape)}
        self.origin = np.zeros((count, len(columns)))
        self.cost = LOG_COST * self.origin.size

    def check_data(self, table: TiledTable) -> None:
        table.check_finite()
        events = 0.0
        self.saturated = 0.0
        """The log-likelihood if each count had a rate of its own, which the kernels leave out."""
        for first, last in table.spans:
            which = slice(first * WIDTH, last * WIDTH)
            rows, weights = table.rows(which), table.weights[which]
            for column, counts in zip(table.columns, rows.T, strict=True):
                valid = (counts >= 0) & (counts == np.floor(counts))
                column.require(valid, "must hold counts: whole numbers from 0 up", which.start)
                self.saturated += float((weights * saturated_logliks(counts)).sum())
                events += float((weights * counts).sum())
        degenerate.check_distinct(table, self.count, f"{self.noun}s")
        self.unit = min(1.0, events / table.count / table.width) or 1.0

    def fits(self, params: Params) -> bool:
        return params["rates"].shape == self.shape

    def prepare(self, params: Params) -> tuple[Array]:
        return (params["rates"].reshape(self.origin.shape),)

    densities = staticmethod(poisson_densities)

    def moments(self, tiles: Array, posteriors: Array, rates: Array) -> Moments:
        return moments(tiles, posteriors, self.origin, 0)

    def maximise(self, params: Params, found: Moments, fixed: frozenset[str]) -> Params:
        mass, means, _ = found
        if 0.0 in mass.tolist():  # a component without rows keeps what it had
            means = np.where(mass[:, None] > 0, means, *self.prepare(params))
        return {"rates": means.reshape(self.shape)}

    def score(self, params: Params, found: Moments) -> Params:
        mass, means, _ = found
        return {
            "rates": (mass[:, None] * (ratio_or_zero(means, *self.prepare(params)) - 1)).reshape(self.shape)
        }

    def coordinates(self, params: Params, mass: Array) -> dict[str, Block]:
        return {"rates": Rates(*self.prepare(params), mass[:, None])}

    def row_scores(self, params: Params) -> Callable[[int, Array], Scores]:
        """As `louis.missing_information` takes them."""
        (rates,) = self.prepare(params)
        places = np.cumsum(rates > 0).reshape(rates.shape) - 1

        def scores(c: int, data: Array) -> Scores:
            free = rates[c] > 0
            own = rates[c, free, None]
            return {"rates": (places[c, free], (data[free] - own) / np.sqrt(own))}

        return scores

    def distance(self, old: Params, new: Params, others: float) -> float:
        return max(change(old["rates"].ravel(), new["rates"].ravel(), self.unit), others)

    def project(self, params: Params) -> Params:
        return params

    def collapse(self, params: Params) -> None:
        return None

    def spike(self, params: Params, data: Data) -> None:
        return None

    def start(self, clustering: Clustering, rng: np.random.Generator) -> Params:
        means = clustering.centres
        rates = np.maximum(means, 0) + self.unit * rng.uniform(*START_OFFSETS, means.shape)
        return {"rates": rates.reshape(self.shape)}


def saturated_logliks(counts: Array) -> Array:
    """n log n - n - log n!, without the cancellation."""
    if counts.max() < STIRLING_FROM:
        return _SMALL[counts.astype(int)]
    n = np.maximum(counts, STIRLING_FROM)
    r = 1 / (n * n)
    large = -np.log(2 * np.pi * n) / 2 - (1 / 12 - r * (1 / 360 - r * (1 / 1260 - r / 1680))) / n
    return np.where(counts < STIRLING_FROM, _SMALL[np.minimum(counts, STIRLING_FROM - 1).astype(int)], large)
