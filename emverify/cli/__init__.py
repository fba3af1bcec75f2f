"""The command line. Each command is a module with `add_arguments` and `run`, and imports lazily.

`run` prints the result, and returns the exit code and what the page should show.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from emverify.cli import check, diagnose, fit, theorems
from emverify.cli.outputs import writing

COMMANDS = {"theorems": theorems, "check": check, "fit": fit, "diagnose": diagnose}


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit 0: all is well. 1: something failed. 2: bad call or input. 3: undecided."""
    parser = argparse.ArgumentParser(prog="emverify", description="The convergence theory of EM, executable.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.add_argument("--json", action="store_true", help="print only JSON on standard output")
        command.add_argument(
            "--report", type=Path, metavar="FILE.html", help="also write a page that works offline"
        )
        module.add_arguments(command)
    options = parser.parse_args(arguments)
    try:
        return _run(options)
    except (ValueError, OSError) as error:
        print(f"emverify {options.command}: {error}", file=sys.stderr)
        return 2
    except BaseException as error:
        # A Ctrl-C inside compiled code arrives wrapped in other errors.
        cause: BaseException | None = error
        while cause and not isinstance(cause, KeyboardInterrupt):
            cause = cause.__cause__ or cause.__context__
        if cause is None:
            raise
        return 130


def _run(options: argparse.Namespace) -> int:
    run, report = COMMANDS[options.command].run, options.report
    if report is None:
        return int(run(options)[0])
    others = [value for name, value in vars(options).items() if isinstance(value, Path) and name != "report"]
    if report.resolve() in [path.resolve() for path in others]:
        raise ValueError(f"--report would overwrite {report}, which the command also uses")
    with writing("--report", report, *others) as file:
        code, result = run(options)
        if result is None:
            raise ValueError("--report needs a run, and --list and --explain run nothing")
        from emverify.report.pages import page

        file.write(page(result))
    return int(code)
