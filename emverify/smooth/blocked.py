"""A `FiniteSum` of a large family: in blocks, on several threads, with the Hessian only on request."""

import itertools
import math
from collections.abc import Callable
from functools import partial

import numpy as np

from emverify._core.kernels import blocks, sums
from emverify._core.numerics import Array, Indices, aligned_zeros
from emverify._core.threads import in_order
from emverify._core.vectors import WIDTH
from emverify.smooth.covariance import covariance, outer_products
from emverify.smooth.finite import FiniteSum, in_cache_lines

SHORT_BLOCK = 2**13  # entries that stay in the cache between two readings
LONG_BLOCK = 2**16  # for one reading, whose rows the processor then fetches ahead
TASK_ENTRIES = 2**19  # enough to be worth waking a thread for


def taylor(function: FiniteSum, x: Array, expansion: Array) -> float:
    """The value. The Hessian and the gradient go to `expansion`."""
    blocked = BlockedSums(function, always_imputes=bool(function.conditional))
    value, expansion[-1] = blocked.value_and_gradient(function, x)
    information = blocked.information(x) if function.complete else 0.0
    expansion[:-1] = function.hessian(
        information, blocked.missing_information(x) if function.conditional else 0.0
    )
    return value


class Blocks:
    """A table's columns in blocks of about so many entries, and the blocks in tasks for threads."""

    def __init__(self, atoms: Array, entries: int) -> None:
        rows, size = atoms.shape
        length = WIDTH * math.ceil(entries / rows / WIDTH)
        self.count = max(size // length, 1)  # the last block takes the rest, so that none is only padding
        self.starts = np.append(length * np.arange(self.count), size)
        tasks = max(atoms.size // TASK_ENTRIES, 1)
        self.tasks = list(itertools.pairwise(self.count * task // tasks for task in range(tasks + 1)))

    def run(self, kernel: Callable[..., None], *arrays: Array | Indices) -> None:
        """The kernel's last arguments are the range of its blocks."""
        if len(self.tasks) == 1:
            kernel(*arrays, *self.tasks[0])
        else:
            list(in_order(lambda task: kernel(*arrays, *task), self.tasks))


class BlockedSums:
    """It remembers its last point, so that an E step can start from the last pass of an M step."""

    def __init__(self, function: FiniteSum, always_imputes: bool) -> None:
        self.atoms, self.pairs, self.shares = function[:3]
        self.always_imputes = always_imputes
        rows, size = function.atoms.shape
        self.long = Blocks(function.atoms, LONG_BLOCK)
        self.parts = np.empty((self.long.count, 2 * (rows - 1)))
        self.ones = np.ones(self.long.count)  # a product with these is quicker than a sum
        if always_imputes:  # the E step's reading of the table gives the mean too
            self.blocks, self.means = self.long, np.empty((self.long.count, 0))
        else:
            self.blocks = Blocks(function.atoms, SHORT_BLOCK)
            self.means = np.empty((self.blocks.count, rows - 1))
        self.normalisers = np.empty(self.blocks.count)
        width = in_cache_lines(max(size, function.pairs.shape[1]))
        self.work = aligned_zeros(4 if len(function.shares) else 1, width)
        self.key = b""
        self.expected: tuple[float, Array] | None = None

    def weigh(self, x: Array) -> None:
        """Set `normaliser` and `mean`, and the probabilities in row 0 of `work`."""
        key = x.tobytes()
        if key == self.key:
            return
        self.key, self.expected, self.mean = b"", None, np.empty(len(x))
        arrays = self.blocks.starts, self.work[0], self.normalisers, self.means
        self.blocks.run(blocks.weigh_and_average, self.atoms, x, *arrays)
        self.normaliser = blocks.pool(*arrays, self.mean)
        if self.always_imputes:
            self.mean, self.expected = self._impute(x)
        self.key = key

    def expect(self, x: Array) -> tuple[float, Array]:
        """The log-likelihood per observation, and the E step's statistic."""
        self.weigh(x)
        if self.expected is None:
            _, self.expected = self._impute(x)
        return self.expected

    def _impute(self, x: Array) -> tuple[Array, tuple[float, Array]]:
        """The mean, and what `expect` gives."""
        loglik = sums.impute(self.atoms, self.pairs, self.shares, x, self.normaliser, self.work)
        self.long.run(blocks.average_twice, self.atoms, self.work, self.long.starts, self.parts)
        both = self.ones.dot(self.parts)
        return both[: len(x)], (loglik, both[len(x) :])

    def value_and_gradient(self, function: FiniteSum, x: Array) -> tuple[float, Array]:
        """Of any function with this table."""
        complete, conditional, quadratic = function[3:]
        self.weigh(x)
        value, gradient = complete * self.normaliser, complete * self.mean
        if conditional:
            loglik, statistic = self.expect(x)
            value += conditional * (self.normaliser + loglik)
            gradient += conditional * statistic
        if len(quadratic):
            value += float(x @ quadratic @ x) / 2
            gradient += quadratic @ x
        return value, gradient

    def information(self, x: Array) -> Array:
        self.weigh(x)
        return covariance(self.atoms, self.work[0], self.mean)

    def missing_information(self, x: Array) -> Array:
        fill = partial(
            sums.deviations_within_groups, self.atoms, self.pairs, self.work[2], self._group_means(x)
        )
        return outer_products(fill, len(self.atoms), self.pairs.shape[1])

    def rough_missing_information(self, x: Array) -> Array:
        """The imputed outcomes' covariance less that of the groups' means, with the rounding error of each.

        It is quicker: it reads its tables in order, and each outcome once however many groups hold it.
        """
        means, statistic = self._group_means(x), self.expect(x)[1]
        shares = np.append(self.shares, np.zeros(means.shape[1] - len(self.shares)))
        return covariance(self.atoms, self.work[1], statistic) - covariance(means, shares, statistic)

    def _group_means(self, x: Array) -> Array:
        self.expect(x)
        means = aligned_zeros(len(self.atoms), in_cache_lines(len(self.shares)))
        sums.group_means(self.atoms, self.pairs, self.shares, self.work[2], means)
        return means
