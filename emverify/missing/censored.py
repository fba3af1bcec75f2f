"""A scalar variable that is sometimes known only to lie beyond a limit."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from emverify._core.limits import check_bounded
from emverify._core.numerics import Array
from emverify._core.validation import check_choice, require, set_frozen
from emverify.families import Family, FullGaussian, Gamma, Gaussian
from emverify.families.family import Derived
from emverify.missing.asymptotics import Asymptotics
from emverify.missing.linear import data_width
from emverify.missing.observation import Observation, unsupported
from emverify.missing.slices import given_slices, require_near_zero
from emverify.missing.sums import Hidden
from emverify.missing.tails import GammaTail, NormalTail
from emverify.smooth import Smooth, Sum


@dataclass(frozen=True, eq=False)
class Censored:
    """Draw i is `values[i]`, or if `censored[i]` lies above it (`side="right"`) or below it ("left").

    It fits a `Gaussian`, `FullGaussian` or `Gamma` family of one variable.
    """

    values: Array
    censored: Any
    side: Literal["right", "left"] = "right"

    def __post_init__(self) -> None:
        values = check_bounded("values", self.values, (None,))
        flags = check_bounded("censored", self.censored, values.shape)
        require("censored", flags, (flags == 0) | (flags == 1), "must be true or false")
        check_choice("side", self.side, ("right", "left"))
        set_frozen(self, values=values, censored=flags == 1)

    def condition(self, family: Family) -> Observation:
        if not isinstance(family, Gaussian | FullGaussian | Gamma) or data_width(family) != 1:
            unsupported(self, family, "a Gaussian, FullGaussian or Gamma family of one variable")
        if isinstance(family, Gamma):
            uninformative = (self.values == 0) & self.censored & (self.side == "right")
            rule = "must be positive, or zero and censored on the right"
            require("values", self.values, (self.values > 0) | uninformative, rule)
        else:
            require_near_zero(family, np.eye(1), self.values[:, None], "values")
        exact, limits = self.values[~self.censored], self.values[self.censored]
        parts: list[tuple[float, Smooth]] = []
        if len(exact):
            seen = (
                Hidden(exact[:, None]).condition(family).conditional
                if isinstance(family, Gamma)
                else given_slices(family, np.eye(1), exact[:, None], "values")
            )
            parts.append((len(exact) / len(self.values), seen))
        if len(limits):
            sign = 1 if self.side == "right" else -1
            tail = (
                GammaTail(family, limits, sign)
                if isinstance(family, Gamma)
                else NormalTail(family, limits, sign)
            )
            parts.append((len(limits) / len(self.values), tail))
        span = np.eye(family.dimension)[:, : family.dimension if len(limits) else 0]
        conditional = Derived(Sum(parts).simplified(), family.interior, span)
        asymptotics = partial(self._asymptotics, family)
        return Observation(family, conditional, float(len(self.values)), asymptotics=asymptotics)

    def _asymptotics(self, family: Gaussian | FullGaussian | Gamma) -> list[Asymptotics]:
        """If every value is censored, moving the whole distribution past the limits always gains."""
        n, axes = family.dimension, np.eye(family.dimension)
        is_complete, sign = isinstance(family, Gaussian), 1 if self.side == "right" else -1
        # A gamma variable grows as θ goes to the edge at 0, and a centred normal one has no mean to move.
        is_movable = sign < 0 if isinstance(family, Gamma) else is_complete or n == 2
        if not (self.censored.all() and is_movable):
            return [Asymptotics.of(n, level=axes, is_complete=is_complete)]
        return [Asymptotics.of(n, level=axes[1:], rising=sign * axes[:1], is_complete=is_complete)]
