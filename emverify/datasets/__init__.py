"""Small published tables, and seeded starts for some of them. CREDITS.md gives their sources."""

import csv
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_FOLDER = Path(__file__).parent


def names() -> list[str]:
    """The names that `path` and `load` accept."""
    return sorted(file.stem for file in _FOLDER.glob("*.csv"))


def path(name: str) -> Path:
    """The CSV file of one table."""
    if name not in names():
        raise ValueError(f"name must be one of {', '.join(names())}, but it is {name!r}")
    return _FOLDER / f"{name}.csv"


def load(name: str) -> dict[str, NDArray[Any]]:
    """One table, by column: floats with NaN for a missing value, or text."""
    titles, *rows = csv.reader(path(name).read_text(encoding="utf-8").splitlines())
    return {title: _column(cells) for title, cells in zip(titles, zip(*rows, strict=True), strict=True)}


def _column(cells: tuple[str, ...]) -> NDArray[Any]:
    try:
        return np.array([float(cell or "nan") for cell in cells])
    except ValueError:
        return np.array(cells)
