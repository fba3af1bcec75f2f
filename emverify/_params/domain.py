"""Where the parameters may lie: their kinds, held entries and floors, refined by what the step returns."""

import copy
import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from emverify._core.numerics import EPS, Array, Indices
from emverify._params.inference import Piece, Siblings, infer_pieces
from emverify._params.kinds import SLACK, Mask, restored, violation
from emverify._params.layout import Layout

SINGLE = float(np.finfo(np.float32).eps)
SINGLE_SLACK = 1e-3  # relative error allowed in single precision, where long sums lose several digits
ON_EDGE = 2e-6  # a probability, or a variance over its early size, below this is probed from one side only
ROUNDINGS = 64  # units in the last place by which a computed probability or a copied value may be off
INFERENCE_POINTS = 4  # the start and the first iterates; later ones count only if they contradict a guess
OTHER_UNITS = 1e-3  # a block that shrinks by this factor in one step was started in other units


class Breach(NamedTuple):
    """Entries of the flat vector that break a rule: that of a kind, or "finite", "floor" or "projection"."""

    kind: str
    entries: Indices


class Domain:
    """The feasible set, on the flat vectors of `layout`.

    `pieces` cuts the vector into parts of one kind each, and `inner` is their layout. The masks `real`,
    `probabilities`, `scalar_probabilities` (those in no simplex) and `scales` (entries that may be variances)
    and the stacks in `matrices` follow from them. `projection` maps a vector onto any further constraint.
    """

    def __init__(
        self,
        layout: Layout,
        start: Array,
        fixed: Mask,
        *,
        floors: Mapping[str, float] | None = None,
        siblings: Siblings = (),
        projection: Callable[[Array], Array] | None = None,
    ) -> None:
        self.layout = layout
        self.fixed = fixed
        self.siblings = siblings
        self.floors = floors or {}
        self.projection = projection
        self.within_kinds = False
        """Whether the projection only adds to the kinds, and does not describe the whole set."""
        self.eps = EPS
        """The precision in which the code seems to keep its parameters."""
        self.seen = [start]
        self.size = np.abs(start)
        """Each entry's magnitude early in the run, against which it may later be called tiny."""
        self.infer()

    @property
    def slack(self) -> float:
        """The relative error allowed in a sum or in symmetry."""
        return SLACK if self.eps == EPS else SINGLE_SLACK

    def infer(self, *, varying: bool = True) -> None:
        """Cut the vector into pieces again, from the points seen. See `infer_pieces` for `varying`."""
        self._cut(infer_pieces(self.layout, np.array(self.seen), self.slack, self.siblings, varying=varying))

    def relaxed(self) -> "Domain":
        """A copy in which inferred bounds are dropped, since a mean may be small and positive by chance."""
        relaxed = copy.copy(self)
        relaxed._cut(
            [
                piece._replace(kind="real")
                if piece.guessed and piece.kind in ("positive", "probability")
                else piece
                for piece in self.pieces
            ]
        )
        return relaxed

    def _cut(self, pieces: list[Piece]) -> None:
        layout = self.layout
        self.pieces = pieces
        self.order = np.concatenate([piece.entries for piece in self.pieces], axis=None)
        shapes = {str(i): piece.entries for i, piece in enumerate(self.pieces)}
        self.inner = Layout(shapes, {str(i): piece.kind for i, piece in enumerate(self.pieces)}, name=None)
        self.real = self._mask("real")
        self.probabilities = self._mask("probability", "simplex")
        self.scalar_probabilities = self._mask("probability")
        self.scales = self._mask("positive") | (self.scalar_probabilities & layout.mask(names=layout.guessed))
        self.matrices = [p.entries.reshape(-1, *p.entries.shape[-2:]) for p in self.pieces if p.kind == "spd"]

    def _mask(self, *kinds: str) -> Mask:
        mask = np.empty(self.layout.size, dtype=bool)
        mask[self.order] = self.inner.mask(*kinds)
        return mask

    def outer(self, inner: Array) -> Array:
        """Flat vectors in the pieces' order, put back in the user's."""
        vector = np.empty_like(inner)
        vector[..., self.order] = inner
        return vector

    def confirm_sums(self) -> None:
        """Sums that have held over a whole run are no coincidence, so require them from now on."""
        self.pieces = [p._replace(guessed=False) if p.kind == "simplex" else p for p in self.pieces]

    def calibrate(self, first: Array) -> None:
        """Take sizes from the first step too: the start alone may be in the wrong units."""
        for place in self.layout.places.values():
            old, new = self.size[place], np.abs(first[place])
            rescaled = 0 < new.max(initial=0) < OTHER_UNITS * old.max(initial=0)
            self.size[place] = new if rescaled else np.maximum(old, new)

    def admit(self, x: Array, possible: bool = True) -> Breach | None:
        """Learn from an output of the step, and return the rule that it breaks, if any.

        An inferred rule gives way instead, provided that `x` is `possible`: its likelihood is finite.
        """
        if not np.isfinite(x).all():
            return Breach("finite", np.array(np.argmin(np.isfinite(x))))
        exact = self.restore(x, floors=False)
        contradicted = False
        for kind, entries, guessed in self.pieces:
            if violation(kind, exact[entries], zeros=True):
                if not (guessed and possible) or self._collapsed_across_edge(kind, x, entries):
                    return Breach(kind, entries)
                contradicted = True
        if contradicted or (len(self.seen) < INFERENCE_POINTS and not self._has_infinite_precision(x)):
            self.seen.append(x)
            self.infer()
        return (self._below_floor(x) if self.floors else None) or self.off_the_set(x)

    def restrict(self, projection: Callable[[Array], Array] | None) -> None:
        """Add a constraint to those of the kinds. `projection` gives NaN where it fails."""
        self.projection, self.within_kinds = projection, projection is not None

    def projected(self, x: Array) -> Array:
        """`x` on the set of any constraint that `restrict` added."""
        return self.projection(x) if self.projection and self.within_kinds and np.isfinite(x).all() else x

    def off_the_set(self, x: Array) -> Breach | None:
        if not self.within_kinds:
            return None
        moves = np.abs(self.projected(x) - x) / self.magnitudes(x)
        return None if moves.max() <= self.slack else Breach("projection", np.array(np.argmax(moves)))

    def _below_floor(self, x: Array) -> Breach | None:
        raised = self.restore(x) - self.restore(x, floors=False)
        for name, entries in self.layout.entries().items():
            if name in self.floors and np.abs(raised[entries]).max() > self.slack * np.abs(x[entries]).max():
                return Breach("floor", entries)
        return None

    def _collapsed_across_edge(self, kind: str, x: Array, entries: Indices) -> bool:
        """Whether a variance is zero to rounding, and these entries are no further out than that explains."""
        resolution = math.sqrt(self.eps)
        if kind == "spd" and self._has_infinite_precision(x):
            return True
        if self.least_variance(x) > resolution:
            return False
        if kind in ("spd", "simplex"):
            return True
        block = x[entries]
        return bool(
            (block >= -resolution * self.size[entries]).all() and (kind == "positive" or block.max() <= 1)
        )

    def _has_infinite_precision(self, x: Array) -> bool:
        """Whether a matrix is the inverse of a collapsed one, so that rounding decides its other axes."""
        for _, values, _ in self.spectra(x):
            largest = np.abs(values).max(axis=1)
            if (largest * math.sqrt(self.eps) > np.maximum(np.abs(values).min(axis=1), 1)).any():
                return True
        return False

    def restore(self, x: Array, *, floors: bool = True) -> Array:
        """A copy of `x` raised to its floors, with sums and symmetry exact if only rounding spoils them."""
        x = x.copy()
        for kind, entries, _ in self.pieces:
            if kind not in ("real", "positive"):
                tolerance = ROUNDINGS * self.eps if kind == "probability" else self.slack
                x[entries] = restored(kind, x[entries], tolerance)
        return self.floored(x) if floors else x

    def floored(self, x: Array) -> Array:
        """`x`, raised in place to its floors. That of a matrix bounds its eigenvalues."""
        for name, floor in self.floors.items():
            block = self.layout.split(x)[name]
            if self.layout.kinds[name] != "spd":
                np.maximum(block, floor, out=block)
            elif np.isfinite(block).all():
                values, vectors = np.linalg.eigh(block)
                block += (vectors * np.maximum(floor - values, 0)[..., None, :]) @ vectors.mT
        return x

    def spectra(self, x: Array) -> list[tuple[Indices, Array, Array]]:
        """For each stack of matrices: its entries, eigenvalues and axes, in units of its early size."""
        found = []
        for entries in self.matrices:
            entries = entries[np.isfinite(x[entries]).all(axis=(1, 2))]
            deviations = np.sqrt(self.size[entries].diagonal(axis1=1, axis2=2))[:, :, None]
            values, vectors = np.linalg.eigh(x[entries] / deviations / deviations.mT)
            found.append((entries, values, deviations * vectors))
        return found

    def relative_variances(self, x: Array) -> Array:
        """Every entry or eigenvalue that may be a variance, over its early size."""
        chosen = self.scales & (self.size > 0) & np.isfinite(x)
        parts = [x[chosen] / self.size[chosen], *(values for _, values, _ in self.spectra(x))]
        return np.concatenate(parts, axis=None)

    def least_variance(self, x: Array) -> float:
        return float(np.abs(self.relative_variances(x)).min(initial=math.inf))

    def margins(self, x: Array) -> Array:
        """For each probability, its distance from the edge. Other entries have infinity."""
        distances = np.where(self.scalar_probabilities, np.minimum(x, 1 - x), x)
        return np.where(self.probabilities, distances, np.inf)

    def on_edge(self, x: Array) -> Mask:
        return (self.margins(x) <= ON_EDGE) | (self.scales & (x <= ON_EDGE * self.size))

    def inside(self, x: Array) -> Array:
        """`x` with the probabilities that have just reached 0 or 1 kept off it, to avoid 0·log 0."""
        margins = self.margins(x)
        reached = (margins <= 0) & (margins > -ROUNDINGS * self.eps) & (self.margins(self.seen[0]) > 0)
        return np.where(reached, np.where(x > 0.5, 1 - 2 * self.eps, self.eps**4), x)

    def structural_zeros(self) -> Mask:
        """Probabilities and rates that are on the edge from the start and stay there: part of the model."""
        start = self.seen[0]
        constant = (np.array(self.seen) == start).all(axis=0)
        return constant & ((self.margins(start) == 0) | (self.scales & (start == 0)))

    def magnitudes(self, x: Array) -> Array:
        """For each entry, a length that counts as large: its own size, or its block's median if larger."""
        sizes = np.maximum(np.abs(x), self.size)
        for place in self.layout.places.values():
            if count := sizes[place].size:
                ordered = np.sort(sizes[place])  # a tenth of the cost of `np.median` on a small block
                sizes[place] = np.maximum(sizes[place], (ordered[count // 2] + ordered[(count - 1) // 2]) / 2)
        return np.where(sizes > 0, sizes, 1)
