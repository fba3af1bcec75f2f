"""Gaussian families, with known and with unknown covariance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from emverify._core.errors import InputError
from emverify._core.limits import MAX_DIMENSIONS, check_bounded, check_coordinates
from emverify._core.numerics import Array, Indices, has_cholesky
from emverify._core.validation import check_bool, check_int, check_size, set_frozen
from emverify._params.kinds import check_kind
from emverify.families.family import FromNormaliser
from emverify.smooth import Quadratic
from emverify.smooth.compiled import Compiled

ASYMMETRY = 1e-10  # as a correlation: what the rounding of an ill-conditioned product can leave


def _checked_covariance(matrix: Array) -> Array:
    matrix = check_kind("covariance", matrix, "spd", ASYMMETRY)
    if not has_cholesky(matrix):
        least = np.linalg.eigvalsh(matrix)[0]
        raise InputError(f"must be positive definite, but has the eigenvalue {least:.3g}", "covariance")
    return matrix


@dataclass(frozen=True, eq=False)
class Gaussian(FromNormaliser):
    """A Gaussian vector with a known, positive definite `covariance`, mean `covariance·θ` and `T = x`."""

    covariance: Array

    def __post_init__(self) -> None:
        covariance = _checked_covariance(check_coordinates("covariance", self.covariance, (None, None)))
        set_frozen(self, covariance=covariance, dimension=len(covariance), span=np.eye(len(covariance)))

    @cached_property
    def normaliser(self) -> Quadratic:  # type: ignore[override]
        return Quadratic(self.covariance)

    @cached_property
    def precision(self) -> Array:
        return np.linalg.inv(self.covariance).astype(float)

    def invert_gradient(self, gradient: Array) -> Array:
        # One round of refinement, since an inverse alone loses the covariance's condition number.
        theta = self.precision.dot(gradient)
        return theta + self.precision.dot(gradient - self.covariance.dot(theta))


class Slices(NamedTuple):
    """The affine sets `anchor + z·free` on which some observations put `y = (1, x)`."""

    share: float
    free: Array
    anchors: Array
    """Rows whose outer products sum to the average of those of the anchors."""

    @classmethod
    def through(cls, points: Array, free: Array, share: float = 1.0) -> "Slices":
        """One slice through each point, along the columns of `free`."""
        lifted, directions = np.ones((len(points), len(free) + 1)), np.zeros((free.shape[1], len(free) + 1))
        lifted[:, 1:], directions[:, 1:] = points, free.T
        lifted /= math.sqrt(len(points))
        anchors = np.linalg.qr(lifted, mode="r") if len(lifted) > lifted.shape[1] else lifted
        return cls(share, directions, np.ascontiguousarray(anchors))

    def integrate(self, precision: Array) -> tuple[float, Array, Array]:
        """The log integral of `exp(−x·precision·x / 2)`, the mean and the covariance, each averaged."""
        from emverify.families.gaussian_kernels import integrate

        form, means, covariance = np.zeros((3, len(precision) + 1, len(precision) + 1))
        form[1:, 1:] = precision
        return integrate(form, self.free, self.anchors, means, covariance), means[0, 1:], covariance[1:, 1:]


@dataclass(frozen=True, eq=False)
class FullGaussian(FromNormaliser):
    """A Gaussian vector of `size` entries and unknown covariance. If `centred`, its mean is known to be zero.

    T is `x`, unless `centred`, and then `x_i·x_j` for `i ≤ j`. `parameter` and `moments` convert θ.
    """

    size: int
    centred: bool = False

    def __post_init__(self) -> None:
        size, centred = check_int("size", self.size, 1), check_bool("centred", self.centred)
        dimension = size * (size + 1) // 2 + (0 if centred else size)
        check_size("size", dimension, MAX_DIMENSIONS, "dimensions of θ")
        set_frozen(self, size=size, centred=centred, dimension=dimension, span=np.eye(dimension))

    @cached_property
    def _pairs(self) -> Indices:
        """T as products `y_i·y_j` of the entries of `y = (1, x)`, with a row (i, j) for each."""
        return np.column_stack(np.triu_indices(self.size + 1))[-self.dimension :]

    @cached_property
    def _whole_space(self) -> Slices:
        return Slices.through(np.zeros((1, self.size)), np.eye(self.size))

    @cached_property
    def normaliser(self) -> Compiled:  # type: ignore[override]
        return self.conditioned([self._whole_space], 0.0)

    @cached_property
    def interior(self) -> Array:
        return self.parameter(np.zeros(self.size), np.eye(self.size))

    def parameter(self, mean: Any, covariance: Any) -> Array:
        """The natural parameter of `N(mean, covariance)`."""
        mean = check_bounded("mean", mean, (self.size,))
        if self.centred and mean.any():
            raise ValueError(f"mean must be zero in a centred family, but is {mean}")
        covariance = check_bounded("covariance", covariance, (self.size, self.size))
        from emverify.families.gaussian_kernels import pack

        theta = np.empty(self.dimension)
        pack(self._pairs, mean, _checked_covariance(covariance), theta)
        return theta

    def moments(self, theta: Any) -> tuple[Array, Array]:
        """The mean and covariance of `x`. Raises `ValueError` if `theta` is outside the domain."""
        theta = self.point("theta", theta)
        self.taylor_inside("theta", theta)
        upper = np.zeros((self.size + 1,) * 2)
        upper[tuple(self._pairs.T)] = theta
        covariance = self._whole_space.integrate(-(upper + upper.T)[1:, 1:])[2]
        return covariance @ upper[0, 1:], covariance

    def products(self, first: Array, second: Array) -> Array:
        # The symmetric bilinear form whose value at `y = (1, x)` twice is 2·T(x).
        i, j = self._pairs.T
        return first[..., i] * second[..., j] + first[..., j] * second[..., i]

    def conditioned(self, patterns: Sequence[Slices], constant: float) -> Compiled:
        # ψ given that x lies on a slice, averaged, plus `constant`.
        from emverify.families.gaussian_kernels import sliced_taylor

        blocks = [block for slices in patterns for block in (slices.free, slices.anchors)]
        cuts, shares = np.cumsum([0, *map(len, blocks)]), np.array([slices.share for slices in patterns])
        tables = self._pairs, np.vstack(blocks), cuts, shares, constant
        return Compiled(partial(sliced_taylor, *tables), self.dimension)

    def invert_gradient(self, gradient: Array) -> Array:
        theta = np.empty(self.dimension)
        self._invert(gradient, theta)
        return theta

    @cached_property
    def _invert(self) -> partial[None]:
        from emverify.families.gaussian_kernels import invert

        return partial(invert, self._pairs)
