"""The result of a check, or of a library's survey, as JSON."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from emverify.laws.findings import Finding, Report
from emverify.laws.libraries import Survey

FORMAT = 1


def as_json(found: Report | Survey) -> dict[str, Any]:
    if isinstance(found, Report):
        return {"format": FORMAT, **_report(found)}
    checks = [{"options": options, **_report(report)} for options, report in found.checks]
    head = {"format": FORMAT, "verdict": found.verdict, "library": found.library, "version": found.version}
    return head | {"checks": checks}


def _report(report: Report) -> dict[str, Any]:
    return {
        **{name: getattr(report, name) for name in ("verdict", "claim", "seed", "cases", "calls", "guessed")},
        "laws": [{**vars(law), "statement": law.statement} for law in report.laws.values()],
        "notes": list(report.notes),
        "finding": report.finding and _finding(report.finding),
        "reproducer": report.saved and str(report.saved),
        "unsaved": list(report.unsaved),
        "message": str(report),
    }


def _finding(finding: Finding) -> dict[str, Any]:
    return {name: _plain(value) for name, value in vars(finding).items() if name != "proof"}


def _plain(value: Any) -> Any:
    """What JSON can hold. A number that is not finite, and an object of the user's, become null."""
    if hasattr(value, "__array__"):
        value = np.asarray(value).tolist()
    elif dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(key): _plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(part) for part in value]
    return (
        value if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)) else None
    )
