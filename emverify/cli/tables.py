"""The options of the commands that read a table."""

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

READING = ("separator", "decimal", "header", "encoding", "missing")
FLAGS = {"sample_weight": "weights"}  # the options that Python knows by another name


def add_reading(add: Callable[..., object]) -> None:
    add("--separator", type=_character, metavar="C", help="between cells, or tab or space (default: found)")
    add("--decimal", metavar="C", help="the decimal mark, a point or a comma (default: found)")
    add("--header", type=int, metavar="ROW", help="the row of names, or 0 for none (default: found)")
    add("--encoding", metavar="NAME", help="such as cp1252 or utf-16 (default: utf-8)")
    add("--missing", action="append", metavar="CODE", help="-999, or age=99 for one column; repeatable")


def names(text: str) -> list[str]:
    return [name for name in next(csv.reader([text], skipinitialspace=True), []) if name]


@contextmanager
def naming_flags() -> Iterator[None]:
    """In errors, turn the library's "give 'x' as `ignore`" into "give --ignore 'x'"."""

    def flag(match: re.Match[str]) -> str:
        return f"--{FLAGS.get(match[2], match[2]).replace('_', '-')} {match[1] or ''}".rstrip()

    try:
        yield
    except ValueError as error:
        raise ValueError(re.sub(r"(?:('[^']*'|\d+|NA) as )?`(\w+)`", flag, str(error))) from None


def _character(text: str) -> str:
    return {"tab": "\t", r"\t": "\t", "space": " "}.get(text, text)
