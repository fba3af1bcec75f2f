"""The columns from which an option's values were taken, as in `fit(..., frame, response=np.log(frame.time))`.

Fitting such a column too would regress the response on itself, or count the weights as data.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from emverify._tables.cells import Cells
from emverify._tables.profiles import SAMPLE
from emverify._tables.roles import Guess
from emverify._tables.shapes import DECISIVE

OUTCOMES = ("response", "event", "censored")  # weights and sequences may well be functions of a covariate
ROUNDING = 1e-6  # relative, of values that were scaled in single precision


def source_columns(columns: Mapping[Any, Cells], given: Mapping[str, Cells]) -> dict[Any, Guess]:
    """For each column that the values `given` for an option copy, or may have been computed from."""
    found = {}
    for option, values in given.items():
        rows = np.arange(0, len(values.numbers), len(values.numbers) // SAMPLE + 1)
        sample = values.selected(rows)
        for name, cells in columns.items():
            column = cells.selected(rows)
            if _is_a_multiple(sample, column) and _is_a_multiple(values, cells):
                found[name] = Guess(f"it is given as {option}", sure=True)
            elif option in OUTCOMES and _is_a_function(sample, column):
                found.setdefault(name, Guess(f"the values given as {option} may have been computed from it"))
    return found


def _is_a_multiple(values: Cells, column: Cells) -> bool:
    x, y = column.numbers.astype(float), values.numbers.astype(float)
    with np.errstate(all="ignore"):
        return bool(np.ptp(y) > 0 and np.allclose(x / abs(x).max(), y / abs(y).max(), rtol=ROUNDING, atol=0))


def _is_a_function(values: Cells, column: Cells) -> bool:
    """Whether the column determines the values, which chance would hardly bring about."""
    x, y = column.codes(), values.codes()
    order = np.argsort(x)
    steps = np.diff(y[order])
    if steps[np.diff(x[order]) == 0].any():
        return False
    # Any function is free to choose a value for each of the column's. A monotone one has little choice.
    is_monotone = (steps >= 0).all() or (steps <= 0).all()
    determined = len(x) - (1 if is_monotone else len(np.unique(x)))
    proportions = np.unique(y, return_counts=True)[1] / len(y)
    return bool(-determined * (proportions @ np.log(proportions)) > DECISIVE)
