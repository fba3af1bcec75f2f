"""Regularizers Ψ(x, centre) for the general proximal scheme."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from emverify.numerics import Array, row_space
from emverify.smooth import Composed, Function, Quadratic, Smooth
from emverify.validation import numbers


class Regularizer(Protocol):
    @property
    def dimension(self) -> int: ...

    def around(self, centre: Array, /) -> tuple[Smooth, Array]:
        """A function and a tilt with `Ψ(x, centre) = function(x) − tilt·x`, up to a constant."""


@dataclass(frozen=True, eq=False)
class Bregman:
    """The Bregman divergence of a convex `kernel`. For a conditional family it is `K_y(centre‖x)`."""

    kernel: Smooth

    @property
    def dimension(self) -> int:
        return self.kernel.dimension

    def around(self, centre: Array) -> tuple[Smooth, Array]:
        return self.kernel, self.kernel.taylor(centre)[1]


def quadratic(dimension: int) -> Bregman:
    """`|x − centre|² / 2`, which gives the classical proximal point method."""
    return Bregman(Quadratic(np.eye(dimension)))


def partial(directions: Any, kernel: Smooth | None = None) -> Bregman:
    """A regularizer that sees only the span V of the rows of `directions`.

    It is `|P(x − centre)|² / 2`, or the divergence of `kernel` in the coordinates `directions·x`.
    """
    directions = numbers("directions", directions, (None, None))
    if kernel is not None:
        return Bregman(Composed(kernel, numbers("directions", directions, (kernel.dimension, None))))
    basis = row_space(directions)
    return Bregman(Quadratic(basis @ basis.T))


@dataclass(frozen=True, eq=False)
class Custom:
    """Any Ψ: `expand(x, centre)` returns its value, and its gradient and Hessian in `x`."""

    expand: Callable[[Array, Array], Any]
    dimension: int
    convex: bool = False

    @cached_property
    def _no_tilt(self) -> Array:
        return np.zeros(self.dimension)

    def around(self, centre: Array) -> tuple[Smooth, Array]:
        return Function(lambda x: self.expand(x, centre.copy()), self.dimension, self.convex), self._no_tilt
