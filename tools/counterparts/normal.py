"""Normal vectors with hidden entries, or seen through a matrix."""

import numpy as np

from counterparts.likelihoods import Likelihood
from emverify import families, missing

PATTERNS = 8  # of hidden entries among the rows


def covariance_matrix(rng, size):
    root = rng.normal(size=(size, 2 * size))
    return root @ root.T / (2 * size)


def normal_rows(rng, rows, covariance):
    """Rows with NaN, and for each pattern its share, its seen entries and its rows."""
    size = len(covariance)
    masks = rng.random((PATTERNS, size)) < 0.7
    masks[0] = masks[:, 0] = True
    masks = np.unique(masks, axis=0)
    labels = np.arange(rows) % len(masks)
    values = rng.multivariate_normal(rng.normal(size=size), covariance, rows)
    patterns = [
        ((labels == k).mean(), np.flatnonzero(mask), values[labels == k][:, mask])
        for k, mask in enumerate(masks)
    ]
    return np.where(masks[labels], values, np.nan), patterns


def _gaussian(covariance, seen, expect):
    precision = np.linalg.inv(covariance)

    def normaliser(theta):
        mean = covariance.dot(theta)
        return theta.dot(mean) / 2, mean

    start = np.zeros(len(covariance))
    return Likelihood(families.Gaussian(covariance), seen, start, normaliser, expect, precision.dot)


def gaussian_hidden(rng, rows, size):
    covariance = covariance_matrix(rng, size)
    values, patterns = normal_rows(rng, rows, covariance)
    patterns = [
        (share, seen, part.mean(axis=0), np.linalg.inv(covariance[np.ix_(seen, seen)]))
        for share, seen, part in patterns
    ]

    def expect(theta):
        mean, loglik, pull = covariance.dot(theta), 0.0, np.zeros(size)
        for share, seen, average, precision in patterns:
            residual = average - mean[seen]
            weighted = share * precision.dot(residual)
            loglik -= residual.dot(weighted) / 2
            pull[seen] += weighted
        return loglik, mean + covariance.dot(pull)

    return _gaussian(covariance, missing.Hidden(values), expect)


def gaussian_linear(rng, rows, size):
    covariance, matrix = covariance_matrix(rng, size), rng.normal(size=(size // 2, size))
    values = rng.multivariate_normal(rng.normal(size=size), covariance, rows) @ matrix.T
    average, cross = values.mean(axis=0), covariance @ matrix.T
    precision = np.linalg.inv(matrix @ cross)

    def expect(theta):
        mean = covariance.dot(theta)
        residual = average - matrix.dot(mean)
        weighted = precision.dot(residual)
        return -residual.dot(weighted) / 2, mean + cross.dot(weighted)

    return _gaussian(covariance, missing.Linear(matrix, values), expect)


class NormalCoordinates:
    """Between a normal distribution's moments and its natural parameter, or its statistic."""

    def __init__(self, size):
        self.size, self.upper = size, np.triu_indices(size)
        self.place = np.zeros((size, size), int)
        self.place[self.upper] = self.place.T[self.upper] = size + np.arange(len(self.upper[0]))
        self.factors = -1 - np.eye(size)

    def moments(self, theta):
        covariance = np.linalg.inv(theta[self.place] * self.factors)
        return covariance.dot(theta[: self.size]), covariance

    def invert(self, statistic):
        mean = statistic[: self.size]
        precision = np.linalg.inv(statistic[self.place] - np.outer(mean, mean))
        return np.concatenate([precision.dot(mean), (precision / self.factors)[self.upper]])

    def normaliser(self, theta):
        mean, covariance = self.moments(theta)
        values = np.linalg.eigvalsh(covariance)
        if values[0] <= 0:
            return 1e10, np.zeros(len(theta))  # scipy's line searches back away from this, unlike infinity
        value = (mean.dot(theta[: self.size]) + np.log(values).sum()) / 2
        return value, np.concatenate([mean, (covariance + np.outer(mean, mean))[self.upper]])


def normal_hidden(rng, rows, size):
    values, patterns = normal_rows(rng, rows, covariance_matrix(rng, size))
    patterns = [
        (share, seen, part.mean(axis=0), np.atleast_2d(np.cov(part.T, bias=True)))
        for share, seen, part in patterns
    ]
    coordinates = NormalCoordinates(size)

    def expect(theta):
        mean, covariance = coordinates.moments(theta)
        loglik, first, second = 0.0, np.zeros(size), np.zeros((size, size))
        for share, seen, average, scatter in patterns:
            cross = covariance[seen]
            block, residual = cross[:, seen], average - mean[seen]
            inverse = np.linalg.inv(block)
            slopes = inverse.dot(cross)
            distance = residual.dot(inverse).dot(residual) + np.vdot(inverse, scatter)
            loglik -= share * (np.linalg.slogdet(block)[1] + distance) / 2
            filled = mean + residual.dot(slopes)
            first += share * filled
            second += share * (np.outer(filled, filled) + slopes.T.dot(scatter.dot(slopes) - cross))
        return loglik, np.concatenate([first, (second + covariance)[coordinates.upper]])

    family = families.FullGaussian(size)
    plain = coordinates.normaliser, expect, coordinates.invert
    return Likelihood(family, missing.Hidden(values), family.interior, *plain)
