"""Poisson and gamma variables given their total."""

from functools import partial

import numpy as np
from scipy.special import gammaln

from emverify._core.numerics import Array, Indices, complement, row_space
from emverify._core.validation import require
from emverify.families import Gamma, Poisson
from emverify.families.family import Derived
from emverify.missing.asymptotics import Asymptotics, Cells, pack_groups
from emverify.missing.observation import Observation
from emverify.missing.tilted_beta import TiltedBeta
from emverify.smooth import Smooth, Sum
from emverify.smooth.elementary import BLOCK, LIMIT, LINEAR, POOLED, Elementary


def observe_totals(family: Poisson | Gamma, blocks: Indices, totals: Array, name: str) -> Observation:
    unseen = np.isnan(totals)
    if isinstance(family, Poisson):
        require(name, totals, unseen | ((totals >= 0) & (totals == totals.round())), "must be counts")
    else:
        require(name, totals, unseen | (totals > 0), "must be positive")
    # A cell keeps its own distribution in the rows that do not see it, and only then bounds the domain.
    hidden, table = unseen.mean(axis=0)[blocks], family.normaliser.table.copy()
    table[:LIMIT] *= hidden
    table[LIMIT, hidden == 0] = np.inf
    splits: list[tuple[float, Smooth]] = []
    varying, log_weight = [], 0.0
    for block, column in enumerate(totals.T):
        cells, seen = np.flatnonzero(blocks == block), column[~np.isnan(column)]
        log_weight += _log_weight(family, cells, seen) / len(column)
        if len(cells) == 1:
            table[LINEAR, cells] = seen.sum() / len(column)
        elif seen.any():
            varying.append(complement(np.ones((len(cells), 1))).T @ family.span[cells])
            if isinstance(family, Poisson):  # the totals divide as multinomials
                table[POOLED, cells], table[BLOCK, cells] = seen.sum() / len(column), cells[0]
            elif len(cells) == 2:
                splits.append((len(seen) / len(column), TiltedBeta(family.shapes, cells, seen)))
            else:
                raise ValueError(
                    f"blocks of gamma variables may hold one or two of them, but one holds {len(cells)}"
                )
    normaliser = Sum([(1.0, Elementary(table, log_weight)), *splits]).simplified()
    conditional = Derived(
        normaliser, family.interior, row_space(np.vstack([*varying, family.span[hidden > 0]]))
    )
    return Observation(
        family, conditional, float(len(totals)), asymptotics=partial(_asymptotics, family, blocks, totals)
    )


def _log_weight(family: Poisson | Gamma, cells: Indices, seen: Array) -> float:
    """The part of the log density of a block's totals that is free of θ."""
    if isinstance(family, Poisson):
        return float(-gammaln(seen + 1).sum())
    shape = family.shapes[cells].sum()
    return float((shape - 1) * np.log(seen).sum() - len(seen) * gammaln(shape))


def _asymptotics(family: Poisson | Gamma, blocks: Indices, totals: Array) -> list[Asymptotics]:
    """A block that is never seen has no part in the likelihood."""
    n, axes = family.dimension, family.span
    exposures = (~np.isnan(totals)).mean(axis=0)[blocks]
    seen = exposures > 0
    if isinstance(family, Gamma):
        return [Asymptotics.of(n, level=axes[seen], inward=-axes[~seen], is_complete=False)]
    if not seen.any():
        return [Asymptotics.of(n)]
    counts, labels = np.nansum(totals, axis=0) / len(totals), blocks[seen]
    members = np.argsort(labels, kind="stable")
    groups = pack_groups(members[counts[labels[members]] > 0], np.bincount(blocks)[counts > 0])
    atoms = np.vstack([axes[:, seen], np.log(exposures[seen])])
    return [Asymptotics.of(n, cells=Cells(atoms, groups, counts[counts > 0], is_multinomial=False))]
