"""Variances that go to zero while the likelihood grows without bound.

Against the logarithm of a variance, the log-likelihood rises linearly towards a collapse, levels off towards
a boundary, and falls past an interior maximum. That holds in any units, so no variance is called small.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from emverify._core.numerics import Array, Indices
from emverify._probing.target import Target

PER_FOLD = 0.2  # nats for each factor of e. One row on a spike gains a half, less what its component loses
SHRINK, GROW = 1e-2, 10  # factors between the probes of a variance
LINEAR = 0.9  # the second gain as a fraction of the first, above which the rise has not levelled off
UNCORRELATED = 1e-4  # a correlation that is zero but for rounding or a ridge
MEAN_ROUNDINGS = 2  # units in the last place by which a computed mean may miss a tied value
TINY = float(np.finfo(float).tiny)


class Variance(NamedTuple):
    """A positive entry of the flat vector, or a matrix of its entries, that may be a variance."""

    name: str
    entries: Indices
    """Square, so one by one for a single entry."""
    certain: bool = False
    """Whether it is known to be a variance, and no probability, rate or intensity."""

    def smallest(self, path: Array) -> tuple[Array, Array]:
        """For each row of `path`, the least variance and its axis, found whatever the columns' units."""
        matrices = path[:, self.entries]
        matrices[~np.isfinite(matrices)] = 0
        if len(self.entries) == 1:
            return matrices[:, 0, 0], np.sqrt(np.abs(matrices[:, 0]))
        units = np.sqrt(np.abs(matrices.diagonal(axis1=1, axis2=2)).max(axis=0).clip(TINY))
        values, vectors = np.linalg.eigh(matrices / units / units[:, None])
        least = values[:, 0] / ((vectors[:, :, 0] / units) ** 2).sum(axis=1)
        return least, vectors[:, :, 0] * units * np.sqrt(np.abs(values[:, :1]))

    def at(self, x: Array) -> float:
        """The least variance at `x`."""
        return float(self.smallest(x[None])[0][0])

    def scaled(self, x: Array, factor: float) -> Array:
        """`x` with the least variance multiplied by `factor`."""
        moved, axis = x.copy(), self.smallest(x[None])[1][0]
        moved[self.entries] += (factor - 1) * np.outer(axis, axis)
        return moved

    def parts(self, x: Array) -> Iterator["Variance"]:
        """Itself, and each uncorrelated column: a constant column leaves the correlations regular."""
        yield self
        if len(self.entries) > 1:
            diagonal = self.entries.diagonal()
            deviations = np.sqrt(np.abs(x[diagonal]))
            correlated = np.abs(x[self.entries]) > UNCORRELATED * np.outer(deviations, deviations)
            for entry in diagonal[correlated.sum(axis=1) == 1]:
                yield self._replace(entries=np.array([[entry]]))


def variances(target: Target, x: Array) -> list[Variance]:
    """The free matrices, and the positive entries that no declaration or sum shows to be probabilities."""
    domain, found = target.domain, []
    for stack in domain.matrices:
        for entries in stack:
            if not domain.fixed[entries].all():
                found.append(Variance(_matrix_name(target, entries), entries, certain=True))
    # In one packed vector, entries may sum to one by coincidence.
    packed = domain.probabilities & bool(target.layout.guessed and not target.layout.named)
    for entry in np.flatnonzero((domain.scales | packed) & ~domain.fixed & (x > 0)).tolist():
        found.append(Variance(target.label(entry), np.array([[entry]])))
    return found


def _matrix_name(target: Target, entries: Indices) -> str:
    layout, first = target.layout, int(entries[0, 0])
    name = layout.block_of(first)
    index = np.unravel_index(first - layout.places[name].start, layout.shapes[name])[:-2]
    return f"{name}{[int(i) for i in index]}" if index else name


def collapsing_variance(
    target: Target, x: Array, among: Iterable[Variance] | None = None, *, vanished: bool = False
) -> Variance | None:
    """A variance on which the log-likelihood at `x` depends as it does on a spike: by its logarithm.

    It takes about one call for each candidate, which by default are all the `variances`. Once a variance is
    down to rounding, shrinking it gains nothing more, and it is widened instead. `vanished` says that the
    candidates are known to have come that far.
    """
    level = target.loglik(x)
    domain = target.domain
    nudge = MEAN_ROUNDINGS * domain.eps * x * ~(domain.fixed | domain.probabilities & ~domain.scales)

    def feels_rounding(point: Array, value: float) -> bool:
        return not abs(target.loglik(point + nudge * (point == x)) - value) < PER_FOLD

    sharp = not vanished and feels_rounding(x, level)
    candidates = variances(target, x) if among is None else among
    for candidate in candidates:
        for variance in candidate.parts(x):
            if _rises_as_it_shrinks(target, variance, x, level):
                return variance
            underflows = variance.at(x) * SHRINK**2 < TINY
            if not (vanished or sharp or underflows):
                continue
            wide = variance.scaled(x, SHRINK**-3)
            value = target.loglik(wide)
            at_rounding = vanished or underflows or not feels_rounding(wide, value)
            if at_rounding and _rises_as_it_shrinks(target, variance, wide, value):
                return variance
    return None


def _rises_as_it_shrinks(target: Target, variance: Variance, x: Array, level: float) -> bool:
    least = PER_FOLD * math.log(GROW)
    thin = target.loglik(variance.scaled(x, SHRINK))
    if not thin - level > least:
        return False
    thinner = target.loglik(variance.scaled(x, SHRINK**2))
    # A probability outside its simplex can gain as it shrinks too, but does not lose as much by growing.
    return (
        thinner - thin > LINEAR * (thin - level) and level - target.loglik(variance.scaled(x, GROW)) > least
    )
