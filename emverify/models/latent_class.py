"""Latent classes: a mixture in which the answers to several items are independent given the class."""

from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from functools import reduce
from typing import Any, Self

import numpy as np

from emverify._core.errors import InputError
from emverify._core.lanes import zeros
from emverify._core.numerics import Array
from emverify._core.threads import in_order
from emverify._core.validation import check_size
from emverify._core.vectors import WIDTH
from emverify._tables.answers import shown
from emverify._tables.columns import Data, columns_of, row_weights
from emverify.models.answers import Codes, coded
from emverify.models.base import MAX_ENTRIES, BaseModel, Params, component_count, ratio_or_zero
from emverify.models.coordinates import Block, Simplex
from emverify.models.degenerate import check_enough
from emverify.models.kernels.answers import answer_sweep
from emverify.models.kernels.steps import change, proportions, weight_change
from emverify.models.louis import Scores, missing_information
from emverify.models.table import CHUNK, MIN_CHUNK_ROWS, added, draw_rows, even_spans

MIN_START = 0.05  # the least ratio of two probabilities of an item in a start, since EM leaves zero slowly
LOG_COST = 40  # multiplications, for a logarithm

Counts = tuple[Array, Array, Array]
"""Each class's mass, its expected count of every answer, and the probabilities that they came from."""


class LatentClass(BaseModel):
    """A mixture in which a row's answers to the items are independent given its class.

    The blocks are `weights` and, for a column named A, `item_A`: each class's probability of each answer.
    The columns of an array are named by position: `item_0`, `item_1` and so on.

    Parameters
    ----------
    x : array_like, data frame or dict of columns
        A column for each item. Answers are numbers or text. NaN, None and empty text are missing at random.
    components : int
        The number of classes.
    sample_weight : array_like, optional
        How many times each row counts.
    fixed : iterable of str, optional
        The blocks that stay at their start.

    Attributes
    ----------
    levels : dict
        For each block `item_A`, the answers in the order of its columns.

    Raises
    ------
    ValueError
        If an item has only one answer, or there are fewer distinct rows than classes.
    """

    has_louis = True

    def __init__(
        self, x: Any, components: int, *, sample_weight: Any = None, fixed: Iterable[str] = ()
    ) -> None:
        columns = columns_of("x", x)
        k = component_count("components", components)
        self.rows = Data(columns, row_weights(sample_weight, columns[0]))
        levels, weights, codes, self._firsts, self._answers = coded(*self.rows)
        check_size("the table of components by answers", k * sum(map(len, levels)), MAX_ENTRIES, "entries")
        check_enough(len(codes), k, "components", columns)
        self.levels = {f"item_{column.name}": labels for column, labels in zip(columns, levels, strict=True)}
        if len(self.levels) < len(columns):
            raise InputError("has two columns whose names read the same", "x")
        self.is_unimodal = k == 1
        self.components = k
        self.columns = [column.name for column in columns]
        blocks = {name: ("simplex", (k, len(levels))) for name, levels in self.levels.items()}
        self._declare({"weights": ("simplex", (k,)), **blocks}, fixed)
        self._offsets = np.cumsum([0, *map(len, self.levels.values())])
        edges = self._offsets.tolist()
        self._places = {name: np.s_[:, edges[j] : edges[j + 1]] for j, name in enumerate(self.levels)}
        self._shape = k, edges[-1]
        self._use(codes, weights)

    def _use(self, codes: Codes, weights: Array) -> None:
        k = self.components
        self._codes, self._weights = codes, weights
        self.count = float(weights.sum())
        tiles = zeros(-(-len(codes) // WIDTH), 1, WIDTH)
        tiles.ravel()[: len(codes)] = weights
        spans = even_spans(len(tiles), max(CHUNK // (k + 4), MIN_CHUNK_ROWS) // WIDTH)
        self._chunks = [(tiles[a:b], codes[a * WIDTH : b * WIDTH]) for a, b in spans]
        self._cost = k * (WIDTH * spans[0][1] * len(self.columns) + LOG_COST * self._shape[1])

    def expect(self, params: Params) -> tuple[float, Counts]:
        weights, probabilities = params["weights"], self._joined(params)
        if len(weights) != self.components or probabilities.shape != self._shape:
            raise self._shape_error(params)
        given = self._firsts, self._answers, weights, probabilities
        parts = in_order(lambda chunk: answer_sweep(chunk[0], chunk[1], *given), self._chunks, self._cost)
        loglik, mass, counts = reduce(added, parts)
        return loglik, (mass, counts, probabilities)

    def maximise(self, params: Params, statistics: Counts) -> Params:
        mass, counts, probabilities = statistics
        return self._with_fixed(
            params, self._split(mass / self.count, proportions(counts, self._offsets, probabilities))
        )

    def score(self, params: Params, statistics: Counts) -> Params:
        mass, counts, probabilities = statistics
        return self._split(ratio_or_zero(mass, params["weights"]), ratio_or_zero(counts, probabilities))

    def coordinates(self, params: Params, statistics: Counts) -> dict[str, Block]:
        counts = statistics[1]
        items = {
            name: Simplex(params[name], counts[place].sum(axis=1, keepdims=True))
            for name, place in self._places.items()
        }
        return {"weights": Simplex(params["weights"], self.count), **items}

    def missing_information(self, params: Params, blocks: Mapping[str, Block]) -> Array:
        probabilities = self._joined(params)
        places = {name: np.cumsum(params[name] > 0).reshape(self.shapes[name]) - 1 for name in self.levels}

        def scores(c: int, chosen: Array) -> Scores:
            answered = np.add.reduceat(chosen, self._offsets[:-1]).repeat(np.diff(self._offsets), axis=0)
            own = probabilities[c, :, None]
            values = (chosen - own * answered) / np.sqrt(np.where(own > 0, own, 1))
            found = {}
            for name, (_, levels) in self._places.items():
                free = params[name][c] > 0
                found[name] = places[name][c, free], values[levels][free]
            return found

        return missing_information(blocks, params["weights"], self._posteriors(params), scores)

    def _posteriors(self, params: Params) -> Iterator[tuple[Array, Array]]:
        """Indicators of the answers given, with a row for each possible one, and the weighted posteriors."""
        logs = np.log(self._joined(params).clip(np.finfo(float).tiny))
        for tiles, codes in self._chunks:
            step = max(CHUNK // self._shape[1], 1)
            for first in range(0, len(codes), step):
                answers = self._answers[self._firsts[:-1] + codes[first : first + step]]
                chosen = np.zeros((self._shape[1] + 1, len(answers)))
                chosen[answers, np.arange(len(answers))[:, None, None]] = 1
                joint = logs @ chosen[:-1] + np.log(params["weights"])[:, None]
                joint = np.exp(joint - joint.max(axis=0))
                yield chosen[:-1], joint * (tiles.ravel()[first : first + len(answers)] / joint.sum(axis=0))

    def distance(self, old: Params, new: Params) -> float:
        items = change(self._joined(old).ravel(), self._joined(new).ravel(), 1.0)
        return max(items, weight_change(old["weights"], new["weights"], self.count))

    def resampled(self, rng: np.random.Generator, size: int) -> Self:
        rows, counts = draw_rows(self._weights, rng, size)
        model = copy(self)
        model._use(self._codes[rows], counts)
        return model

    @property
    def rows_read(self) -> int:
        return len(self._codes)

    def _axis_titles(self, name: str) -> list[list[Any]]:
        return [list(map(shown, self.levels[name]))] if name in self.levels else []

    def _random_start(self, rng: np.random.Generator) -> Params:
        draws = rng.uniform(MIN_START, 1, self._shape)
        return self._split(
            np.full(self.components, 1 / self.components), proportions(draws, self._offsets, draws)
        )

    def _joined(self, params: Params) -> Array:
        return np.ascontiguousarray(np.concatenate([params[name] for name in self._places], axis=1))

    def _split(self, weights: Array, items: Array) -> Params:
        return {"weights": weights} | {name: items[place] for name, place in self._places.items()}
