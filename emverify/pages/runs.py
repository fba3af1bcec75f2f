"""What the page of a diagnosis, a fit or a bare run shows."""

from dataclasses import replace
from typing import Any

import numpy as np

from emverify import plots, theorems
from emverify._solver.loop import Run
from emverify.diagnosis.result import GAIN, Diagnosis, Figure, figures, label
from emverify.fitting import Fit
from emverify.pages.figures import Picture, picture
from emverify.plots.history import Result, record
from emverify.plots.parameters import MAX_LINES, distinct, flat, moving_blocks, went_elsewhere
from emverify.report import estimates

PICTURES = 6  # plots of single blocks fill the page up to this many
MAX_ROWS = 200
TABLE_WIDTH = 130  # characters


def content(result: Result) -> dict[str, Any]:
    found = record(result)
    shown: dict[str, Any] = {
        "title": "A diagnosis of a run",
        "verdict": found.verdict,
        "found": found,
        "reason": found.reason,
        "facts": list(figures(found)),
        "notes": (),
        "tables_first": False,
        "claim": theorems.find(found.claim) if found.claim else None,
        "pictures": _pictures(result, found),
    }
    if isinstance(result, Fit):
        return shown | _of_fit(result, shown["facts"])
    if isinstance(result, Run):
        facts = [Figure("Steps", f"{result.iterations:,}"), Figure("E steps", f"{result.passes:,}")]
        shown |= {"title": "A run of EM", "verdict": result.status, "facts": shown["facts"] + facts}
    return shown | {"tables": _table(found)}


def _stood_still(found: Diagnosis) -> bool:
    """Then plots along the steps would show only rounding."""
    ended = found.verdict in ("maximum", "boundary", "collapsing", "stuck")
    return ended and bool(np.ptp(np.concatenate([part.logliks for part in found.stretches])) < GAIN)


def _pictures(result: Result, found: Diagnosis) -> list[Picture]:
    """A limit says little of a run that fell, so that shows its likelihood as it was."""
    kinds = plots.states_over_time, plots.fit_over_data, plots.missing_information
    of_the_estimate = [picture(plot, found) for plot in kinds]
    of_the_estimate.append(picture(plots.starts, result) if isinstance(result, Fit) else None)
    if _stood_still(found):
        return [each for each in of_the_estimate if each]
    slope = ""
    if found.exponent or 0 < (found.rate or 0) < 1:
        slope = " Near it, plain steps follow the dashed line, and accelerated ones are faster."
    gap = None if found.verdict == "decreasing" else picture(plots.likelihood_gap, found, more=slope)
    lengths = picture(plots.step_lengths, found)
    candidates = [
        gap or picture(plots.likelihood, found),
        lengths,
        None if gap and lengths else picture(plots.likelihood_gains, found),
        *of_the_estimate,
        picture(plots.parameter_paths, found) if found.standard_errors is not None else None,
    ]
    pictures = [each for each in candidates if each]
    room = max(PICTURES - len(pictures), found.standard_errors is None)
    for block, entries in list(moving_blocks(found).items())[:room]:
        caption = "In their own units."
        if len(entries) > MAX_LINES:
            caption += f" These {MAX_LINES} of {len(entries):,} entries moved most."
        if (name := found.culprit or found.slowest or "") in [found.names[entry] for entry in entries]:
            role = "named above" if found.culprit else "the slowest"
            caption += f" The thick line is {label(found, name)}, {role}."
        if paths := picture(plots.parameter_paths, found, block):
            pictures.append(replace(paths, caption=caption))
    return pictures


def _of_fit(fit: Fit, facts: list[Figure]) -> dict[str, Any]:
    more = []
    if fit.converged:
        more.append(Figure("BIC", f"{fit.bic:.3f}", f", with {fit.free_parameters} free parameters"))
    if len(fit.ends) > 1 and fit.reached:
        more.append(Figure("Starts", f"{fit.reached} of {len(fit.ends)} led here"))
    tables = []
    for table in estimates.tables(fit, TABLE_WIDTH):  # the terminal's own, so that the two agree
        rows = zip(*(map(str, column.cells) for column in table.columns), strict=True)
        tables.append({"titles": [str(column.header) for column in table.columns], "rows": list(rows)})
    return {
        "title": estimates.title(fit),
        "verdict": fit.verdict,
        "reason": fit.reason,
        "facts": facts + more,
        "notes": fit.notes,
        "tables": tables,
        "key": estimates.key(fit),
        "tables_first": True,
    }


def _table(found: Diagnosis) -> list[dict[str, Any]]:
    """One row for each parameter."""
    if found.params is None or not found.names:
        return []
    entries = np.flatnonzero(distinct(found))
    shown = entries[:MAX_ROWS]

    def cells(params: Any, spec: str) -> list[str]:
        return [format(value, spec) if value == value else "" for value in flat(params)[shown].tolist()]

    columns = {"": [found.names[entry] for entry in shown]}
    if went_elsewhere(found):
        columns["where the run stopped"] = cells(found.params, ".6g")
        columns["at the limit"] = cells(found.estimates, ".6g")
    else:
        columns["estimate"] = cells(found.params if found.estimates is None else found.estimates, ".6g")
    if found.standard_errors is not None:
        columns["standard error"] = cells(found.standard_errors, ".3g")
    if found.missing_fractions is not None:
        columns["missing information"] = cells(found.missing_fractions, ".1%")
    rows = list(zip(*columns.values(), strict=True))
    return [{"titles": list(columns), "rows": rows, "more": len(entries) - len(shown)}]
