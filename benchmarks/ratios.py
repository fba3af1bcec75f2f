"""Each core time, in units of a fixed workload that takes turns with it.

A slower or busier machine slows both, so these ratios can be compared between commits measured days apart.
It does not slow all code alike: a neighbour on the same core can cost a tight loop 30% and varied Python 90%.
So there are two workloads, and each time is divided by the one that it resembles.
"""

import hashlib
import inspect
import math
import statistics
import time
import timeit
from functools import partial

import numpy as np

from . import heap, loop, models, steps

gated = False  # the gate pairs the two commits themselves

SETUPS = 7  # where its arrays happen to lie can change a time by a fifth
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

    def setup(self, param):
        self.timed().setup(param)  # so that asv hears if the commit lacks the code

    def track_ratio(self, param):
        workload = varied_workload if param in self.varied else tight_workload
        ratios = []
        for _ in range(SETUPS):
            heap.shift()
            benchmark = self.timed()
            benchmark.setup(param)
            work = sampler(partial(getattr(benchmark, self.method), param))
            reference = sampler(workload)
            ratios.append(statistics.median(work() / reference() for _ in range(TURNS)))
        return statistics.median(ratios)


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
