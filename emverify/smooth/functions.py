"""Smooth functions, and what is known of their curvature: that decides whether a step is global."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from emverify.numerics import ALGEBRAIC, EPS, Array
from emverify.validation import numbers, settle, whole

Taylor = tuple[float, Array, Array]
Curvature = tuple[Array | None, Array | None]

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(4)


def outside(dimension: int) -> Taylor:
    """What `taylor` gives outside the domain."""
    return math.inf, np.full(dimension, np.nan), np.full((dimension, dimension), np.nan)


class Smooth:
    """A function with two derivatives. `Function` makes one from a callable."""

    dimension: int
    atoms: Array | None = None
    """For the log-normaliser of a finite family, the table that the compiled kernels read."""

    def taylor(self, x: Array) -> Taylor:
        """Value, gradient and Hessian at a float array `x`. Outside the domain the value is infinite."""
        raise NotImplementedError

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

    def invert_gradient(self, gradient: Array) -> Array | None:
        """The point with this gradient, where a closed form gives it: NaN if there is no such point."""
        return None

    def bregman(self, x: Any, centre: Any) -> float:
        """How far the function at `x` lies above its tangent at `centre`, accurate for nearby points too."""
        x, centre = self.point("x", x), self.point("centre", centre)
        step = x - centre
        (there, _, _), (here, gradient, _) = self.taylor(x), self.taylor(centre)
        if not math.isfinite(here):
            raise ValueError(f"centre is outside the domain: {centre}")
        difference = there - here - float(gradient @ step)
        rounding = 8 * EPS * (1 + abs(there) + abs(here) + float(np.abs(gradient) @ np.abs(centre)))
        if not abs(difference) < 1e10 * rounding:
            return difference
        # Taylor's remainder as an integral cancels nothing. It is exact enough when it agrees with the above.
        remainder = sum(
            weight * (1 - node) / 4 * float(step @ self.taylor(centre + (1 + node) / 2 * step)[2] @ step)
            for node, weight in zip(_NODES, _WEIGHTS, strict=True)
        )
        return float(remainder) if abs(remainder - difference) <= rounding else difference

    def point(self, name: str, x: Any) -> Array:
        """A user's argument as a point of this function's space."""
        return numbers(name, x, (self.dimension,))


@dataclass(frozen=True, eq=False)
class Function(Smooth):
    """A user's function: `expand(x)` returns its value, gradient and Hessian.

    Declare it `convex` only if it is: steps on it are then reported as global.
    """

    expand: Callable[[Array], Any]
    dimension: int
    convex: bool = False

    def __post_init__(self) -> None:
        settle(self, dimension=whole("dimension", self.dimension, 1))

    def taylor(self, x: Array) -> Taylor:
        value, gradient, hessian = self.expand(x.copy())
        n = self.dimension
        if not math.isfinite(value):
            return outside(n)
        gradient, hessian = np.array(gradient, float, ndmin=1), np.array(hessian, float, order="C", ndmin=2)
        if gradient.shape != (n,) or hessian.shape != (n, n):
            raise ValueError(
                f"expand must return a gradient of shape {(n,)} and a Hessian of shape {(n, n)}, "
                f"but they have shapes {gradient.shape} and {hessian.shape}"
            )
        return float(value), gradient, hessian

    @property
    def curvature(self) -> Curvature:
        return np.zeros((self.dimension,) * 2) if self.convex else None, None


@dataclass(frozen=True, eq=False)
class Quadratic(Smooth):
    """`x·matrix·x / 2 + linear·x + constant`."""

    matrix: Array
    linear: Array | None = None
    constant: float = 0.0

    def __post_init__(self) -> None:
        n = len(numbers("matrix", self.matrix, (None, None)))
        matrix = numbers("matrix", self.matrix, (n, n))
        linear = np.zeros(n) if self.linear is None else numbers("linear", self.linear, (n,))
        settle(self, dimension=n, matrix=(matrix + matrix.T) / 2, linear=linear)

    def taylor(self, x: Array) -> Taylor:
        assert self.linear is not None
        gradient = self.matrix.dot(x) + self.linear
        return self.constant + x.dot(gradient + self.linear) / 2, gradient, self.matrix

    @property
    def curvature(self) -> Curvature:
        return self.matrix, self.matrix


@dataclass(frozen=True, eq=False)
class Composed(Smooth):
    """`function(matrix·x + offset)`."""

    function: Smooth
    matrix: Array
    offset: Array | float = 0.0

    def __post_init__(self) -> None:
        matrix = numbers("matrix", self.matrix, (self.function.dimension, None))
        settle(self, dimension=matrix.shape[1], matrix=matrix)

    def taylor(self, x: Array) -> Taylor:
        value, gradient, hessian = self.function.taylor(self.matrix.dot(x) + self.offset)
        return value, gradient.dot(self.matrix), self.matrix.T.dot(hessian).dot(self.matrix)

    @property
    def curvature(self) -> Curvature:
        lower, upper = (
            None if b is None else self.matrix.T @ b @ self.matrix for b in self.function.curvature
        )
        return lower, upper


@dataclass(frozen=True, eq=False)
class Sum(Smooth):
    """The sum of `weight * function` over the terms."""

    terms: Sequence[tuple[float, Smooth]]

    def __post_init__(self) -> None:
        dimensions = {function.dimension for _, function in self.terms}
        if len(dimensions) != 1:
            raise ValueError(f"terms must share one dimension, but have dimensions {sorted(dimensions)}")
        settle(self, dimension=dimensions.pop())

    def simplified(self) -> Smooth:
        """With like terms collected. This is how EM's step sheds the conditional family at λ = 1."""
        weights: dict[Smooth, float] = {}
        for weight, function in self.terms:
            for inner, term in function.terms if isinstance(function, Sum) else [(1.0, function)]:
                weights[term] = weights.get(term, 0.0) + weight * inner
        terms = [(weight, function) for function, weight in weights.items() if weight]
        return terms[0][1] if len(terms) == 1 and terms[0][0] == 1 else Sum(terms)

    def taylor(self, x: Array) -> Taylor:
        total = None
        for weight, function in self.terms:
            value, gradient, hessian = function.taylor(x)
            if not math.isfinite(value):
                return outside(len(x))
            if weight != 1:
                value, gradient, hessian = weight * value, weight * gradient, weight * hessian
            total = (
                (value, gradient, hessian)
                if total is None
                else (total[0] + value, total[1] + gradient, total[2] + hessian)
            )
        assert total is not None
        return total

    @property
    def curvature(self) -> Curvature:
        return self._bound(upper=False), self._bound(upper=True)

    def _bound(self, upper: bool) -> Array | None:
        total = np.zeros((self.dimension,) * 2)
        for weight, function in self.terms:
            bound = function.curvature[upper == (weight > 0)]
            if bound is None:
                return None
            total += weight * bound
        return total
