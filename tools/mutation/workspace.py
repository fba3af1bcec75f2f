"""A copy of the project in which mutants are planted and tests are run, each run in a forked process."""

import compileall
import importlib
import itertools
import multiprocessing
import os
import resource
import shutil
import signal
import sys
from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path
from py_compile import PycInvalidationMode
from typing import NamedTuple

import pytest

from mutation.edits import Mutant, mutated_source
from mutation.search import Outcome

MEMORY_BYTES = 8 * 2**30
PASSED, FAILED_AFTER = "passed.txt", "failed_after.txt"  # files, which outlast a crash
# Loaded once, before the forks. The package itself must not be, or a fork would not see its mutants.
LIBRARIES = ["flint", "hypothesis.strategies", "numba", "scipy.optimize", "scipy.stats", "sympy"]


class Suite(NamedTuple):
    name: str
    folders: Sequence[str]
    options: Sequence[str]


class Workspace:
    def __init__(self, project: Path, folder: Path) -> None:
        self.project, self.folder = project, folder
        self.edited: set[str] = set()
        # As in the wheel, so that an editable install supplies nothing from the checkout.
        for source, target in (
            ("emverify", "emverify"),
            ("properties", "emverify/properties"),
            ("tests", "tests"),
        ):
            shutil.copytree(project / source, folder / target, ignore=shutil.ignore_patterns("__pycache__"))
        for part in "benchmarks", "tools", "pyproject.toml":
            (folder / part).symlink_to(project / part)
        # By hash, since an edit can leave a file's size and time as they were.
        compileall.compile_dir(
            folder / "emverify", quiet=1, invalidation_mode=PycInvalidationMode.CHECKED_HASH
        )
        shutil.copytree(folder / "emverify", folder / "original" / "emverify")
        for name in LIBRARIES:
            importlib.import_module(name)
        sys.modules["numba"].njit(lambda: 0)()  # starts the compiler

    def plant(self, mutants: Sequence[Mutant]) -> None:
        """Leave exactly these mutants in the copy."""
        for file in self.edited:
            shutil.copy(self.folder / "original" / file, self.folder / file)
        self.edited = {mutant.file for mutant in mutants}
        for file, group in itertools.groupby(sorted(mutants), attrgetter("file")):
            path = self.folder / file
            path.write_bytes(mutated_source(path.read_bytes(), group))

    def collect(self, suite: Suite) -> list[str]:
        self.plant([])
        self._pytest([*suite.options, "--collect-only", *suite.folders], _Recorder(self.folder, None, 0))
        return (self.folder / PASSED).read_text().splitlines()

    def run(self, suite: Suite, tests: Sequence[str], mutants: Sequence[Mutant], seconds: float) -> Outcome:
        """Run `tests` until one fails, crashes or takes `seconds` of CPU."""
        self.plant(mutants)
        files = dict.fromkeys(test.partition("::")[0] for test in tests)
        code = self._pytest([*suite.options, "--exitfirst", *files], _Recorder(self.folder, tests, seconds))
        passed = len((self.folder / PASSED).read_text().splitlines())
        if passed == len(tests) or code == -signal.SIGPROF:
            return Outcome(passed)
        return Outcome(passed, float((self.folder / FAILED_AFTER).read_text() or 0))

    def _pytest(self, arguments: list[str], recorder: "_Recorder") -> int | None:
        for record in PASSED, FAILED_AFTER:
            (self.folder / record).write_text("")
        child = multiprocessing.get_context("fork").Process(
            target=_run, args=(self.folder, arguments, recorder)
        )
        child.start()
        child.join()
        return child.exitcode


def _run(folder: Path, arguments: list[str], recorder: "_Recorder") -> None:
    from numba.core import event

    class PauseWhileCompiling(event.Listener):
        def __init__(self) -> None:
            self.paused: list[float] = []

        def on_start(self, _: object) -> None:
            self.paused.append(signal.setitimer(signal.ITIMER_PROF, 0)[0])

        def on_end(self, _: object) -> None:
            signal.setitimer(signal.ITIMER_PROF, self.paused.pop())

    event.register("numba:compile", PauseWhileCompiling())
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    os.chdir(folder)
    sys.path.insert(0, str(folder))
    os.environ |= {"PYTHONPATH": str(folder), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    with open(os.devnull, "w") as nowhere:
        for stream in 1, 2:
            os.dup2(nowhere.fileno(), stream)
    common = ["--rootdir=.", "--assert=plain", "--tb=no", "-pno:cacheprovider", "-pemverify.pytest_plugin"]
    recorder.start_clock()
    pytest.main([*common, *arguments], plugins=[recorder])


class _Recorder:
    """The pytest plugin that writes down each test that passed or, without `tests`, each that exists."""

    def __init__(self, folder: Path, tests: Sequence[str] | None, seconds: float) -> None:
        self.folder, self.tests, self.seconds = folder, tests, seconds
        self.failed = False

    def start_clock(self) -> None:
        signal.setitimer(signal.ITIMER_PROF, self.seconds)  # its signal ends the process, even in a kernel

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        found = {item.nodeid: item for item in items}
        if self.tests is None:
            (self.folder / PASSED).write_text("".join(f"{name}\n" for name in found))
        else:
            items[:] = [found[name] for name in self.tests]

    def pytest_runtest_logstart(self) -> None:
        self.start_clock()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.failed = True
            left = signal.setitimer(signal.ITIMER_PROF, 0)[0]
            (self.folder / FAILED_AFTER).write_text(str(self.seconds - left))
        if report.when == "teardown" and not self.failed:
            with (self.folder / PASSED).open("a") as record:
                print(report.nodeid, file=record)
