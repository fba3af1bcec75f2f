"""Which columns of a table are data. Whatever is left out, or looks doubtful, gets a note."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from emverify.tables.cells import Cells, fractional

_IDENTIFIER = re.compile(
    r"(?i:|(.*[\W_])?(id|index|idx)|id[\W_].*|row.?(names?|number)?|no\.?|nr\.?|#|obs|unnamed: \d+"
    r"|(subject|patient|participant|respondent|person|case|sample|user|record).?(id|no|number)"
    r"|subject|patient|participant|respondent)|.*[a-z]I[Dd]"
)
_LABEL = re.compile(r"(?i)(.*[\W_])?(label|class|cluster|target|group|species|category|component|state)")
_TRUTH = {"true": 1.0, "t": 1.0, "yes": 1.0, "false": 0.0, "f": 0.0, "no": 0.0}
FEW = 5


@dataclass
class Selection:
    table: dict[Any, Cells]
    notes: list[str] = field(default_factory=list)
    taken: set[Any] = field(default_factory=set)
    """The columns that already have another role."""

    def find(self, argument: str, name: Any) -> Any:
        """The table's name for a column. Letter case matters only where it tells two apart."""
        alike = [key for key in self.table if str(key).casefold() == str(name).strip().casefold()]
        exact = [key for key in alike if str(key) == str(name)] or alike
        if len(exact) != 1:
            names = ", ".join(map(str, list(self.table)[:30]))
            raise ValueError(f"{argument} names {name!r}, but the columns are {names}")
        if exact[0] in self.taken:
            raise ValueError(f"{argument} names {name!r}, which is already in use")
        self.taken.add(exact[0])
        return exact[0]

    def numbers(self, name: Any, *, truth: bool = False) -> Any:
        """A column of numbers. With `truth`, yes and no in their usual spellings are 1 and 0."""
        cells = self.table[name]
        values = cells.numbers.copy() if len(cells.rows) else cells.numbers
        for row, text in zip(cells.rows.tolist(), cells.texts.tolist(), strict=True):
            if not (truth and text.lower() in _TRUTH):
                from emverify.models.columns import Column  # only now, since models load numba

                raise Column(name, f"column {name!r}", cells.labels()).refuse(row, "must hold numbers")
            values[row] = _TRUTH[text.lower()]
        decimal = any(other.commas and not other.thousands for other in self.table.values())
        if cells.thousands and not decimal:
            raise ValueError(
                f"column {name!r} holds {cells.thousands}, whose comma may mark decimals or thousands: "
                "save the numbers with a decimal point and no grouping"
            )
        if decimal and cells.points:
            raise ValueError(
                f"column {name!r} has numbers with a point, but the table also has decimal commas, so the "
                "point may group thousands: save the numbers with one decimal mark and no grouping"
            )
        return values

    def labels(self, name: Any) -> Any:
        cells = self.table[name]
        spellings = set(cells.texts.tolist())
        if len({text.casefold().rstrip(".") for text in spellings}) < len(spellings):
            self.notes.append(
                f"Column {name!r} has answers that differ only in spelling, and are kept apart."
            )
        return cells.labels()

    def data(self, chosen: Iterable[Any] | None, *, role: str, named: bool) -> list[Any]:
        """The chosen columns, or else all that can be data: "measurements", "answers" or "covariates"."""
        if chosen is not None:
            return [self.find("columns", name) for name in ([chosen] if isinstance(chosen, str) else chosen)]
        free = [name for name in self.table if name not in self.taken]
        unfit = {name: why for name in free if named and (why := _unfit(str(name), self.table[name], role))}
        free = [name for name in free if name not in unfit]
        counters = [name for name in free if _counts_rows(self.table[name].numbers)]
        # A frequency table's values count up too, and so may a covariate.
        if named and role != "covariates" and len(counters) < len(free):
            unfit |= dict.fromkeys(counters, "it numbers the rows")
        for name, why in unfit.items():
            self.notes.append(f"Column {name!r} is left out, since {why}. To fit it, choose the columns.")
        kept = [name for name in free if name not in unfit]
        for name in kept:
            if name in counters and not (self.taken and role == "measurements"):
                self.notes.append(f"Column {name!r} is fitted, though it may just number the rows.")
            elif role == "measurements" and len(kept) > 1 and _is_coded(self.table[name].numbers):
                self.notes.append(f"Column {name!r} is fitted, though its few values may be labels.")
        if not kept and role != "covariates":
            reasons = "".join(f"; {name!r}: {why}" for name, why in list(unfit.items())[:5])
            raise ValueError(f"no column is left to fit{reasons}. Choose the columns, or set the separator")
        return kept


def _unfit(name: str, cells: Cells, role: str) -> str | None:
    if _IDENTIFIER.fullmatch(name):
        return "its name is that of an identifier" if name else "it has no name"
    if role != "answers" and not cells.numeric:
        return "it holds text"
    if (
        role == "answers"
        and len(cells.rows) > 2 * FEW
        and len(set(cells.texts.tolist())) > len(cells.numbers) / 2
    ):
        return "most of its answers are different"
    if role != "covariates" and _LABEL.fullmatch(name) and not fractional(cells.numbers):
        return "its name is that of a label"
    return None


def _counts_rows(values: Any) -> bool:
    """Different whole numbers that fill a range in any order, or that rise through a long table."""
    head = values[:1000].astype(float)
    if len(values) < FEW or not (np.isfinite(head).all() and (head % 1 == 0).all()):
        return False
    if len(np.unique(head)) < len(head):
        return False
    return bool(np.ptp(values) == len(values) - 1 or (len(values) >= 30 and (values[1:] > values[:-1]).all()))


def _is_coded(values: Any) -> bool:
    sample = values[:: len(values) // 1000 + 1].astype(float)
    levels = np.unique(sample[np.isfinite(sample)])
    return len(levels) <= min(2 * FEW, len(sample) / 10) and not (levels % 1).any()
