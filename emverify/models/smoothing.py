"""The E step of a hidden chain. Long data are smoothed in windows that overlap.

A chain forgets, so neighbouring windows agree where they meet. That is checked. The quickest way gives each
lane of a vector a short window. If those disagree, each thread takes a long one, and those are widened until
they agree, or there is only one.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emverify._core.lanes import zeros
from emverify._core.numerics import Array
from emverify._core.threads import SLOW_COST, call_kernel, in_order
from emverify._core.vectors import WIDTH
from emverify.models.kernels import chain, chain_logs
from emverify.models.kernels.interleaved import smooth_lanes
from emverify.models.kernels.mixture import pool
from emverify.models.normals import Moments, Normals
from emverify.models.poissons import Poissons
from emverify.models.table import MAX_CACHED, Span, TiledTable, even_spans

WINDOW = 8192  # steps, whose trellis a core's own cache holds
MARGIN = 256  # steps on each side of a window, in which a chain that mixes forgets its start
GROWTH = 8  # of both, where it has not forgotten
LANE_WINDOW = 512  # steps
LANE_MARGINS = 48, MARGIN  # tried in turn. The first is enough where the data tell the states apart
MAX_LANE_STATES = 8  # more fill a vector by themselves
AGREEMENT = 1e-12  # relative, of two windows where they meet: a few thousand roundings
LOGS_PER_STATE = 10  # for each step, besides one for each transition
LOG_COST = 40  # multiplications, for an exponential or a logarithm


class Window(NamedTuple):
    loglik: float
    firsts: Array
    pairs: Array
    ends: Array
    moments: Moments

    def joined(self, later: "Window") -> "Window":
        pool(*self.moments, *later.moments)
        sums = self.loglik + later.loglik, self.firsts + later.firsts, self.pairs + later.pairs
        return Window(*sums, later.ends, self.moments)


class Smoother:
    """`starts` marks the first row of each sequence."""

    def __init__(self, table: TiledTable, starts: NDArray[np.bool_], emissions: Normals | Poissons) -> None:
        k = emissions.count
        self.table = table
        self.starts = starts
        self.emissions = emissions
        self.ones = np.ones(k)
        self.cost = emissions.cost + LOG_COST * k * (k + LOGS_PER_STATE)  # at worst, in logarithms
        self.chunks: dict[int, list[tuple[Array, Array]]] = {}
        cached = table.size * (table.width + 2) <= MAX_CACHED // 2
        self.by_lanes = cached and table.size > WINDOW and k <= MAX_LANE_STATES

    def smooth(self, initial: Array, transitions: Array, prepared: tuple[Array, ...]) -> Window:
        if self.by_lanes:
            for margin in LANE_MARGINS:
                whole = self._in_lanes(initial, transitions, prepared, margin)
                if whole and math.isnan(whole.loglik):  # some state all but underflowed
                    break
                if whole:
                    return whole
        widening = 1
        while (whole := self._in_windows(initial, transitions, prepared, widening)) is None:
            widening *= GROWTH
        return whole

    def _interleaved(self, margin: int) -> list[tuple[Array, Array]]:
        """For each chunk, its tiles and its starts. Rows outside the data are sequences that do not count."""
        size, chunks = self.table.size, len(even_spans(self.table.size, LANE_WINDOW * WIDTH))
        length = -(-size // (chunks * WIDTH))
        steps = np.arange(-margin, length + margin)[:, None]
        found = []
        for first in range(0, chunks * WIDTH, WIDTH):
            rows = steps + length * (first + np.arange(WIDTH))
            inside = rows.clip(0, size - 1)
            tiles, starts = zeros(len(rows), self.table.width + 1, WIDTH), zeros(len(rows), WIDTH)
            for j, column in enumerate(self.table.columns):
                tiles[:, j] = column.values[inside]
            tiles[:, -1] = (steps >= 0) & (steps < length) & (rows < size)
            starts[:] = self.starts[inside] | (rows >= size)
            found.append((tiles, starts))
        return found

    def _in_lanes(
        self, initial: Array, transitions: Array, prepared: tuple[Array, ...], margin: int
    ) -> Window | None:
        def smoothed(chunk: tuple[Array, Array]) -> Window:
            tiles, starts = chunk
            posteriors = self.emissions.densities(tiles, self.ones, *prepared)
            found = smooth_lanes(tiles, posteriors, starts, initial, transitions, margin)
            inner = slice(margin, -margin)
            return Window(*found, self.emissions.moments(tiles[inner], posteriors[inner], *prepared))

        if margin not in self.chunks:
            self.chunks[margin] = self._interleaved(margin)
        whole = None
        for window in in_order(smoothed, self.chunks[margin], self.cost * LANE_WINDOW * WIDTH):
            if math.isnan(window.loglik):
                return window
            begun, ended = window.ends
            before = np.concatenate(
                [(whole.ends[1] if whole else begun[..., :1])[..., -1:], ended[..., :-1]], axis=-1
            )
            if not _lanes_agree(before, begun):
                return None
            whole = whole.joined(window) if whole else window
        return whole

    def _in_windows(
        self, initial: Array, transitions: Array, prepared: tuple[Array, ...], widening: int
    ) -> Window | None:
        table, emissions = self.table, self.emissions
        margin = widening * MARGIN // WIDTH

        def smoothed(span: Span) -> Window:
            first, last = max(span[0] - margin, 0), min(span[1] + margin, table.tile_count)
            tiles, starts = table.tiles(first, last), self.starts[first * WIDTH : last * WIDTH]
            inner = slice(span[0] - first, span[1] - first)
            begin, end = inner.start * WIDTH, min(inner.stop * WIDTH, len(starts))
            for smoother in chain.smooth, chain_logs.smooth_logs:
                posteriors = emissions.densities(tiles, self.ones, *prepared)
                found = smoother(posteriors, starts, initial, transitions, begin, end)
                if not math.isnan(found[0]) or math.isnan(sum(np.sum(block) for block in prepared)):
                    break
            return Window(*found, emissions.moments(tiles[inner], posteriors[inner], *prepared))

        cost = self.cost * min(table.size, widening * WINDOW)
        if table.size <= widening * WINDOW and cost < SLOW_COST:
            return call_kernel(smoothed, (0, table.tile_count))
        spans = even_spans(table.tile_count, widening * WINDOW // WIDTH)
        windows = in_order(smoothed, spans, cost)
        whole = next(windows)
        for (first, _), window in zip(spans[1:], windows, strict=True):
            if not math.isfinite(window.loglik):  # a guess at the past rules nothing out, so the data do
                return window
            if not (self.starts[first * WIDTH] or _agree(whole.ends[1], window.ends[0])):
                return None
            whole = whole.joined(window)
        return whole


def _lanes_agree(a: Array, b: Array) -> bool:
    """Predictions are compared relatively, since later data can make any state likely."""
    return bool((np.abs(a[0] - b[0]) <= AGREEMENT * a[0]).all() and np.abs(a[1] - b[1]).max() <= AGREEMENT)


def _agree(a: Array, b: Array) -> bool:
    """Filtered distributions are compared in logarithms, since later data can make any state likely."""
    return all(
        x == y or abs(x - y) <= AGREEMENT * (1 + min(abs(x), abs(y)))
        for x, y in zip(a.ravel().tolist(), b.ravel().tolist(), strict=True)
    )
