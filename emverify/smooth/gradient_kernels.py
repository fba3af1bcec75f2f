"""A finite family's ψ and ψ_y with their gradients alone, on the arrays of a `FiniteSum`."""

import numpy as np

from emverify._core.compiled import kernel
from emverify._core.kernels import sums
from emverify._core.kernels.modes import padded
from emverify._core.numerics import Array, Indices


@kernel()
def complete(atoms: Array, theta: Array, mean: Array, _hessian: Array) -> float:
    p = np.empty(atoms.shape[1])
    value = sums.weigh(atoms, theta, 0, len(p), p)
    sums.average(atoms, p, 0, len(p), mean)
    return value


@kernel()
def tabulate(atoms: Array, points: Array, values: Array, means: Array) -> None:
    """`complete` at each row of `points`. `means` may have no rows."""
    p = np.empty(atoms.shape[1])
    for i in range(len(points)):
        values[i] = sums.weigh(atoms, points[i], 0, len(p), p)
        if len(means):
            sums.average(atoms, p, 0, len(p), means[i])


@kernel()
def conditional(
    atoms: Array, pairs: Indices, shares: Array, theta: Array, mean: Array, _hessian: Array
) -> float:
    size = atoms.shape[1]
    work = np.empty((4, padded(max(size, pairs.shape[1]))))
    normaliser = sums.weigh(atoms, theta, 0, size, work[0])
    loglik = sums.impute(atoms, pairs, shares, theta, normaliser, work)
    sums.average(atoms, work[1], 0, size, mean)
    return normaliser + loglik
