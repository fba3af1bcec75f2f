"""The command line. Each command is a module with `add_arguments` and `run`, and imports lazily."""

import argparse
import sys
from collections.abc import Sequence

from emverify.cli import check, fit, theorems

COMMANDS = {"theorems": theorems, "check": check, "fit": fit}


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit 0: all is well. 1: something failed. 2: bad call or input. 3: undecided."""
    parser = argparse.ArgumentParser(prog="emverify", description="The convergence theory of EM, executable.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.add_argument("--json", action="store_true", help="print only JSON on standard output")
        module.add_arguments(command)
    options = parser.parse_args(arguments)
    try:
        return int(COMMANDS[options.command].run(options))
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
