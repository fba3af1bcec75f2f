"""Each core time, in units of a fixed workload that takes turns with it.

A slower or busier machine slows both, so these ratios can be compared between commits measured days apart.
It does not slow all code alike: a neighbour on the same core can cost a tight loop 30% and varied Python 90%.
So there are two workloads, and each time is divided by the one that it resembles.
"""

import hashlib
import inspect
import json
import math
import statistics
import subprocess
import sys
import time
import timeit
import traceback
from collections import defaultdict
from functools import cache, partial
from pathlib import Path

import numpy as np

from . import heap, loop, models, steps

gated = False  # the gate pairs the two commits themselves

# A process can be slow at one benchmark throughout, and a neighbour can stay for many seconds. So each
# process measures every ratio briefly, and a ratio's readings are spread over the whole run.
PROCESSES = 25
TURNS = 9
TURN_SECONDS = 0.002
SMALL, LARGE = np.linspace(0, 1, 6), np.linspace(0, 1, 4096).reshape(-1, 16)
MATRIX = np.eye(6) + np.outer(SMALL, SMALL)


def tight_workload():
    """A little code, run many times: calls of numpy on short vectors, and long sums."""
    total = 0.0
    for index in range(100):
        total += math.sqrt(index) + float(SMALL @ np.exp(SMALL))
    for _ in range(5):
        total += np.exp(LARGE).sum() + (LARGE.T @ LARGE).sum()
    return total


def varied_workload():
    """That, and as long again in many different functions, which strain the instruction cache."""
    total = tight_workload()
    for _ in range(4):
        solution, spectrum = np.linalg.solve(MATRIX, SMALL), np.linalg.eigvalsh(MATRIX)
        both = np.clip(np.concatenate([solution, spectrum]), 0, 1)
        rows = np.where(np.isfinite(both), np.log1p(both), 0).reshape(2, -1)
        total += np.allclose(rows.mean(axis=0), np.diff(np.cumsum(both))[::2])
        total += np.linalg.norm(np.outer(solution, spectrum)) + np.diag(np.sort(solution)).max()
    return total


def sampler(call):
    """A function that gives the CPU seconds of one call, from enough of them to fill a turn."""
    timer = timeit.Timer(call, timer=time.process_time)
    calls = math.ceil(TURN_SECONDS / max(timer.timeit(1), 1e-6))
    return lambda: timer.timeit(calls) / calls


def print_readings():
    """One reading of every ratio, as JSON: NaN if the commit lacks the code, and absent if that fails."""
    readings = {}
    for ratio in _Ratio.__subclasses__():
        for param in ratio.params:
            try:
                readings[ratio.label(param)] = ratio.read(param)
            except NotImplementedError:
                readings[ratio.label(param)] = math.nan
            except Exception:
                traceback.print_exc()
    print(json.dumps(readings))


@cache
def readings_from_new_processes():
    # The work tree comes last on the path, so that the installed commit is measured.
    root = str(Path(__file__).resolve().parents[1])
    program = (
        f"import sys; sys.path.append({root!r}); from {__name__} import print_readings; print_readings()"
    )
    readings = defaultdict(list)
    for _ in range(PROCESSES):
        output = subprocess.check_output([sys.executable, "-P", "-c", program])
        for label, reading in json.loads(output).items():
            readings[label].append(reading)
    return dict(readings)


class _Ratio:
    unit = "reference workloads"

    def __init_subclass__(cls, timed, method="time_steps", varied=()):
        """`varied` lists the parameters at which most of the time goes to varied Python."""
        cls.timed, cls.method, cls.varied = timed, method, varied
        cls.params, cls.param_names = timed.params, timed.param_names
        # asv drops the earlier results when this changes.
        parts = tight_workload, varied_workload, timed.setup, getattr(timed, method)
        definition = "".join([*map(inspect.getsource, parts), *varied])
        cls.version = hashlib.sha256(definition.encode()).hexdigest()

    @classmethod
    def label(cls, param):
        return f"{cls.__name__}({param})"

    @classmethod
    def read(cls, param):
        heap.shift()
        benchmark = cls.timed()
        benchmark.setup(param)
        work = sampler(partial(getattr(benchmark, cls.method), param))
        reference = sampler(varied_workload if param in cls.varied else tight_workload)
        return statistics.median(work() / reference() for _ in range(TURNS))

    def setup_cache(self):
        return readings_from_new_processes()

    setup_cache.timeout = 900  # the first process compiles every kernel

    def track_ratio(self, readings, param):
        return statistics.median(readings[self.label(param)])


class Family(_Ratio, timed=loop.Family, varied=loop.Family.params):
    pass


class Constraint(_Ratio, timed=loop.Constraint, varied=loop.Constraint.params):
    pass


class Size(_Ratio, timed=loop.Size):
    pass


class Schedule(_Ratio, timed=loop.Schedule, varied=loop.Schedule.params):
    pass


class Inexact(_Ratio, timed=loop.Inexact, varied=loop.Inexact.params):
    pass


class Expect(_Ratio, timed=steps.Expect):
    pass


class Maximise(_Ratio, timed=steps.Maximise, varied=["curve", "surface"]):
    pass


class Models(
    _Ratio, timed=models.Models, method="time_forty_steps", varied=["poisson", "missing", "classes"]
):
    pass
