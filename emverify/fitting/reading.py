"""A text file as named columns of cells. DuckDB splits it; which row holds the names is decided here."""

import glob
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from emverify.fitting.cells import Cells, fractional

HEAD = 100  # the rows among which the names are sought


def read_table(
    path: str | os.PathLike[str], *, separator: str | None = None, encoding: str = "utf-8"
) -> tuple[dict[str, Cells], list[str]]:
    """The columns by name, and notes on how the file was read."""
    columns, filled = _split(Path(path), separator, encoding)
    header = _header(columns, filled[:, :HEAD])
    notes = []
    kept = filled.any(axis=0)
    if header is None:
        notes.append("The first row holds numbers, so it is read as data and the columns are numbered.")
    else:
        if kept[:header].any():
            notes.append("The rows above the column names are skipped.")
        kept[: header + 1] = False
    if not kept.any():
        raise ValueError(f"{path} has no rows of data")
    rows = np.flatnonzero(kept)
    if gaps := rows[-1] + 1 - rows[0] - len(rows):
        notes.append(f"Empty rows between the data are skipped: {gaps}.")

    table: dict[str, Cells] = {}
    for place, cells in enumerate(columns):
        name = f"column{place + 1}" if header is None else _title(cells, header)
        if not name and not filled[place, kept].any():
            continue
        if not name and table:
            raise ValueError(
                f"column {place + 1} of {path} has values but no name. Name it or, if its commas are "
                "decimal marks, set the separator to ';'"
            )
        if name in table:
            raise ValueError(f"{path} has two columns named {name!r}")
        table[name] = cells.select(kept)
    return table, notes


def _split(path: Path, separator: str | None, encoding: str) -> tuple[list[Cells], Any]:
    """Every row of the file, by column, and which cells are not blank."""
    import duckdb

    with path.open("rb") as file:
        head = file.read(2**16)
    if not head:
        raise ValueError(f"{path} is empty")
    offline: Any = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    try:
        with duckdb.connect(config=offline) as connection:
            cells = connection.read_csv(
                glob.escape(str(path.absolute())),
                header=False,
                all_varchar=True,
                null_padding=True,
                strict_mode=False,
                parallel=False,
                sample_size=-1,
                hive_partitioning=False,
                comment="",
                sep=separator or _rival(head),
                encoding=encoding,
            )
            # Plain numbers are converted on the way, so that only the other cells become Python strings.
            cast = [
                f"try_cast({c} AS DOUBLE) AS n{j}, CASE WHEN n{j} IS NULL THEN nullif(trim({c}), '') END"
                for j, c in enumerate(cells.columns)
            ]
            fetched: list[Any] = list(cells.select(", ".join(cast)).fetchnumpy().values())
    except duckdb.Error as error:
        cause = " ".join(line for line in str(error).partition("Possible")[0].splitlines()[:4])
        raise ValueError(f"{path} cannot be read as a table in the encoding {encoding}: {cause}") from None
    columns, filled = [], []
    for numbers, others in zip(fetched[::2], fetched[1::2], strict=True):
        written = ~np.ma.getmaskarray(others)
        rest = np.ma.getdata(others)[written].tolist()
        columns.append(Cells.completing(np.ma.filled(numbers, np.nan), np.flatnonzero(written), rest))
        filled.append(written | ~np.ma.getmaskarray(numbers))
    return columns, np.array(filled)


def _rival(head: bytes) -> str | None:
    """A tab or a semicolon that most lines have. Left alone, DuckDB would split 3,6;2,5 at its commas."""
    lines = [line for line in re.sub(rb'"[^"]*"', b"", head).splitlines()[:HEAD] if line.strip()]
    return next(
        (s for s in "\t;" if 2 * sum(s.encode() in line.strip() for line in lines) > len(lines)), None
    )


def _header(columns: list[Cells], filled: Any) -> int | None:
    """The first of the fullest rows above the numbers, or None if the file starts with them."""
    widths = filled.sum(axis=0)
    numbers = np.array([~np.isnan(cells.numbers[:HEAD]) for cells in columns if cells.numeric], ndmin=2)
    counts = numbers.sum(axis=0)
    if not counts.any():
        return int(widths.argmax())
    # A line such as "Year,2020" above the table is narrower than the names below it.
    worded = np.array([np.isin(np.arange(len(widths)), c.rows) for c in columns if c.numeric]).any(axis=0)
    names = np.flatnonzero(worded & (counts == 0) & (widths >= widths.max()))
    first = int(np.flatnonzero(counts)[0])
    if len(names) and widths[: names[0]].max(initial=0) < widths.max():
        first = max(first, int(names[0]) + 1)
    if widths[:first].any():
        last = int(np.flatnonzero(widths[:first])[-1])
        top = int(np.flatnonzero(widths[:last] == 0).max(initial=-1)) + 1
        return top + int(widths[top:first].argmax())
    return first if worded[first] or _counts_from_zero(columns, first) else None


def _counts_from_zero(columns: list[Cells], row: int) -> bool:
    """Whether a row is the 0, 1, 2 that pandas writes above measurements that have no names."""
    named = [cells.numbers for cells in columns if not np.isnan(cells.numbers[row])]
    return all(values[row] == j and fractional(values[:HEAD]) for j, values in enumerate(named))


def _title(cells: Cells, row: int) -> str:
    if row in cells.rows[: row + 1]:
        return str(cells.texts[np.searchsorted(cells.rows, row)])
    return "" if np.isnan(cells.numbers[row]) else f"{cells.numbers[row]:.15g}"
