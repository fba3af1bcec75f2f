"""Tie rules. A rule takes the tied minimisers of a step and the current point, and returns one of them."""

import math
from collections.abc import Callable, Sequence

from emverify.numerics import Array

TieRule = Callable[[Sequence[Array], Array], Array]


def nearest(tied: Sequence[Array], current: Array) -> Array:
    """The default, under which a run stays put when it can."""
    return min(tied, key=lambda point: math.dist(point, current))


def farthest(tied: Sequence[Array], current: Array) -> Array:
    """The adversary's choice, which makes a run oscillate when it can."""
    return max(tied, key=lambda point: math.dist(point, current))


def greatest(tied: Sequence[Array], current: Array) -> Array:
    """The greatest in the last coordinate, then in the one before: it ignores the current point."""
    return max(tied, key=lambda point: point[::-1].tolist())
