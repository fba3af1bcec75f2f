"""Say what a run of EM did, from its log: log-likelihoods and, if they were logged, parameters."""

import argparse
import json
from pathlib import Path
from typing import Any

from emverify.cli.tables import READING, add_reading, names, naming_flags

OPTIONS = ("loglik", "columns", *READING)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "trace",
        type=Path,
        metavar="TRACE.csv",
        help="one row for each step, as `emverify fit --trace` writes",
    )
    add("--loglik", metavar="COLUMN", help="the log-likelihood (default: found by its name)")
    add("--columns", type=names, metavar="A,B", help="the parameters (default: all but counters and times)")
    add_reading(add)


def run(options: argparse.Namespace) -> tuple[int, Any]:
    from rich.console import Console

    from emverify.diagnosis import diagnose
    from emverify.report import diagnoses

    given = {name: value for name in OPTIONS if (value := getattr(options, name)) is not None}
    with naming_flags():
        found = diagnose(options.trace, **given)
    if options.json:
        print(json.dumps(diagnoses.as_json(found), allow_nan=False))
    else:
        Console().print(diagnoses.as_text(found))
    return diagnoses.exit_code(found), found
