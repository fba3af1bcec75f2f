"""The options of the commands that read a table."""

import csv
from collections.abc import Callable


def add_reading(add: Callable[..., object]) -> None:
    add("--separator", metavar="CHARACTER", help="between cells (default: found)")
    add("--encoding", metavar="NAME", help="utf-8 (default), utf-16 or latin-1")


def names(text: str) -> list[str]:
    return [name for name in next(csv.reader([text], skipinitialspace=True), []) if name]
