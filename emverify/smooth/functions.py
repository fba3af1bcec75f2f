"""Smooth functions, and what is known of their curvature: that decides whether a step is global."""

import math
import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from emverify._core.limits import check_dimension, with_axes
from emverify._core.numerics import ALGEBRAIC, EPS, Array
from emverify._core.validation import check_array, check_bool, check_callable, check_type, set_frozen
from emverify.smooth.finite import NO_MATRIX, FiniteSum
from emverify.smooth.finite import Taylor as Taylor

if TYPE_CHECKING:
    from emverify.smooth.elementary import Elementary

FirstOrder = tuple[float, Array]
Curvature = tuple[Array | None, Array | None]

ROUNDING = 8 * EPS  # of a value, for each unit of the size of its terms
TEN_DIGITS = 1e10  # a difference this many times its rounding is accurate enough as it stands
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(4)


def outside(dimension: int) -> Taylor:
    """What `taylor` gives outside the domain."""
    return math.inf, np.full(dimension, np.nan), np.full((dimension, dimension), np.nan)


class Smooth:
    """A function of `dimension` variables with two derivatives. `Function` makes one from a callable."""

    dimension: int
    finite_sum: FiniteSum | None = None
    """The function as the kernels read it, if it is made of a finite family's log-normalisers."""
    elementary: "Elementary | None" = None
    """The same, if it is made of quadratics, exponentials and logarithms."""
    has_cheap_gradient = False
    """Whether `value_and_gradient` saves the cost of the Hessian."""

    def taylor(self, x: Array) -> Taylor:
        """Value, gradient and Hessian at a float array `x`. Outside the domain the value is infinite.

        This is the solver's inner call, so `x` is not checked, and the results must not be changed in place.
        """
        raise NotImplementedError

    def value_and_gradient(self, x: Array) -> FirstOrder:
        # The first two parts of `taylor`.
        return self.taylor(x)[:2]

    def tabulate(self, points: Array, with_gradients: bool = False) -> tuple[Array, Array]:
        # The value at each row of `points`, and a row for each gradient if they are wanted.
        values, gradients = zip(*map(self.value_and_gradient, points), strict=True)
        return np.array(values), np.array(gradients) if with_gradients else NO_MATRIX

    @property
    def curvature(self) -> Curvature:
        """Matrices that bound the Hessian from below and above everywhere; None where there is none."""
        return None, None

    @cached_property
    def convexity(self) -> float:
        """A lower bound on the Hessian's eigenvalues: not negative if the function is known to be convex."""
        lower = self.curvature[0]
        if lower is None:
            return -math.inf
        values = np.linalg.eigvalsh(lower)
        return 0.0 if abs(values[0]) <= ALGEBRAIC * values[-1] else float(values[0])

    @property
    def is_convex(self) -> bool:
        # Whether it is known to be.
        return self.convexity >= 0

    def term_sizes(self, x: Array) -> Array | None:
        # The size of any terms that cancel within the gradient near `x`, which sets its rounding.
        return None

    def invert_gradient(self, gradient: Array) -> Array | None:
        # The point with this gradient, where a closed form gives it: NaN if there is no such point.
        return None

    def bregman(self, x: Any, centre: Any) -> float:
        """How far the function at `x` lies above its tangent at `centre`, accurate for nearby points too.

        It is infinite if `x` is outside the domain. Raises `ValueError` if `centre` is.
        """
        return self._gap(self.point("x", x), self.point("centre", centre), "centre")

    @np.errstate(over="ignore", invalid="ignore")
    def _gap(self, x: Array, centre: Array, name: str) -> float:
        there, (here, gradient, _) = self.taylor(x)[0], self.taylor_inside(name, centre)
        if not math.isfinite(there):
            return math.inf
        step = x - centre
        difference = there - here - float(gradient @ step)
        rounding = ROUNDING * (1 + abs(there) + abs(here) + float(np.abs(gradient) @ np.abs(centre)))
        if not abs(difference) < TEN_DIGITS * rounding:
            return difference
        # Taylor's remainder as an integral cancels nothing. It is exact enough when it agrees with the above.
        remainder = sum(
            weight * (1 - node) / 4 * float(step @ self.taylor(centre + (1 + node) / 2 * step)[2] @ step)
            for node, weight in zip(_NODES, _WEIGHTS, strict=True)
        )
        return float(remainder) if abs(remainder - difference) <= rounding else difference

    def point(self, name: str, x: Any) -> Array:
        # A user's argument as a point of this function's space.
        return check_array(name, with_axes(name, x, 1) if self.dimension == 1 else x, (self.dimension,))

    @np.errstate(over="ignore", invalid="ignore")
    def taylor_inside(self, name: str, x: Array) -> Taylor:
        expansion = self.taylor(x)
        if not math.isfinite(expansion[0]):
            raise ValueError(f"{name} is outside the domain, or so far out that the value overflows: {x}")
        return expansion


def require_smooth(name: str, value: Smooth) -> Smooth:
    return check_type(name, value, Smooth, "a function from emverify.smooth, or a family")


@dataclass(frozen=True, eq=False)
class Function(Smooth):
    """Your own function: `expand(x)` returns its value, gradient and Hessian, at `dimension` variables.

    Outside the domain the value must be infinite. Declare it `convex` only if it is: steps on it are then
    reported as global.
    """

    expand: Callable[[Array], Any]
    dimension: int
    convex: bool = False

    def __post_init__(self) -> None:
        check_callable("expand", self.expand)
        set_frozen(
            self,
            dimension=check_dimension("dimension", self.dimension),
            convex=check_bool("convex", self.convex),
        )

    def taylor(self, x: Array) -> Taylor:
        result, n = self.expand(x.copy()), self.dimension
        try:
            value, gradient, hessian = result
            if not math.isfinite(value):
                return outside(n)
            gradient, hessian = (
                np.array(gradient, float, ndmin=1),
                np.array(hessian, float, order="C", ndmin=2),
            )
            if gradient.shape == (n,) and hessian.shape == (n, n):
                return float(value), gradient, hessian
        except (TypeError, ValueError):
            pass
        raise ValueError(
            f"expand must return a number, a gradient of shape {(n,)} and a Hessian of shape {(n, n)}, "
            f"but at {x} it returned {reprlib.repr(result)}"
        )

    @property
    def curvature(self) -> Curvature:
        return np.zeros((self.dimension,) * 2) if self.convex else None, None
