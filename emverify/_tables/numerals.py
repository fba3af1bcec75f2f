"""What counts as a number or a missing value, and which decimal mark a column uses."""

import math
import re
import unicodedata
from collections.abc import Iterable
from itertools import islice

DASHES = frozenset({"-", "--", "–", "—"})
MISSING = DASHES | {"", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "null", "\\n", ".", "?"}
SAMPLE = 200  # the cells with a mark that are searched for one that settles its meaning

_GROUPING = {".": ", '’", ",": ". '’"}
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(((\d+|[1-9]\d{{0,2}}([{between}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?|inf|infinity|nan)",
        re.ASCII,
    )
    for mark, between in _GROUPING.items()
}
_PLAIN = {mark: str.maketrans(mark, ".", between) for mark, between in _GROUPING.items()}
_MARKED = re.compile(r"^.*[.,].*$", re.MULTILINE)
_QUANTITY = re.compile(r"[<>≤≥~$€£]?=? ?[+-]?[$€£]?\d[\d., ]*([%$€£*°]|[^\W\d])?([^\W\d]|/){0,4}[23]?")


def parse(cell: str, decimal: str) -> float | str:
    """A number, NaN for a missing value, or the text, tidied. Accountants write -1 as (1) or 1.0-."""
    text = unicodedata.normalize("NFKC", cell).strip()
    plain = text.lower().replace("−", "-")
    if plain in MISSING:
        return math.nan
    if plain[0] + plain[-1] == "()":
        plain = "-" + plain[1:-1]
    elif plain[-1] == "-" and decimal in plain:  # without a mark, it may be a grade or an open range
        plain = "-" + plain[:-1]
    return float(plain.translate(_PLAIN[decimal])) if _NUMBER[decimal].fullmatch(plain) else text


def readings(cell: str) -> dict[str, float]:
    """The number that a cell holds, for each decimal mark under which it holds one."""
    values = {mark: parse(cell, mark) for mark in ".,"}
    return {mark: v for mark, v in values.items() if isinstance(v, float) and not math.isnan(v)}


def is_a_quantity(text: str) -> bool:
    """Whether a text is a number with something added, such as 12 kg, 45% or <0.5."""
    return bool(_QUANTITY.fullmatch(text))


def is_a_bound(text: str) -> bool:
    """Whether a text is a number known only to lie beyond a limit, such as <0.5."""
    return text.startswith(("<", ">", "≤", "≥")) and is_a_quantity(text)


def decimal_marks(columns: list[list[str]], separator: str) -> list[tuple[str, str | None]]:
    """Each column's mark, and a cell such as 1,234 if nothing settles it. Blocks have a cell on each line."""
    european = separator in ";\t"
    if not european and not any("," in block for blocks in columns for block in blocks):
        return [(".", None)] * len(columns)
    signs = [_signs(blocks) for blocks in columns]
    shown = {mark for mark, _ in signs if mark}
    marks: list[tuple[str, str | None]] = []
    for blocks, (mark, unclear) in zip(columns, signs, strict=True):
        if mark or not unclear:
            marks.append((mark or ".", None))
        elif shown == {"."} or (shown == {","} and (european or "," in unclear)):
            marks.append((min(shown), None))
        else:
            # A program that prints three decimals does so for every number, and grouping does not.
            grouped = separator == ";" or (european and re.search(r"^-?\d+$", blocks[0], re.MULTILINE))
            marks.append((".", unclear if shown or grouped or "," in unclear else None))
    return marks


def _signs(blocks: Iterable[str]) -> tuple[str | None, str | None]:
    """The mark of the first cell that allows only one, or else a cell that allows both."""
    cells = (cell[0] for block in blocks if "." in block or "," in block for cell in _MARKED.finditer(block))
    unclear = None
    for cell in islice(cells, SAMPLE):
        if len(found := readings(cell)) == 1:
            return min(found), None
        unclear = unclear or (cell.strip() if found else None)
    return None, unclear
