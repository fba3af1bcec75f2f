"""Independent counts and lifetimes, which are hidden, added up or censored."""

import math

import numpy as np
from scipy.special import gammaincc, hyp1f1, log_ndtr

from counterparts.likelihoods import Likelihood
from emverify import families, missing


def _poisson(size, seen, expect):
    def normaliser(theta):
        rates = np.exp(theta)
        return rates.sum(), rates

    return Likelihood(families.Poisson(size), seen, np.linspace(0, 0.3, size), normaliser, expect, np.log)


def _gamma(shapes, seen, expect):
    def normaliser(theta):
        return -shapes.dot(np.log(-theta)), -shapes / theta

    start, bounds = -np.linspace(1, 1.5, len(shapes)), [(None, -1e-9)] * len(shapes)
    return Likelihood(
        families.Gamma(shapes), seen, start, normaliser, expect, lambda mean: -shapes / mean, bounds=bounds
    )


def _hide(rng, values):
    """The rows with NaN, each column's mean with 0 for NaN, and the fraction of it that is seen."""
    seen = rng.random(values.shape) < 0.4
    return missing.Hidden(np.where(seen, values, np.nan)), (values * seen).mean(axis=0), seen.mean(axis=0)


def poisson_hidden(rng, rows, size):
    hidden, sums, exposures = _hide(rng, rng.poisson(rng.uniform(1, 3, size), (rows, size)))
    unseen = 1 - exposures

    def expect(theta):
        rates = np.exp(theta)
        return sums.dot(theta) - exposures.dot(rates), sums + unseen * rates

    return _poisson(size, hidden, expect)


def poisson_sums(rng, rows, size):
    blocks = np.arange(size) // 3
    totals = rng.poisson(np.bincount(blocks, rng.uniform(1, 3, size)), (rows, blocks[-1] + 1))
    means = totals.mean(axis=0)

    def expect(theta):
        rates = np.exp(theta)
        masses = np.bincount(blocks, rates)
        return means.dot(np.log(masses)) - masses.sum(), rates * (means / masses)[blocks]

    return _poisson(size, missing.Sums(blocks, totals), expect)


def gamma_hidden(rng, rows, size):
    shapes = rng.uniform(1, 3, size)
    hidden, sums, exposures = _hide(rng, rng.gamma(shapes, size=(rows, size)))
    seen, unseen = exposures * shapes, (1 - exposures) * shapes

    def expect(theta):
        return seen.dot(np.log(-theta)) + sums.dot(theta), sums - unseen / theta

    return _gamma(shapes, hidden, expect)


def gamma_sums(rng, rows, pairs):
    shapes = rng.uniform(1, 3, 2 * pairs)
    draws = rng.gamma(shapes, np.tile([0.5, 2], pairs), (rows, 2 * pairs))
    totals, a, c = draws[:, ::2] + draws[:, 1::2], shapes[1::2], shapes[::2] + shapes[1::2]
    means = totals.mean(axis=0)

    def expect(theta):
        tilts = (theta[1::2] - theta[::2]) * totals
        kummer = hyp1f1(a, c, tilts)
        second = a / c * (totals * hyp1f1(a + 1, c + 1, tilts) / kummer).sum(axis=0) / rows
        loglik = shapes.dot(np.log(-theta)) + theta[::2].dot(means) + np.log(kummer).sum() / rows
        return loglik, np.column_stack([means - second, second]).ravel()

    return _gamma(shapes, missing.Sums(np.arange(2 * pairs) // 2, totals), expect)


def _censor(draws, limits):
    censored = draws > limits
    return missing.Censored(np.minimum(draws, limits), censored), draws[~censored], limits[censored]


def gamma_censored(rng, rows, shape=2.5):
    censored, exact, limits = _censor(rng.gamma(shape, 2, rows), rng.gamma(shape, 2, rows))
    total, log_gamma = exact.sum(), math.lgamma(shape)

    def expect(theta):
        rate = -theta[0]
        z = rate * limits
        tails = gammaincc(shape, z)
        beyond = (shape + np.exp(shape * np.log(z) - z - log_gamma) / tails).sum() / rate
        loglik = len(exact) * shape * math.log(rate) - rate * total + np.log(tails).sum()
        return loglik / rows, np.array([(total + beyond) / rows])

    return _gamma(np.array([shape]), censored, expect)


def normal_censored(rng, rows):
    censored, exact, limits = _censor(rng.normal(1, 2, rows), rng.normal(1, 2, rows))
    total, squares = exact.sum(), exact.dot(exact)

    def expect(theta):
        variance = -0.5 / theta[1]
        mean, deviation = variance * theta[0], math.sqrt(variance)
        z = (limits - mean) / deviation
        log_tails = log_ndtr(-z)
        hazards = np.exp(-(z**2) / 2 - log_tails) / math.sqrt(2 * math.pi)
        shift = deviation * hazards.sum()
        first = total + len(z) * mean + shift
        second = squares + len(z) * (mean**2 + variance) + mean * shift + deviation * hazards.dot(limits)
        fit = theta[0] * total + theta[1] * squares - len(exact) * (mean * theta[0] + math.log(variance)) / 2
        return (fit + log_tails.sum()) / rows, np.array([first / rows, second / rows])

    def invert(moments):
        variance = moments[1] - moments[0] ** 2
        return np.array([moments[0] / variance, -0.5 / variance])

    return Likelihood(families.FullGaussian(1), censored, np.array([0, -0.5]), None, expect, invert)
