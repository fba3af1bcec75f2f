"""Outcomes of a finite family that are seen only by their group."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from emverify._core.limits import check_bounded
from emverify._core.numerics import Array, Indices
from emverify._core.validation import require, set_frozen
from emverify.families import Family, Finite
from emverify.families.family import Derived
from emverify.families.spans import blocks, joint_span
from emverify.missing.asymptotics import Asymptotics, Cells, pack_groups
from emverify.missing.observation import Observation, unsupported
from emverify.smooth.compiled import FiniteNormaliser
from emverify.smooth.finite import FiniteSum


@dataclass(frozen=True, eq=False)
class Grouped:
    """Outcome i is seen only as group `groups[i]`, and group g was seen `counts[g]` times.

    Groups are numbered from 0, and counts may be fractions. It fits a `Finite` family. The log-likelihood is
    the sum of count times log probability.
    """

    groups: Indices
    counts: Array

    def __post_init__(self) -> None:
        groups, counts = (
            check_bounded("groups", self.groups, (None,)),
            check_bounded("counts", self.counts, (None,)),
        )
        require("counts", counts, counts >= 0, "must not be negative")
        if not counts.any():
            raise ValueError("counts must not all be zero")
        valid = (groups == groups.round()) & (groups >= 0) & (groups < len(counts))
        require(
            "groups", groups, valid, f"must be whole numbers from 0 to {len(counts) - 1}, one for each count"
        )
        set_frozen(self, groups=groups.astype(np.intp), counts=counts)

    def condition(self, family: Family) -> Observation:
        if not isinstance(family, Finite):
            unsupported(self, family, "a Finite family")
        if len(self.groups) != len(family.statistics):
            raise ValueError(
                f"groups must have an entry for each of the family's {len(family.statistics)} outcomes, "
                f"but has {len(self.groups)}"
            )
        groups = self.groups[family.possible]
        sizes = np.bincount(groups, minlength=len(self.counts))
        seen = self.counts > 0
        require(
            "counts", self.counts, ~seen | (sizes > 0), "must be zero for a group with no possible outcome"
        )
        members = np.argsort(groups, kind="stable")
        return observe_sets(family, members[seen[groups[members]]], sizes[seen], self.counts[seen])


def observe_sets(
    family: Finite, members: Indices, sizes: Sequence[int] | Indices, counts: Array
) -> Observation:
    """Observations that each name a set of the possible outcomes. `members` lists the sets end to end."""
    groups = pack_groups(members, np.asarray(sizes))
    rows, firsts = family.rows, np.repeat(groups[groups[: len(sizes)]], sizes)
    differences = (rows[members[block]] - rows[firsts[block]] for block in blocks(len(members)))
    span = joint_span(differences, family.units)
    count = float(counts.sum())
    tables = family.atoms, groups, counts / count
    pairs = np.array([members, np.repeat(np.arange(len(sizes)), sizes)], np.intp)
    in_order = np.ascontiguousarray(pairs[:, np.argsort(members, kind="stable")])
    function = FiniteSum(family.finite_sum.atoms, in_order, counts / count, complete=0.0, conditional=1.0)
    conditional = Derived(FiniteNormaliser(function), family.interior, span)
    return Observation(
        family, conditional, count, tables, partial(_asymptotics, Cells(*tables, is_multinomial=True))
    )


def _asymptotics(cells: Cells) -> list[Asymptotics]:
    return [Asymptotics.of(len(cells.atoms) - 1, cells=cells)]
