"""What follows from a log-normaliser, written once for complete and conditional families alike."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from emverify.numerics import CRITICALITY, Array, row_space
from emverify.smooth import Function, Smooth, Taylor
from emverify.smooth.functions import Curvature
from emverify.smooth.minimise import Region, descent
from emverify.validation import numbers, settle

MOST_DIMENSIONS = 1000


class Family(Smooth):
    """`taylor(θ)` gives ψ, the mean of T and its covariance. `Custom` makes a family from such a callable."""

    @property
    def interior(self) -> Array:
        """Some natural parameter inside the domain."""
        return np.zeros(self.dimension)

    @property
    def curvature(self) -> Curvature:
        return np.zeros((self.dimension,) * 2), None

    @cached_property
    def span(self) -> Array:
        """Orthonormal columns that span the differences of T: the directions in which θ changes the law."""
        information = self.information(self.interior)
        spread = np.sqrt(information.diagonal().clip(0))
        return row_space(information / np.where(spread > 0, spread, 1)[:, None], spread)

    @property
    def is_minimal(self) -> bool:
        """Whether no non-zero `a` makes `a·T` constant."""
        return bool(self.span.shape[1] == self.dimension)

    def log_normalizer(self, theta: Any) -> float:
        """ψ(θ), which is infinite outside the domain."""
        return float(self.taylor(self.point("theta", theta))[0])

    def mean(self, theta: Any) -> Array:
        return self._inside(theta)[1].copy()

    def information(self, theta: Any) -> Array:
        return self._inside(theta)[2].copy()

    def kl(self, a: Any, b: Any) -> float:
        """KL(p_a ‖ p_b): the Bregman divergence of ψ, with its arguments swapped."""
        return self.bregman(b, a)

    def natural(self, mean: Any) -> Array:
        """The natural parameter at which T has this mean."""
        mean = self.point("mean", mean)
        require_minimal(self)
        theta = descent(self, Region.everywhere(self.dimension))(self.interior, mean)
        if not (np.isfinite(theta).all() and self.resolves(theta) and self._attains(theta, mean)):
            raise ValueError(f"mean must lie strictly inside the range of the family's means, but is {mean}")
        return theta

    def resolves(self, theta: Array) -> bool:
        """Whether the rounded mean still fixes θ. It does not once the law sits on a face of its hull."""
        value, mean, information = self.taylor(theta)
        spread = np.sqrt(information.diagonal())
        if not (math.isfinite(value) and (spread > 1e-100).all()):
            return False
        values, vectors = np.linalg.eigh(information / spread / spread[:, None])
        if values[0] <= 0:
            return False
        # The change of θ when each entry of the mean is off by 1e-10 of its size.
        blur = np.abs(vectors / values @ vectors.T) @ (1 + np.abs(mean) / spread) * CRITICALITY / spread
        return bool(np.linalg.norm(blur) < 10 * (1 + np.linalg.norm(theta)) or (blur * spread).max() < 1e-6)

    def _attains(self, theta: Array, mean: Array) -> bool:
        """Towards a face of the hull the means come ever closer, yet Newton's step stays about 1 long."""
        _, reached, information = self.taylor(theta)
        step = np.linalg.solve(information, reached - mean)
        return bool(np.linalg.norm(step) <= 1e-3 * (1 + np.linalg.norm(theta)))

    def _inside(self, theta: Any) -> Taylor:
        expansion = self.taylor(self.point("theta", theta))
        if not math.isfinite(expansion[0]):
            raise ValueError(f"theta is outside the family's domain: {theta}")
        return expansion


def require_minimal(family: Family) -> None:
    if not family.is_minimal:
        raise ValueError(
            f"family is not minimal: its {family.dimension} statistics vary in only {family.span.shape[1]} "
            "directions, so different parameters give one law. families.reduce(family) gives a minimal form"
        )


@dataclass(frozen=True, eq=False)
class Custom(Family):
    """A user's family: `expand(θ)` returns ψ, E T and Var T, with ψ infinite outside the domain."""

    expand: Callable[[Array], Any]
    inside: Array
    """A natural parameter inside the domain."""

    def __post_init__(self) -> None:
        inside = numbers("inside", self.inside, (None,))
        settle(self, inside=inside, dimension=len(inside))
        if not math.isfinite(self.taylor(inside)[0]):
            raise ValueError(f"inside must be a point of the domain, but ψ is not finite at {inside}")

    @cached_property
    def _function(self) -> Function:
        return Function(self.expand, self.dimension)

    def taylor(self, x: Array) -> Taylor:
        return self._function.taylor(x)

    @property
    def interior(self) -> Array:
        return self.inside


class Derived(Family):
    """A family that the library builds from others, such as a conditional one. Its span is known exactly."""

    def __init__(
        self, expand: Callable[[Array], Taylor], inside: Array, span: Array, hessian: Array | None = None
    ) -> None:
        self._expand, self._inside_point, self._hessian = expand, inside, hessian
        self.dimension, self.span = len(inside), span

    def taylor(self, x: Array) -> Taylor:
        return self._expand(x)

    @property
    def interior(self) -> Array:
        return self._inside_point

    @property
    def curvature(self) -> Curvature:
        return super().curvature if self._hessian is None else (self._hessian, self._hessian)
