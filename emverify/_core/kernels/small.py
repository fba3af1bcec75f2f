"""A `FiniteSum` in one compiled call, for a family so small that a call costs as much as its Hessian.

Each kernel starts with the fields of the `FiniteSum`. Between kernels they travel as one tuple, `terms`,
with scratch space at its end.
"""

from typing import Any

import numpy as np
from numba.extending import overload

from emverify._core.compiled import kernel
from emverify._core.kernels import products, sums
from emverify._core.kernels.modes import algebraic, inlined, padded, summing
from emverify._core.kernels.newton import expand, make_room, newton
from emverify._core.numerics import SETTLED, Array, Indices

SCRATCH_ROWS = 6  # four for `sums.impute`, one for a mean and one for the tilt. Then come the deviations


@inlined
def _scratch(atoms: Array, pairs: Indices, shares: Array) -> tuple[Array, Array]:
    """Rows for sums over the outcomes, and the groups' means."""
    width = padded(max(*atoms.shape, pairs.shape[1]))
    return np.empty((SCRATCH_ROWS + len(atoms), width)), np.empty((len(atoms), len(shares)))


@summing
def _expand(terms: Any, x: Array, expansion: Array) -> float:
    """It leaves the probabilities in row 0 of `work`, and ψ at the start of row 3."""
    atoms, pairs, shares, complete, conditional, quadratic, (work, means) = terms
    n, size = len(x), atoms.shape[1]
    p, filled, within, mean, deviations = work[0], work[1], work[2], work[4], work[SCRATCH_ROWS:]
    normaliser = sums.weigh(atoms, x, 0, size, p)
    value = 0.0
    for j in range(n + 1):
        for k in range(n):
            expansion[j, k] = 0.0
    for j in range(len(quadratic)):
        for k in range(n):
            expansion[j, k] = quadratic[j, k]
            expansion[n, j] += quadratic[j, k] * x[k]
        value += x[j] * expansion[n, j] / 2
    if complete:
        value += complete * normaliser
        sums.average(atoms, p, 0, size, mean)
        sums.deviations_from_mean(atoms, p, mean, 0, size, deviations)
        products.add_outer_products(deviations, size, complete, expansion)
        for j in range(n):
            expansion[n, j] += complete * mean[j]
    if conditional:
        value += conditional * (normaliser + sums.impute(atoms, pairs, shares, x, normaliser, work))
        sums.average(atoms, filled, 0, size, mean)
        sums.group_means(atoms, pairs, shares, within, means)
        sums.deviations_within_groups(atoms, pairs, within, means, 0, pairs.shape[1], deviations)
        products.add_outer_products(deviations, pairs.shape[1], conditional, expansion)
        for j in range(n):
            expansion[n, j] += conditional * mean[j]
    work[3, 0] = normaliser
    return value


@algebraic
def _is_positive_definite(hessian: Array, n: int, work: Array) -> bool:
    for j in range(n):
        for k in range(j + 1):
            total = hessian[j, k]
            for i in range(k):
                total -= work[j, i] * work[k, i] / work[i, i]
            work[j, k] = total
        if not work[j, j] > 0:
            return False
    return True


@algebraic
def _expand_if_convex(terms: Any, x: Array, expansion: Array) -> float:
    """Spoils the Hessian where the function is not convex, which makes `newton` give up."""
    value = _expand(terms, x, expansion)
    _, _, _, complete, conditional, quadratic, (work, _) = terms
    is_convex = complete >= 0 and conditional >= 0 and not len(quadratic)
    if not is_convex and not _is_positive_definite(expansion, len(x), work[SCRATCH_ROWS:]):
        expansion[0, 0] = np.nan
    return value


@expand.register(tuple)
def _uncompiled_expand(terms: Any, x: Array, expansion: Array) -> float:
    return _expand_if_convex(terms, x, expansion)


@overload(expand, jit_options={"_nrt": False})  # type: ignore[typeddict-unknown-key]
def _compiled_expand(function, x, expansion):  # type: ignore[no-untyped-def]  # numba compares signatures
    return lambda function, x, expansion: _expand_if_convex(function, x, expansion)


@kernel()
def taylor(
    atoms: Array,
    pairs: Indices,
    shares: Array,
    complete: float,
    conditional: float,
    quadratic: Array,
    x: Array,
    expansion: Array,
) -> float:
    """The value. The Hessian and the gradient go to `expansion`."""
    return _expand(
        (atoms, pairs, shares, complete, conditional, quadratic, _scratch(atoms, pairs, shares)), x, expansion
    )


@kernel()
def minimise(
    atoms: Array,
    pairs: Indices,
    shares: Array,
    complete: float,
    conditional: float,
    quadratic: Array,
    region: Array,
    equalities: int,
    tilt: Array,
    x: Array,
) -> None:
    terms = atoms, pairs, shares, complete, conditional, quadratic, _scratch(atoms, pairs, shares)
    room = make_room(len(x), len(region))
    newton(terms, region, equalities, SETTLED, tilt, x, _expand_if_convex(terms, x, room), room, tilt)


@kernel()
def step(
    atoms: Array,
    pairs: Indices,
    shares: Array,
    complete: float,
    conditional: float,
    quadratic: Array,
    region: Array,
    equalities: int,
    x: Array,
) -> float:
    """Give the log-likelihood per observation at `x`, and move `x` by one E and one M step.

    The two steps start from the same probabilities, and one call costs less than two.
    """
    n, scratch = len(x), _scratch(atoms, pairs, shares)
    terms = atoms, pairs, shares, complete, conditional, quadratic, scratch
    room, work = make_room(n, len(region)), scratch[0]
    value = _expand_if_convex(terms, x, room)
    loglik, tilt = sums.impute(atoms, pairs, shares, x, work[3, 0], work), work[5]
    sums.average(atoms, work[1], 0, atoms.shape[1], tilt)
    for j in range(n):
        tilt[j] *= complete + conditional  # which is 1/λ
    for j in range(len(quadratic)):
        for k in range(n):
            tilt[j] += quadratic[j, k] * x[k]
    newton(terms, region, equalities, SETTLED, tilt, x, value, room, tilt)
    return loglik
