"""Hidden Markov models with normal or Poisson emissions."""

import math
from collections.abc import Iterable
from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from emverify._core.errors import InputError
from emverify._core.validation import check_array, check_size, require
from emverify._tables.columns import Column, columns_of
from emverify.models.base import Params, component_count, ratio_or_zero
from emverify.models.components import ComponentModel
from emverify.models.coordinates import Block, Simplex
from emverify.models.kernels.steps import change, proportions
from emverify.models.normals import Normals
from emverify.models.poissons import Poissons
from emverify.models.seeding import Clustering
from emverify.models.smoothing import Smoother, Window
from emverify.models.table import TiledTable

MAX_CELLS = 2**28  # steps times states: a chain that never forgets needs three numbers for each
MAX_PERSISTENCE = 0.9  # the greatest weight of the identity in the transitions of a start
STRETCH = 250  # steps that a resample keeps together, so that under 1% of its transitions are lost
MIN_STRETCHES = 8  # in a resample of a short series


class _HiddenMarkov(ComponentModel):
    def __init__(
        self, columns: list[Column], emissions: Normals | Poissons, lengths: Any, fixed: Iterable[str]
    ) -> None:
        k, steps = emissions.count, len(columns[0].values)
        check_size("the trellis of rows of x by states", k * steps, MAX_CELLS, "cells")
        self._declare(
            {"initial": ("simplex", (k,)), "transitions": ("simplex", (k, k)), **emissions.blocks}, fixed
        )
        starts = sequence_starts(lengths, steps)
        super().__init__(TiledTable(columns), emissions)
        self.states = k
        self._smoother = Smoother(self._table, starts, emissions)
        self._edges = np.array([0, k])
        self._constant = 0.0

    @property
    def lengths(self) -> NDArray[np.intp]:
        """The number of rows in each sequence."""
        return np.diff(np.flatnonzero(self._smoother.starts), append=self._table.size)

    def expect(self, params: Params) -> tuple[float, Any]:
        initial, transitions = params["initial"], params["transitions"]
        if (
            len(initial) != self.states
            or transitions.shape != (self.states,) * 2
            or not self._emissions.fits(params)
        ):
            raise self._shape_error(params)
        if not min(transitions.ravel().tolist()) >= 0:
            return math.nan, None
        whole = self._smoother.smooth(initial, transitions, self._emissions.prepare(params))
        return whole.loglik + self._constant, whole

    def maximise(self, params: Params, statistics: Window) -> Params:
        new = {
            "initial": statistics.firsts / sum(statistics.firsts.tolist()),
            "transitions": proportions(statistics.pairs, self._edges, params["transitions"]),
        }
        return self._with_fixed(
            params, new | self._emissions.maximise(params, statistics.moments, self.fixed)
        )

    def score(self, params: Params, statistics: Window) -> Params:
        return {
            "initial": ratio_or_zero(statistics.firsts, params["initial"]),
            "transitions": ratio_or_zero(statistics.pairs, params["transitions"]),
            **self._emissions.score(params, statistics.moments),
        }

    def coordinates(self, params: Params, statistics: Window) -> dict[str, Block]:
        return {
            "initial": Simplex(params["initial"], statistics.firsts.sum()),
            "transitions": Simplex(params["transitions"], statistics.pairs.sum(axis=1, keepdims=True)),
            **self._emissions.coordinates(params, statistics.moments[0]),
        }

    def distance(self, old: Params, new: Params) -> float:
        moves = change(old["transitions"].ravel(), new["transitions"].ravel(), 1.0)
        return self._emissions.distance(old, new, max(moves, change(old["initial"], new["initial"], 1.0)))

    def resampled(self, rng: np.random.Generator, size: int) -> Self:
        # Stretches of consecutive steps, as in a block bootstrap.
        length = max(min(size // MIN_STRETCHES, STRETCH, self._table.size), 1)
        firsts = rng.integers(self._table.size - length + 1, size=max(size // length, 1))
        which = (firsts[:, None] + np.arange(length)).ravel()
        model = copy(self)
        model._use(self._table.taken(which))
        starts = self._smoother.starts[which]
        starts[::length] = True
        model._smoother = Smoother(model._table, starts, self._emissions)
        return model

    def _start(self, clustering: Clustering, rng: np.random.Generator) -> Params:
        emissions = self._emissions.start(clustering, rng)
        persistence = rng.uniform(0, MAX_PERSISTENCE)
        transitions = persistence * np.eye(self.states) + (1 - persistence) * clustering.weights
        return {"initial": clustering.weights, "transitions": transitions, **emissions}


class GaussianHMM(_HiddenMarkov):
    """A hidden Markov model with normal emissions.

    The blocks are `initial`, `transitions` (from row to column), `means` and `covariances`.

    Parameters
    ----------
    x : array_like, data frame or dict of columns
        A row for each step, in order.
    states : int
        The number of hidden states.
    covariance : {"full", "tied", "diag", "spherical"}, default "full"
        The form of the covariances, which have scikit-learn's shapes.
    lengths : array_like of int, optional
        Splits the rows into independent sequences of these lengths. By default they are one sequence.
    fixed : iterable of str, optional
        The blocks that stay at their start.
    variance_floor : float or array_like, optional
        A lower bound on the variances, or one for each column: every covariance matrix stays at least that
        diagonal matrix.

    Raises
    ------
    ValueError
        If the data have no estimate, as when a column is constant. The message names the column.
    """

    def __init__(
        self,
        x: Any,
        states: int,
        covariance: str = "full",
        *,
        lengths: Any = None,
        fixed: Iterable[str] = (),
        variance_floor: Any = None,
    ) -> None:
        columns = columns_of("x", x)
        normals = Normals(columns, component_count("states", states), covariance, variance_floor, "state")
        super().__init__(columns, normals, lengths, fixed)
        self.covariance = covariance


class PoissonHMM(_HiddenMarkov):
    """A hidden Markov model with Poisson emissions.

    The blocks are `initial`, `transitions` (from row to column) and `rates`, as in `PoissonMixture`.

    Parameters
    ----------
    x : array_like, data frame or dict of columns
        Counts, with a row for each step, in order.
    states : int
        The number of hidden states.
    lengths : array_like of int, optional
        Splits the rows into independent sequences of these lengths. By default they are one sequence.
    fixed : iterable of str, optional
        The blocks that stay at their start.

    Raises
    ------
    ValueError
        If a value is not a count, or there are fewer distinct rows than states.
    """

    def __init__(self, x: Any, states: int, *, lengths: Any = None, fixed: Iterable[str] = ()) -> None:
        columns = columns_of("x", x)
        poissons = Poissons(columns, component_count("states", states), "state")
        super().__init__(columns, poissons, lengths, fixed)
        self._constant = poissons.saturated


def sequence_starts(lengths: Any, steps: int) -> NDArray[np.bool_]:
    """Marks the first row of each sequence. Without `lengths` there is one."""
    starts = np.zeros(steps, bool)
    starts[0] = True
    if lengths is None:
        return starts
    sizes = check_array("lengths", lengths, (None,))
    require("lengths", sizes, (sizes >= 1) & (sizes == np.floor(sizes)), "must be whole numbers from 1 up")
    if sizes.sum() != steps:
        raise InputError(f"must add up to the {steps} rows, but add up to {sizes.sum():.0f}", "lengths")
    starts[np.cumsum(sizes[:-1]).astype(int)] = True
    return starts
