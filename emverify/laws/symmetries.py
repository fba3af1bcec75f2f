"""Changes of the data or the labels that must change nothing else."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from emverify.coordinates import SOLE, blocks
from emverify.laws.domain import SINGLE
from emverify.numerics import EPS

Key = str | int | None
"""Where an array is in `data`: a key of a dict, a place in a tuple, or None for `data` itself."""


def _same(params: Any) -> Any:
    return params


class Twin(NamedTuple):
    """The same problem in another form."""

    data: Any
    there: Callable[[Any], Any] = _same
    """From parameters of the original to those of the twin."""
    back: Callable[[Any], Any] = _same
    copies: int = 1
    """How many times the twin holds each row."""
    original: Any = None
    """The data to compare with, if the symmetry had to change them too."""


@dataclass(frozen=True)
class Symmetry:
    name: str
    transform: Callable[[Any, np.random.Generator], Twin]
    """From the data and a random generator."""
    hint: str = ""
    """What a failure usually means."""


def _part(data: Any, key: Key) -> Any:
    try:
        return np.asarray(data if key is None else data[key])
    except (KeyError, IndexError, TypeError):
        raise ValueError(f"symmetries name the part {key!r} of the data, which has no such part") from None


def _replaced(data: Any, changes: Mapping[Key, Any]) -> Any:
    if None in changes:
        return changes[None]
    if isinstance(data, Mapping):
        return {**data, **changes}
    return getattr(data, "_make", type(data))(changes.get(i, part) for i, part in enumerate(data))


def _rows(data: Any, keys: tuple[Key, ...]) -> dict[Key, Any]:
    """The arrays with one entry for each row: those named, or else all that are as long as the longest."""
    if keys or not isinstance(data, Mapping | tuple | list):
        return {key: _part(data, key) for key in keys or (None,)}
    parts = data.items() if isinstance(data, Mapping) else enumerate(data)
    arrays = {key: part for key, part in parts if isinstance(part, np.ndarray) and part.ndim}
    if not arrays:
        raise ValueError("symmetries need data that are an array, or a tuple or dict that holds arrays")
    return {key: part for key, part in arrays.items() if len(part) == max(map(len, arrays.values()))}


def _taken(data: Any, keys: tuple[Key, ...], choose: Callable[[int], Any]) -> Any:
    rows = _rows(data, keys)
    chosen = choose(len(next(iter(rows.values()))))
    return _replaced(data, {key: part[chosen] for key, part in rows.items()})


def _mapped(changes: Mapping[str, Callable[[Any], Any]]) -> Callable[[Any], Any]:
    def apply(params: Any) -> Any:
        named = dict(blocks(params))
        for name in changes.keys() - named.keys():
            raise ValueError(f"symmetries name {name!r}, but the blocks of start are {list(named)}")
        named |= {name: change(named[name]) for name, change in changes.items()}
        return named if isinstance(params, Mapping) else named[SOLE]

    return apply


def row_order(*keys: Key) -> Symmetry:
    """The rows are independent, so their order is nothing. `keys` name the arrays of rows, if need be."""
    hint = "A loop that ends early, or state that passes from one row to the next, does this."
    return Symmetry("row order", lambda data, rng: Twin(_taken(data, keys, rng.permutation)), hint)


def duplication(*keys: Key) -> Symmetry:
    """Every row twice gives the same step."""

    def transform(data: Any, rng: np.random.Generator) -> Twin:
        return Twin(_taken(data, keys, lambda count: np.tile(np.arange(count), 2)), copies=2)

    return Symmetry("duplication", transform, "A prior, or a denominator of n − 1, does this.")


def weights_as_repeats(weights: Key, *keys: Key) -> Symmetry:
    """A row of weight 3 is three rows of weight 1. `weights` is where the weights are in the data."""

    def transform(data: Any, rng: np.random.Generator) -> Twin:
        given = _part(data, weights)
        counts = rng.integers(1, 4, len(given))
        repeated = _taken(data, keys, lambda count: np.repeat(np.arange(count), counts))
        plain = _replaced(repeated, {weights: np.ones(counts.sum(), given.dtype)})
        return Twin(plain, original=_replaced(data, {weights: counts.astype(given.dtype)}))

    return Symmetry("weights as repeats", transform, "Some sum leaves the weights out, or uses them twice.")


def labels(**axes: int | tuple[int, ...]) -> Symmetry:
    """The components can be renamed. For each block, the axis or axes that run over them."""

    def turned(by: int) -> Callable[[Any], Any]:
        return _mapped({name: lambda b, axis=axis: np.roll(b, by, axis) for name, axis in axes.items()})

    hint = "An index that is fixed or off by one does this."
    return Symmetry("labels", lambda data, rng: Twin(data, turned(1), turned(-1)), hint)


def units(key: Key = None, /, **powers: float) -> Symmetry:
    """The data at `key` can be in other units. For each block, its power of them: means=1, covariances=2."""

    def scaled(factor: float) -> Callable[[Any], Any]:
        return _mapped({name: lambda b, power=power: b * factor**power for name, power in powers.items()})

    def transform(data: Any, rng: np.random.Generator) -> Twin:
        factor = 2.0 ** int(rng.choice([-14, -10, 10]))  # a power of two adds no rounding
        return Twin(_replaced(data, {key: _part(data, key) * factor}), scaled(factor), scaled(1 / factor))

    return Symmetry("units", transform, "A ridge, a floor or another absolute constant does this.")


def origin(key: Key = None, /, *, locations: Collection[str]) -> Symmetry:
    """The data at `key` can be far from zero, and only the blocks in `locations` move with them."""

    def moved(by: float) -> Callable[[Any], Any]:
        return _mapped(
            dict.fromkeys([locations] if isinstance(locations, str) else locations, lambda b: b + by)
        )

    def transform(data: Any, rng: np.random.Generator) -> Twin:
        x = _part(data, key)
        # Far enough that squares lose most of their digits, while differences keep over half of theirs.
        reach = (SINGLE if x.dtype == np.float32 else EPS) ** -0.42
        shift = 2.0 ** math.floor(math.log2(reach * (np.nanstd(x, axis=0).min() or 1)))
        far = x + shift
        return Twin(
            _replaced(data, {key: far}), moved(shift), moved(-shift), 1, _replaced(data, {key: far - shift})
        )

    return Symmetry("origin", transform, "Cancellation in E[x²] − E[x]² does this: centre before squaring.")
