"""The pytest plugin through which the checker's processes tell `emverify theorems` how they get on."""

import gc
import json
import os
import sys
from typing import Any

import pytest

from emverify.cli import COLLECT_AFTER
from emverify.cli.checker import NEWS
from emverify.pytest_plugin import tallies_of

IN_WORKER = "PYTEST_XDIST_WORKER" in os.environ


def _tell(kind: str, value: Any = None) -> None:
    sys.stderr.write(f"\n{NEWS}{json.dumps([kind, value])}\n")


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    # The last files need kernels of their own, which one worker now compiles while another does the rest.
    items.reverse()


def pytest_collection_finish(session: pytest.Session) -> None:
    from hypothesis.configuration import set_hypothesis_home_dir
    from numba.core import event

    class Compilations(event.Listener):
        def on_start(self, compilation: Any) -> None:
            _tell("compiling")

        def on_end(self, compilation: Any) -> None:
            pass

    event.register("numba:compile", Compilations())
    set_hypothesis_home_dir(os.devnull)  # it would keep only a cache, and can do without
    gc.set_threshold(COLLECT_AFTER)
    _tell("tests", len(session.items))


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    found = tallies_of(report)
    if report.failed and not found:
        _tell("broken", report.longreprtext)
    elif report.when == "call" and not IN_WORKER:
        _tell("tallies", found)


def pytest_collectreport(report: pytest.CollectReport) -> None:
    if report.failed:
        _tell("broken", report.longreprtext)
