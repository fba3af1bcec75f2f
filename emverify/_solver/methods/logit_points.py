"""The likelihood of grouped counts at one parameter, from the logits there and their derivatives."""

from functools import cached_property

import numpy as np

from emverify._core.numerics import Array
from emverify.missing import Grouped
from emverify.smooth import FirstOrder


class LogitPoint:
    """Each array has a row for each outcome. Outside the domain, only `is_inside` has a meaning."""

    def __init__(
        self, values: Array, gradients: Array, hessians: Array, missing: Grouped, count: float
    ) -> None:
        self.hessians, self.missing, self.count = hessians, missing, count
        self.is_inside = bool(np.isfinite(values).all())
        if self.is_inside:
            shifted = values - values[values.argmax()]
            weights = np.exp(shifted)
            total = weights.sum()
            self.logs, self.probabilities = shifted - np.log(total), weights / total
            self.scores = gradients - self.probabilities.dot(gradients)

    @cached_property
    def expected(self) -> tuple[float, Array, Array]:
        """The E step: the log-likelihood, the expected counts and the probabilities within each group."""
        groups, counts = self.missing.groups, self.missing.counts
        tops = np.full(len(counts), self.logs[self.logs.argmin()])
        np.maximum.at(tops, groups, self.logs)
        weights = np.exp(self.logs - tops[groups])
        masses = np.maximum(np.bincount(groups, weights, len(counts)), 1)  # an empty group has count 0
        within = weights / masses[groups]
        return float(counts.dot(tops + np.log(masses))), counts[groups] * within, within

    def surrogate(self, filled: Array) -> FirstOrder:
        """−Q, which is minus the log-likelihood of complete data with these counts, and its gradient."""
        return -filled.dot(self.logs), (self.count * self.probabilities - filled).dot(self.scores)

    def complete_information(self, filled: Array) -> Array:
        """The Hessian of −Q."""
        excess = self.count * self.probabilities - filled
        bending = excess.dot(self.hessians.reshape(len(excess), -1)).reshape(self.hessians.shape[1:])
        return self.count * self.fisher_information() + bending

    def fisher_information(self) -> Array:
        """The covariance of the complete-data score, which vanishes where θ no longer has an effect."""
        return (self.scores.T * self.probabilities).dot(self.scores)

    def missing_information(self) -> Array:
        """The covariance of the complete-data score within the observed groups, for all the observations."""
        _, filled, within = self.expected
        means = np.zeros((len(self.missing.counts), self.scores.shape[1]))
        np.add.at(means, self.missing.groups, within[:, None] * self.scores)
        scores = self.scores - means[self.missing.groups]
        return (scores.T * filled).dot(scores)
