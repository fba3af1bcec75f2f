"""What counts as a number or a missing value, and a column of cells sorted into the two and text."""

import math
import re
import unicodedata
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emverify.numerics import Array

MISSING = {
    "",
    "na",
    "n/a",
    "n.a.",
    "#n/a",
    "#na",
    "<na>",
    "nan",
    "null",
    "\\n",
    ".",
    "?",
    "-",
    "--",
    "–",
    "—",
}
_NUMBER = re.compile(r"[+-]?((\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|inf|infinity)", re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def parse(cell: Any) -> float | str:
    """A number, NaN for a missing value, or the text, tidied. A comma is a decimal mark."""
    if not isinstance(cell, str):
        from emverify.models.columns import is_missing  # a file has only text, and so needs no numba

        try:
            return math.nan if is_missing(cell) else float(cell)
        except (TypeError, ValueError, OverflowError):
            return str(cell)
    text = unicodedata.normalize("NFKC", cell).strip()
    plain = text.lower().replace("−", "-")
    if plain in MISSING:
        return math.nan
    return float(plain.replace(",", ".")) if _NUMBER.fullmatch(plain) else text


def fractional(numbers: NDArray[Any]) -> bool:
    return numbers.dtype.kind == "f" and bool((numbers > np.floor(numbers)).any())


@dataclass(frozen=True)
class Cells:
    numbers: NDArray[Any]
    """NaN where a cell is missing or text."""
    rows: NDArray[np.intp]
    """The rows that hold text."""
    texts: NDArray[Any]
    commas: tuple[str, ...] = ()
    """The different numbers that were written with a comma."""
    points: bool = False
    """Whether a file has others, with a fractional part, that were written with a point."""

    @classmethod
    def of(cls, values: NDArray[Any]) -> "Cells":
        if values.dtype.kind in "fiub":
            return cls(values, np.zeros(0, np.intp), np.zeros(0, object))
        cells = values.astype(str) if values.dtype.kind in "MmcS" else values
        return cls.completing(np.zeros(len(values)), np.arange(len(values)), cells.tolist())

    @classmethod
    def completing(cls, numbers: Array, rows: NDArray[np.intp], cells: list[Any]) -> "Cells":
        """Fill in `numbers` from the `cells` of these `rows`."""
        words = {cell: parse(cell) for cell in {cell for cell in cells if isinstance(cell, str)}}
        parsed = np.array([words[c] if isinstance(c, str) else parse(c) for c in cells], dtype=object)
        text = np.array([isinstance(value, str) for value in parsed.tolist()], dtype=bool)
        points = fractional(numbers)
        numbers[rows] = np.where(text, np.nan, parsed)
        commas = tuple(
            word.strip() for word, value in words.items() if "," in word and isinstance(value, float)
        )
        return cls(numbers, rows[text], parsed[text], commas, points)

    def select(self, kept: NDArray[np.bool_]) -> "Cells":
        stay = kept[self.rows]
        rows = (kept.cumsum() - 1)[self.rows[stay]]
        return replace(self, numbers=self.numbers[kept], rows=rows, texts=self.texts[stay])

    @property
    def numeric(self) -> bool:
        """Whether it is a column of numbers, whatever text has strayed into it."""
        return not len(self.rows) or len(self.rows) <= int((~np.isnan(self.numbers)).sum())

    @property
    def thousands(self) -> str | None:
        """A value such as 1,234, if every comma in the column could just as well group thousands."""
        return min(self.commas) if self.commas and all(map(_THOUSANDS.fullmatch, self.commas)) else None

    def labels(self) -> NDArray[Any]:
        if not len(self.rows):
            return self.numbers
        labels = self.numbers.astype(object)
        labels[self.rows] = self.texts
        return labels
