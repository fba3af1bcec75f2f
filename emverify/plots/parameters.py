"""Plots with one line, or one bar, for each parameter."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from emverify._core.numerics import Array
from emverify._core.validation import check_choice
from emverify._params import guess_kinds
from emverify._params.tree import ParamTree
from emverify.diagnosis.result import ARRIVED, Diagnosis, label
from emverify.diagnosis.trajectory import block_of
from emverify.plots.history import Result, record, step_axis
from emverify.plots.style import (
    BLUE,
    GREY,
    HUGE,
    INK,
    PALE,
    NothingToDraw,
    colour,
    legend,
    literal,
    logarithmic,
    prepared,
    rows,
    thinned,
)

MAX_LABEL = 26  # characters
MAX_LINES, MAX_BARS = 8, 12
LONG_RUN = 300  # steps, beyond which the early ones need a logarithmic axis
WIDE_RANGE = 1e3  # largest value over smallest, beyond which the axis is logarithmic
LABEL_SIDE = 45  # per cent, beyond which the label goes to the left of its line


def blocks(params: object) -> dict[str, Array]:
    """The arrays in parameters of any form, by name."""
    return ParamTree(params).read(params)


def flat(params: object) -> Array:
    """One number for each of a diagnosis's names."""
    return np.concatenate([np.ravel(block) for block in blocks(params).values()])


def went_elsewhere(found: Diagnosis) -> bool:
    """Whether further steps led to estimates that are worth showing beside those of the run."""
    better = found.estimates is not None and (found.gap or 0) > ARRIVED
    return better and not np.array_equal(flat(found.estimates), flat(found.params))


def distinct(found: Diagnosis) -> Any:
    """Which of a diagnosis's names are not the lower half of a covariance matrix."""
    declared, masks = getattr(found.model, "kinds", None), []
    for name, block in blocks(found.params).items():
        mask = np.ones(np.shape(block), bool)
        if mask.ndim > 1:
            kinds = (
                declared if isinstance(declared, Mapping) and name in declared else guess_kinds({name: block})
            )
            mask = np.triu(mask) if kinds[name] == "spd" else mask
        masks.append(mask)
    return np.concatenate(masks, axis=None) | np.isin(found.names, [found.culprit or "", found.slowest or ""])


def _farthest(found: Diagnosis, units: Any = 1.0) -> list[int]:
    """The entries that moved: first those that the diagnosis names, and then by how far."""
    paths = [stretch.path for stretch in found.stretches if stretch.path is not None]
    if not paths:
        return []
    extremes = np.clip(
        [extreme.reduce(path) for path in paths for extreme in (np.fmin, np.fmax)], -HUGE, HUGE
    )
    spans = np.fmax.reduce(extremes) - np.fmin.reduce(extremes)
    moved = np.flatnonzero((spans > 0) & (units > 0) & distinct(found)).tolist()
    spans, names = spans / np.where(units > 0, units, 1), found.names
    return sorted(moved, key=lambda e: (names[e] != found.culprit, names[e] != found.slowest, -spans[e]))


def moving_blocks(found: Diagnosis) -> dict[str, list[int]]:
    """The entries that moved, by block."""
    groups, sizes = defaultdict(list), Counter(map(block_of, found.names))
    for entry in _farthest(found):
        block = block_of(name := found.names[entry])
        groups[block if sizes[block] > 1 else name.partition("[")[0] or name].append(entry)
    return dict(groups)


def parameter_paths(result: Result, block: str | None = None, ax: Axes | None = None) -> Axes:
    """The parameters that moved most, by their distance from the estimate in standard errors.

    With `block`, its entries in their own units. Without standard errors, that is the default, for the block
    that the diagnosis blames or else the slowest.
    """
    found = record(result)
    groups = moving_blocks(found)
    if not groups:
        raise NothingToDraw("no parameter moved, or the run did not keep its iterates: pass keep_path=True")
    if block is not None:
        check_choice("block", block, groups)
    kept = [(stretch, stretch.path) for stretch in found.stretches if stretch.path is not None]
    centres, units = np.zeros(len(found.names)), np.ones(len(found.names))
    if block is None and found.standard_errors is not None:
        centres, units = flat(found.estimates), flat(found.standard_errors)
        entries = _farthest(found, units)
        ax, prefix = prepared(ax, "Parameter paths", y="standard errors from the estimate"), ""
        ax.axhspan(-1, 1, color=PALE, alpha=0.5, lw=0)
    else:
        prefix = next(iter(groups)) if block is None else block
        entries = groups[prefix]
        ax = prepared(ax, f"Paths of {literal(prefix)}")
    for place, entry in enumerate(sorted(entries[:MAX_LINES])):
        name = found.names[entry]
        whole = label(found, name)
        index = whole.removeprefix(prefix)
        title = literal(index if index.startswith("[") else whole, MAX_LABEL)
        width = 2.4 if name == (found.culprit or found.slowest) else 1.3
        for stretch, path in kept:  # apart, since a perturbation between two of them is no step of EM
            shown = thinned(path[:, entry])
            values = (path[shown, entry].clip(-HUGE, HUGE) - centres[entry]) / units[entry]
            ax.plot(stretch.steps[shown], values, color=colour(place), lw=width, label=title)
            title = ""
    first, last = kept[0][0].steps[0], kept[-1][0].steps[-1]
    low, high = ax.dataLim.intervaly
    # Probabilities that vanish would flatten those that matter, but a vanishing variance is what matters.
    if 0 < low < high / WIDE_RANGE and (high > 1 or found.verdict == "collapsing"):
        logarithmic(ax, "y")
    if kept[0][0].kind == "run" and last > kept[0][0].steps[-1]:
        ax.axvline(kept[0][0].steps[-1], color=GREY, ls="--", lw=1, label="run stopped")
    step_axis(ax, found, logarithmic=last > max(LONG_RUN, 20 * first))
    legend(ax, "beside")
    return ax


def missing_information(result: Result, ax: Axes | None = None) -> Axes:
    """The fraction of each estimate's variance that missing data cause. At its largest, it is EM's rate."""
    found = record(result)
    if found.missing_fractions is None:
        raise NothingToDraw("the fractions of missing information were not measured")
    fractions = flat(found.missing_fractions)
    known = np.flatnonzero(np.isfinite(fractions) & distinct(found))
    entries = known[np.argsort(-fractions[known].round(6), kind="stable")[:MAX_BARS]]
    most = f", the {MAX_BARS} largest of {len(known):,}" if len(known) > MAX_BARS else ""
    ax = prepared(ax, "Missing information", f"per cent{most}")
    ax.barh(range(len(entries)), 100 * fractions[entries], 0.6, color=BLUE)
    rows(ax, [literal(label(found, found.names[entry]), MAX_LABEL) for entry in entries])
    if found.missing_information is not None:
        largest = 100 * found.missing_information
        ax.axvline(largest, color=INK, ls="--", lw=1)
        side = "right" if largest > LABEL_SIDE else "left"
        text = f"slowest direction: {largest:.1f}%"
        ax.text(largest, 1.01, text, transform=ax.get_xaxis_transform(), ha=side, va="bottom", fontsize=9)
    ax.set_xlim(0, 101)
    return ax
