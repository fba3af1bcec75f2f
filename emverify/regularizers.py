"""Regularizers Ψ(x, centre) for the general proximal scheme."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from emverify._core.limits import MAX_DIMENSIONS, check_coordinates
from emverify._core.numerics import Array, row_space
from emverify._core.validation import (
    check_array,
    check_bool,
    check_callable,
    check_int,
    check_type,
    set_frozen,
)
from emverify.smooth import Composed, Function, Quadratic, Smooth

__all__ = ["Bregman", "Custom", "partial", "quadratic"]


@runtime_checkable
class Regularizer(Protocol):
    @property
    def dimension(self) -> int: ...

    def around(self, centre: Array, /) -> tuple[Smooth, Array]:
        """A function and a tilt with `Ψ(x, centre) = function(x) − tilt·x`, up to a constant."""


@dataclass(frozen=True, eq=False)
class Bregman:
    """The Bregman divergence of a convex `kernel` from `emverify.smooth`, or of a family's log-normaliser."""

    kernel: Smooth

    def __post_init__(self) -> None:
        check_type("kernel", self.kernel, Smooth, "a function from emverify.smooth")

    @property
    def dimension(self) -> int:
        return self.kernel.dimension

    def around(self, centre: Array) -> tuple[Smooth, Array]:
        return self.kernel, self.kernel.value_and_gradient(centre)[1]


def quadratic(dimension: int) -> Bregman:
    """`|x − centre|² / 2`, which gives the classical proximal point method."""
    return Bregman(Quadratic(np.eye(check_int("dimension", dimension, 1, MAX_DIMENSIONS))))


def partial(directions: Any, kernel: Smooth | None = None) -> Bregman:
    """A regularizer that sees only the span V of the rows of `directions`.

    It is `|P(x − centre)|² / 2`, or the divergence of `kernel` in the coordinates `directions·x`.
    """
    directions = check_coordinates("directions", directions, (None, None))
    if kernel is not None:
        return Bregman(
            Composed(kernel, check_array("directions", directions, (Bregman(kernel).dimension, None)))
        )
    basis = row_space(directions)
    return Bregman(Quadratic(basis @ basis.T))


@dataclass(frozen=True, eq=False)
class Custom:
    """Any Ψ: `expand(x, centre)` returns its value, and its gradient and Hessian in `x`.

    Declare it `convex` in `x` only if it is: steps on a convex objective are then reported as global.
    """

    expand: Callable[[Array, Array], Any]
    dimension: int
    convex: bool = False

    def __post_init__(self) -> None:
        check_callable("expand", self.expand)
        dimension = check_int("dimension", self.dimension, 1, MAX_DIMENSIONS)
        set_frozen(self, dimension=dimension, convex=check_bool("convex", self.convex))

    def around(self, centre: Array) -> tuple[Smooth, Array]:
        there = Function(lambda x: self.expand(x, centre.copy()), self.dimension, self.convex)
        return there, np.zeros(self.dimension)
