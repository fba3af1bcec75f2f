"""Which sequence each row of a chain belongs to."""

from datetime import date
from numbers import Real
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np

from emverify._core.errors import InputError
from emverify._core.numerics import Indices
from emverify._tables.answers import EXACT
from emverify._tables.cells import Cells
from emverify._tables.columns import columns_of
from emverify._tables.table import Table


class Sequences(NamedTuple):
    lengths: Indices
    order: Indices | None
    """The rows, sequence by sequence, or None if they already stand so."""
    name: Any
    """Of the column of labels, if it is one of the table's."""


def sequences_of(table: Table, given: Any) -> Sequences:
    """From the name of a column, or its values. Rows with one label are one sequence, in their order."""
    name = None
    if isinstance(given, str | int):
        name = table.take("sequence", given)
        cells = table.columns[name]
    else:
        cells = _cells(given, len(table))
        table.record("sequence", cells)
    if cells.numbers.dtype.kind == "f" and max(map(abs, cells.extremes)) > EXACT:
        cause = "has numbers with too many digits to be told apart: put a letter before each"
        raise InputError(cause, "sequence", column=name)
    codes = cells.codes()
    if codes.min() < 0:
        row = int(codes.argmin())
        raise InputError(f"has no value in {table.place(row)}", "sequence", column=name, row=row)
    _, firsts, which = np.unique(codes, return_index=True, return_inverse=True)
    appearance = firsts[which]
    lengths = np.bincount(which)[np.argsort(firsts)]
    together = (np.diff(appearance) >= 0).all()
    return Sequences(lengths, None if together else np.argsort(appearance, kind="stable"), name)


def _cells(labels: Any, rows: int) -> Cells:
    column, *others = columns_of("sequence", labels)
    if others or len(column.values) != rows:
        shape = f"{len(column.values)} rows and {1 + len(others)} columns"
        raise InputError(f"must have one label for each of the {rows} rows, but has {shape}", "sequence")
    if column.values.dtype.kind in "Oc":
        for row, label in enumerate(column.values.tolist()):
            if not isinstance(label, str | Real | np.generic | date | UUID):
                raise column.refuse(row, "must hold numbers, text or dates")
    return Cells.of(column.values)
