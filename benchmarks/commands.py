"""The commands: their own work, in a process that has run them before, and all that a new process pays."""

import contextlib
import io
import shutil
import tempfile
from pathlib import Path

import numpy as np

from .cases import public

EXAMPLES = Path(__file__).parents[1] / "examples"
FIT = "fit gaussian-mixture {data} --components 2"
COMMANDS = {
    "fit": FIT,
    "predict": "predict {folder}/fit.json {data}",
    "diagnose": "diagnose {folder}/trace.csv",
    "check": "check {examples}/check_censored.py --cases 2",
    "check-r": "check {examples}/check_poisson_mixture.R --cases 2",
    "fit-report": FIT + " --report {folder}/page.html",
    "theorems": "theorems thm-2",
}
NEEDS = {"predict": "load_fit", "check-r": "laws.r", "fit-report": "pages"}

NEW_PROCESS = """
import contextlib, io
from emverify.cli import main
with contextlib.redirect_stdout(io.StringIO()):
    assert main({arguments!r}) == 0
"""


class _Command:
    param_names = ["command"]

    def setup(self, command):
        public(NEEDS.get(command, "cli"))
        if command == "check-r" and not shutil.which("Rscript"):
            raise NotImplementedError("R is not installed")
        self.main, self.folder = public("cli.main"), tempfile.TemporaryDirectory()
        folder, data = Path(self.folder.name), public("datasets.path")("faithful")
        if command == "predict":
            public("fit")("gaussian-mixture", data, components=2, starts=2).save(folder / "fit.json")
        left = 0.8 ** np.arange(80)
        trace = np.c_[-100 - left**2, 1 + left, 2 - left]
        np.savetxt(folder / "trace.csv", trace, delimiter=",", header="loglik,a,b", comments="")
        places = {"data": data, "folder": folder, "examples": EXAMPLES}
        self.arguments = [word.format(**places) for word in COMMANDS[command].split()]
        self.run()  # compiles the kernels

    def teardown(self, command):
        self.folder.cleanup()

    def run(self):
        with contextlib.redirect_stdout(io.StringIO()):
            assert self.main(self.arguments) == 0


class Work(_Command):
    params = ["fit", "predict", "diagnose", "check"]

    def time_command(self, command):
        self.run()


class NewProcess(_Command):
    params = ["fit", "diagnose", "check"]
    repeat, rounds, warmup_time, min_run_count = 3, 1, 0, 1

    def timeraw_command(self, command):
        return NEW_PROCESS.format(arguments=self.arguments)


class OtherNewProcess(NewProcess):
    params = ["predict", "fit-report", "check-r", "theorems"]
    gated = False  # each sample takes seconds, or its CPU time is that of R or of workers
