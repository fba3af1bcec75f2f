"""Check your own EM code, or a library's, against the laws."""

import argparse
import ast
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from emverify.cli.checked_files import DECLARATIONS, check_python, check_r, is_r
from emverify.cli.hosting import hosting

EXITS = {"pass": 0, "fail": 1, "undecided": 3}
IN_A_FILE = '  Arguments such as kinds= are set at the top level of the file, as in claim = "heuristic".'
IN_AN_R_FILE = '  Arguments such as kinds= are set at the top level of the file, as in fixed <- c("weights").'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument(
        "file",
        nargs="?",
        type=Path,
        metavar="FILE",
        help="FILE.py or FILE.R. It defines step, loglik and make, or else fit, loglik and make; "
        f"perhaps also {', '.join(DECLARATIONS)} and check_options",
    )
    subject.add_argument(
        "--library", metavar="NAME", help="scikit-learn, hmmlearn, stepmix, pykalman or statsmodels"
    )
    parser.add_argument(
        "--option",
        action="append",
        default=[],
        type=_option,
        metavar="NAME=VALUE",
        help="keep one of the library's options at this value; may be repeated",
    )
    parser.add_argument("--seed", type=int, help="seed of the cases (default: 0)")
    parser.add_argument(
        "--cases", type=int, help="how many cases to make (default: 20, and fewer for a library)"
    )
    parser.add_argument(
        "--save", type=Path, metavar="FOLDER", help="for reproducers (default: the temporary folder)"
    )


def run(options: argparse.Namespace) -> tuple[int, Any]:
    from emverify.laws import check_library
    from emverify.report.checks import as_json

    given = {"seed": options.seed, "cases": options.cases, "save": options.save and options.save.absolute()}
    given = {name: value for name, value in given.items() if value is not None}
    if options.library is not None:
        with _bar() as progress:
            found: Any = check_library(options.library, dict(options.option), **given, progress=progress)
    elif options.option:
        raise ValueError("--option goes with --library. A file declares its own options")
    else:
        with hosting(options.file):
            found = (check_r if is_r(options.file) else check_python)(options.file, given, _bar)
    print(json.dumps(as_json(found), allow_nan=False) if options.json else found)
    if options.file and found.finding and found.finding.explanations and not options.json:
        print(IN_AN_R_FILE if is_r(options.file) else IN_A_FILE)
    return EXITS[found.verdict], found


def _option(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"must look like NAME=VALUE, not {text!r}")
    try:
        return name, ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return name, value


@contextmanager
def _bar() -> Iterator[Callable[[int, int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    # The console is tied to this stream, since `sys.stderr` is silenced while the code runs.
    with Progress(console=Console(file=sys.stderr), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Checking", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
