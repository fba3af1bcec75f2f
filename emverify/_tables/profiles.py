"""What a column's values say of it, whatever it is called.

Independent draws of a whole-numbered quantity tie by chance, in numbers that can be predicted. Identifiers
are issued: they never tie, or they tie by design.
"""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from emverify._core.numerics import Array
from emverify._tables.shapes import DECISIVE, has_tails, is_bell_shaped

SAMPLE = 2000  # rows of a long column that show whether it is whole, and how it is distributed
FEW = 10  # distinct values, as labels have
MIN_ROWS_PER_LABEL = 5  # on average, for a few values to look like labels
MIN_TREND = 4  # rows that can show a trend, or fill a range
MIN_DISTINCT = 10  # rows: among fewer, even a measurement of narrow range has no ties
NEARLY_ALL = 0.95  # a share that allows for a few duplicated or dropped rows
SPARSE = 100  # units between neighbouring values, on average, at which chance ties are rare
EVEN = 1e-3  # relative difference between steps that count as equal, for times that were rounded

Pattern = Literal["serial", "distinct", "grouped"]


@dataclass(frozen=True)
class Profile:
    whole: bool
    levels: int
    """The number of distinct values, in a sample if the column is long."""
    coded: bool
    """Few whole numbers, each of them many times."""
    minimum: float
    evenly_spaced: bool
    """Most rows differ from the one before by the same amount, as times do."""
    pattern: Pattern | None
    """How the values resemble identifiers, if they do.

    "serial": they never tie, though so many are consecutive that a measurement would have.
    "distinct": they hardly ever tie, which a measurement with a wide range may also do.
    "grouped": they tie in a way that chance does not produce.
    """

    @classmethod
    def of(cls, numbers: NDArray[Any]) -> "Profile":
        sample = numbers[:: len(numbers) // SAMPLE + 1].astype(float)
        sample = sample[np.isfinite(sample)]
        levels = np.unique(sample)
        whole = bool(len(levels) and (levels == np.floor(levels)).all())
        coded = whole and 1 < len(levels) <= min(FEW, len(sample) / MIN_ROWS_PER_LABEL)
        pattern = _pattern(numbers, sample) if whole and not coded and len(levels) >= MIN_TREND else None
        minimum = float(levels.min(initial=np.inf))
        return cls(whole, len(levels), coded, minimum, _is_evenly_spaced(numbers), pattern)


def rises(numbers: NDArray[Any], lengths: Any = None) -> bool:
    """Whether each row exceeds the one before it, within sequences of these `lengths`."""
    higher = numbers[1:] > numbers[:-1]
    if lengths is not None:
        higher = np.delete(higher, np.cumsum(lengths)[:-1] - 1)
    return len(higher) >= MIN_TREND - 1 and bool(higher.all())


def falls(values: NDArray[Any], lengths: Any = None) -> bool:
    """Likewise, whether each is less than the one before it. Text is compared too, as ISO dates can be."""
    return rises(values[::-1], None if lengths is None else lengths[::-1])


def fills_a_range(numbers: NDArray[Any]) -> bool:
    """For whole numbers that never tie: whether they are consecutive, in some order."""
    return float(numbers.max()) - float(numbers.min()) == len(numbers) - 1


def is_arranged(codes: NDArray[Any]) -> bool:
    """Whether each value has one run of rows, or the values take turns in a fixed order."""
    levels = len(np.unique(codes))
    if not 1 < levels <= len(codes) / 2:
        return False
    in_runs = np.count_nonzero(codes[1:] != codes[:-1]) == levels - 1
    return bool(in_runs or np.mean(codes[levels:] == codes[:-levels]) >= NEARLY_ALL)


def _pattern(numbers: NDArray[Any], sample: Array) -> Pattern | None:
    known = numbers[np.isfinite(numbers)].astype(float)
    levels, counts = np.unique(known, return_counts=True)
    gaps = np.diff(levels)
    tied = len(levels) < len(known)
    # Under a smooth distribution, two draws are half as likely to tie as to differ by one.
    if not tied and np.count_nonzero(gaps == 1) / 2 > DECISIVE:
        return "serial"
    if not tied and fills_a_range(known):
        return "distinct"
    # Values that were rounded, say to thousands, are sparse only in units of their common divisor.
    unit = math.gcd(*map(int, gaps[:SAMPLE]))
    sparse = np.median(gaps) > SPARSE * unit
    recurring = len(levels) <= len(known) / 2
    duplicated = not recurring and (sparse or not _ties_by_chance(counts, gaps == unit))
    if duplicated or len(levels) >= max(NEARLY_ALL * len(known), MIN_DISTINCT):
        return None if has_tails(sample) or is_bell_shaped(sample) else "distinct"
    if len(levels) <= FEW or not recurring:
        return None
    balanced = np.bincount(counts).max() >= NEARLY_ALL * len(levels)
    if balanced or (sparse and np.median(counts) > 1):
        return "grouped"
    return "grouped" if is_arranged(known) and not is_bell_shaped(sample) else None


def _ties_by_chance(counts: NDArray[Any], is_adjacent: NDArray[np.bool_]) -> bool:
    """For values that mostly differ: whether about half as many pairs tie as differ by one unit."""
    if is_adjacent.all() and len(counts) > MIN_DISTINCT:  # with so few ties, chance would leave a value out
        return False
    counts = counts.astype(float)
    counts[counts.argmax()] = 0  # a measurement may pile up at one value, such as zero
    tied = counts @ (counts - 1) / 2
    adjacent = counts[:-1] @ (counts[1:] * is_adjacent)
    observed = np.array([tied, adjacent])
    expected = observed.sum() * np.array([1, 2]) / 3
    seen = observed > 0
    return bool(observed[seen] @ np.log(observed[seen] / expected[seen]) <= DECISIVE)


def _is_evenly_spaced(numbers: NDArray[Any]) -> bool:
    with np.errstate(all="ignore"):
        steps = np.diff(numbers[:SAMPLE].astype(float))
        usual = np.median(steps) if len(steps) >= MIN_TREND - 1 else 0
        return bool(usual and np.mean(np.abs(steps - usual) <= EVEN * abs(usual)) > 2 / 3)
