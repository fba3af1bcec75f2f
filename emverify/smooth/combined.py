"""Smooth functions made of others."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np

from emverify._core.limits import check_bounded, check_coordinates
from emverify._core.numerics import Array
from emverify._core.validation import check_type, set_frozen
from emverify.smooth.elementary import Elementary, Quadratic, elementary_sum
from emverify.smooth.finite import FiniteSum, weighted_sum
from emverify.smooth.functions import Curvature, FirstOrder, Smooth, Taylor, outside, require_smooth

# Of the terms' own curvature. It is thousands of times their rounding, and so keeps a flat direction from
# taking a long step, yet it slows Newton's method only where the sum's curvature has four digits or fewer.
STEERING_RIDGE = 1e-12
ROUNDINGS = 4  # in each term of a gradient


@dataclass(frozen=True, eq=False)
class Composed(Smooth):
    """`function(matrix·x + offset)`, for a `Smooth` function. `offset` is a vector, and zero by default."""

    function: Smooth
    matrix: Array
    offset: Array | None = None

    def __post_init__(self) -> None:
        n = require_smooth("function", self.function).dimension
        matrix = check_coordinates("matrix", self.matrix, (n, None))
        offset = np.zeros(n) if self.offset is None else check_bounded("offset", self.offset, (n,))
        set_frozen(self, dimension=matrix.shape[1], matrix=matrix, offset=offset)
        set_frozen(self, has_cheap_gradient=self.function.has_cheap_gradient)

    def taylor(self, x: Array) -> Taylor:
        value, gradient, hessian = self.function.taylor(self.matrix.dot(x) + self.offset)
        return value, gradient.dot(self.matrix), self.matrix.T.dot(hessian).dot(self.matrix)

    def value_and_gradient(self, x: Array) -> FirstOrder:
        value, gradient = self.function.value_and_gradient(self.matrix.dot(x) + self.offset)
        return value, gradient.dot(self.matrix)

    @property
    def curvature(self) -> Curvature:
        lower, upper = (
            None if b is None else self.matrix.T @ b @ self.matrix for b in self.function.curvature
        )
        return lower, upper


@dataclass(frozen=True, eq=False)
class Sum(Smooth):
    """The sum of `weight * function` over the pairs `(weight, function)` in `terms`."""

    terms: Sequence[tuple[float, Smooth]]

    def __post_init__(self) -> None:
        terms = tuple(check_type("terms", self.terms, Sequence, "a list of pairs (weight, function)"))
        for term in terms:
            match term:
                case (float() | Real() as weight, Smooth()) if math.isfinite(weight):
                    continue
            raise ValueError(f"terms must be pairs of a finite weight and a function, but one is {term!r}")
        dimensions = {function.dimension for _, function in terms}
        if len(dimensions) != 1:
            raise ValueError(f"terms must share one dimension, but have dimensions {sorted(dimensions)}")
        set_frozen(self, terms=terms, dimension=dimensions.pop())

    def simplified(self) -> Smooth:
        # Collecting like terms is how EM's step sheds the conditional family at λ = 1.
        weights: dict[Smooth, float] = {}
        for weight, function in self.terms:
            for inner, term in function.terms if isinstance(function, Sum) else [(1.0, function)]:
                weights[term] = weights.get(term, 0.0) + weight * inner
        terms = [(weight, function) for function, weight in weights.items() if weight]
        return terms[0][1] if len(terms) == 1 and terms[0][0] == 1 else Sum(terms)

    @cached_property
    def finite_sum(self) -> FiniteSum | None:  # type: ignore[override]
        finite, quadratic = [], None
        for weight, function in self.terms:
            if function.finite_sum is not None:
                finite.append((weight, function.finite_sum))
            elif isinstance(function, Quadratic) and function.is_homogeneous:
                quadratic = weight * function.matrix + (0 if quadratic is None else quadratic)
            else:
                return None
        return weighted_sum(finite, quadratic) if finite else None

    @cached_property
    def elementary(self) -> Elementary | None:  # type: ignore[override]
        terms = [(weight, term.elementary) for weight, term in self.terms if term.elementary is not None]
        return elementary_sum(terms) if len(terms) == len(self.terms) else None

    @cached_property
    def has_cheap_gradient(self) -> bool:  # type: ignore[override]
        return all(function.has_cheap_gradient for _, function in self.terms)

    @cached_property
    def is_convex(self) -> bool:
        # The terms have often been asked before, and the sum's eigenvalues cost as much as several steps.
        return (
            all(weight > 0 and function.is_convex for weight, function in self.terms) or self.convexity >= 0
        )

    @cached_property
    def _taylor(self) -> Callable[[Array], Taylor]:
        if self.finite_sum is not None:
            return self.finite_sum.bind_taylor()
        return self._term_by_term if self.elementary is None else self.elementary.taylor

    def taylor(self, x: Array) -> Taylor:
        return self._taylor(x)

    def value_and_gradient(self, x: Array) -> FirstOrder:
        if self.elementary is not None:
            return self.elementary.value_and_gradient(x)
        total, slopes = 0.0, np.zeros(len(x))
        for weight, function in self.terms:
            value, gradient = function.value_and_gradient(x)
            if not math.isfinite(value):
                return outside(len(x))[:2]
            total += weight * value
            slopes += weight * gradient
        return total, slopes

    def invert_gradient(self, gradient: Array) -> Array | None:
        return None if self.elementary is None else self.elementary.invert_gradient(gradient)

    def _term_by_term(self, x: Array) -> Taylor:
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


class NearlyFlatSum(Sum):
    """A sum to be minimised, which may be flat to within the rounding of its terms in some directions.

    Its Hessian has a ridge, and serves only to steer Newton's method.
    """

    finite_sum = None
    elementary = None
    has_cheap_gradient = False

    def taylor(self, x: Array) -> Taylor:
        value, gradient, hessian = 0.0, np.zeros(len(x)), np.zeros((len(x), len(x)))
        for weight, function in self.terms:
            term = function.taylor(x)
            if not math.isfinite(term[0]):
                return outside(len(x))
            value += weight * term[0]
            gradient += weight * term[1]
            hessian += weight * term[2] + STEERING_RIDGE * np.diag(np.abs(weight * term[2].diagonal()))
        return value, gradient, hessian

    def term_sizes(self, x: Array) -> Array:
        sizes = np.zeros(len(x))
        for weight, function in self.terms:
            _, gradient, hessian = function.taylor(x)
            # A mean is a sum of terms as large as the deviation, and `x` itself is rounded.
            deviations = np.sqrt(np.abs(hessian.diagonal()))
            sizes += abs(weight) * (np.abs(gradient) + deviations + np.abs(hessian) @ np.abs(x))
        return ROUNDINGS * sizes
