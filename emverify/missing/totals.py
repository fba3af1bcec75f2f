"""Poisson and gamma variables given their total."""

from functools import partial

import numpy as np
from scipy.special import gammaln, hyp1f1

from emverify.families import Family, Finite, Gamma, Poisson
from emverify.families.family import Derived
from emverify.missing.observation import Observation, blend, known
from emverify.numerics import Array, Indices, complement
from emverify.smooth import Taylor
from emverify.validation import require


def observe_totals(family: Poisson | Gamma, blocks: Indices, totals: Array, name: str) -> Observation:
    unseen = np.isnan(totals)
    if isinstance(family, Poisson):
        require(name, totals, unseen | ((totals >= 0) & (totals == totals.round())), "must be counts")
    else:
        require(name, totals, unseen | (totals > 0), "must be positive")
    parts: list[tuple[float, Indices, Family]] = []
    for block, column in enumerate(totals.T):
        cells, seen = np.flatnonzero(blocks == block), column[~unseen[:, block]]
        free = Poisson(len(cells)) if isinstance(family, Poisson) else Gamma(family.shapes[cells])
        if len(seen):
            given = (
                _multinomial(len(cells), seen)
                if isinstance(free, Poisson)
                else _gamma_split(free.shapes, seen)
            )
            parts.append((len(seen) / len(column), cells, given))
        if len(seen) < len(column):
            parts.append((1 - len(seen) / len(column), cells, free))
    return Observation(family, blend(family, parts), float(len(totals)))


def _multinomial(cells: int, totals: Array) -> Family:
    """Each of the total's units falls in one cell."""
    mean_total, log_weight = float(totals.mean()), -float(gammaln(totals + 1).mean())
    if cells == 1 or mean_total == 0:
        return known(np.full(cells, mean_total), log_weight)
    expand = partial(_repeated, Finite(np.eye(cells)), mean_total, log_weight)
    return Derived(expand, np.zeros(cells), complement(np.ones((cells, 1))))


def _repeated(unit: Family, times: float, log_weight: float, theta: Array) -> Taylor:
    value, mean, information = unit.taylor(theta)
    return times * value + log_weight, times * mean, times * information


def _gamma_split(shapes: Array, totals: Array) -> Family:
    log_weight = float((shapes.sum() - 1) * np.log(totals).mean() - gammaln(shapes.sum()))
    if len(shapes) == 1:
        return known(totals.mean(keepdims=True), log_weight)
    if len(shapes) > 2:
        raise ValueError(
            f"blocks of gamma variables may hold one or two of them, but one holds {len(shapes)}"
        )
    return Derived(
        partial(_tilted_beta, shapes, totals, log_weight), -np.ones(2), complement(np.ones((2, 1)))
    )


def _tilted_beta(shapes: Array, totals: Array, log_weight: float, theta: Array) -> Taylor:
    """The share of the variable with the lower θ, whose Kummer functions then cannot overflow."""
    low = int(theta[1] < theta[0])
    a, c = shapes[low], shapes.sum()
    orders = np.arange(3)[:, None]
    kummer = hyp1f1(a + orders, c + orders, (theta[low] - theta[1 - low]) * totals)
    share = a / c * kummer[1] / kummer[0]
    variance = a * (a + 1) / (c * (c + 1)) * kummer[2] / kummer[0] - share**2
    size = len(totals)
    mean = np.empty(2)
    mean[low], mean[1 - low] = totals.dot(share) / size, totals.dot(1 - share) / size
    value = log_weight + (theta[1 - low] * totals + np.log(kummer[0])).sum() / size
    return value, mean, (totals**2).dot(variance) / size * np.array([[1.0, -1.0], [-1.0, 1.0]])
