"""The gate's handle on a process that runs benchmarks on one commit's code."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from multiprocessing.connection import Pipe
from pathlib import Path
from typing import Any, NamedTuple

# Without it an editable install supplies, from the work tree, each module that the commit lacks.
NO_SITE = ["-S"]

ENVIRONMENT = {
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")},
    "VECLIB_MAXIMUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
    # glibc adapts these to past allocations, which makes a benchmark's page faults depend on its forerunners.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**30),
}


class Skipped(NamedTuple):
    why: str


class Failed(NamedTuple):
    why: str
    hung: bool = False


class Listed(NamedTuple):
    kind: str
    unit: str


class Worker:
    """Requests and replies are separate calls, so that two workers can set up at the same time."""

    def __init__(self, code: Path, definitions: Path, timeout: float, *, strict: bool = False) -> None:
        self.code, self.definitions, self.timeout, self.strict = code, definitions, timeout, strict
        self._start()

    def _start(self) -> None:
        self.scratch = tempfile.TemporaryDirectory()
        self.connection, theirs = Pipe()
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name not in ("NUMBA_CACHE_DIR", "NUMBA_DISABLE_JIT", "PYTHONDONTWRITEBYTECODE")
        }
        program = (
            "from gating.server import serve; "
            f"serve({theirs.fileno()}, {str(self.definitions / 'benchmarks')!r}, {not self.strict})"
        )
        self.process = subprocess.Popen(
            [sys.executable, *NO_SITE, "-c", program],
            env=inherited | ENVIRONMENT | {"PYTHONPATH": os.pathsep.join([str(self.code), *sys.path])},
            cwd=self.scratch.name,
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        theirs.close()

    def send(self, *request: Any) -> None:
        with suppress(ConnectionError):  # `receive` reports the death
            self.connection.send(request)

    def receive(self) -> Any:
        try:
            if self.connection.poll(self.timeout):
                return self.connection.recv()
            failure = Failed(f"no answer in {self.timeout:g} s", hung=True)
        except (EOFError, ConnectionError):
            code = self.process.wait()
            failure = Failed(f"the process died: {signal.strsignal(-code) if code < 0 else f'exit {code}'}")
        self.close()
        self._start()
        return failure

    def ask(self, *request: Any) -> Any:
        self.send(*request)
        return self.receive()

    def run_on(self, cores: set[int]) -> None:
        if cores:
            with suppress(ProcessLookupError):
                os.sched_setaffinity(self.process.pid, cores)

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self.connection.close()
        self.scratch.cleanup()
