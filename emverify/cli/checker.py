"""Runs the shipped properties under pytest, apart from the user's folder, settings and plugins."""

import argparse
import contextlib
import io
import os
import tempfile
from importlib.resources import files
from typing import Any
from unittest import mock

import pytest
from hypothesis.configuration import set_hypothesis_home_dir
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from emverify.pytest_plugin import SHARD, tallies_of
from emverify.report.claims import merged
from emverify.theorems.tally import Tally

FEW_CLAIMS = 4  # starting workers costs more than checking these
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class _Collector:
    """A pytest plugin that gathers the tallies and moves the progress bar."""

    def __init__(self, progress: Progress) -> None:
        self.progress, self.task = progress, progress.add_task("Checking claims", total=None)
        self.tallies: list[dict[str, Any]] = []
        self.broken = False

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.progress.update(self.task, total=len(session.items))

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self.progress.update(self.task, total=len(ids))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        found = tallies_of(report)
        self.tallies += found
        self.broken |= report.failed and not found
        if report.when == "call":
            self.progress.advance(self.task)
            if not self.progress.console.is_terminal:  # no bar is drawn there
                self.progress.console.print(".", end="")


def check_claims(options: argparse.Namespace) -> list[Tally]:
    folder = files("emverify.properties")
    few = 0 < len(options.ids) <= FEW_CLAIMS and options.examples <= SHARD
    workers = options.workers or (1 if few else "auto")
    arguments = [
        str(folder / "test_exact.py" if options.exact else folder),
        f"--config-file={folder / 'pytest.ini'}",
        f"--numprocesses={0 if workers == 1 else workers}",
        f"--claim-seed={options.seed}",
        f"--claim-examples={options.examples}",
        *(f"--claim={name}" for name in options.ids),
        *["--claim-deep"] * options.deep,
        *["-p", "xdist.plugin", "-p", "emverify.pytest_plugin", "-p", "no:cacheprovider"],
        *["--noconftest", "--assert=plain", "--capture=no", "--import-mode=importlib"],
    ]
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn())
    console, log = Console(stderr=True), io.StringIO()
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("PYTEST_", "HYPOTHESIS_"))
    }
    with (
        tempfile.TemporaryDirectory() as scratch,
        contextlib.chdir(scratch),
        mock.patch.dict(
            os.environ, environment | ONE_THREAD | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}, clear=True
        ),
        Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress,
        contextlib.redirect_stdout(log),
    ):
        set_hypothesis_home_dir(scratch)
        collector = _Collector(progress)
        code = pytest.main(arguments, plugins=[collector])
    if code == pytest.ExitCode.NO_TESTS_COLLECTED:
        raise ValueError(f"none of {', '.join(options.ids)} has a check in exact arithmetic")
    if code == pytest.ExitCode.INTERRUPTED and "KeyboardInterrupt" in log.getvalue():
        raise KeyboardInterrupt
    if collector.broken or code not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        raise RuntimeError(f"the checker itself broke:\n{log.getvalue()}")
    return merged(collector.tallies)
