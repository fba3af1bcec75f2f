"""What a missing-data map makes of a family, and the maps that are built from others."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn, Protocol

import numpy as np

from emverify import families
from emverify.families import Family
from emverify.families.family import Derived
from emverify.numerics import Array, complement, row_space
from emverify.smooth import Composed, Quadratic, Smooth, Sum
from emverify.validation import numbers, positive, reals, settle


@dataclass(frozen=True, eq=False)
class Observation:
    """A family seen through a map. The log-likelihood is `count * (ψ_y − ψ)`."""

    family: Family
    conditional: Family
    """The law of the complete data given the observed. With several observations, ψ_y is their average."""
    count: float
    tables: tuple[Any, ...] | None = None
    """For a finite family: its atoms, groups and shares, as the compiled EM step reads them."""

    def expect(self, theta: Array) -> tuple[float, Array]:
        """The E step: the log-likelihood, and E[T | y] per observation."""
        complete = self.family.taylor(theta)[0]
        if not math.isfinite(complete):
            return -math.inf, theta
        observed, statistic, _ = self.conditional.taylor(theta)
        return self.count * float(observed - complete), statistic

    @property
    def accurate(self) -> Array:
        """Orthonormal columns that span V, the directions in which T varies within a fibre."""
        return self.conditional.span

    @cached_property
    def spare(self) -> Array:
        """Orthonormal columns that span the complement of V."""
        return complement(self.accurate)

    @cached_property
    def projection(self) -> Array:
        """P, the orthogonal projection on V."""
        return self.accurate @ self.accurate.T

    def split(self, theta: Any) -> tuple[Array, Array]:
        """The accurate part Pθ, on which alone the E step depends, and the spare part θ − Pθ."""
        theta = self.family.point("theta", theta)
        accurate = self.projection @ theta
        return accurate, theta - accurate


class Missing(Protocol):
    def condition(self, family: Family, /) -> Observation:
        """Raises ValueError if the map does not fit the family."""


def unsupported(missing: object, family: Family, fitting: str) -> NoReturn:
    raise ValueError(
        f"missing is {type(missing).__name__}, which needs {fitting}, but family is {_kind(family)}"
    )


def _kind(family: Family) -> str:
    return f"{type(family).__name__} of dimension {family.dimension}"


def known(statistic: Array, log_weight: float) -> Family:
    """The conditional family of data that are seen in full: a single point."""
    n = len(statistic)
    line = Quadratic(np.zeros((n, n)), statistic, log_weight)
    return Derived(line.taylor, np.zeros(n), np.empty((n, 0)), line.matrix)


def blend(family: Family, parts: Sequence[tuple[float, Any, Family]]) -> Family:
    """The conditional family with `ψ_y = Σ share·ψ_part(θ[coordinates])`; None means all coordinates."""
    identity = np.eye(family.dimension)
    terms: list[tuple[float, Smooth]] = []
    spans = []
    for share, coordinates, part in parts:
        picked = identity if coordinates is None else identity[coordinates]
        terms.append((share, part if coordinates is None else Composed(part, picked)))
        spans.append(part.span.T @ picked)
    total = Sum(terms).simplified()
    lower, upper = total.curvature
    constant = upper if upper is not None and lower is not None and np.array_equal(lower, upper) else None
    return Derived(total.taylor, family.interior, row_space(np.vstack(spans)), constant)


def rows_of(name: str, values: Any, width: int | None) -> Array:
    """Observations as rows. A flat list is one observation."""
    return numbers(name, np.atleast_2d(reals(name, values)), (None, width), nan=True)


@dataclass(frozen=True, eq=False)
class Each:
    """One map for each factor of a `Product`."""

    maps: Sequence[Missing]

    def condition(self, family: Family) -> Observation:
        if not isinstance(family, families.Product) or len(family.factors) != len(self.maps):
            unsupported(self, family, f"a Product of {len(self.maps)} factors")
        seen = [part.condition(factor) for part, factor in zip(self.maps, family.factors, strict=True)]
        counts = [observation.count for observation in seen]
        if not np.allclose(counts, counts[0], rtol=1e-12, atol=0):
            raise ValueError(f"maps must hold equally many observations, but hold {counts}")
        return Observation(family, families.Product([part.conditional for part in seen]), counts[0])


@dataclass(frozen=True, eq=False)
class Custom:
    """A user's map: `expand(θ)` returns ψ_y, E[T | y] and Var[T | y], each averaged over the observations."""

    expand: Callable[[Array], Any]
    count: float = 1.0

    def __post_init__(self) -> None:
        settle(self, count=float(positive("count", self.count)))

    def condition(self, family: Family) -> Observation:
        return Observation(family, families.Custom(self.expand, family.interior), self.count)
