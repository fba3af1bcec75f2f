"""Coordinates that are seen only through the totals of their blocks."""

from dataclasses import dataclass

import numpy as np

from emverify.families import Family, Finite, FullGaussian, Gamma, Gaussian, Poisson
from emverify.missing.linear import data_width, observe_linear
from emverify.missing.observation import Observation, rows_of, unsupported
from emverify.missing.totals import observe_totals
from emverify.numerics import Array, Indices
from emverify.validation import numbers, settle


@dataclass(frozen=True, eq=False)
class Sums:
    """Coordinate j belongs to block `blocks[j]`. Each row of `totals` has one draw's block sums, or NaN."""

    blocks: Indices
    totals: Array

    def __post_init__(self) -> None:
        blocks, totals = (
            numbers("blocks", self.blocks, (None,)),
            rows_of("totals", self.totals, None),
        )
        if not np.array_equal(np.unique(blocks), np.arange(totals.shape[1])):
            raise ValueError(
                f"blocks must use each whole number from 0 to {totals.shape[1] - 1}, "
                f"one for each column of totals, but it is {blocks}"
            )
        settle(self, blocks=blocks.astype(np.intp), totals=totals)

    def condition(self, family: Family) -> Observation:
        numbers("blocks", self.blocks, (data_width(family),))
        if isinstance(family, Poisson | Gamma):
            return observe_totals(family, self.blocks, self.totals, "totals")
        if not isinstance(family, Finite | Gaussian | FullGaussian):
            unsupported(self, family, "a Finite, Gaussian, FullGaussian, Poisson or Gamma family")
        return observe_linear(family, np.eye(self.totals.shape[1])[:, self.blocks], self.totals)
