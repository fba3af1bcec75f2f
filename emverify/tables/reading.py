"""A text file as named columns of cells. DuckDB splits it; which row holds the names is decided here."""

import glob
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from emverify.tables.cells import Cells, fractional

HEAD = 100  # the rows among which the names are sought

# Plain numbers are converted on the way, so that only the other cells become Python strings.
QUERY = r"""
SELECT try_cast(COLUMNS(*) AS DOUBLE) AS 'number_\0',
    CASE WHEN try_cast(COLUMNS(*) AS DOUBLE) IS NULL THEN nullif(trim(COLUMNS(*)), '') END AS 'other_\0'
FROM read_csv(?, sep = ?, encoding = ?, names = ?, header = false, all_varchar = true, comment = '',
    null_padding = true, strict_mode = false, parallel = false, hive_partitioning = false)
"""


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
        title = "" if header is None else _title(cells, header)
        if not title and not filled[place, kept].any():
            continue
        name = f"column{place + 1}" if header is None else title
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
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise ValueError(f"{path} is a workbook or an archive: save the table as CSV")
    lines = [line for line in re.sub(rb'"[^"]*"', b"", head).splitlines()[:HEAD] if line.strip()]
    separator = separator or _separator(lines)
    # A spare column catches the cells of a row that is too long, which DuckDB would drop without a word.
    width = 2 + max((line.count(separator.encode()) for line in lines), default=0)
    arguments = [glob.escape(str(path.absolute())), separator, encoding, [f"c{j}" for j in range(width)]]
    offline: Any = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    try:
        with duckdb.connect(config=offline) as connection:
            fetched: list[Any] = list(connection.execute(QUERY, arguments).fetchnumpy().values())
    except duckdb.Error as error:
        cause = " ".join(str(error).partition("Possible")[0].splitlines()[:4])
        raise ValueError(f"{path} cannot be read as a table in the encoding {encoding}: {cause}") from None
    columns, filled = [], []
    for numbers, others in zip(fetched[: len(fetched) // 2], fetched[len(fetched) // 2 :], strict=True):
        written = ~np.ma.getmaskarray(others)
        rest = np.ma.getdata(others)[written].tolist()
        columns.append(Cells.completing(np.ma.filled(numbers, np.nan), np.flatnonzero(written), rest))
        filled.append(written | ~np.ma.getmaskarray(numbers))
    return columns, np.array(filled)


def _separator(lines: list[bytes]) -> str:
    """The comma, unless most lines have a rival. Left to choose, DuckDB splits 3,6;2,5 at its commas."""
    return next((s for s in "\t;|" if 2 * sum(s.encode() in line for line in lines) > len(lines)), ",")


def _header(columns: list[Cells], filled: Any) -> int | None:
    """The first of the fullest rows above the numbers, or None if the file starts with them."""
    widths = filled.sum(axis=0)
    numbers = np.array([~np.isnan(cells.numbers[:HEAD]) for cells in columns if cells.numeric], ndmin=2)
    counts = numbers.sum(axis=0)
    if not counts.any():
        return int(widths.argmax())
    # A line such as "Year,2020" above the table is narrower than the names below it.
    worded: Any = np.array([np.isin(np.arange(len(widths)), c.rows) for c in columns if c.numeric]).any(
        axis=0
    )
    names = np.flatnonzero(worded & (counts == 0) & (widths >= widths.max()))
    first = int(np.flatnonzero(counts)[0])
    if len(names) and widths[: names[0]].max(initial=0) < widths.max():
        first = max(first, int(names[0]) + 1)
    if above := [row for cells in columns for row in cells.rows[cells.rows < first].tolist()]:
        last = max(above)
        top = int(np.flatnonzero(widths[:last] == 0).max(initial=-1)) + 1
        return top + int(widths[top : last + 1].argmax())
    return first if worded[first] or _counts_from_zero(columns, first) else None


def _counts_from_zero(columns: list[Cells], row: int) -> bool:
    """Whether a row is the 0, 1, 2 that pandas writes above measurements that have no names."""
    named = [cells.numbers for cells in columns if not np.isnan(cells.numbers[row])]
    return all(values[row] == j and fractional(values[:HEAD]) for j, values in enumerate(named))


def _title(cells: Cells, row: int) -> str:
    if row in cells.rows[: row + 1]:
        return str(cells.texts[np.searchsorted(cells.rows, row)])
    return "" if np.isnan(cells.numbers[row]) else f"{cells.numbers[row]:.15g}"
