"""What the loop, acceleration and `fit` ask of a model for real data."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from emverify.loop import Method
from emverify.numerics import Array

Params = dict[str, Array]


class Model(Protocol):
    kinds: Mapping[str, str]
    """For each block: "real", "positive", "probability", "simplex" (last axis) or "spd" (last two axes)."""
    shapes: Mapping[str, tuple[int, ...]]
    fixed: frozenset[str]
    """Blocks that are held at their starting values."""
    count: float
    """The number of observations, by weight."""

    def begin(self, start: Any, /) -> tuple[Method, Params]:
        """Plain EM, and `start` checked and copied. The method's evaluation is `expect`'s statistics."""

    def expect(self, params: Params) -> tuple[float, Any]:
        """One pass over the data: the log-likelihood (not finite outside the domain) and the statistics."""

    def maximise(self, params: Params, statistics: Any) -> Params:
        """The exact M step, within the variance floor and with the held blocks unmoved."""

    def score(self, params: Params, statistics: Any) -> Params:
        """The log-likelihood's gradient in the raw entries of each block, with no further pass.

        That of a symmetric matrix is symmetric. At a probability or a rate of exactly zero it counts only
        the rows that are possible there, as EM does.
        """

    def distance(self, old: Params, new: Params) -> float:
        """The largest change of a parameter, in units that do not depend on those of the data."""

    def project(self, params: Params) -> Params:
        """`params` with every variance raised to the floor, if there is one."""

    def random_start(self, rng: np.random.Generator) -> Params: ...

    def collapse(self, params: Params) -> str | None:
        """Which component has collapsed at `params`, in words, or None."""
