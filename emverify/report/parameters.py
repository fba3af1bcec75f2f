"""A fit's tables: its estimates under the names of the data's columns, and the models that BIC compared."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from rich import box
from rich.table import Table
from rich.text import Text

from emverify._core.numerics import Array
from emverify._tables.answers import shown
from emverify.fitting import Fit

MAX_ROWS = 200  # of one block; the JSON has them all
FIXED_POINT = range(-8, 4)  # powers of ten of a last digit that is written without an exponent
SMALLEST_P = 1e-4

Row = tuple[str, list[str]]


def parameter_tables(fit: Fit, width: int) -> Iterator[Table]:
    """One with a column for each component, in parts that fit `width`, and one for shared parameters."""
    model = fit.model
    count = getattr(model, "components", None) or getattr(model, "states", 0)
    own: list[Row] = []
    shared: list[Row] = []
    for name, block in fit.params.items():
        errors = fit.standard_errors[name] if fit.standard_errors else np.zeros(block.shape)
        is_one_matrix = model.kinds[name] == "spd" and block.ndim == 2
        if count and not is_one_matrix:
            own += _rows(model, name, block, errors)
        else:
            shared += _rows(model, name, block[None], errors[None])
    if own:
        noun = model.noun
        widest = max(len(cell) for _, cells in own for cell in [f"{noun} {count}", *cells]) + 2
        abreast = max((width - max(len(title) for title, _ in own) - 2) // widest, 1)
        for first in range(0, count, abreast):
            titles = [f"{noun} {c}" for c in range(first, min(first + abreast, count))]
            yield _table(titles, [(title, cells[first : first + abreast]) for title, cells in own])
    if "coefficients" in fit.params and fit.standard_errors and fit.standard_errors["coefficients"].all():
        scores = fit.params["coefficients"] / fit.standard_errors["coefficients"]
        for (_, cells), z in zip(shared[1 : MAX_ROWS + 1], scores.tolist(), strict=False):
            cells += [f"{z:.2f}", _p_value(z)]
        yield _table(["estimate", "z", "p"], shared)
    elif shared:
        yield _table(["estimate"], shared)


def comparison(fit: Fit) -> Table:
    """A model that was given up may have a better BIC than it shows, though hardly the best."""
    rows = []
    for each in fit.candidates:
        figures = ["" if value is None else f"{value:.2f}" for value in (each.loglik, each.bic)]
        model = f"{each.components}, {each.covariance}" if each.covariance else str(each.components)
        rows.append((f"  {model}", [str(each.free_parameters), *figures, each.status]))
    return _table(["parameters", "log-likelihood", "BIC", "search"], [(f"{fit.model.noun}s", []), *rows])


def _rows(model: Any, name: str, block: Array, errors: Array) -> list[Row]:
    """`block` has the table's columns on its first axis."""
    kind = model.kinds[name]
    indices = [index for index in np.ndindex(block.shape[1:]) if not (kind == "spd" and index[0] > index[1])]
    rows: list[Row] = [(name.removeprefix("item_"), [])] if block.ndim > 1 else []
    for index in indices[:MAX_ROWS]:
        at = (slice(None), *index)
        cells = [_cell(*pair, kind == "simplex") for pair in zip(block[at], errors[at], strict=True)]
        rows.append((_row_title(model, name, index), cells))
    if len(indices) > MAX_ROWS:
        rows.append((f"  {len(indices) - MAX_ROWS} more in the JSON", []))
    return rows


def _row_title(model: Any, name: str, index: tuple[int, ...]) -> str:
    if not index:
        return f"rates of {model.columns[0]}" if name == "rates" else name
    if name in getattr(model, "levels", ()):
        return f"  = {shown(model.levels[name][index[0]])}"
    if name == "transitions":
        return f"  to state {index[0]}"
    return "  " + ", ".join(str(model.columns[j]) for j in dict.fromkeys(index))


def _table(titles: list[str], rows: list[Row]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column(overflow="fold")
    for title in titles:
        table.add_column(title, justify="right", overflow="fold")
    for title, cells in rows:
        table.add_row(Text(title, style="" if title.startswith(" ") else "bold"), *cells)
    return table


def _cell(value: float, error: float, is_probability: bool) -> str:
    if not error:
        return f"{value:.4f}" if is_probability else f"{value:.7g}"
    # Both end at the error's third digit, however far from zero the value lies.
    last = math.floor(math.log10(error)) - 2
    if last in FIXED_POINT:
        return f"{value:.{max(-last, 0)}f} ({error:.{max(-last, 0)}f})"
    return f"{value:.{max(math.floor(math.log10(abs(value) or error)) - last, 0)}e} ({error:.2e})"


def _p_value(z: float) -> str:
    """Of Wald's two-sided test."""
    p = math.erfc(abs(z) / math.sqrt(2))
    return f"<{SMALLEST_P:g}" if p < SMALLEST_P else f"{p:.4f}"
