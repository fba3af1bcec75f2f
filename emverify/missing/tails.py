"""ψ_y for draws of one variable that are known only to lie beyond their limits."""

import math

import numpy as np
from scipy.special import erfcx, gammaincc, gammaln, hyp1f1, roots_laguerre, xlogy

from emverify._core.numerics import Array
from emverify.families import FullGaussian, Gamma, Gaussian
from emverify.smooth import FirstOrder, Smooth, Taylor, outside
from emverify.smooth.finite import NO_MATRIX

MAX_DEVIATE = 1e70  # the fourth power of a larger standardised limit, summed, could overflow
SMALLEST_TAIL = 1e-280  # a smaller probability is near underflow, and its logarithm comes from quadrature
_FAR_NODES, _FAR_WEIGHTS = roots_laguerre(24)


class Tail(Smooth):
    """The average over the draws. `sign` is 1 if they lie above their limits, and −1 if below."""

    has_cheap_gradient = True

    def __init__(self, family: Gaussian | FullGaussian | Gamma, limits: Array, sign: int) -> None:
        self.family, self.dimension, self.sign = family, family.dimension, sign
        self.limits, counts = np.unique(limits, return_counts=True)
        self.shares = counts / len(limits)


class NormalTail(Tail):
    """From the moments of `s = sign·(x − mean)/sd`, a standard normal that exceeds `z`."""

    def __init__(self, family: Gaussian | FullGaussian, limits: Array, sign: int) -> None:
        from emverify.families.gaussian_kernels import tail_moments

        super().__init__(family, limits, sign)
        self._moments = tail_moments
        self.variance = float(family.covariance[0, 0]) if isinstance(family, Gaussian) else None
        self.has_mean = isinstance(family, Gaussian) or not family.centred
        self.kept = slice(0, family.dimension) if self.has_mean else slice(1, 2)  # of T = (x, x²)
        self.reach = float(np.abs(limits).max())

    def value_and_gradient(self, x: Array) -> FirstOrder:
        return self._expand(x, with_hessian=False)[:2]

    def taylor(self, x: Array) -> Taylor:
        return self._expand(x, with_hessian=True)

    def _expand(self, theta: Array, with_hessian: bool) -> Taylor:
        normaliser = self.family.value_and_gradient(theta)[0]
        if not math.isfinite(normaliser):
            return outside(len(theta))
        variance = self.variance or -0.5 / theta.item(-1)
        mean = variance * theta.item(0) if self.has_mean else 0.0
        scale = self.sign * math.sqrt(variance)
        if not self.reach + abs(mean) < MAX_DEVIATE * abs(scale):
            return outside(len(theta))
        arguments = (self.limits - mean) / (math.sqrt(2) * scale)
        log_mass, m1, m2, v11, v12, v22 = self._moments(arguments, erfcx(abs(arguments)), self.shares)
        statistic = np.array([mean + scale * m1, mean * (mean + 2 * scale * m1) + variance * m2][self.kept])
        if not with_hessian:
            return normaliser + log_mass, statistic, NO_MATRIX
        to_statistic = np.array([[scale, 0.0], [2 * mean * scale, variance]])[self.kept]
        return (
            normaliser + log_mass,
            statistic,
            to_statistic.dot([[v11, v12], [v12, v22]]).dot(to_statistic.T),
        )


class GammaTail(Tail):
    """From the moments of `s = rate·x`, a unit-rate gamma variable beyond `z`."""

    has_cheap_gradient = False  # the variance costs little beside the incomplete gamma function

    def __init__(self, family: Gamma, limits: Array, sign: int) -> None:
        super().__init__(family, limits, sign)
        self.shape = float(family.shapes[0])

    def taylor(self, x: Array) -> Taylor:
        normaliser = self.family.value_and_gradient(x)[0]
        if not math.isfinite(normaliser):
            return outside(1)
        a, rate = self.shape, -x[0]
        z = rate * self.limits
        log_edge = xlogy(a, z) - z - gammaln(a)
        log_mass = _log_gamma_mass(a, z, log_edge, self.sign)
        shift = self.sign * np.exp(log_edge - log_mass)
        mean = (a + self.shares.dot(shift)) / rate
        information = (a + self.shares.dot(shift * (1 - a + z - shift))) / rate**2
        return normaliser + self.shares.dot(log_mass), np.array([mean]), np.array([[information]])


def _log_gamma_mass(a: float, z: Array, log_edge: Array, sign: int) -> Array:
    """The log probability of the tail, also where the probability underflows."""
    upper = gammaincc(a, z)
    if sign < 0:
        small = z < a + 1
        series = log_edge + np.log(hyp1f1(1, a + 1, np.where(small, z, 0)) / a)
        return np.where(small, series, np.log1p(-np.where(small, 0, upper)))
    log_mass = np.log(np.maximum(upper, SMALLEST_TAIL))
    if upper[-1] < SMALLEST_TAIL:  # the least, as the limits are sorted
        far = upper < SMALLEST_TAIL
        # Write the integrand as exp(−decay·u) times a factor that hardly varies, for Laguerre's rule.
        decay = z[far, None] - (a - 1)
        u = _FAR_NODES / decay
        log_mass[far] = log_edge[far] + np.log(np.exp((a - 1) * (np.log1p(u) - u)) / decay @ _FAR_WEIGHTS)
    return log_mass
