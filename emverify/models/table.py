"""Columns of numbers as the kernels read them: in tiles of rows, a chunk of tiles at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import reduce
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from emverify._core.lanes import zeros
from emverify._core.numerics import Array
from emverify._core.threads import SLOW_COST, call_kernel, in_order
from emverify._core.vectors import WIDTH
from emverify._tables.columns import LARGEST, Column, Data, check_finite, numeric, row_weights

Result = TypeVar("Result")
Span = tuple[int, int]

MAX_CACHED = 2**22  # a table of up to this many numbers is tiled once; a larger one is tiled in every pass
CHUNK = 2**17  # the numbers that a chunk works on: about what a core's own cache holds
SAMPLE = 2000  # rows, from which a start is drawn
MERGE_AT = 4  # times the rows already merged: so each row is merged again only a few times
MIN_CHUNK_ROWS = 1024  # below this the overhead of a call shows


class TiledTable:
    def __init__(
        self, columns: list[Column], sample_weight: Any = None, *, scratch: int = 0, cost: float = 0
    ) -> None:
        """For each row, a pass keeps `scratch` more numbers, and takes about `cost` multiplications."""
        self.columns = [numeric(column) for column in columns]
        self.weights = row_weights(sample_weight, columns[0])
        self.size = len(self.weights)
        self.width = len(columns)
        self.count = float(self.size if sample_weight is None else self.weights.sum(dtype=float))
        self.tile_count = -(-self.size // WIDTH)
        self.spans = even_spans(
            self.tile_count, max(CHUNK // (self.width + scratch), MIN_CHUNK_ROWS) // WIDTH
        )
        self._cost = cost * WIDTH * self.spans[0][1]
        self._scratch = scratch
        self._cached: Array | None = None
        if self.size * (self.width + 1) <= MAX_CACHED:
            self._cached = self.tiles(0, self.tile_count)

    @property
    def data(self) -> Data:
        return Data(self.columns, self.weights)

    def check_finite(self) -> None:
        def is_finite(span: Span) -> bool:
            tiles = self.tiles(*span)
            return bool(tiles.min() >= -LARGEST and tiles.max() <= LARGEST)

        for (first, last), finite in zip(self.spans, in_order(is_finite, self.spans), strict=True):
            if finite:
                continue
            for column in self.columns:
                check_finite(column, column.values[first * WIDTH : last * WIDTH].astype(float), first * WIDTH)

    def tiles(self, first: int, last: int) -> Array:
        """Shape (tiles, columns + 1, WIDTH), with the weights last. The last row is repeated, weightless."""
        if self._cached is not None:
            return self._cached[first:last]
        tiles = zeros(last - first, self.width + 1, WIDTH)
        whole, rest = divmod(min(last * WIDTH, self.size) - first * WIDTH, WIDTH)
        end = (first + whole) * WIDTH
        for j, values in enumerate([*(column.values for column in self.columns), self.weights]):
            tiles[:whole, j] = values[first * WIDTH : end].reshape(whole, WIDTH)
            if rest:
                tiles[whole, j, :rest] = values[end:]
        if rest:
            tiles[whole, :-1, rest:] = tiles[whole, :-1, rest - 1 : rest]
        return tiles

    def sweep(
        self, work: Callable[..., Result], merge: Callable[[Result, Result], Result], *args: Any
    ) -> Result:
        """One pass: `work(tiles, *args)` on each chunk, merged from first to last."""
        if self._cached is not None and len(self.spans) == 1 and self._cost < SLOW_COST:
            return call_kernel(work, self._cached, *args)
        return reduce(merge, in_order(lambda span: work(self.tiles(*span), *args), self.spans, self._cost))

    def rows(self, which: Any) -> Array:
        return np.array([column.values[which] for column in self.columns], dtype=float).T

    def blocks(self) -> Iterator[tuple[Array, Array]]:
        """The rows of positive weight with their weights, a chunk at a time."""
        for first, last in self.spans:
            which = slice(first * WIDTH, last * WIDTH)
            weights = self.weights[which].astype(float)
            if weights.any():
                yield self.rows(which)[weights > 0], weights[weights > 0]

    def resampled(self, rng: np.random.Generator, size: int) -> "TiledTable":
        return self.taken(*draw_rows(self.weights, rng, size))

    def coreset(self, rng: np.random.Generator, size: int) -> "TiledTable":
        """A weighted sample, in which far rows are drawn more often (Bachem, Lucic and Krause, 2018).

        A uniform one would miss the outliers and the small far clusters that can decide the best maximum.
        """
        weights = self.weights / self.count
        distances = np.zeros(self.size)
        for column in self.columns:
            squares = np.square(column.values - weights @ column.values)
            distances += squares / ((weights @ squares) or 1.0)
        boosts = (1 + distances / self.width) / 2
        rows, counts = draw_rows(weights * boosts, rng, size)
        return self.taken(rows, counts / boosts[rows])

    def taken(self, which: NDArray[np.intp], weights: Array | None = None) -> "TiledTable":
        columns = [replace(column, values=column.values[which]) for column in self.columns]
        return TiledTable(columns, weights, scratch=self._scratch)

    def sample(self, rng: np.random.Generator) -> tuple[Array, Array]:
        """Up to a few thousand rows of positive weight, with their weights."""
        weights = self.weights
        if self.size > SAMPLE and weights.min() > 0:
            which = rng.choice(self.size, SAMPLE, replace=False)
        elif len(which := np.flatnonzero(weights)) > SAMPLE:
            which = rng.choice(which, SAMPLE, replace=False)
        return self.rows(which), weights[which].astype(float)


def draw_rows(weights: NDArray[Any], rng: np.random.Generator, size: int) -> tuple[NDArray[np.intp], Array]:
    """`size` draws with replacement, in proportion to the weights: the rows drawn, and how often each was."""
    if weights.min() == weights.max():
        drawn = rng.integers(len(weights), size=size)
    else:
        drawn = rng.choice(len(weights), size, p=weights / weights.sum(dtype=float))
    rows, counts = np.unique(drawn, return_counts=True)
    return rows, counts.astype(float)


def even_spans(count: int, most: int) -> list[Span]:
    """Nearly equal ranges of at most `most`. One, or an even number, so that two threads end together."""
    parts = 1 if count <= most else -(-count // (2 * most)) * 2
    return list(pairwise(count * part // parts for part in range(parts + 1)))


def added(a: tuple[Any, ...], b: tuple[Any, ...]) -> Any:
    """Merges the results of two chunks that are plain sums."""
    return tuple(x + y for x, y in zip(a, b, strict=True))


Rows = tuple[NDArray[Any], ...]


def condensed(blocks: Iterable[Rows], condense: Callable[..., Rows]) -> Rows:
    """`condense` of all the rows, which never are in memory together. It must accept its own result."""
    held: list[Rows] = []

    def together() -> Rows:
        return held[0] if len(held) == 1 else condense(*map(np.concatenate, zip(*held, strict=True)))

    waiting = 0
    for block in blocks:
        held.append(condense(*block))
        waiting += len(held[-1][0])
        if waiting > MERGE_AT * len(held[0][0]):
            held = [together()]
            waiting = 0
    return together()
