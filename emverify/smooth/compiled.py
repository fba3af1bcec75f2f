"""Smooth functions that kernels evaluate, with the Hessian only on request."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from emverify._core.numerics import Array
from emverify.smooth.finite import NO_MATRIX, FiniteSum
from emverify.smooth.functions import FirstOrder, Smooth, Taylor, outside


class Compiled(Smooth):
    """`kernel(x, gradient, hessian)` gives the value, or infinity outside the domain.

    It writes the gradient, and adds the Hessian unless that array is empty.
    """

    has_cheap_gradient = True

    def __init__(self, kernel: Callable[[Array, Array, Array], float], dimension: int) -> None:
        self.kernel, self.dimension = kernel, dimension

    def taylor(self, x: Array) -> Taylor:
        hessian = np.zeros((self.dimension, self.dimension))
        value, gradient = self.value_and_gradient(x, hessian)
        return outside(self.dimension) if value == math.inf else (value, gradient, hessian)

    def value_and_gradient(self, x: Array, hessian: Array = NO_MATRIX) -> FirstOrder:
        if len(x) != self.dimension:  # kernels check no bounds
            raise ValueError(f"theta must have shape {(self.dimension,)}, but has shape {np.shape(x)}")
        gradient = np.empty(self.dimension)
        value = self.kernel(x, gradient, hessian)
        return outside(self.dimension)[:2] if value == math.inf else (value, gradient)


class FiniteNormaliser(Compiled):
    """A finite family's ψ, or ψ_y if `function` has groups. Its Hessian has a kernel of its own."""

    def __init__(self, function: FiniteSum) -> None:
        from emverify.smooth.gradient_kernels import complete, conditional

        atoms, pairs, shares = function[:3]
        kernel = partial(conditional, atoms, pairs, shares) if len(shares) else partial(complete, atoms)
        super().__init__(kernel, len(atoms) - 1)
        self.finite_sum, self._taylor = function, function.bind_taylor()

    def taylor(self, x: Array) -> Taylor:
        return self._taylor(x)
