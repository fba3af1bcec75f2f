"""From a model's name, a table and options to the model."""

import inspect
import os
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from emverify import models
from emverify.models.columns import columns_of
from emverify.tables.cells import Cells
from emverify.tables.reading import read_table
from emverify.tables.selection import Selection

# For each name: the class, and the role of the columns that have no other.
RECIPES: dict[str, tuple[Any, str]] = {
    "gaussian-mixture": (models.GaussianMixture, "measurements"),
    "poisson-mixture": (models.PoissonMixture, "measurements"),
    "missing-normal": (models.MissingNormal, "measurements"),
    "latent-class": (models.LatentClass, "answers"),
    "censored-normal": (models.CensoredNormal, "covariates"),
    "censored-exponential": (models.CensoredExponential, "covariates"),
    "gaussian-hmm": (models.GaussianHMM, "measurements"),
    "poisson-hmm": (models.PoissonHMM, "measurements"),
}
# The options that the classes know by another name.
ALIASES = {"components": "states", "response": "y", "sequence": "lengths"}
DEFAULT_COMPONENTS = 2


def build(name: str, data: Any, start: Any, options: dict[str, Any]) -> tuple[Any, list[str]]:
    """The model, and notes on how the data were read."""
    if name not in RECIPES:
        raise ValueError(f"model must be one of {', '.join(RECIPES)}, but it is {name!r}")
    if not isinstance(data, str | os.PathLike):
        if data is None:
            raise ValueError("data must be given with the name of a model")
        table = {column.name: Cells.of(column.values) for column in columns_of("data", data)}
        selection = Selection(table)
    else:
        reading = {key: options.pop(key) for key in ("separator", "encoding") if key in options}
        selection = Selection(*read_table(data, **reading))
    try:
        return _build(name, selection, start, options)
    except ValueError as error:
        message = plainly(str(error))
        if isinstance(data, str | os.PathLike):  # people count the rows of a file from 1
            message = re.sub(r"\brow (\d+) is", lambda row: f"data row {int(row[1]) + 1} is", message)
        raise ValueError(message) from None


def plainly(message: str) -> str:
    """A model's message without the names of its arguments, which callers of `fit` never see."""
    return re.sub(r"(?<=['\d]) of (x|y|event|sample_weight)\b", "", message)


def _build(name: str, selection: Selection, start: Any, options: dict[str, Any]) -> tuple[Any, list[str]]:
    maker, role = RECIPES[name]
    accepted = inspect.signature(maker).parameters
    chosen = options.pop("columns", None)
    if accepted.keys() & {"components", "states"} and "components" not in options:
        first = start.get("weights", start.get("initial")) if isinstance(start, Mapping) else None
        options["components"] = DEFAULT_COMPONENTS if first is None else np.size(first)
        if first is None:
            selection.notes.append(f"The number of components was not given, and is {DEFAULT_COMPONENTS}.")
    if role == "covariates" and "response" not in options:
        raise ValueError(f"{name} needs a response, from {', '.join(map(str, selection.table))}")
    if role == "covariates" and not options.keys() & {"event", "left_at", "right_at"}:
        selection.notes.append("No event column or limit was given, so no row is taken as censored.")

    arguments: dict[str, Any] = {}
    for option, value in options.items():
        argument = option if option in accepted else ALIASES.get(option, option)
        if argument not in accepted or argument == "x":
            raise ValueError(f"{option} does not apply to {name}")
        if option in ("response", "event", "sample_weight", "sequence") and isinstance(value, str | int):
            column = selection.find(option, value)
            sequence = option == "sequence"
            value = (
                selection.labels(column) if sequence else selection.numbers(column, truth=option == "event")
            )
            value = value if sequence else {column: value}
        arguments[argument] = _lengths(value) if option == "sequence" else value

    named = all(isinstance(key, str) for key in selection.table)
    columns = selection.data(chosen, role=role, named=named)
    read = selection.labels if role == "answers" else selection.numbers
    if not columns and role != "covariates":
        raise ValueError("columns must name at least one column")
    x = {column: read(column) for column in columns} or None
    return maker(x=x, **arguments), selection.notes


def _lengths(labels: Any) -> Any:
    """The lengths of the runs of equal labels."""
    column, *_ = columns_of("sequence", labels)
    values = column.values
    column.require(values == values, "must have no missing value")
    firsts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    seen = set()
    for row in firsts.tolist():
        if values[row] in seen:
            raise column.refuse(row, "must keep the rows of each sequence together")
        seen.add(values[row])
    return np.diff(firsts, append=len(values))
