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
    parts: list[tuple[float, Indices | None, Family]] = []
    # What is known exactly and what is not seen at all each make one part, however many blocks there are.
    statistic, log_weight = np.zeros(family.dimension), 0.0
    for block, column in enumerate(totals.T):
        cells, seen = np.flatnonzero(blocks == block), column[~unseen[:, block]]
        share = len(seen) / len(column)
        if isinstance(family, Poisson):
            log_weight -= gammaln(seen + 1).sum() / len(column)
        else:
            shape = family.shapes[cells].sum()
            log_weight += (shape - 1) * np.log(seen).sum() / len(column) - share * gammaln(shape)
        if len(cells) == 1:
            statistic[cells] = seen.sum() / len(column)
        elif seen.any():
            parts.append((share, cells, _split(family, cells, seen)))
    parts.append((1.0, None, known(statistic, log_weight)))
    if unseen.any():
        parts.append(_partly(family, unseen.mean(axis=0)[blocks]))
    return Observation(family, blend(family, parts), float(len(totals)))


def _partly(family: Poisson | Gamma, shares: Array) -> tuple[float, Indices | None, Family]:
    """Each cell's own law, weighted by the share of the rows in which it is not seen.

    A cell that is always seen is left out, since it puts no bound on the domain of ψ_y.
    """
    cells = np.flatnonzero(shares)
    free = Poisson(len(cells)) if isinstance(family, Poisson) else Gamma(family.shapes[cells])
    weighted = Derived(partial(free.weighted_taylor, shares[cells]), free.interior, free.span)
    return 1.0, None if shares.all() else cells, weighted


def _split(family: Poisson | Gamma, cells: Indices, totals: Array) -> Family:
    """How the totals divide among the cells: as a multinomial, or for gamma variables as a tilted beta."""
    if isinstance(family, Poisson):
        expand = partial(_repeated, Finite(np.eye(len(cells))), float(totals.mean()))
    elif len(cells) == 2:
        expand = partial(_tilted_beta, family.shapes[cells], totals)
    else:
        raise ValueError(f"blocks of gamma variables may hold one or two of them, but one holds {len(cells)}")
    return Derived(expand, family.interior[cells], complement(np.ones((len(cells), 1))))


def _repeated(unit: Family, times: float, theta: Array) -> Taylor:
    value, mean, information = unit.taylor(theta)
    return times * value, times * mean, times * information


def _tilted_beta(shapes: Array, totals: Array, theta: Array) -> Taylor:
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
    value = (theta[1 - low] * totals + np.log(kummer[0])).sum() / size
    return value, mean, (totals**2).dot(variance) / size * np.array([[1.0, -1.0], [-1.0, 1.0]])
