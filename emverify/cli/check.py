"""Check your own EM code, or a library's, against the laws."""

import argparse
import ast
import json
import sys
import traceback
import types
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

EXITS = {"pass": 0, "fail": 1, "undecided": 3}
REQUIRED = ("step", "loglik", "make")
DECLARATIONS = ("kinds", "log_prior", "fixed", "claim")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument(
        "file",
        nargs="?",
        type=Path,
        metavar="FILE.py",
        help="defines step, loglik and make; perhaps also kinds, log_prior, fixed, claim and check_options",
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
    from emverify.report.checks import as_json

    given = {
        name: value for name in ("seed", "cases", "save") if (value := getattr(options, name)) is not None
    }
    # The code under test may print, and standard output is for the result alone.
    with redirect_stdout(sys.stderr):
        try:
            found = _library(options, given) if options.library is not None else _file(options, given)
        except TypeError as error:
            raise ValueError(str(error)) from None
    print(json.dumps(as_json(found), allow_nan=False) if options.json else found)
    return EXITS[found.verdict], found


def _option(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"must look like NAME=VALUE, not {text!r}")
    try:
        return name, ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return name, value


def _library(options: argparse.Namespace, given: dict[str, Any]) -> Any:
    from rich.console import Console
    from rich.progress import Progress

    from emverify.laws import check_library

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Checking", total=None)
        given["progress"] = lambda done, total: bar.update(task, completed=done, total=total)
        return check_library(options.library, **given, **dict(options.option))


def _file(options: argparse.Namespace, given: dict[str, Any]) -> Any:
    from emverify.laws import check

    if options.option:
        raise ValueError("--option goes with --library. A file declares its own options")
    names = _loaded(options.file)
    if absent := [name for name in REQUIRED if name not in names]:
        raise ValueError(
            f"{options.file} must define step, loglik and make, but lacks {' and '.join(absent)}"
        )
    more = names.get("check_options", {})
    if not isinstance(more, dict):
        raise ValueError(f"check_options must be a dict of arguments of emverify.check, but it is {more!r}")
    return check(**{name: names[name] for name in (*REQUIRED, *DECLARATIONS) if name in names} | more | given)


def _loaded(path: Path) -> dict[str, Any]:
    """The file's names, as an import would leave them, without writing bytecode beside it."""
    source, path = path.read_bytes(), path.resolve()
    module = types.ModuleType(path.stem if path.stem not in sys.modules else f"checked_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    sys.path.insert(0, str(path.parent))
    try:
        exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        frames = error.__traceback__ and error.__traceback__.tb_next
        trace = "".join(traceback.format_exception(type(error), error, frames))
        raise ValueError(f"{path.name} could not be loaded:\n{trace.rstrip()}") from None
    return vars(module)
