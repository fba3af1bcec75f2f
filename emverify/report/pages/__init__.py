"""Results as HTML that needs no other file, no script and no network."""

import re
from functools import cache
from typing import Any

import jinja2

from emverify.diagnosis.result import Diagnosis
from emverify.fitting import Fit
from emverify.laws.findings import LAWS, Report
from emverify.laws.libraries import Survey
from emverify.loop import Run
from emverify.report.pages import checks, claims, runs
from emverify.theorems.tally import Tally

__all__ = ["fragment", "page"]

GOOD = ("pass", "confirmed", "holds", "maximum", "converged")
BAD = (
    "fail",
    "failed",
    "false",
    "collapsing",
    "collapsed",
    "unbounded",
    "decreasing",
    "nonfinite",
    "cycling",
)
NEUTRAL = ("not applicable", "not checkable", "not-checkable")


def page(result: Any) -> str:
    """A whole document for a list of tallies, a check, a survey, a diagnosis, a fit or a run."""
    return _rendered(result, whole=True)


def fragment(result: Any) -> str:
    """The same as one element, for a notebook or a page of your own. Its styles apply to nothing else."""
    return _rendered(result, whole=False)


def _rendered(result: Any, *, whole: bool) -> str:
    name, content = _content(result)
    return _templates().get_template(f"{name}.html").render(content, whole=whole)


def _content(result: Any) -> tuple[str, dict[str, Any]]:
    match result:
        case Diagnosis() | Fit() | Run():
            return "run", runs.content(result)
        case Report():
            return "check", checks.content(result)
        case Survey():
            return "survey", checks.survey_content(result)
        case [*tallies] if all(isinstance(tally, Tally) for tally in tallies):
            if not tallies:
                raise ValueError("result is an empty list, and needs at least one tally")
            return "claims", claims.content(tallies)
    raise TypeError(
        "result must be a list of tallies, or come from check, check_library, diagnose, fit or solve, "
        f"but it is a {type(result).__name__}"
    )


def _tone(word: str) -> str:
    return "good" if word in GOOD else "bad" if word in BAD else "plain" if word in NEUTRAL else "wary"


def _headline(fact: str) -> list[str]:
    """A figure, and the clause that qualifies it if there is one. A parameter's name stays whole."""
    return [fact] if fact.startswith("chiefly") else re.split(r"[,:] | (?=in the )", fact, maxsplit=1)


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "tone": _tone,
        "headline": _headline,
        "number": lambda value, spec=",": format(value, spec).replace("-", "−"),
        "counted": lambda count, noun: f"{count:,} {noun}{'s' * (count != 1)}",
    }
    templates.globals["LAWS"] = LAWS
    return templates
