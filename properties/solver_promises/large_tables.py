"""A finite family with thousands of outcomes, and its sums taken directly."""

# The constructors take lists and numbers, but are annotated with the arrays that they store.
# mypy: disable-error-code="arg-type"

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from emverify._core.numerics import Array
from emverify._solver.methods.problem import Problem
from emverify.constraints import Ball, Box
from emverify.families import Finite
from emverify.missing import Grouped

DIMENSION = 8


@dataclass(frozen=True)
class LargeTable:
    """The last statistic is the same throughout a group, so it is the spare part."""

    seed: int
    size: int = 4003

    @cached_property
    def data(self) -> tuple[Array, Array, NDArray[np.int64], NDArray[np.int64]]:
        rng, groups = np.random.default_rng(self.seed), self.size // 6
        labels, weights = rng.integers(0, groups, self.size), rng.uniform(0.5, 2, self.size)
        statistics = np.column_stack(
            [rng.normal(size=(self.size, DIMENSION - 1)), rng.normal(size=groups)[labels]]
        )
        masses = np.bincount(labels, weights * np.exp(statistics @ rng.normal(0, 0.4, DIMENSION)), groups)
        return statistics, weights, labels, rng.multinomial(10 * self.size, masses / masses.sum())

    def problem(self, constraint: Box | Ball | None = None) -> Problem:
        statistics, weights, labels, counts = self.data
        return Problem(Finite(statistics, weights), Grouped(labels, counts), constraint)

    def sums(self, theta: Array) -> tuple[float, Array, Array]:
        """The log-likelihood, and each outcome's probability before and after the data are seen."""
        statistics, weights, labels, counts = self.data
        logs = statistics @ theta + np.log(weights)
        logs -= np.logaddexp.reduce(logs)
        groups = np.full(len(counts), -np.inf)
        np.logaddexp.at(groups, labels, logs)
        filled = np.exp(logs - groups[labels]) * counts[labels] / counts.sum()
        return float(counts[counts > 0] @ groups[counts > 0]), np.exp(logs), filled

    def informations(self, theta: Array) -> tuple[Array, Array]:
        """I_c and I_m."""
        (statistics, _, labels, counts), (_, p, filled) = self.data, self.sums(theta)
        totals = np.array([np.bincount(labels, filled * column, len(counts)) for column in statistics.T]).T
        within = statistics - (totals * counts.sum() / counts.clip(1)[:, None])[labels]
        centred = statistics - p @ statistics
        return centred.T * p @ centred, within.T * filled @ within
