"""A small git repository with a package and benchmarks, on which the tools run in a second."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

from tests import needs

ROOT = Path(__file__).parents[2]

PACKAGE = """
WORK, DAMPING, TOLERANCE, KEPT = {work}, {damping}, {tolerance}, {kept}

def solve():
    x, steps, held = 1.0, 0, bytearray(KEPT)
    sum(range(WORK))
    while x > TOLERANCE:
        x, steps = x * (1 - DAMPING / 2), steps + 1
    return x, steps
"""

BENCHMARKS = """
class Solve:
    def setup(self):
        try:
            from emverify import solve
        except ImportError as error:
            raise NotImplementedError from error
        self.solve = solve

    def time_solve(self):
        self.solve()

    def track_iterations(self):
        return self.solve()[1]

    def track_error(self):
        return self.solve()[0]

    def peakmem_solve(self):
        self.solve()
"""


def package(work=20_000, damping=1.0, tolerance=1e-9, kept=0):
    text = PACKAGE.format(work=work, damping=damping, tolerance=tolerance, kept=kept)
    return {"emverify/__init__.py": text}


def suite(text=BENCHMARKS, name="toy"):
    return {"benchmarks/__init__.py": "", f"benchmarks/{name}.py": text}


class Repository:
    def __init__(self, path):
        self.path = path
        needs.program("git")
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        self.environment["PYTHONPATH"] = str(Path(__file__).with_name("absent"))
        self.environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        for role in "AUTHOR", "COMMITTER":
            self.environment |= {f"GIT_{role}_NAME": "Toy", f"GIT_{role}_EMAIL": "toy@example.org"}

    @classmethod
    def create(cls, path):
        repository = cls(path)
        path.mkdir()
        repository.git("init", "--initial-branch=main")
        return repository

    def clone(self, path, *options):
        self.git("clone", *options, self.path.as_uri(), str(path))
        return Repository(path)

    def git(self, *arguments):
        command = ["git", *arguments]
        done = subprocess.run(command, cwd=self.path, env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, files=None, message="Change"):
        for name, text in (files or {}).items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(textwrap.dedent(text))
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")

    def start(self, tool, *arguments):
        command = [sys.executable, str(ROOT / "tools" / tool), *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        return subprocess.Popen(command, cwd=self.path, env=self.environment | {"PYTHONUTF8": "1"}, **pipes)

    def run(self, tool, *arguments):
        """The exit status, and all that was printed."""
        with self.start(tool, *arguments) as process:
            output = process.communicate()[0]
        return process.returncode, output
