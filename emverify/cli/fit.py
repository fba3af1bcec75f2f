"""Fit a model to a table: seeded starts, accelerated EM, and a verdict on where it ended."""

import argparse
import csv
import json
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from emverify.cli.outputs import writing
from emverify.cli.progress import showing_progress
from emverify.cli.tables import add_reading, names, naming_flags

MODELS = [
    "gaussian-mixture",
    "poisson-mixture",
    "missing-normal",
    "latent-class",
    "censored-normal",
    "censored-exponential",
    "gaussian-hmm",
    "poisson-hmm",
]
OWN = ("command", "json", "report", "model", "data", "start", "trace")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", choices=MODELS, metavar="MODEL", help=", ".join(MODELS))
    parser.add_argument("data", type=Path, metavar="DATA.csv")
    parser.add_argument("--trace", type=Path, metavar="FILE", help="write the winning run's iterates as CSV")

    add = parser.add_argument_group("data").add_argument
    add("--columns", type=names, metavar="A,B", help="the columns to fit (default: all but ids and labels)")
    add("--ignore", type=names, metavar="A,B", help="columns to leave out")
    add("--weights", dest="sample_weight", metavar="COLUMN", help="how often each row occurs")
    add("--sequence", metavar="COLUMN", help="for an HMM: the sequence that each row belongs to")
    add("--exact-answers", action="store_const", const=True, help="for latent classes: keep all spellings")
    add_reading(add)

    add = parser.add_argument_group("model").add_argument
    add("--components", type=int, metavar="K", help="components, classes or states (default: by BIC)")
    add("--covariance", choices=["full", "tied", "diag", "spherical"], help="(default: full)")
    add("--variance-floor", type=float, metavar="X", help="the least variance allowed (default: none)")
    add("--fixed", type=names, metavar="A,B", help="blocks of parameters that stay as in --start")

    add = parser.add_argument_group("censoring").add_argument
    add("--response", metavar="COLUMN", help="what is regressed on an intercept and the other columns")
    add("--event", metavar="COLUMN", help="1 where the response was seen, 0 where it is censored")
    add("--censored", metavar="COLUMN", help="the opposite of --event: 1 where it is censored")
    add("--side", choices=["left", "right"], help="on which these two censor (default: right)")
    add("--left-at", type=float, metavar="X", help="a response at or below X is only known to be so")
    add("--right-at", type=float, metavar="X", help="a response at or above X is only known to be so")

    add = parser.add_argument_group("search").add_argument
    add("--start", type=Path, metavar="FILE", help="JSON: the parameters, or what --json printed")
    add("--starts", type=int, metavar="N", help="random starts (default: 50, down to 20 on large data)")
    add("--seed", type=int, metavar="N", help="of the random starts (default: 0)")
    add("--plain", action="store_true", help="take textbook EM steps, with no acceleration")
    add("--max-iter", type=int, metavar="N", help="the most steps (default: 10000)")
    add("--tol", type=float, metavar="X", help="the distance from the limit at which to stop (default: 1e-9)")


def run(options: argparse.Namespace) -> tuple[int, Any]:
    from rich.console import Console

    from emverify.report import diagnoses, estimates

    given = {name: value for name, value in vars(options).items() if value is not None and name not in OWN}
    start = _read_start(options.start, estimates.FORMAT) if options.start else None
    trace = writing("--trace", options.trace, options.data, options.start) if options.trace else nullcontext()
    with trace as file, showing_progress() as progress, naming_flags():
        from emverify.fitting import fit

        found = fit(
            options.model,
            options.data,
            start=start,
            keep_path=bool(file or options.report),
            progress=progress,
            **given,
        )
        if file:
            csv.writer(file, lineterminator="\n").writerows(estimates.trace_rows(found))
    for note in found.notes:
        print(f"Note: {note}", file=sys.stderr)
    if options.json:
        print(json.dumps(estimates.as_json(found), allow_nan=False))
    else:
        console = Console()
        console.print(estimates.as_text(found, console.width))
    return diagnoses.exit_code(found.diagnosis), found


def _read_start(path: Path, version: int) -> Any:
    try:
        document = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"--start must be a JSON file, but {path} is not: {error}") from None
    if not isinstance(document, dict):
        raise ValueError(f"--start must hold an object with the parameters by name, but {path} does not")
    if document.get("format", version) != version:
        raise ValueError(f"{path} has format {document['format']}, but this emverify reads format {version}")
    return document.get("params", document)
