"""Runs the shipped properties under pytest, in processes that know nothing of the user's settings."""

import argparse
import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.resources import files
from typing import Any

from emverify.cli.interrupts import at_interrupt
from emverify.cli.progress import showing_progress

NEWS = "emverify: "  # starts each line that `relay` writes
FEW_CASES = 600  # for these, two workers halve the first compilation, and more cost more than they save

SETTINGS = ("PYTEST_", "HYPOTHESIS_", "PYTHONWARNINGS", "PYTHONOPTIMIZE", "PYTHONDEVMODE", "PYTHONINSPECT")
SWITCHED_ON = [
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD",
    "HYPOTHESIS_NO_PLUGINS",
    "PYTHONSAFEPATH",  # so that no module is taken from the user's folder
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
]


def check_claims(ids: Sequence[str], options: argparse.Namespace) -> list[dict[str, Any]]:
    """The tallies of the tests of these claims, as plain data."""
    tallies = []
    log = []
    done = 0
    total = 0
    with _started(_arguments(ids, options)) as lines, showing_progress() as advance:
        from numba.core import event

        advance("Starting", 0, 1)
        for line in lines:
            kind, value = json.loads(line.removeprefix(NEWS)) if line.startswith(NEWS) else ("log", line)
            match kind:
                case "tests":
                    total = value
                case "tallies":
                    tallies += value
                    done += 1
                    if done == total:
                        return tallies
                    advance("Checking claims", done, total)
                case "compiling":
                    event.start_event("numba:compile")  # which `showing_progress` announces
                case "log":
                    log.append(value)
                case "broken":
                    log = [value]
                    break
    raise ChildProcessError(f"the checker broke after {done} tests:\n{''.join(log).strip()}")


def _arguments(ids: Sequence[str], options: argparse.Namespace) -> list[str]:
    from emverify.theorems import catalogue

    folder = files(catalogue.PROPERTIES)
    modules = [catalogue.entries()[name].module.removeprefix(f"{catalogue.PROPERTIES}.") for name in ids]
    pair = min(2, os.cpu_count() or 1)
    workers = options.workers or (pair if len(ids) * options.examples <= FEW_CASES else "auto")
    plugins = [
        "xdist.plugin",
        "emverify.pytest_plugin",
        "emverify.cli.relay",
        "no:cacheprovider",
        "no:tmpdir",
    ]
    arguments = [
        *(str(folder / f"{module.replace('.', '/')}.py") for module in modules),
        f"--config-file={folder / 'pytest.ini'}",
        f"--numprocesses={0 if workers == 1 else workers}",
        f"--emverify-seed={options.seed}",
        f"--emverify-examples={options.examples}",
        *(word for plugin in plugins for word in ("-p", plugin)),
        *["--noconftest", "--assert=plain", "--capture=no", "--import-mode=importlib", "-qq"],
    ]
    if workers != "auto":
        arguments.append(f"--maxprocesses={workers}")
    if options.deep:
        arguments.append("--emverify-deep")
    if options.exact:
        arguments += ["-m", "emverify_exact"]
    return arguments


@contextmanager
def _started(arguments: list[str]) -> Iterator[Any]:
    """The output of pytest. It has a process group of its own, so that one signal ends all its workers."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(SETTINGS)}
    process = subprocess.Popen(
        [sys.executable, "-m", "pytest", *arguments],
        env=kept | dict.fromkeys(SWITCHED_ON, "1"),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        start_new_session=True,
    )

    def end() -> None:
        if sys.platform == "win32":
            process.kill()
        else:
            with suppress(ProcessLookupError, PermissionError):  # macOS refuses to signal a zombie
                os.killpg(process.pid, signal.SIGKILL)

    with process, at_interrupt(end):
        try:
            yield process.stdout
        finally:
            end()
