"""The command line. Each command is a module with `add_arguments` and `run`, and imports lazily.

`run` prints the result, and returns the exit code and what the page should show.
"""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from emverify import __version__
from emverify._core.errors import ProcessEnded
from emverify.cli import check, diagnose, fit, predict, refute, theorems
from emverify.cli.interrupts import stop_promptly
from emverify.cli.outputs import writing

COMMANDS = {
    "theorems": theorems,
    "check": check,
    "fit": fit,
    "predict": predict,
    "diagnose": diagnose,
    "refute": refute,
}
EXITS = "Exit 0: all is well. 1: something failed. 2: bad call or input. 3: undecided."
COLLECT_AFTER = 50_000  # new objects. At Python's usual pace, collecting takes a sixth of the imports' time
CLOSED_PIPE = 141  # what a shell reports for SIGPIPE


def script() -> int:
    """`main`, for a process that does nothing else."""
    options = parser().parse_args()
    if options.command == "check" and options.file:
        from emverify.cli.supervisor import ended, supervised

        return supervised(_script, lambda status: ended(status, as_json=options.json))
    if options.command == "refute":
        from emverify.cli.supervisor import conjecture_ended, supervised

        return supervised(_script, conjecture_ended)
    return _script()


def _script() -> int:
    stop_promptly()
    gc.set_threshold(COLLECT_AFTER)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every console has Greek letters
    code = main()
    gc.freeze()  # or Python would search all of numba and scipy for garbage as it exits
    try:
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return CLOSED_PIPE
    return code


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    try:
        return _run(options)
    except KeyboardInterrupt:
        return 130
    except ProcessEnded as end:
        from emverify.cli.supervisor import ended

        return ended(end.status, as_json=options.json)
    except BrokenPipeError:
        return CLOSED_PIPE
    except (ValueError, OSError, MemoryError) as error:
        print(f"emverify {options.command}: {_worded(error)}", file=sys.stderr)
        return 2


def parser() -> argparse.ArgumentParser:
    whole = argparse.ArgumentParser(
        prog="emverify", description="The convergence theory of EM, executable.", epilog=EXITS
    )
    whole.add_argument("--version", action="version", version=f"emverify {__version__}")
    commands = whole.add_subparsers(dest="command", required=True)
    for name, module in COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__, epilog=EXITS)
        command.add_argument("--json", action="store_true", help="print only JSON on standard output")
        command.add_argument(
            "--report", type=Path, metavar="FILE.html", help="also write a page that works offline"
        )
        module.add_arguments(command)
    return whole


def _worded(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return f"the job needs more memory than there is. {error}".rstrip()
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)


def _run(options: argparse.Namespace) -> int:
    run, report = COMMANDS[options.command].run, options.report
    if report is None:
        return int(run(options)[0])
    others = [value for name, value in vars(options).items() if isinstance(value, Path) and name != "report"]
    if report.resolve() in [path.resolve() for path in others]:
        raise ValueError(f"--report would overwrite {report}, which the command also uses")
    if report.is_file() and report.stat().st_size and report.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"--report would overwrite {report}, which is not an .html file")
    with writing("--report", report, *others) as file:
        code, result = run(options)
        if result is None:
            raise ValueError("--report needs a run, and --list and --explain run nothing")
        from emverify.pages import page

        file.write(page(result))
    return int(code)
