"""The benchmarks as asv finds them, one case for each combination of parameters."""

import functools
import itertools
import subprocess
import sys
import textwrap
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from asv_runner._aux import update_sys_path
from asv_runner.discovery import disc_benchmarks


@dataclass(frozen=True)
class Case:
    name: str
    benchmark: Any
    """asv_runner's object, which knows the hooks and attributes that apply."""
    index: int

    @property
    def kind(self) -> str:
        """time, timeraw, track, peakmem or mem."""
        return type(self.benchmark).__name__.removesuffix("Benchmark").lower()

    @property
    def gated(self) -> bool:
        return all(getattr(source, "gated", True) for source in self.benchmark._attr_sources)

    @contextmanager
    def prepared(self) -> Iterator[Callable[[], Any]]:
        """The call to measure, between setup and teardown. NotImplementedError if the case does not apply."""
        benchmark = self.benchmark
        benchmark.set_param_idx(self.index)
        if benchmark._current_params in benchmark._skip_tuples:
            raise NotImplementedError("these parameters are marked to be skipped")
        state = vars(getattr(benchmark.func, "__self__", benchmark.func))
        fresh = dict(state)
        benchmark.set_cache(benchmark.do_setup_cache())
        arguments = benchmark._build_params()
        # Not `do_setup`, which hides why a case does not apply.
        for setup in benchmark._setups:
            setup(*arguments)
        try:
            yield functools.partial(benchmark.func, *arguments)
        finally:
            benchmark.do_teardown()
            # A suite runs in one process, where the data of finished cases would pile up.
            state.clear()
            state.update(fresh)


def discover(folder: Path, *, lenient: bool = False) -> dict[str, Case]:
    """Every case by name. `lenient` passes over files that cannot be imported."""
    update_sys_path(str(folder))
    cases = {}
    for benchmark in disc_benchmarks(str(folder), ignore_import_errors=lenient) if folder.is_dir() else ():
        for index, labels in enumerate(itertools.product(*benchmark.params)):
            arguments = ",".join(label.strip("'").replace(" ", "") for label in labels)
            name = f"{benchmark.name}({arguments})" if labels else benchmark.name
            cases[name] = Case(name, benchmark, index)
    return cases


def seconds_in_new_process(code: str | tuple[str, str], flags: Sequence[str] = ()) -> float:
    """The CPU time of what a `timeraw_` benchmark returns: a statement, or a statement and its setup."""
    statement, setup = map(textwrap.dedent, (code, "") if isinstance(code, str) else code)
    program = (
        "import time, timeit\n"
        f"print('\\n', timeit.timeit({statement!r}, {setup!r}, time.process_time, 1), flush=True)"
    )
    done = subprocess.run([sys.executable, *flags, "-c", program], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"the new process failed:\n{done.stderr}")
    return float(done.stdout.split()[-1])


def peak_bytes(call: Callable[[], Any]) -> int:
    """The most that `call` holds at once. Unlike resident size, it owes nothing to what ran before."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
