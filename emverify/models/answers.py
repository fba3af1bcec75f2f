"""Labelled answers as small codes, with equal rows merged."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from emverify.models.columns import Column, is_missing
from emverify.models.table import Rows, condensed, even_spans
from emverify.numerics import Array

MOST_LEVELS = 255
BLOCK = 2**20  # the answers that are coded at a time

Codes = NDArray[np.uint8]


class Item:
    """One column of labels. The code of a label is its place in `levels`, from 1, and 0 is no answer."""

    def __init__(self, column: Column, spans: list[slice]) -> None:
        self.column = column
        self.numeric = column.values.dtype.kind in "fiub"
        found: set[Any] = set()
        for span in spans:
            values = column.values[span]
            try:
                found.update(np.unique(values).tolist() if self.numeric else values.tolist())
            except TypeError as error:
                raise ValueError(f"{column.label} must hold numbers or text: {error}") from None
            found = {label for label in found if not is_missing(label)}
            if len(found) > MOST_LEVELS:
                raise ValueError(
                    f"{column.label} has more than {MOST_LEVELS} different answers: "
                    "is it a measurement or an identifier?"
                )
        if found & {np.inf, -np.inf}:
            raise column.refuse(
                next(r for r, v in enumerate(column.values) if not is_missing(v) and v in (np.inf, -np.inf)),
                "must be finite",
            )
        self.levels = sorted(found, key=lambda v: (0, v) if isinstance(v, int | float) else (1, str(v)))
        if not found:
            raise ValueError(f"{column.label} has no observed value: leave it out")
        if len(found) == 1:
            raise ValueError(f"{column.label} is constant, at {self.levels[0]!r}: leave it out")

    def codes(self, span: slice) -> Codes:
        values = self.column.values[span]
        if not self.numeric:
            places = {label: place for place, label in enumerate(self.levels, 1)}
            return np.array([places.get(label, 0) for label in values.tolist()], np.uint8)
        # A few comparisons are quicker than a search, and NaN passes none of them.
        values, codes = np.ascontiguousarray(values), np.zeros(len(values), np.uint8)
        for level in self.levels:
            codes += (values >= level).view(np.uint8)
        return codes


def coded(columns: list[Column], weights: NDArray[Any]) -> tuple[list[Item], Codes, Array]:
    """The items, the distinct rows of codes that have weight, and their summed weights."""
    spans = [slice(*span) for span in even_spans(len(weights), BLOCK // len(columns))]
    items = [Item(column, spans) for column in columns]

    def merged(codes: Codes, weights: Array) -> Rows:
        which, count = ranks(codes, [len(item.levels) + 1 for item in items])
        example = np.empty(count, np.intp)
        example[which] = np.arange(len(codes))
        sums = np.bincount(which, weights)
        return codes[example[sums > 0]], sums[sums > 0]

    blocks = ((np.array([item.codes(span) for item in items]).T, weights[span]) for span in spans)
    codes, sums = condensed(blocks, merged)
    return items, np.ascontiguousarray(codes), sums


def ranks(codes: NDArray[Any], bases: list[int]) -> tuple[NDArray[np.intp], int]:
    """Each row's place among the distinct rows, and their number. Column j holds digits below `bases[j]`."""
    keys, bound = np.zeros(len(codes), np.int64), 1
    for digits, base in zip(codes.T, bases, strict=True):
        if bound * base >= 2**63:
            keys, bound = np.unique(keys, return_inverse=True)[1], len(codes)
        keys *= base
        keys += digits
        bound *= base
    distinct, which = np.unique(keys, return_inverse=True)
    return which, len(distinct)
