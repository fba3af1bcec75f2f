"""The response of a censored regression, and which of its rows were observed."""

from dataclasses import replace
from typing import Any

import numpy as np

from emverify._core.errors import InputError
from emverify._tables import names
from emverify._tables.answers import as_label, level_codes, shown, with_truth
from emverify._tables.cells import Cells
from emverify._tables.columns import Column, abridged, one_column
from emverify._tables.errors import Option, TableError
from emverify._tables.gaps import complete_numbers, refuse_gaps
from emverify._tables.profiles import FEW
from emverify._tables.table import Table
from emverify.fitting.specification import Status

WAYS = ("event", "censored", "left_at", "right_at")


def check_censoring(model: str, table: Table, options: dict[str, Any], accepted: set[str]) -> None:
    if "response" not in options:
        raise InputError(f"is needed for {model}: one of {table.names}", "response")
    if not options.keys() & WAYS:
        examples = [
            Option("For a column that is 1 where the response was observed", event="COLUMN"),
            Option("For a column that is 1 where it is censored", censored="COLUMN"),
        ]
        if "left_at" in accepted:
            examples.append(Option("For a lower limit, such as zero", left_at=0))
        raise TableError(f"{model} must be told which rows are censored.", suggestions=examples)
    if options.keys() >= {"event", "censored"}:
        raise InputError("marks the rows that are no event: give only one of the two", "censored")
    if isinstance(event := options.get("event"), str) and names.CENSORED.fullmatch(event):
        raise TableError(
            f"marks where the response was observed, but column {event!r} is named for the opposite.",
            "event",
            column=event,
            suggestions=[
                Option("If 1 means censored, give instead", censored=event),
                Option("If 1 means observed", event=f"{event}=1"),
            ],
        )


def numeric_option(table: Table, option: str, given: Any) -> tuple[Column, Any]:
    """The values of an option that names a column or gives them, and the column's name or None."""
    if not isinstance(given, str | int):
        column = one_column(option, given)
        table.record(option, Cells.of(column.values))
        return column, None
    name = table.take(option, given)
    return table.column(name, complete_numbers(table, name)), name


def events(table: Table, option: str, given: Any) -> tuple[Column, Status | None]:
    """True where the response was observed, from the option "event" or "censored"."""
    if not isinstance(given, str | int):
        column = one_column(option, given)
        table.record(option, cells := Cells.of(column.values))
        alone = Table({option: cells}, table.notes)
        return replace(events(alone, option, option)[0], label=option), None
    name, value = table.split_value(option, given)
    table.take(option, name)
    levels = _levels(table, option, name)
    if value is None:
        marked, others = _usual_coding(table, option, name, levels)
    elif as_label(value) in levels:
        marked = [shown(as_label(value))]
        others = [level for level in levels if level not in marked]
    else:
        cause = f"names the value {value!r}, but those of column {name!r} are {abridged(levels)}"
        raise InputError(cause, option, column=name)
    status = Status(name, marked, others) if option == "event" else Status(name, others, marked)
    return observed_rows(table, name, status), status


def observed_rows(table: Table, name: Any, status: Status) -> Column:
    levels = [*status.observed, *status.censored]
    if all(level in (0, 1) for level in levels):
        table.columns[name] = with_truth(table.columns[name])
    codes = level_codes(table, name, levels, exact=False)
    refuse_gaps(table, name, codes < 0)
    return table.column(name, codes < len(status.observed))


def _levels(table: Table, option: str, name: Any) -> list[Any]:
    cells = table.columns[name]
    numbers = np.unique(cells.numbers[~np.isnan(cells.numbers)].astype(float))
    if len(numbers) + len(cells.words) > FEW:
        cause = (
            f"must mark the rows by a few codes, but {name!r} has {len(numbers) + len(cells.words)} values"
        )
        raise InputError(cause, option, column=name)
    return [*map(shown, numbers.tolist()), *sorted(cells.words)]


def _usual_coding(table: Table, option: str, name: Any, levels: list[Any]) -> tuple[list[Any], list[Any]]:
    """The values that the option marks, and the others."""
    cells = with_truth(table.columns[name])
    known = cells.numbers[~np.isnan(cells.numbers)]
    if not cells.words and np.isin(known, (0, 1)).all():
        return [1], [0]
    if option == "event" and set(levels) <= {1, 2}:
        counts = f"{np.count_nonzero(known == 2):,} events, {np.count_nonzero(known == 1):,} censored"
        table.notes.append(f"In {name!r}, 2 is taken for an event and 1 for censoring, as in R: {counts}.")
        return [2], [1]
    meaning = "marks an event" if option == "event" else "marks a censored row"
    options = [Option(f"If {level!r} {meaning}", **{option: f"{name}={level}"}) for level in levels]
    raise TableError(
        f"must be 1 or 0 in each row, but {name!r} holds {abridged(levels)}.",
        option,
        column=name,
        suggestions=options if table.place.source and name != option else [],
    )
