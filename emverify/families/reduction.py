"""The same distributions with fewer parameters."""

from typing import Any

import numpy as np

from emverify._core.limits import check_bounded, check_coordinates
from emverify._core.numerics import Array, row_space
from emverify.families.family import Derived, Family, require_family
from emverify.families.finite import Finite
from emverify.smooth import Composed


def restrict(family: Family, basis: Any, offset: Any) -> Family:
    """The family in `u`, where `θ = offset + basis·u`. Its statistic is `basisᵀT` (Lemma 1).

    `basis` has one column for each entry of `u`. Raises `ValueError` if `offset` is outside the domain.
    """
    n = require_family("family", family).dimension
    basis, offset = check_coordinates("basis", basis, (n, None)), check_bounded("offset", offset, (n,))
    if not np.isfinite(family.log_normalizer(offset)):
        raise ValueError(f"offset is outside the family's domain: {offset}")
    if isinstance(family, Finite):
        weights = family.probabilities(offset)
        if not weights[family.possible].all():
            raise ValueError(f"offset is so far out that an outcome's probability underflows: {offset}")
        return Finite(family.statistics @ basis, weights)
    span = row_space(family.span.T @ basis, np.abs(basis).max(axis=0))
    return Derived(Composed(family, basis, offset), np.zeros(basis.shape[1]), span)


def reduce(family: Family) -> tuple[Family, Array]:
    """A minimal family with the same distributions, and a basis: θ becomes `(θ − interior)·basis`.

    `interior` is the given family's, which is zero for a finite one. Raises `ValueError` if the statistics
    are constant.
    """
    if not require_family("family", family).span.size:
        raise ValueError("family has constant statistics: it is one distribution, with no parameter to keep")
    return restrict(family, family.span, family.interior), family.span
