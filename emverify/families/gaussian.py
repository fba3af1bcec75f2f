"""Gaussian families, with known and with unknown covariance."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from emverify.families.family import MOST_DIMENSIONS, Family
from emverify.numerics import Array
from emverify.smooth import Quadratic, Taylor, outside
from emverify.smooth.functions import Curvature
from emverify.validation import covariance_matrix, numbers, settle, whole, within


@dataclass(frozen=True, eq=False)
class Gaussian(Family):
    """`x ~ N(covariance·θ, covariance)`, with `T = x`."""

    covariance: Array

    def __post_init__(self) -> None:
        covariance = covariance_matrix("covariance", self.covariance)
        settle(self, covariance=covariance, dimension=len(covariance), span=np.eye(len(covariance)))

    @cached_property
    def _quadratic(self) -> Quadratic:
        return Quadratic(self.covariance)

    def taylor(self, x: Array) -> Taylor:
        return self._quadratic.taylor(x)

    @property
    def curvature(self) -> Curvature:
        return self._quadratic.curvature


class Slices(NamedTuple):
    """Parallel affine sets `anchor + free·z`, with the mean and scatter of their anchors."""

    free: Array
    centre: Array
    scatter: Array


def gaussian_integral(
    shift: Array, precision: Array, slices: Slices
) -> tuple[float, Array, Array, Array] | None:
    """Integrate `exp(shift·x − x·precision·x / 2)` over each slice; None if that diverges.

    Gives the average log integral, the average and the scatter of the slices' means, and their covariance.
    """
    free = slices.free
    inverted = _inverse(free.T.dot(precision).dot(free))
    if inverted is None:
        return None
    covariance = free.dot(inverted[0]).dot(free.T)
    mean = slices.centre + covariance.dot(shift - precision.dot(slices.centre))
    regression = np.eye(len(shift)) - covariance.dot(precision)
    scatter = regression.dot(slices.scatter).dot(regression.T)
    exponent = mean.dot(shift - precision.dot(mean) / 2) - np.vdot(precision, scatter) / 2
    return exponent + (free.shape[1] * math.log(2 * math.pi) - inverted[1]) / 2, mean, scatter, covariance


def _inverse(matrix: Array) -> tuple[Array, float] | None:
    """The inverse and the log determinant of a matrix, or None if it is not positive definite."""
    if not matrix.size:
        return matrix, 0.0
    factor, failed = dpotrf(matrix)
    if failed or not math.isfinite(factor[-1, -1]):
        return None
    root = dtrtri(factor)[0]
    return root.dot(root.T), 2 * sum(map(math.log, factor.diagonal()))


@dataclass(frozen=True, eq=False)
class FullGaussian(Family):
    """A Gaussian vector of unknown covariance. T is `x`, unless `centred`, and then `x_i·x_j` for `i ≤ j`."""

    size: int
    centred: bool = False
    """Whether the mean is known to be zero."""

    def __post_init__(self) -> None:
        size = whole("size", self.size, 1)
        dimension = size * (size + 1) // 2 + (0 if self.centred else size)
        within("size", dimension, MOST_DIMENSIONS, "parameters")
        settle(self, size=size, dimension=dimension, span=np.eye(dimension))

    @cached_property
    def _pairs(self) -> tuple[Any, Any]:
        """T as products `y_i·y_j` of the entries of `y = (1, x)`."""
        rows, columns = np.triu_indices(self.size + 1)
        return rows[-self.dimension :], columns[-self.dimension :]

    @cached_property
    def _quadruples(self) -> Any:
        """Flat indices of the entries (ik, il, jl, jk) for each two pairs (i, j) and (k, l)."""
        i, j = (index[:, None] for index in self._pairs)
        return np.array([(self.size + 1) * a + b.T for a, b in [(i, i), (i, j), (j, j), (j, i)]])

    @cached_property
    def _whole_space(self) -> Slices:
        return Slices(np.eye(self.size), np.zeros(self.size), np.zeros((self.size, self.size)))

    @cached_property
    def interior(self) -> Array:
        return self.parameter(np.zeros(self.size), np.eye(self.size))

    def parameter(self, mean: Any, covariance: Any) -> Array:
        """The natural parameter of `N(mean, covariance)`."""
        mean = numbers("mean", mean, (self.size,))
        if self.centred and mean.any():
            raise ValueError(f"mean must be zero in a centred family, but is {mean}")
        return self._pack(mean, covariance_matrix("covariance", covariance, self.size))

    def moments(self, theta: Any) -> tuple[Array, Array]:
        """The mean and covariance of `x`."""
        integral = gaussian_integral(*self.exponent(self.point("theta", theta)), self._whole_space)
        if integral is None:
            raise ValueError(f"theta is outside the family's domain: {theta}")
        return integral[1], integral[3]

    def exponent(self, theta: Array) -> tuple[Array, Array]:
        """`θ·T(x)` as `shift·x − x·precision·x / 2`."""
        form = np.zeros((self.size + 1,) * 2)
        form[self._pairs] = theta
        return form[0, 1:], -(form + form.T)[1:, 1:]

    def products(self, first: Array, second: Array) -> Array:
        """The symmetric bilinear form whose value at `y = (1, x)` twice is T(x)."""
        i, j = self._pairs
        return (first[..., i] * second[..., j] + first[..., j] * second[..., i]) / 2

    def taylor(self, x: Array) -> Taylor:
        return self.taylor_on(self._whole_space, x)

    def taylor_on(self, slices: Slices, theta: Array) -> Taylor:
        """`taylor` of the family conditioned on each slice, averaged. The fourth moments are Isserlis'."""
        integral = gaussian_integral(*self.exponent(theta), slices)
        if integral is None:
            return outside(self.dimension)
        value, mean, scatter, inner = integral
        y = np.concatenate([[1.0], mean])
        means, covariance = y[:, None] * y, np.zeros((self.size + 1,) * 2)
        means[1:, 1:] += scatter
        covariance[1:, 1:] = inner
        c, m = covariance.take(self._quadruples), means.take(self._quadruples)
        terms = (c[:2] + m[:2]) * c[2:] + c[:2] * m[2:]
        return value, (means + covariance)[self._pairs], terms[0] + terms[1]

    def invert_gradient(self, gradient: Array) -> Array:
        second = np.zeros((self.size + 1,) * 2)
        second[self._pairs] = second[self._pairs[::-1]] = gradient
        mean = second[0, 1:]
        return self._pack(mean, second[1:, 1:] - mean[:, None] * mean)

    def _pack(self, mean: Array, covariance: Array) -> Array:
        inverted = _inverse(covariance)
        if inverted is None:
            return np.full(self.dimension, np.nan)
        form = np.zeros((self.size + 1,) * 2)
        form[0, 1:], form[1:, 1:] = inverted[0].dot(mean), -inverted[0]
        form.flat[:: self.size + 2] /= 2
        return form[self._pairs]
