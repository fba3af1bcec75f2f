"""How a total divides between two gamma variables: as a beta distribution with an exponential tilt."""

import numpy as np
from scipy.special import betaln, expit, hyp1f1, log_expit, logsumexp

from emverify._core.numerics import Array, Indices
from emverify.smooth import FirstOrder, Smooth, Taylor

SMALLEST_KUMMER = 1e-250  # a smaller value of Kummer's function is near underflow, and loses digits
_DEVIATIONS = np.linspace(-40, 40, 321)  # from the peak: even an exponential tail has vanished by then


class TiltedBeta(Smooth):
    """ψ_y for the `totals` of the two variables in `cells`, out of those with these `shapes`."""

    has_cheap_gradient = True

    def __init__(self, shapes: Array, cells: Indices, totals: Array) -> None:
        self.dimension, self.shapes, self.cells = len(shapes), shapes.tolist(), cells.tolist()
        self.totals, counts = np.unique(totals, return_counts=True)
        self.shares = counts / len(totals)
        self.weights = self.shares * self.totals
        self.mean = float(self.weights.sum())

    def value_and_gradient(self, x: Array) -> FirstOrder:
        return self._expand(x, 1)[:2]

    def taylor(self, x: Array) -> Taylor:
        value, mean, moments = self._expand(x, 2)
        split = np.zeros(len(x))
        split[self.cells] = 1, -1
        return value, mean, (self.weights * self.totals).dot(moments[2]) * split[:, None] * split

    def _expand(self, theta: Array, order: int) -> tuple[float, Array, list[Array]]:
        """By the share of the variable with the lower θ, whose Kummer functions then cannot overflow."""
        low, high = sorted(self.cells, key=theta.item)
        a, c = self.shapes[low], self.shapes[low] + self.shapes[high]
        moments = _beta_moments(a, c, (theta[low] - theta[high]) * self.totals, order)
        mean = np.zeros(len(theta))
        mean[low], mean[high] = self.weights.dot(moments[1]), self.weights.dot(1 - moments[1])
        return theta[high] * self.mean + self.shares.dot(moments[0]), mean, moments


def _beta_moments(a: float, c: float, tilts: Array, order: int) -> list[Array]:
    """`log E exp(tilt·p)` for `p ~ Beta(a, c − a)` and each tilt ≤ 0, with `order` of its derivatives."""
    kummer = [hyp1f1(a + k, c + k, tilts) for k in range(order + 1)]
    if not kummer[-1][-1] > SMALLEST_KUMMER:  # the least, as the totals are sorted
        near = np.count_nonzero(kummer[-1] > SMALLEST_KUMMER)
        far = _far_beta_moments(a, c, tilts[near:, None])[: order + 1]
        if not near:
            return far
        return [
            np.concatenate(pair) for pair in zip(_beta_moments(a, c, tilts[:near], order), far, strict=True)
        ]
    mean = a / c * kummer[1] / kummer[0]
    moments = [np.log(kummer[0]), mean]
    if order == 2:
        moments.append(a * (a + 1) / (c * (c + 1)) * kummer[2] / kummer[0] - mean**2)
    return moments


def _far_beta_moments(a: float, c: float, tilts: Array) -> list[Array]:
    """Where Kummer's function underflows, the logit of p has one sharp peak, for the trapezoid rule."""
    root = np.hypot(tilts + 2 * a - c, 2 * np.sqrt(a * (c - a)))
    peak = 2 * a / (c - tilts + root)
    deviation = 1 / np.sqrt(root * peak * (1 - peak))
    logits = np.log(peak / (1 - peak)) + deviation * _DEVIATIONS
    p, width = expit(logits), deviation * (_DEVIATIONS[1] - _DEVIATIONS[0])
    logs = a * log_expit(logits) + (c - a) * log_expit(-logits) + tilts * p + np.log(width) - betaln(a, c - a)
    log_mass = logsumexp(logs, axis=1)
    weights = np.exp(logs - log_mass[:, None])
    mean = (weights * p).sum(axis=1)
    return [log_mass, mean, (weights * (p - mean[:, None]) ** 2).sum(axis=1)]
