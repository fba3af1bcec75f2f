"""Stretches of a run as geometry: how far they go, whether they turn back, and which way they point."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from emverify._core.numerics import EPS, Array
from emverify._params import Layout, blocks
from emverify._probing.noise import DETECTABLE
from emverify._solver.loop import OVERFLOWING, Run
from emverify.diagnosis.decay import Decay, decay
from emverify.diagnosis.result import Stretch

UNDAMPED = 0.9  # the last steps over those before, above which they are not shrinking
JITTER = 1e-3  # a relative move below this may be an inner solver's tolerance or single precision
STRAIGHT, WINDING = 0.95, 0.5  # net displacement over distance travelled
ALIKE = 0.99  # of the largest ratio of late to earlier steps, for entries that drift together
MAX_CHORDS = 500  # into which a path is cut to count its turns
MAX_BEND = 1.0  # radians between chords; a sharper corner is a jump


def stretch(
    kind: Literal["run", "plain", "accelerated"], first: int, logliks: Array, path: Array | None
) -> Stretch:
    steps = np.arange(first, first + len(logliks), dtype=float)
    if path is None:
        return Stretch(kind, steps, logliks)
    with np.errstate(over="ignore", invalid="ignore"):
        lengths = np.linalg.norm(np.diff(path, axis=0, prepend=np.nan), axis=1)
    return Stretch(kind, steps, logliks, lengths, path)


def cut(course: Stretch, part: slice) -> Stretch:
    arrays: Any = {name: value[part] for name, value in vars(course).items() if isinstance(value, np.ndarray)}
    return replace(course, **arrays)


def joined(first: Stretch, second: Stretch) -> Stretch:
    """`second` begins with the last iterate of `first`. If `first` has no path, neither has the whole."""
    logliks = np.concatenate([first.logliks, second.logliks[1:]])
    path = None if first.path is None or second.path is None else np.vstack([first.path, second.path[1:]])
    return stretch(second.kind, int(first.steps[0]), logliks, path)


def has_real_path(run: Run) -> bool:
    return bool(run.path) and not any(map(np.iscomplexobj, blocks(run.params).values()))


def path_of(run: Run, layout: Layout) -> Array | None:
    """A row for each iterate, if the run kept them and they are real."""
    return np.array([layout.flatten(params) for params in run.path or ()]) if has_real_path(run) else None


def block_of(name: str) -> str:
    """Names that differ only in a last index, as mu1 and mu2 or means[0] and means[1], are one block."""
    return name.rstrip("0123456789[](),._ ") or name


def relative(change: Array, point: Array) -> float:
    """The largest change of an entry, against its size where that is above 1."""
    return float((np.abs(change) / np.maximum(np.abs(point), 1)).max())


class Trajectory:
    """The path of a stretch, up to where it stands still for good, or is about to overflow.

    Lengths count each entry in its `units`. `rounding` is that of an entry that was printed.
    """

    def __init__(self, course: Stretch, rounding: float, units: Array) -> None:
        assert course.path is not None
        assert course.lengths is not None
        moving = np.flatnonzero((course.lengths > 0) & (course.lengths < OVERFLOWING))
        count = int(moving[-1]) + 1 if len(moving) else 1
        self.path = course.path[:count]
        self.logliks = course.logliks[:count]
        self.units = units
        self.lengths = course.lengths[1:count]
        if units.max() > 1:
            self.lengths = np.linalg.norm(np.diff(self.path, axis=0) / units, axis=1)
        self.stride = float(np.diff(course.steps).mean()) if count > 1 else 1.0
        self.noise = max(rounding, DETECTABLE * EPS * float(np.abs(self.path[-1] / units).max()))
        self.quarter = max(count // 4, 2)
        """The number of steps that count as the end."""
        self.long = count > 2 * self.quarter

    @property
    def totals(self) -> Array:
        return np.concatenate([[0], self.lengths.cumsum()])

    def decay(self) -> Decay | None:
        return decay(self.totals, self.noise, stride=self.stride)

    @property
    def moves(self) -> Array:
        """Each step of the end, in a row."""
        return np.diff(self.path[-1 - self.quarter :], axis=0)

    @property
    def shift(self) -> Array:
        """The net move over the end."""
        return self.path[-1] - self.path[-1 - self.quarter]

    @property
    def straightness(self) -> float:
        """The net move over the end as a fraction of the distance travelled."""
        return float(np.linalg.norm(self.shift / self.units) / self.lengths[-self.quarter :].sum())

    @property
    def undamped(self) -> bool:
        """Whether the steps at the end are as long as those before."""
        last, before = self.lengths[-self.quarter :], self.lengths[-2 * self.quarter : -self.quarter]
        return bool(last.sum() > UNDAMPED * before.sum())

    @property
    def oscillates(self) -> bool:
        """Whether it goes to and fro undamped, on steps well above any jitter, and to the very end."""
        lasts = self.lengths[-2:].max() > JITTER * self.lengths[-self.quarter :].max()
        return (
            bool(lasts)
            and self.undamped
            and relative(self.moves, self.path[-1]) > JITTER
            and self.straightness < WINDING
        )

    @property
    def most_active_entry(self) -> int:
        """The entry that moves most at the end."""
        return int((np.abs(self.moves).sum(axis=0) / self.units).argmax())

    @property
    def creeping_entry(self) -> int:
        """Of the entries that creep one way at the end, the one that changes most for its size."""
        moves, sizes = self.moves, np.abs(self.path[-1]) + np.abs(self.shift)
        creeping = (moves * self.shift > 0).all(axis=0) & (np.abs(moves[-1]) > np.abs(moves[0]) / 4)
        return (
            int(np.where(creeping, np.abs(self.shift) / sizes, 0).argmax())
            if creeping.any()
            else self.most_active_entry
        )

    def drift(self) -> tuple[int, Decay | None] | None:
        """Of the entries that move one way all through the second half, that which slows least, and how.

        Each entry is compared only with itself, so neither units nor origins matter.
        """
        if not self.long:
            return None
        steps = np.diff(self.path[-1 - 2 * self.quarter :], axis=0)
        steady = (steps > 0).all(axis=0) | (steps < 0).all(axis=0)
        if not steady.any():
            return None
        earlier, later = np.abs(steps).reshape(2, self.quarter, -1).sum(axis=1)
        ratios = np.where(steady, later / np.where(steady, earlier, 1), 0)
        # An intercept comes first, and only follows the coefficient that drifts.
        entry = int(np.flatnonzero(ratios >= ALIKE * ratios.max())[-1])
        values = self.path[:, entry] * np.sign(steps[-1, entry])
        return entry, decay(values, DETECTABLE * EPS * abs(values[-1]), stride=self.stride)

    @property
    def outward(self) -> bool:
        """Whether the most active entry grows in size at each of those steps, on a straight path."""
        sizes = np.abs(self.path[-1 - self.quarter :, self.most_active_entry])
        return bool((np.diff(sizes) > 0).all()) and self.straightness > STRAIGHT

    def turns(self) -> float:
        """How often the direction of travel has gone round. Sharp corners are jumps, and do not count."""
        steps = np.diff(self.path[:: len(self.path) // MAX_CHORDS + 1], axis=0) / self.units
        sizes = np.linalg.norm(steps, axis=1)
        clear = JITTER * sizes > self.noise
        units = steps[clear] / sizes[clear, None]
        angles = 2 * np.arcsin(np.linalg.norm(np.diff(units, axis=0), axis=1).clip(0, 2) / 2)
        return float(angles[angles < MAX_BEND].sum() / (2 * np.pi))
