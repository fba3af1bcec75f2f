"""Newton's method bound to a function and a convex region."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from emverify._core.numerics import SETTLED, Array, complement, row_space
from emverify.smooth.functions import Smooth, Taylor
from emverify.smooth.regions import Region as Region

Descent = Callable[[Array, Array], Array]

# With an altered Hessian a step shrinks the error by a factor, and does not square it.
SETTLED_WITHOUT_CONVEXITY = 1e-26
# The roundings in a term that comes from an ill-conditioned matrix. They can tilt a flat valley, down which
# Newton's method then never ends. To ignore them still leaves a residual of only about CRITICALITY.
ILL_CONDITIONED = 1e4
MANY_DIMENSIONS = 24  # from here on, solving Newton's equations costs as much as several gradients
# Fractions of the way from the gradient at the start to the tilt, from rounding up, as in a barrier method.
PATH = 16.0 ** np.arange(-13, 1)


def descent(function: Smooth, region: Region) -> Descent:
    """The map from a feasible start and a tilt to a minimiser of `function(x) − tilt·x` over the region.

    The minimiser is global if the function is convex, and all NaN if there is none.
    """
    newton = partial(_newton, function, region)
    finite = function.finite_sum
    if finite is None:
        return _general_descent(function, region, newton)
    if finite.is_large:
        from emverify.smooth.secant import SecantDescent

        return partial(_first_that_succeeds, SecantDescent(finite, *region), newton)
    from emverify._core.kernels import small

    compiled = partial(_on_a_copy, partial(small.minimise, *finite, *region))
    return compiled if finite.is_convex else partial(_first_that_succeeds, compiled, newton)


def _general_descent(function: Smooth, region: Region, newton: Descent) -> Descent:
    elementary = function.elementary if len(region.rows) else None
    if elementary is not None and elementary.is_separable and (bounds := region.bounds()):
        return partial(_ignoring_start, partial(elementary.minimise_between, *bounds))
    search: Descent = partial(_first_that_succeeds, newton, partial(_along_path, function, newton))
    if function.dimension >= MANY_DIMENSIONS and function.has_cheap_gradient and not region.is_ball:
        from emverify.smooth.chord import ChordMethod

        search = partial(_first_that_succeeds, partial(ChordMethod(region).minimise, function), search)
    return search if len(region.rows) else partial(_closed_form_or, function, search)


def _ignoring_start(closed_form: Callable[[Array], Array], start: Array, tilt: Array) -> Array:
    return closed_form(tilt)


def _newton(function: Smooth, region: Region, start: Array, tilt: Array) -> Array:
    """For any function, with the Hessian formed at every point."""
    from emverify._core.kernels.newton import minimise

    if not function.is_convex:
        taylor, settled = partial(_convexified, function, region), SETTLED_WITHOUT_CONVEXITY
        run = partial(minimise, taylor, *region, settled, tilt)
    else:
        run = partial(minimise, function.taylor, *region, SETTLED, tilt)
    x, sizes = start.copy(), function.term_sizes(start)
    # A function that is not known to be convex is, as a rule, a difference.
    has_cancellation = sizes is not None or not function.is_convex
    sizes = np.abs(tilt) if sizes is None else np.abs(tilt) + sizes
    run(x, sizes)
    if has_cancellation and math.isnan(x[0]):
        x = start.copy()
        run(x, ILL_CONDITIONED * sizes)
    return x


def _along_path(function: Smooth, newton: Descent, start: Array, tilt: Array) -> Array:
    """From afar, Newton's method can run into a curved edge of the domain, and then only crawls along it.

    The minimisers of a convex function for the tilts on the way keep clear of it, each near the last.
    """
    if not function.is_convex:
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
    from scipy.linalg.lapack import dpotrf

    value, gradient, hessian = function.taylor(x)
    is_definite = dpotrf(hessian)[1] == 0  # several times as quick as the eigenvalues
    if is_definite or not np.isfinite(hessian).all() or np.linalg.eigvalsh(hessian)[0] >= 0:
        return value, gradient, hessian
    across = row_space(region.active(x).rows[:, :-1])
    reflected = np.zeros_like(hessian)
    for basis in across, complement(across):
        values, vectors = np.linalg.eigh(basis.T @ hessian @ basis)
        reflected += (basis @ vectors * np.abs(values)) @ (basis @ vectors).T
    return value, gradient, reflected
