"""Coordinates along the principal axes of the information, where differences along the entries cannot see it.

A covariate that is far from its origin makes an intercept and a slope almost collinear. What tells them apart
is then lost in the error of differences that move one of them at a time.
"""

import numpy as np

from emverify._core.numerics import Array, Indices
from emverify._params.local_charts import LocalChart
from emverify._probing.derivatives import NotDifferentiable
from emverify._probing.linearisation import Linearisation

MAX_ROTATIONS = 4  # each resolves about four more digits of a direction
MAX_COORDINATES = 100  # each rotation takes the square of this in log-likelihoods


class RotatedChart(LocalChart):
    """`base`, with the coordinates in `block` rescaled and then rotated onto the columns of `axes`."""

    def __init__(self, base: LocalChart, scales: Array, block: Indices, axes: Array) -> None:
        self.base, self.scales = base, scales
        self.rotation = np.eye(base.size)
        self.rotation[np.ix_(block, block)] = axes
        self.centre = base.centre
        self.size = base.size
        self.real = base.real
        self.units = base.units
        self.entries = base.entries[np.abs(self.rotation).argmax(axis=0)]

    def point(self, u: Array) -> Array:
        return self.base.point(u @ self.rotation.T * self.scales)

    def push(self, u: Array) -> Array:
        return self.base.push(u @ self.rotation.T * self.scales)

    def resolve(self, changes: Array) -> Array:
        return self.base.resolve(changes) / self.scales @ self.rotation


def decorrelated(local: Linearisation) -> Linearisation | None:
    """`local` along the principal axes of its real coordinates, or None if its own axes will do."""
    block, found = np.flatnonzero(local.chart.real), None
    if not (len(block) > 1 and local.dense and local.chart.size <= MAX_COORDINATES):
        return None
    for _ in range(MAX_ROTATIONS):
        information = local.information[np.ix_(block, block)]
        if not np.isfinite(information).all():
            break
        values, axes = np.linalg.eigh(information)
        if np.abs(values).min() > local.resolution:
            break
        chart = RotatedChart(local.chart, local.scales, block, axes)
        try:
            found = local = Linearisation(local.target, chart, local.noise)
        except NotDifferentiable:
            break
    return found
