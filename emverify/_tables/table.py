"""A table of cells, with what was skipped in reading it and which columns have been given a role."""

from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emverify._core.errors import InputError
from emverify._core.numerics import Indices
from emverify._core.validation import check_type
from emverify._tables.cells import Cells
from emverify._tables.columns import Column, RowNames
from emverify._tables.errors import Option, TableError
from emverify._tables.numerals import is_a_bound

MAX_NAMES = 30  # of the columns, in a message that asks the user to choose among them


@dataclass
class Table:
    columns: dict[Any, Cells]
    notes: list[str] = field(default_factory=list)
    """What was skipped or assumed."""
    place: RowNames = field(default=RowNames("the data"))
    named: bool = True
    """False for an array or a file without a header, whose columns are known only by position."""
    taken: set[Any] = field(default_factory=set)
    """The columns that have been given a role."""
    given: dict[str, Cells] = field(default_factory=dict)
    """The values of the options that gave their own, in place of a column's name."""
    missing: list[str] = field(default_factory=list)
    """The codes that the user has declared to be missing values."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())).numbers)

    @property
    def names(self) -> str:
        """Those of the columns, for a message."""
        return ", ".join(map(str, list(self.columns)[:MAX_NAMES]))

    def find(self, name: Any) -> Any:
        """The table's name for a column, or None. Letter case matters only where it tells two apart."""
        if isinstance(name, str) and name in self.columns:
            return name
        alike = [key for key in self.columns if str(key).casefold() == str(name).strip().casefold()]
        return alike[0] if len(alike) == 1 else None

    def named_by(self, argument: str, name: Any) -> Any:
        found = self.find(name)
        if found is None:
            raise InputError(f"names {name!r}, but the columns of the data are {self.names}", argument)
        return found

    def take(self, argument: str, name: Any) -> Any:
        """Give the column that `argument` names its role, and return the table's name for it."""
        found = self.named_by(argument, name)
        if found in self.taken:
            raise InputError(f"names {name!r}, which is already in use", argument, column=found)
        self.taken.add(found)
        return found

    def take_all(self, argument: str, names: Any) -> list[Any]:
        """From a list of names, or from one text with commas between them."""
        if isinstance(names, str) and names not in self.columns:
            names = names.split(",")
        return [self.take(argument, name) for name in as_list(argument, names)]

    def record(self, argument: str, cells: Cells) -> None:
        """Keep the values that `argument` gave. A wrong length is left for the model to refuse."""
        if len(cells.numbers) == len(self):
            self.given[argument] = cells

    def split_value(self, argument: str, entry: Any) -> tuple[Any, str | None]:
        """The column and the value in an entry such as "status=2". The value is optional."""
        name, value = entry, None
        if self.find(entry) is None and "=" in str(entry):
            name, value = str(entry).split("=", 1)
        return self.named_by(argument, name), value

    def set_missing(self, missing: Any) -> None:
        """Take codes such as -999, or "age=99" for one column, for missing values."""
        codes = [str(code) for code in as_list("missing", missing)]
        if not codes:
            return
        self.missing += codes
        counts = []
        for name, cells in self.columns.items():
            self.columns[name] = kept = cells.without([code.removeprefix(f"{name}=") for code in codes])
            if gone := kept.gaps - cells.gaps:
                counts.append(f"{gone} in column {name!r}")
        if counts:
            self.notes.append(f"Cells with a code for a missing value: {', '.join(counts)}.")

    def selected(self, rows: Indices) -> "Table":
        """These rows, in this order. Messages still refer to their places in the original."""
        columns = {name: cells.selected(rows) for name, cells in self.columns.items()}
        given = {argument: cells.selected(rows) for argument, cells in self.given.items()}
        return replace(self, columns=columns, given=given, place=self.place.reordered(rows))

    def column(self, name: Any, values: NDArray[Any]) -> Column:
        """`values` for a model, whose errors will then name the column and the row as the user knows them."""
        return Column(name, f"column {name!r}", values, self.place)

    def numbers(self, name: Any) -> NDArray[Any]:
        """A column that must hold only numbers and missing values."""
        cells = self.columns[name]
        if cells.words.keys() - {"None"}:  # as Python prints a missing value, though it is a fair answer
            first = next(index for index, text in enumerate(cells.texts) if text != "None")
            row, text = int(cells.rows[first]), cells.texts[first]
            cause = f"column {name!r} must hold numbers, but {self.place(row)} is {text!r:.60}."
            if is_a_bound(text):
                cause += (
                    " That is a censored value, and to treat it as missing would bias the fit. Write the "
                    "limit alone, and tell censored-normal the limit or which rows are censored."
                )
                raise TableError(cause, column=name, row=row)
            option = Option("If that stands for a missing value", missing=[*self.missing, text])
            raise TableError(cause, column=name, row=row, suggestions=[option])
        if cells.unclear:
            raise TableError(
                f"column {name!r} of the data holds {cells.unclear}, whose mark may be for decimals or for "
                "thousands. Convert the column to numbers, or give the file's decimal mark.",
                column=name,
                suggestions=[Option("For a point", decimal="."), Option("For a comma", decimal=",")],
            )
        return cells.numbers


def as_list(argument: str, values: Any) -> list[Any]:
    """One text or number, or any number of them, as a list."""
    listed = list(values) if np.iterable(values) and not isinstance(values, str) else [values]
    return [check_type(argument, value, str | Real, "text or numbers") for value in listed]
