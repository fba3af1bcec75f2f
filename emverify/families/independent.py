"""Families of independent parts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from emverify._core.limits import MAX_DIMENSIONS, check_coordinates, check_dimension, with_axes
from emverify._core.numerics import Array
from emverify._core.validation import check_positive, check_size, check_type, set_frozen
from emverify.families.family import Family, FromNormaliser, require_family
from emverify.smooth import Curvature, FirstOrder, Taylor, outside
from emverify.smooth.elementary import EXPONENTIAL, LIMIT, LOGARITHMIC, Elementary, empty_table

LARGEST_EXPONENT = 700  # of a Poisson mean: the sum of a thousand such means is still finite
SMALLEST_RATE = 1e-150  # of a gamma variable: any nearer to the edge, its variance overflows


@dataclass(frozen=True, eq=False)
class Poisson(FromNormaliser):
    """`size` independent counts with means `exp(θ)`, and `T = x`."""

    size: int

    def __post_init__(self) -> None:
        size = check_dimension("size", self.size)
        set_frozen(self, size=size, dimension=size, span=np.eye(size))

    @cached_property
    def normaliser(self) -> Elementary:  # type: ignore[override]
        table = empty_table(self.dimension)
        table[EXPONENTIAL], table[LIMIT] = 1, LARGEST_EXPONENT
        return Elementary(table)


@dataclass(frozen=True, eq=False)
class Gamma(FromNormaliser):
    """Independent gamma variables with known `shapes`, rates `−θ` and `T = x`. Shape 1 is exponential."""

    shapes: Array

    def __post_init__(self) -> None:
        shapes = check_positive(
            "shapes", check_coordinates("shapes", with_axes("shapes", self.shapes, 1), (None,)), (None,)
        )
        set_frozen(self, shapes=shapes, dimension=len(shapes), span=np.eye(len(shapes)))

    @property
    def interior(self) -> Array:
        return -np.ones(self.dimension)

    @cached_property
    def normaliser(self) -> Elementary:  # type: ignore[override]
        table = empty_table(self.dimension)
        table[LOGARITHMIC], table[LIMIT] = self.shapes, -SMALLEST_RATE
        return Elementary(table)


@dataclass(frozen=True, eq=False)
class Product(Family):
    """Independent draws from each family in `factors`. θ and T are the factors' own, end to end."""

    factors: Sequence[Family]

    def __post_init__(self) -> None:
        factors = tuple(check_type("factors", self.factors, Sequence, "a list of families"))
        if not factors:
            raise ValueError("factors must be one or more families, but there are none")
        dimension = sum(require_family("each of factors", factor).dimension for factor in factors)
        check_size("factors", dimension, MAX_DIMENSIONS, "dimensions")
        set_frozen(self, factors=factors, dimension=dimension)

    @cached_property
    def _parts(self) -> list[tuple[Family, slice]]:
        ends = accumulate((factor.dimension for factor in self.factors), initial=0)
        return [(factor, slice(*span)) for factor, span in zip(self.factors, pairwise(ends), strict=True)]

    @property
    def interior(self) -> Array:
        return np.concatenate([factor.interior for factor in self.factors])

    @property
    def scales(self) -> Array:
        return np.concatenate([factor.scales for factor in self.factors])

    @cached_property
    def span(self) -> Array:
        from scipy.linalg import block_diag

        return block_diag(*(factor.span for factor in self.factors))

    @property
    def curvature(self) -> Curvature:
        from scipy.linalg import block_diag

        sides = zip(*(factor.curvature for factor in self.factors), strict=True)
        lower, upper = (None if any(b is None for b in side) else block_diag(*side) for side in sides)
        return lower, upper

    def taylor(self, x: Array) -> Taylor:
        value, mean, information = 0.0, np.empty(len(x)), np.zeros((len(x), len(x)))
        for factor, part in self._parts:
            term, mean[part], information[part, part] = factor.taylor(x[part])
            value += term
        return (value, mean, information) if math.isfinite(value) else outside(len(x))

    def value_and_gradient(self, x: Array) -> FirstOrder:
        value, mean = 0.0, np.empty(len(x))
        for factor, part in self._parts:
            term, mean[part] = factor.value_and_gradient(x[part])
            value += term
        return (value, mean) if math.isfinite(value) else outside(len(x))[:2]

    @property
    def has_cheap_gradient(self) -> bool:  # type: ignore[override]
        return all(factor.has_cheap_gradient for factor in self.factors)

    def resolves(self, theta: Array) -> bool:
        return all(factor.resolves(theta[part]) for factor, part in self._parts)

    def invert_gradient(self, gradient: Array) -> Array | None:
        parts = [factor.invert_gradient(gradient[part]) for factor, part in self._parts]
        found = [part for part in parts if part is not None]
        return np.concatenate(found) if len(found) == len(parts) else None
