"""Parameters as named blocks of known kinds: checking and flattening."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from emverify._core.errors import InputError
from emverify._core.numerics import Array, Indices
from emverify._core.validation import as_float_array, check_array, check_choice, check_type
from emverify._params.kinds import KINDS, Kinds, Mask, narrowest_kind, violation

SOLE = "params"  # the name of the block when the parameters are one array


def blocks(params: Any) -> Mapping[str, Any]:
    """The parameters by name, whether they are a dict or one array."""
    return params if isinstance(params, Mapping) else {SOLE: params}


def guess_kinds(*points: Any) -> dict[str, str]:
    """For each block, the narrowest kind that holds at all the points. More points make a better guess."""
    return {
        name: narrowest_kind(np.array([blocks(point)[name] for point in points], dtype=float))
        for name in blocks(points[0])
    }


def _checked(params: Any, kinds: Mapping[str, str], name: str) -> dict[str, Array]:
    arrays = {}
    for key, value in blocks(params).items():
        label = f"{name}[{key!r}]" if isinstance(params, Mapping) else name
        array = as_float_array(label, value)
        arrays[key] = check_array(label, array, array.shape)
    if not sum(array.size for array in arrays.values()):
        raise InputError("must hold at least one number", name)
    for key, kind in kinds.items():
        if key not in arrays:
            raise ValueError(f"kinds names {key!r}, but the blocks of {name} are {list(arrays)}")
        if broken := violation(check_choice(f"kinds[{key!r}]", kind, KINDS), arrays[key], zeros=True):
            raise ValueError(f"{name}[{key!r}] is declared {kind}, so it {broken}")
    return arrays


class Layout:
    """The names, shapes and kinds of the blocks, and their places in one flat vector.

    Blocks that `kinds` leaves out are guessed from `params`, and listed in `guessed`. Errors call the
    parameters `name`; None skips the checks, for arrays that are known to be good.
    """

    def __init__(self, params: Any, kinds: Kinds = None, *, name: str | None = "params") -> None:
        self.named = isinstance(params, Mapping)
        check_type(
            "kinds", kinds, Mapping | str | None, "one kind, or a dict from the blocks' names to kinds"
        )
        given = dict.fromkeys(blocks(params), kinds) if isinstance(kinds, str) else dict(kinds or {})
        arrays = blocks(params) if name is None else _checked(params, given, name)
        self.guessed = [key for key in arrays if key not in given]
        self.kinds = guess_kinds({key: arrays[key] for key in self.guessed}) | given
        self.shapes = {key: array.shape for key, array in arrays.items()}
        self.written_index: Callable[[list[int]], list[int]] = list
        """How the user writes the index of an entry, which in R counts from one."""
        self.places, self.size = {}, 0
        for key, array in arrays.items():
            self.places[key] = slice(self.size, self.size + array.size)
            self.size += array.size

    def flatten(self, params: Any) -> Array:
        named = params if self.named else {SOLE: params}
        return np.concatenate([named[name] for name in self.shapes], axis=None, dtype=float)

    def split(self, vector: Any) -> dict[str, Any]:
        """Views of the blocks of a flat vector."""
        return {name: vector[self.places[name]].reshape(shape) for name, shape in self.shapes.items()}

    def unflatten(self, vector: Array) -> Any:
        """Parameters in the form they were given, sharing memory with `vector`."""
        named = self.split(vector)
        return named if self.named else named[SOLE]

    def mask(self, *kinds: str, names: Collection[str] = ()) -> Mask:
        """Which entries of the flat vector belong to blocks of these kinds or with these names."""
        chosen = np.zeros(self.size, dtype=bool)
        for name, place in self.places.items():
            chosen[place] = self.kinds[name] in kinds or name in names
        return chosen

    def violation(self, params: Any) -> str | None:
        """The first block that is not feasible and why, in words, or None."""
        for name, block in blocks(params).items():
            if broken := violation(self.kinds[name], block, zeros=name in self.guessed):
                return f"{name} {broken}"
        return None

    def entries(self) -> dict[str, Indices]:
        """For each block, the positions of its entries in the flat vector, in the block's shape."""
        return self.split(np.arange(self.size))

    def block_of(self, entry: int) -> str:
        return next(name for name, place in self.places.items() if entry < place.stop)

    def label(self, entry: int) -> str:
        """The name of an entry of the flat vector, such as means[0, 1]."""
        name = self.block_of(entry)
        index = [int(i) for i in np.unravel_index(entry - self.places[name].start, self.shapes[name])]
        return f"{name}{self.written_index(index) or ''}"
