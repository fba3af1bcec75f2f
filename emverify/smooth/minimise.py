"""Newton's method bound to a function and a convex region."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from emverify._core.numerics import ALGEBRAIC, SETTLED, Array, complement, row_space, scaled
from emverify.smooth.functions import Smooth, Taylor

Descent = Callable[[Array, Array], Array]

# With an altered Hessian a step shrinks the error by a factor, and does not square it.
SETTLED_WITHOUT_CONVEXITY = 1e-26
# The roundings in a term that comes from an ill-conditioned matrix. They can tilt a flat valley, down which
# Newton's method then never ends. To ignore them still leaves a residual of only about CRITICALITY.
ILL_CONDITIONED = 1e4
# Fractions of the way from the gradient at the start to the tilt, from rounding up, as in a barrier method.
PATH = 16.0 ** np.arange(-13, 1)


class Region(NamedTuple):
    """A polyhedron or a ball, packed as `emverify._core.kernels` describes."""

    rows: Array
    equalities: int

    @classmethod
    def everywhere(cls, dimension: int) -> "Region":
        return cls(np.empty((0, dimension + 1)), 0)

    @property
    def is_ball(self) -> bool:
        return self.equalities < 0

    def active(self, x: Array) -> "Region":
        """The constraints that are active at `x`, as a polyhedron. That of a ball is its tangent plane."""
        rows, limits = self.rows[:, :-1], self.rows[:, -1]
        if self.is_ball:
            normals = (x - rows) / limits
            normals = normals[np.linalg.norm(normals, axis=1) >= 1 - ALGEBRAIC]
            return Region(np.column_stack([normals, normals @ x]), 0)
        is_active = rows @ x >= limits - scaled(ALGEBRAIC, x)
        is_active[: self.equalities] = True
        return Region(self.rows[is_active], self.equalities)

    def room(self, x: Array, direction: Array) -> float:
        """The largest multiple of `direction` by which `x` can move within a polyhedron."""
        rows, limits = self.rows[self.equalities :, :-1], self.rows[self.equalities :, -1]
        speeds = rows @ direction
        outward = speeds > ALGEBRAIC * (np.abs(rows) @ np.abs(direction))
        return float(((limits - rows @ x).clip(0)[outward] / speeds[outward]).min(initial=np.inf))


def descent(function: Smooth, region: Region) -> Descent:
    """The map from a feasible start and a tilt to a minimiser of `function(x) − tilt·x` over the region.

    The minimiser is global if the function is convex, and all NaN if there is none.
    """
    newton = partial(_newton, function, region)
    finite = function.finite_sum
    if finite is None:
        search = partial(_first_that_succeeds, newton, partial(_along_path, function, newton))
        return search if len(region.rows) else partial(_closed_form_or, function, search)
    if finite.is_large:
        from emverify.smooth.secant import SecantDescent

        return partial(_first_that_succeeds, SecantDescent(finite, *region), newton)
    from emverify._core.kernels import small

    compiled = partial(_on_a_copy, partial(small.minimise, *finite, *region))
    return compiled if finite.is_convex else partial(_first_that_succeeds, compiled, newton)


def _newton(function: Smooth, region: Region, start: Array, tilt: Array) -> Array:
    """For any function, with the Hessian formed at every point."""
    from emverify._core.kernels.newton import minimise

    if function.convexity < 0:
        taylor, settled = partial(_convexified, function, region), SETTLED_WITHOUT_CONVEXITY
        run = partial(minimise, taylor, *region, settled, tilt)
    else:
        run = partial(minimise, function.taylor, *region, SETTLED, tilt)
    x, sizes = start.copy(), function.term_sizes(start)
    run(x, tilt if sizes is None else np.abs(tilt) + sizes)
    if sizes is not None and math.isnan(x[0]):
        x = start.copy()
        run(x, ILL_CONDITIONED * (np.abs(tilt) + sizes))
    return x


def _along_path(function: Smooth, newton: Descent, start: Array, tilt: Array) -> Array:
    """From afar, Newton's method can run into a curved edge of the domain, and then only crawls along it.

    The minimisers of a convex function for the tilts on the way keep clear of it, each near the last.
    """
    if function.convexity < 0:
        return np.full(len(start), np.nan)
    x, gap = start, function.taylor(start)[1] - tilt
    for fraction in PATH:
        x = newton(x, tilt + (1 - fraction) * gap)
        if math.isnan(x[0]):
            break
    return x


def _on_a_copy(minimise: Callable[[Array, Array], None], start: Array, tilt: Array) -> Array:
    x = start.copy()
    minimise(tilt, x)
    return x


def _first_that_succeeds(fast: Descent, general: Descent, start: Array, tilt: Array) -> Array:
    point = fast(start, tilt)
    return general(start, tilt) if math.isnan(point[0]) else point


def _closed_form_or(function: Smooth, newton: Descent, start: Array, tilt: Array) -> Array:
    point = function.invert_gradient(tilt)
    return newton(start, tilt) if point is None else point


def _convexified(function: Smooth, region: Region, x: Array) -> Taylor:
    """The expansion with negative curvature reflected, so that Newton's step goes downhill.

    The face that `x` lies on is treated apart from the directions that leave it. Curvature across a bound
    would otherwise leak into the face, and slow the step to a crawl.
    """
    value, gradient, hessian = function.taylor(x)
    if not np.isfinite(hessian).all() or np.linalg.eigvalsh(hessian)[0] >= 0:
        return value, gradient, hessian
    across = row_space(region.active(x).rows[:, :-1])
    reflected = np.zeros_like(hessian)
    for basis in across, complement(across):
        values, vectors = np.linalg.eigh(basis.T @ hessian @ basis)
        reflected += (basis @ vectors * np.abs(values)) @ (basis @ vectors).T
    return value, gradient, reflected
