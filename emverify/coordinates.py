"""Parameters as named blocks of known kinds: checking, flattening and local charts."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from emverify.numerics import Array
from emverify.validation import numbers

KINDS = ("real", "positive", "probability", "simplex", "spd")
SOLE = "params"  # the name of the block when the parameters are one array
SLACK = 1e-6  # sums and symmetry are asked to hold to single precision only

Kinds = Mapping[str, str] | str | None


def violation(kind: str, block: Array) -> str | None:
    """The rule of `kind` that `block` breaks, or None. Probabilities may be zero; variances may not."""
    if not np.isfinite(block).all():
        return "must be finite"
    if kind == "positive" and not (block > 0).all():
        return "must be positive"
    if kind in ("probability", "simplex") and not ((block >= 0) & (block <= 1 + SLACK)).all():
        return "must lie between 0 and 1"
    if kind == "simplex" and (block.ndim == 0 or (np.abs(block.sum(axis=-1) - 1) > SLACK).any()):
        return "must sum to one along its last axis"
    if kind == "spd":
        if block.ndim < 2 or block.shape[-1] != block.shape[-2]:
            return "must be square in its last two axes"
        try:
            np.linalg.cholesky(block)
        except np.linalg.LinAlgError:
            return "must be positive definite"
        spread = np.sqrt(block.diagonal(axis1=-2, axis2=-1))
        if (np.abs(block - block.mT) > SLACK * spread[..., None] * spread[..., None, :]).any():
            return "must be symmetric"
    return None


def blocks(params: Any) -> Mapping[str, Any]:
    """The parameters by name, whether they are a dict or one array."""
    return params if isinstance(params, Mapping) else {SOLE: params}


def guess_kinds(*points: Any) -> dict[str, str]:
    """For each block, the narrowest kind that holds at all the points. More points make a better guess."""
    guess = {}
    for name in blocks(points[0]):
        values = np.array([blocks(point)[name] for point in points], dtype=float)
        order = ["probability", "positive"]
        if values.ndim > 1 and values.shape[-1] > 1:
            # An identity matrix is both, and is far more often a covariance than a transition matrix.
            order = ["simplex", "spd", *order] if values.all() else ["spd", "simplex", *order]
        guess[name] = next((k for k in order if not any(violation(k, v) for v in values)), "real")
        # A square block of means that are far from the origin is nearly symmetric too, and may be definite.
        if guess[name] == "spd":
            skew = np.abs(values - values.mT).max(axis=(-1, -2))
            guess[name] = "real" if (skew > np.linalg.eigvalsh(values)[..., 0] / 1e3).any() else "spd"
    return guess


def _checked(params: Any, kinds: Mapping[str, str], name: str) -> dict[str, Array]:
    arrays = {}
    for key, value in blocks(params).items():
        label = f"{name}[{key!r}]" if isinstance(params, Mapping) else name
        shape = (value if isinstance(value, np.ndarray) else np.asarray(value, dtype=object)).shape
        arrays[key] = numbers(label, value, shape)
    if not sum(array.size for array in arrays.values()):
        raise ValueError(f"{name} must hold at least one number")
    for key, kind in kinds.items():
        if key not in arrays:
            raise ValueError(f"kinds names {key!r}, but the blocks of {name} are {list(arrays)}")
        if kind not in KINDS:
            raise ValueError(f"kinds[{key!r}] must be one of {', '.join(KINDS)}, but it is {kind!r}")
        if broken := violation(kind, arrays[key]):
            raise ValueError(f"{name}[{key!r}] is declared {kind}, so it {broken}")
    return arrays


class Layout:
    """The names, shapes and kinds of the blocks, and their places in one flat vector.

    Blocks that `kinds` leaves out are guessed from `params`, and listed in `guessed`. Errors call the
    parameters `name`; None skips the checks, for arrays that are known to be good.
    """

    def __init__(self, params: Any, kinds: Kinds = None, *, name: str | None = "params") -> None:
        self.named = isinstance(params, Mapping)
        given = dict.fromkeys(blocks(params), kinds) if isinstance(kinds, str) else dict(kinds or {})
        arrays = blocks(params) if name is None else _checked(params, given, name)
        self.guessed = [key for key in arrays if key not in given]
        self.kinds = guess_kinds({key: arrays[key] for key in self.guessed}) | given
        self.shapes = {key: array.shape for key, array in arrays.items()}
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

    def mask(self, *kinds: str, names: Collection[str] = ()) -> Any:
        """Which entries of the flat vector belong to blocks of these kinds or with these names."""
        chosen = np.zeros(self.size, dtype=bool)
        for name, place in self.places.items():
            chosen[place] = self.kinds[name] in kinds or name in names
        return chosen

    def violation(self, params: Any) -> str | None:
        """The first block that is not feasible and why, in words, or None."""
        for name, block in blocks(params).items():
            if broken := violation(self.kinds[name], block):
                return f"{name} {broken}"
        return None

    def widen(self, *points: Any) -> None:
        """Guess again, from more points, the kinds that were not declared."""
        self.kinds |= guess_kinds(*({name: blocks(p)[name] for name in self.guessed} for p in points))

    def label(self, entry: int) -> str:
        """The name of an entry of the flat vector, such as means[0, 1]."""
        name = next(name for name, place in self.places.items() if entry < place.stop)
        index = [int(i) for i in np.unravel_index(entry - self.places[name].start, self.shapes[name])]
        return f"{name}{index or ''}"


class _Entries:
    """Each free entry moves alone: by addition, by a factor, or on the logit scale."""

    def __init__(self, kind: str, centre: Array, held: Any) -> None:
        self.kind, self.centre = kind, centre.ravel()
        slope = {"positive": self.centre, "probability": self.centre * (1 - self.centre)}
        slopes = slope.get(kind, np.ones(centre.size))
        self.entries = np.flatnonzero(~held.ravel() & (slopes > 0))
        self.slopes = slopes[self.entries]

    def point(self, u: Array) -> Array:
        moved, old = self.centre.copy(), self.centre[self.entries]
        if self.kind == "real":
            moved[self.entries] = old + u
        else:
            grown = old * np.exp(u)
            moved[self.entries] = grown if self.kind == "positive" else grown / (1 - old + grown)
        return moved

    def push(self, u: Array) -> Array:
        change = np.zeros((len(u), self.centre.size))
        change[:, self.entries] = u * self.slopes
        return change

    def resolve(self, change: Array) -> Array:
        return change[:, self.entries] / self.slopes


class _Simplex:
    """All but the largest entry of a row move by a factor, and the free entries keep their sum."""

    def __init__(self, kind: str, centre: Array, held: Any) -> None:
        rows = centre.reshape(-1, centre.shape[-1])
        self.centre = rows / rows.sum(axis=1, keepdims=True)
        self.free = np.where(held.reshape(rows.shape), 0, self.centre)
        self.mass = self.free.sum(axis=1, keepdims=True)
        self.shares = self.free / np.where(self.mass > 0, self.mass, 1)
        self.pivots = self.free.argmax(axis=1) + np.arange(len(rows)) * rows.shape[1]
        self.entries = np.setdiff1d(np.flatnonzero(self.free), self.pivots)

    def _spread(self, u: Array) -> Array:
        full = np.zeros((len(u), self.centre.size))
        full[:, self.entries] = u
        return full.reshape(len(u), *self.centre.shape)

    def point(self, u: Array) -> Array:
        grown = self.free * np.exp(self._spread(u[None])[0])
        grown *= self.mass / np.where(self.mass > 0, grown.sum(axis=1, keepdims=True), 1)
        return np.where(self.free > 0, grown, self.centre).ravel()

    def push(self, u: Array) -> Array:
        full = self._spread(u)
        full -= (full * self.shares).sum(axis=-1, keepdims=True)
        return (full * self.free).reshape(len(u), self.centre.size)

    def resolve(self, change: Array) -> Array:
        pivots, centre = self.pivots[self.entries // self.centre.shape[1]], self.centre.ravel()
        return change[:, self.entries] / centre[self.entries] - change[:, pivots] / centre[pivots]


class _Definite:
    """A matrix L L' moves to L expm(S) L', with S symmetric. One held entry holds its whole matrix."""

    def __init__(self, kind: str, centre: Array, held: Any) -> None:
        stack = centre.reshape(-1, *centre.shape[-2:])
        self.centre = (stack + stack.mT) / 2
        self.roots = np.linalg.cholesky(self.centre)
        self.moving = ~held.reshape(stack.shape).any(axis=(1, 2), keepdims=True)
        self.entries = np.flatnonzero(self.moving & np.tri(stack.shape[1], dtype=bool))

    def _spread(self, u: Array) -> Array:
        lower = np.zeros((len(u), self.centre.size))
        lower[:, self.entries] = u
        lower = lower.reshape(len(u), *self.centre.shape)
        return lower + np.tril(lower, -1).mT

    def point(self, u: Array) -> Array:
        values, vectors = np.linalg.eigh(self._spread(u[None])[0])
        axes = self.roots @ vectors
        change = (axes * np.expm1(values)[:, None, :]) @ axes.mT
        return (self.centre + (change + change.mT) / 2).ravel()

    def push(self, u: Array) -> Array:
        return (self.roots @ self._spread(u) @ self.roots.mT).reshape(len(u), self.centre.size)

    def resolve(self, change: Array) -> Array:
        inverse = np.linalg.inv(self.roots)
        whitened = inverse @ change.reshape(len(change), *self.centre.shape) @ inverse.mT
        return whitened.reshape(len(change), self.centre.size)[:, self.entries]


class Chart:
    """Free coordinates around a feasible point, in which every probe is feasible too.

    `held` marks entries of the flat vector that must not move. Probabilities of zero are always held.
    """

    def __init__(self, layout: Layout, centre: Any, held: Any = None) -> None:
        self.layout = layout
        still = layout.split(np.zeros(layout.size, dtype=bool) if held is None else held)
        self._parts: list[tuple[Any, slice, slice]] = []
        self.size = 0
        for name, block in layout.split(layout.flatten(centre)).items():
            kind = layout.kinds[name]
            part: Any = {"simplex": _Simplex, "spd": _Definite}.get(kind, _Entries)(kind, block, still[name])
            self._parts.append((part, layout.places[name], slice(self.size, self.size + len(part.entries))))
            self.size += len(part.entries)
        self.entries = np.concatenate([part.entries + place.start for part, place, _ in self._parts])
        """For each coordinate, the entry of the flat vector that it chiefly moves."""

    def point(self, u: Array) -> Any:
        """The parameters at coordinates `u`. Zero is the centre, with its sums and symmetry made exact."""
        return self.layout.unflatten(np.concatenate([part.point(u[own]) for part, _, own in self._parts]))

    def push(self, u: Array) -> Array:
        """For each row of coordinates, the change of the flat vector, to first order."""
        return np.hstack([part.push(u[:, own]) for part, _, own in self._parts])

    def resolve(self, changes: Array) -> Array:
        """The inverse of `push`: for each row of small flat changes, its coordinates."""
        return np.hstack([part.resolve(changes[:, place]) for part, place, _ in self._parts])

    @cached_property
    def tangents(self) -> Array:
        """One row for each coordinate. `tangents @ gradient` turns a flat gradient into the chart's."""
        return self.push(np.eye(self.size))
