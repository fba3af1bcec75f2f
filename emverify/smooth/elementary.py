"""Quadratics, exponentials and logarithms, and their sums: the log-normalisers that have closed forms."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from emverify._core.limits import check_bounded, check_coordinates
from emverify._core.numerics import Array
from emverify._core.validation import check_array, set_frozen
from emverify.smooth.compiled import Compiled
from emverify.smooth.finite import NO_MATRIX
from emverify.smooth.functions import Curvature, FirstOrder, Smooth, Taylor

# The rows of `Elementary.table`. Those before LIMIT are weights, which add up when functions do.
LINEAR, EXPONENTIAL, LOGARITHMIC, POOLED, LIMIT, BLOCK = range(6)


class Elementary(Compiled):
    """A `constant`, plus `x·quadratic·x/2`, plus the terms of `table`, which has a column for each `x_j`.

    Those are `LINEAR·x_j + EXPONENTIAL·exp(x_j) − LOGARITHMIC·log(−x_j)`, and for each block of entries
    `POOLED·log Σ exp(x_j)`. BLOCK is the block's first entry. The domain is `x_j < LIMIT`.
    """

    def __init__(self, table: Array, constant: float = 0.0, quadratic: Array = NO_MATRIX) -> None:
        from emverify.smooth.elementary_kernels import expand

        super().__init__(partial(expand, table, constant, quadratic), table.shape[1])
        self.table, self.constant, self.quadratic = table, constant, quadratic
        self.elementary = self

    @cached_property
    def is_separable(self) -> bool:
        """Whether each entry has a strictly convex term of its own, of one kind."""
        weights = self.table[EXPONENTIAL : LOGARITHMIC + 1]
        is_coupled = len(self.quadratic) or self.table[POOLED].any()
        return bool(not is_coupled and (weights.min(axis=0) == 0).all() and weights.any(axis=0).all())

    def invert_gradient(self, gradient: Array) -> Array | None:
        return self.minimise_between(*self._no_bounds, gradient) if self.is_separable else None

    def minimise_between(self, lower: Array, upper: Array, tilt: Array) -> Array:
        """The minimiser of a separable function less `tilt·x` on a box. It is all NaN if there is none."""
        x = np.empty(self.dimension)
        self._invert(lower, upper, tilt, x)
        return x

    @cached_property
    def _invert(self) -> partial[None]:
        from emverify.smooth.elementary_kernels import invert

        return partial(invert, self.table)

    @cached_property
    def _no_bounds(self) -> tuple[Array, Array]:
        return np.full(self.dimension, -np.inf), np.full(self.dimension, np.inf)


def empty_table(dimension: int) -> Array:
    table = np.zeros((BLOCK + 1, dimension))
    table[LIMIT] = np.inf
    return table


def elementary_sum(terms: Sequence[tuple[float, Elementary]]) -> Elementary | None:
    """None if two of the terms have blocks."""
    if sum(bool(term.table[POOLED].any()) for _, term in terms) > 1:
        return None
    table = empty_table(terms[0][1].dimension)
    for weight, term in terms:
        table[:LIMIT] += weight * term.table[:LIMIT]
        table[LIMIT] = np.minimum(table[LIMIT], term.table[LIMIT])
        table[BLOCK] += term.table[BLOCK]
    quadratics = [weight * term.quadratic for weight, term in terms if len(term.quadratic)]
    constant = sum(weight * term.constant for weight, term in terms)
    return Elementary(table, constant, sum(quadratics[1:], quadratics[0]) if quadratics else NO_MATRIX)


@dataclass(frozen=True, eq=False)
class Quadratic(Smooth):
    """`x·matrix·x / 2 + linear·x + constant`. `matrix` is square, and only its symmetric part counts."""

    matrix: Array
    linear: Array | None = None
    constant: float = 0.0
    has_cheap_gradient = True

    def __post_init__(self) -> None:
        matrix = check_coordinates("matrix", self.matrix, (None, None))
        n = len(matrix)
        if matrix.shape != (n, n):
            raise ValueError(f"matrix must be square, but has shape {matrix.shape}")
        linear = np.zeros(n) if self.linear is None else check_bounded("linear", self.linear, (n,))
        constant = float(check_array("constant", self.constant, ()))
        set_frozen(self, dimension=n, matrix=(matrix + matrix.T) / 2, linear=linear, constant=constant)

    def taylor(self, x: Array) -> Taylor:
        assert self.linear is not None
        gradient = self.matrix.dot(x) + self.linear
        return self.constant + x.dot(gradient + self.linear) / 2, gradient, self.matrix

    def value_and_gradient(self, x: Array) -> FirstOrder:
        return self.elementary.value_and_gradient(x)

    @cached_property
    def elementary(self) -> Elementary:  # type: ignore[override]
        table = empty_table(self.dimension)
        table[LINEAR] = self.linear
        return Elementary(table, self.constant, self.matrix if self.matrix.any() else NO_MATRIX)

    @property
    def is_homogeneous(self) -> bool:
        return not (self.constant or np.any(self.linear))

    @property
    def curvature(self) -> Curvature:
        return self.matrix, self.matrix
