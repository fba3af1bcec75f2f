"""Which parameters of a chart give a point. A chart may stall, double back or cover a point twice."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from emverify.oracles.errors import InconclusiveError
from emverify.oracles.sets import TOUCHING, Array, slack

MIN_SAMPLES = 128
MAX_SAMPLES = 4096  # in a grid, or in one round of halving its cells: some tens of milliseconds
MAX_TURN = 0.5  # in radians of a ripple's phase, from one sample of a curve to the next
NEAREST = 6  # samples from which a point is sought first: a few on each branch that passes through it


class Sample(NamedTuple):
    """The chart at some parameters, one to a row."""

    parameters: Array
    points: Array
    jacobians: Array


@dataclass(frozen=True)
class Chart:
    """A smooth map from a box. `chart(u)` returns a point and its Jacobian."""

    chart: Callable[[Array], Any]
    lower: Array
    upper: Array

    def at(self, u: Array) -> tuple[Array, Array]:
        point, jacobian = self.chart(u.copy())
        return np.array(point, float), np.array(jacobian, float)

    @cached_property
    def grid(self) -> Sample:
        """Evenly spaced, unless the box has too many corners. That of a curve resolves its ripples."""
        size = len(self.lower)
        if not self._is_even:
            return self._sample(np.random.default_rng(0).uniform(self.lower, self.upper, (MIN_SAMPLES, size)))
        grid = self._even_grid(math.ceil(math.pow(MIN_SAMPLES, 1 / size)))
        while size == 1 and not resolves_ripples(grid) and len(grid.points) < MAX_SAMPLES:
            grid = self._even_grid(2 * len(grid.points))
        return grid

    def preimages(self, x: Array) -> list[Array]:
        """A parameter of `x` on each branch that is found. If there is none, `x` is not in the image."""
        parameters, points, _ = self.grid
        nearby = (NEAREST - 2) * self._spacing
        found: list[Array] = []
        for start in parameters[np.argsort(((points - x) ** 2).sum(axis=1))[:NEAREST]]:
            if not any((np.abs(start - u) <= nearby).all() for u in found):
                found += self._newton(x, start)
        return found or self._search_every_cell(x)

    @property
    def _is_even(self) -> bool:
        return bool(2 ** len(self.lower) <= MAX_SAMPLES)

    @cached_property
    def _spacing(self) -> Array:
        return (self.upper - self.lower) / (math.pow(len(self.grid.points), 1 / len(self.lower)) - 1)

    def _even_grid(self, side: int) -> Sample:
        axes = np.meshgrid(*np.linspace(self.lower, self.upper, side).T)
        return self._sample(np.column_stack([axis.ravel() for axis in axes]))

    def _sample(self, parameters: Array) -> Sample:
        points, jacobians = zip(*map(self.at, parameters), strict=True)
        return Sample(parameters, np.array(points), np.array(jacobians))

    def _search_every_cell(self, x: Array) -> list[Array]:
        """Halve the cells that could hold `x`, until it is found or none is left.

        The nearest samples can all lie on other ripples, or where the chart stalls.
        """
        cells, widths = self.grid, self._spacing
        speeds = np.abs(cells.jacobians).max(axis=0)
        while self._is_even:
            # A cell reaches half its width from its centre, so this allows for twice the greatest speed seen.
            misses = (np.abs(cells.points - x) / (speeds @ widths + slack(x))).max(axis=1)
            centres = cells.parameters[np.argsort(misses)[: np.count_nonzero(misses <= 1)]]
            if not len(centres):
                return []
            if found := self._newton(x, centres[0]):
                return found
            if len(centres) * 2 ** len(widths) > MAX_SAMPLES or (speeds @ widths).max() <= slack(x):
                break
            widths = widths / 2
            offsets = np.array(list(itertools.product((-0.5, 0.5), repeat=len(widths)))) * widths
            halves = (centres[:, None] + offsets).reshape(-1, len(widths))
            cells = self._sample(np.unique(halves.clip(self.lower, self.upper), axis=0))
        raise InconclusiveError("a point that the oracle can find on the chart, or rule out")

    def _newton(self, x: Array, u: Array) -> list[Array]:
        """The parameter of `x`, if it is reached from `u`. Towards a fold each step only halves the error."""
        best, least, idle = u, math.inf, 0
        while idle < 3 and least > 1e-6 * slack(x):
            point, jacobian = self.at(u)
            distance = math.dist(point, x)
            idle = 0 if distance < 0.9 * least else idle + 1
            if distance < least:
                best, least = u, distance
            aim = u + np.linalg.lstsq(jacobian, x - point)[0]
            held = (aim.clip(self.lower, self.upper) == u) & (aim != u)
            if held.any():  # by an edge, so that the other parameters must do their work
                aim = u + np.linalg.lstsq(jacobian * ~held, x - point)[0] * ~held
            u = aim.clip(self.lower, self.upper)
        return [best] if least <= slack(x) else []


def resolves_ripples(curve: Sample) -> bool:
    """Whether each entry of the velocity changes little between samples, and accounts for the chords."""
    velocities = curve.jacobians[..., 0]
    chords = np.diff(curve.points, axis=0) / np.diff(curve.parameters, axis=0)
    allowed = MAX_TURN * np.abs(velocities).max(axis=0) + TOUCHING * np.abs(velocities).max()
    return all((np.abs(other - velocities[:-1]) <= allowed).all() for other in (velocities[1:], chords))
