"""What follows from a log-normaliser, written once for complete and conditional families alike."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from emverify._core.limits import check_bounded, check_coordinates
from emverify._core.numerics import CRITICALITY, LOCATED, Array, row_space
from emverify._core.validation import check_type, set_frozen
from emverify.smooth import Curvature, FirstOrder, Function, Smooth, Taylor
from emverify.smooth.elementary import Elementary
from emverify.smooth.minimise import Region, descent
from emverify.smooth.slopes import require_derivative

MIN_DEVIATION = 1e-100  # of a statistic, below which products of its variance underflow
MAX_BLUR = (
    10  # relative to θ: a bound on its error that is this large leaves no digit, though it is pessimistic
)
ATTAINED = 1e-3  # relative to θ: Newton's step is about 1/|θ| of it near a face, and rounding elsewhere


class Family(Smooth):
    """An exponential family `p(x, θ) = exp(θ·T(x) − ψ(θ))`, whose parameter θ has `dimension` entries.

    `taylor(θ)` gives ψ, the mean of T and its covariance. `Custom` makes a family from such a callable.
    """

    @property
    def interior(self) -> Array:
        """Some natural parameter inside the domain."""
        return np.zeros(self.dimension)

    @property
    def curvature(self) -> Curvature:
        return np.zeros((self.dimension,) * 2), None

    @property
    def scales(self) -> Array:
        # How much each statistic varies.
        return np.sqrt(self.taylor(self.interior)[2].diagonal())

    @cached_property
    def span(self) -> Array:
        """Orthonormal columns that span the differences of T: those along which θ is identifiable."""
        information = self.information(self.interior)
        deviations = np.sqrt(information.diagonal().clip(0))
        return row_space(information / np.where(deviations > 0, deviations, 1)[:, None], deviations)

    @property
    def is_minimal(self) -> bool:
        """Whether no non-zero `a` makes `a·T` constant."""
        return bool(self.span.shape[1] == self.dimension)

    @np.errstate(over="ignore", invalid="ignore")
    def log_normalizer(self, theta: Any) -> float:
        """ψ(θ), which is infinite outside the domain."""
        value = float(self.taylor(self.point("theta", theta))[0])
        return math.inf if math.isnan(value) else value

    def mean(self, theta: Any) -> Array:
        """The mean of T, which is the gradient of ψ. Raises `ValueError` outside the domain."""
        return self.taylor_inside("theta", self.point("theta", theta))[1].copy()

    def information(self, theta: Any) -> Array:
        """The covariance of T, which is the Hessian of ψ. Raises `ValueError` outside the domain."""
        return self.taylor_inside("theta", self.point("theta", theta))[2].copy()

    def kl(self, a: Any, b: Any) -> float:
        """KL(p_a ‖ p_b) for natural parameters `a` and `b`. It equals `bregman(b, a)`."""
        a, b = self.point("a", a), self.point("b", b)
        return self._gap(b, a, "a")

    @np.errstate(over="ignore", invalid="ignore", divide="ignore")
    def natural(self, mean: Any) -> Array:
        """The natural parameter at which T has this mean.

        Raises `ValueError` if there is none, as on the edge of their range, or if the family is not minimal.
        """
        mean = check_bounded("mean", mean, (self.dimension,))
        require_minimal(self)
        theta = descent(self, Region.everywhere(self.dimension))(self.interior, mean)
        if not (np.isfinite(theta).all() and self.resolves(theta) and self._attains(theta, mean)):
            raise ValueError(f"mean must lie strictly inside the range of the family's means, but is {mean}")
        return theta

    def resolves(self, theta: Array) -> bool:
        # Whether the rounded mean still fixes θ. It does not on a face of the hull of T.
        value, mean, information = self.taylor(theta)
        deviations = np.sqrt(information.diagonal())
        if not (math.isfinite(value) and (deviations > MIN_DEVIATION).all()):
            return False
        values, vectors = np.linalg.eigh(information / deviations / deviations[:, None])
        if values[0] <= 0:
            return False
        # The change of θ when each entry of the mean is off by as much as an M step allows.
        blur = (
            np.abs(vectors / values @ vectors.T) @ (1 + np.abs(mean) / deviations) * CRITICALITY / deviations
        )
        return self._relative(np.where(blur * deviations < LOCATED, 0, blur), theta) < MAX_BLUR

    def _attains(self, theta: Array, mean: Array) -> bool:
        """Towards a face of the hull the means come ever closer, yet Newton's step stays about 1 long."""
        _, reached, information = self.taylor(theta)
        step = np.linalg.solve(information, reached - mean).astype(float)
        return self._relative(step, theta) <= ATTAINED

    def _relative(self, change: Array, theta: Array) -> float:
        """A change of θ over its size past 1, both in the units of the statistics."""
        scales = self.scales
        return math.hypot(*change * scales) / (1 + math.hypot(*theta * scales))


def require_family(name: str, value: Family) -> Family:
    return check_type(name, value, Family, "a family from emverify.families")


def require_minimal(family: Family) -> None:
    if not family.is_minimal:
        raise ValueError(
            f"family is not minimal: its {family.dimension} statistics vary in only {family.span.shape[1]} "
            "directions, so different parameters give one distribution. families.reduce gives a minimal form"
        )


class FromNormaliser(Family):
    """A family whose ψ is the smooth function `normaliser`."""

    normaliser: Smooth

    def taylor(self, x: Array) -> Taylor:
        return self.normaliser.taylor(x)

    def value_and_gradient(self, x: Array) -> FirstOrder:
        return self.normaliser.value_and_gradient(x)

    def invert_gradient(self, gradient: Array) -> Array | None:
        return self.normaliser.invert_gradient(gradient)

    @property
    def elementary(self) -> Elementary | None:  # type: ignore[override]
        return self.normaliser.elementary

    @property
    def has_cheap_gradient(self) -> bool:  # type: ignore[override]
        return self.normaliser.has_cheap_gradient

    @property
    def curvature(self) -> Curvature:
        lower, upper = self.normaliser.curvature
        return super().curvature if lower is None else (lower, upper)


@dataclass(frozen=True, eq=False)
class Custom(FromNormaliser):
    """Your own family: `expand(θ)` returns ψ, E T and Var T, with ψ infinite outside the domain.

    `inside` is any natural parameter inside the domain. Raises `ValueError` if differences there show that
    the three are not a function and its derivatives.
    """

    expand: Callable[[Array], Any]
    inside: Array

    def __post_init__(self) -> None:
        inside = check_coordinates("inside", self.inside, (None,))
        set_frozen(self, inside=inside, dimension=len(inside), normaliser=Function(self.expand, len(inside)))
        value, mean, information = self.taylor(inside)
        if not (math.isfinite(value) and np.isfinite(mean).all() and np.isfinite(information).all()):
            raise ValueError(f"expand must be finite inside the domain, but is not at {inside}")
        require_derivative(
            "expand must return a log-normaliser with its gradient and Hessian",
            lambda theta: np.append(*self.taylor(theta)[:2]),
            inside,
            np.vstack([mean, information]),
            np.where(inside, np.abs(inside), 1),
        )

    @property
    def interior(self) -> Array:
        return self.inside


class Derived(FromNormaliser):
    """A family that the library builds from others, such as a conditional one. Its span is known exactly."""

    def __init__(self, normaliser: Smooth, inside: Array, span: Array) -> None:
        self.normaliser, self._inside_point = normaliser, inside
        self.dimension, self.span, self.finite_sum = len(inside), span, normaliser.finite_sum

    @property
    def interior(self) -> Array:
        return self._inside_point
