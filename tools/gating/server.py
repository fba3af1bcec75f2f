"""What runs inside a worker: it answers the gate's requests, on the code of one commit."""

import math
import time
import timeit
import traceback
from contextlib import ExitStack
from importlib.util import module_from_spec, spec_from_file_location
from multiprocessing.connection import Connection
from pathlib import Path

import suite

from gating.worker import NO_SITE, Failed, Listed, Skipped

# By its path, since here the name `benchmarks` stands for those of the commit being measured.
_spec = spec_from_file_location("heap", Path(__file__).parents[2] / "benchmarks" / "heap.py")
heap = module_from_spec(_spec)
_spec.loader.exec_module(heap)


class _Server:
    def __init__(self, folder: Path, lenient: bool) -> None:
        self.folder, self.lenient = folder, lenient
        self.cases: dict[str, suite.Case] = {}
        self.current = ExitStack()

    def listing(self) -> dict[str, Listed]:
        self.cases = self.cases or suite.discover(self.folder, lenient=self.lenient)
        return {name: Listed(c.kind, c.benchmark.unit) for name, c in self.cases.items() if c.gated}

    def open(self, name: str) -> float | Skipped | None:
        """Set a case up and call it once, which compiles its kernels. Gives its value, if not timed."""
        self.current.close()
        if name not in self.cases and name not in self.listing():
            return Skipped("its file cannot be imported")
        self.case = self.cases[name]
        heap.shift()
        self.call = self.current.enter_context(self.case.prepared())
        result = self.call()
        if self.case.kind == "time":
            return None
        if self.case.kind == "timeraw":
            suite.seconds_in_new_process(result, NO_SITE)
            return None
        value = float(result if self.case.kind == "track" else suite.peak_bytes(self.call))
        if not math.isfinite(value):
            raise ValueError(f"the benchmark returned {value}")
        return value

    def sample(self, calls: int) -> float:
        """CPU seconds per call."""
        heap.shift()
        if self.case.kind == "timeraw":
            seconds = suite.seconds_in_new_process(self.call(), NO_SITE)
        else:
            seconds = timeit.timeit(self.call, timer=time.process_time, number=calls)
        return max(seconds, time.get_clock_info("process_time").resolution) / calls


def serve(descriptor: int, folder: str, lenient: bool) -> None:
    connection, server = Connection(descriptor), _Server(Path(folder), lenient)
    while True:
        method, *arguments = connection.recv()
        try:
            reply = getattr(server, method)(*arguments)
        except NotImplementedError as reason:
            reply = Skipped(str(reason.__cause__ or reason))
        except Exception:
            reply = Failed(traceback.format_exc(limit=-3).strip())
        connection.send(reply)
