"""What a missing-data map makes of a family, and the maps that are built from others."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NoReturn, Protocol

import numpy as np

from emverify import families
from emverify._core.limits import MAX_ENTRIES, check_bounded, check_coordinates, with_axes
from emverify._core.numerics import Array, Indices, complement
from emverify._core.validation import check_callable, check_positive, check_size, check_type, set_frozen
from emverify.families import Family
from emverify.families.family import require_family
from emverify.missing.asymptotics import Asymptotics


@dataclass(frozen=True, eq=False)
class Observation:
    """What a missing-data map makes of a `family`. The log-likelihood is `count * (ψ_y − ψ)`.

    `conditional` is the family of the complete data given the observed. Its log-normaliser ψ_y is an average
    over the `count` observations. `tables` and `asymptotics` are for the solver.
    """

    family: Family
    conditional: Family
    count: float
    tables: tuple[Any, ...] | None = None  # atoms, groups and shares, as `Cells` has them
    asymptotics: Callable[[], Sequence[Asymptotics]] | None = None

    @cached_property
    def factors(self) -> Sequence[Asymptotics]:
        # What is known of each independent factor's likelihood far out.
        return self.asymptotics() if self.asymptotics else [Asymptotics.unknown(self.family.dimension)]

    def expect(self, theta: Array) -> tuple[float, Array]:
        # The E step: the log-likelihood, and E[T | y] per observation.
        complete = self.family.value_and_gradient(theta)[0]
        if not math.isfinite(complete):
            return -math.inf, theta
        observed, statistic = self.conditional.value_and_gradient(theta)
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
        theta = check_bounded("theta", theta, (self.family.dimension,))
        accurate = self.projection @ theta
        return accurate, theta - accurate


class Missing(Protocol):
    """A missing-data map with its data: anything that has `condition`."""

    def condition(self, family: Family) -> Observation:
        """What the map makes of `family`. Raises `ValueError` if the map or its data do not fit."""


def unsupported(missing: object, family: Family, fitting: str) -> NoReturn:
    kind = f"{type(family).__name__} of dimension {require_family('family', family).dimension}"
    raise ValueError(f"missing is {type(missing).__name__}, which needs {fitting}, but family is {kind}")


def rows_of(name: str, values: Any, width: int | None) -> Array:
    """Observations as rows. A flat list is one observation."""
    check_size(name, getattr(values, "size", 0), MAX_ENTRIES, "entries")
    if hasattr(values, "isna"):  # pandas, whose NA is no float
        values = np.where(values.isna(), np.nan, values)
    return check_coordinates(name, with_axes(name, values, 2), (None, width), nan=True)


def equal_rows(keys: Any) -> tuple[Indices, Indices]:
    """An order that brings equal rows together, and where in it each kind of row starts."""
    order = np.lexsort(keys.T[::-1])
    ordered = keys[order]
    return order, np.flatnonzero(np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1)))


@dataclass(frozen=True, eq=False)
class Each:
    """One map for each factor of a `Product`, in order. All must hold equally many observations."""

    maps: Sequence[Missing]

    def __post_init__(self) -> None:
        maps = tuple(check_type("maps", self.maps, Sequence, "a list of maps"))
        if not maps or not all(hasattr(part, "condition") for part in maps):
            raise ValueError(f"maps must be one or more maps from emverify.missing, but it is {self.maps!r}")
        set_frozen(self, maps=maps)

    def condition(self, family: Family) -> Observation:
        if not isinstance(family, families.Product) or len(family.factors) != len(self.maps):
            unsupported(self, family, f"a Product with a factor for each of its {len(self.maps)} maps")
        seen = [part.condition(factor) for part, factor in zip(self.maps, family.factors, strict=True)]
        counts = [observation.count for observation in seen]
        if not np.allclose(counts, counts[0], rtol=1e-12, atol=0):
            raise ValueError(f"maps must hold equally many observations, but hold {counts}")
        conditional = families.Product([part.conditional for part in seen])
        return Observation(family, conditional, counts[0], asymptotics=partial(_factors_of, seen))


def _factors_of(parts: Sequence[Observation]) -> list[Asymptotics]:
    return [factor for part in parts for factor in part.factors]


@dataclass(frozen=True, eq=False)
class Custom:
    """Your own map: `expand(θ)` returns ψ_y, E[T | y] and Var[T | y], averaged over `count` observations.

    ψ_y is the log-likelihood of one observation plus ψ. `condition` raises `ValueError` if differences show
    that the three are not a function and its derivatives.
    """

    expand: Callable[[Array], Any]
    count: float = 1.0

    def __post_init__(self) -> None:
        check_callable("expand", self.expand)
        set_frozen(self, count=float(check_positive("count", check_bounded("count", self.count, ()))))

    def condition(self, family: Family) -> Observation:
        return Observation(
            family, families.Custom(self.expand, require_family("family", family).interior), self.count
        )
