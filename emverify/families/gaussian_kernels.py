"""Gaussian integrals over affine slices and tails. Moments are of `y = (1, x)`, whose products make up T."""

import math

import numpy as np

from emverify._core.compiled import kernel
from emverify._core.numerics import Array, Indices


@kernel(inline="always")
def _product(a: Array, b: Array) -> Array:
    """`a·bᵀ`. These matrices are too small to pay for a call of BLAS."""
    out = np.zeros((len(a), len(b)))
    for i in range(len(a)):
        for j in range(len(b)):
            for k in range(a.shape[1]):
                out[i, j] += a[i, k] * b[j, k]
    return out


@kernel()
def integrate(form: Array, free: Array, anchors: Array, means: Array, covariance: Array) -> float:
    """The average log integral of `exp(−y·form·y / 2)` over the slices `anchor + z·free`, or infinity.

    `anchors` has rows whose outer products sum to the average of those of the anchors. The same average
    for the slices' means goes to `means`, and the covariance within a slice to `covariance`.
    """
    size, value = len(form), 0.0
    roots = free.copy()
    # Gram-Schmidt in the form's inner product, after which the rows are a square root of the covariance.
    for i in range(len(roots)):
        pushed = _product(roots[i : i + 1], form)
        overlaps = _product(roots, pushed)
        if not 0 < overlaps[i, 0] < np.inf:
            return np.inf
        value += (math.log(2 * math.pi) - np.log(overlaps[i, 0])) / 2
        for k in range(size):
            for j in range(i + 1, len(roots)):
                roots[j, k] -= overlaps[j, 0] / overlaps[i, 0] * roots[i, k]
            roots[i, k] /= np.sqrt(overlaps[i, 0])
    peaks, slopes = anchors.copy(), _product(_product(anchors, form), roots)
    covariance[:], means[:] = 0.0, 0.0
    for j in range(size):
        for i in range(len(roots)):
            for a in range(len(peaks)):
                peaks[a, j] -= slopes[a, i] * roots[i, j]
            for k in range(size):
                covariance[j, k] += roots[i, j] * roots[i, k]
    for j in range(size):
        for k in range(size):
            for a in range(len(peaks)):
                means[j, k] += peaks[a, j] * peaks[a, k]
            value -= form[j, k] * means[j, k] / 2
    return value


@kernel()
def sliced_taylor(
    pairs: Indices,
    rows: Array,
    cuts: Indices,
    shares: Array,
    constant: float,
    theta: Array,
    mean: Array,
    information: Array,
) -> float:
    """ψ, E T and Var T within slices, averaged. Entry s of T is the product of the entries `pairs[s]` of y.

    Pattern p has the free directions `rows[cuts[2p] : cuts[2p + 1]]`, and its anchors follow them.
    """
    n, size = len(theta), rows.shape[1]
    form, m, c = np.zeros((size, size)), np.empty((size, size)), np.empty((size, size))
    for s in range(n):
        form[pairs[s, 0], pairs[s, 1]] -= theta[s]
        form[pairs[s, 1], pairs[s, 0]] -= theta[s]
    mean[:] = 0.0
    value = constant
    for p in range(len(shares)):
        free, anchors = rows[cuts[2 * p] : cuts[2 * p + 1]], rows[cuts[2 * p + 1] : cuts[2 * p + 2]]
        value += shares[p] * integrate(form, free, anchors, m, c)
        if not value < np.inf:
            return np.inf
        for s in range(n):
            i, j = pairs[s, 0], pairs[s, 1]
            mean[s] += shares[p] * (m[i, j] + c[i, j])
            for t in range(len(information)):
                k, h = pairs[t, 0], pairs[t, 1]
                isserlis = (c[i, k] + m[i, k]) * c[j, h] + (c[i, h] + m[i, h]) * c[j, k]
                information[s, t] += shares[p] * (isserlis + c[i, k] * m[j, h] + c[i, h] * m[j, k])
    return value


@kernel()
def pack(pairs: Indices, mean: Array, covariance: Array, theta: Array) -> None:
    """The natural parameter of `N(mean, covariance)`, or NaN if that is not positive definite."""
    size = len(mean)
    precision = np.empty((size, size))
    # An integral's covariance is the inverse of the form that it is given.
    if (
        not integrate(covariance, np.eye(size), np.empty((0, size)), np.empty((size, size)), precision)
        < np.inf
    ):
        theta[:] = np.nan
        return
    for s in range(len(pairs)):
        i, j = pairs[s, 0] - 1, pairs[s, 1] - 1
        if i >= 0:
            theta[s] = -precision[i, j] / (2 if i == j else 1)
        else:
            theta[s] = 0.0
            for k in range(size):
                theta[s] += precision[j, k] * mean[k]


@kernel()
def invert(pairs: Indices, statistic: Array, theta: Array) -> None:
    """The natural parameter at which T has the mean `statistic`."""
    size = pairs[-1, 1]
    mean, covariance = np.zeros(size), np.empty((size, size))
    for s in range(len(pairs)):
        i, j = pairs[s, 0] - 1, pairs[s, 1] - 1
        if i >= 0:
            covariance[i, j] = covariance[j, i] = statistic[s] - mean[i] * mean[j]
        else:
            mean[j] = statistic[s]
    pack(pairs, mean, covariance, theta)


@kernel()
def tail_moments(
    arguments: Array, erfcx: Array, shares: Array
) -> tuple[float, float, float, float, float, float]:
    """For a standard normal s above `z = √2·argument`, the mean log P, E s, E s² and their covariances.

    `erfcx` is the scaled complementary error function at the size of each argument.
    """
    log_mass = m1 = m2 = v11 = v12 = v22 = 0.0
    for i in range(len(arguments)):
        z, share = math.sqrt(2) * arguments[i], shares[i]
        if z > 0:
            log_mass += share * (np.log(erfcx[i] / 2) - arguments[i] ** 2)
            first = math.sqrt(2 / math.pi) / erfcx[i]
        else:
            height = np.exp(-(arguments[i] ** 2)) / 2
            log_mass += share * np.log1p(-height * erfcx[i])
            first = math.sqrt(2 / math.pi) * height / (1 - height * erfcx[i])
        second = 1 + z * first
        third, fourth = (2 + z**2) * first, 3 * second + z**3 * first
        m1 += share * first
        m2 += share * second
        v11 += share * (second - first**2)
        v12 += share * (third - first * second)
        v22 += share * (fourth - second**2)
    return log_mass, m1, m2, v11, v12, v22
