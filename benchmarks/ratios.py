"""Each core time, in units of a fixed workload that takes turns with it.

A slower or busier machine slows both, so these ratios can be compared between commits measured days apart.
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


def reference_workload():
    """What a step is made of: the interpreter, calls of numpy on short vectors, and long sums."""
    total = 0.0
    for index in range(100):
        total += math.sqrt(index) + float(SMALL @ np.exp(SMALL))
    for _ in range(5):
        total += np.exp(LARGE).sum() + (LARGE.T @ LARGE).sum()
    return total


def sampler(call):
    """A function that gives the CPU seconds of one call, from enough of them to fill a turn."""
    timer = timeit.Timer(call, timer=time.process_time)
    calls = math.ceil(TURN_SECONDS / max(timer.timeit(1), 1e-6))
    return lambda: timer.timeit(calls) / calls


class _Ratio:
    unit = "reference workloads"

    def __init_subclass__(cls, timed, method="time_steps"):
        cls.timed, cls.method = timed, method
        cls.params, cls.param_names = timed.params, timed.param_names
        # asv drops the earlier results when this changes.
        parts = reference_workload, timed.setup, getattr(timed, method)
        cls.version = hashlib.sha256("".join(map(inspect.getsource, parts)).encode()).hexdigest()

    def setup(self, *params):
        self.timed().setup(*params)  # so that asv hears if the commit lacks the code

    def track_ratio(self, *params):
        ratios = []
        for _ in range(SETUPS):
            heap.shift()
            benchmark = self.timed()
            benchmark.setup(*params)
            work = sampler(partial(getattr(benchmark, self.method), *params))
            reference = sampler(reference_workload)
            ratios.append(statistics.median(work() / reference() for _ in range(TURNS)))
        return statistics.median(ratios)


class Family(_Ratio, timed=loop.Family):
    pass


class Constraint(_Ratio, timed=loop.Constraint):
    pass


class Size(_Ratio, timed=loop.Size):
    pass


class Schedule(_Ratio, timed=loop.Schedule):
    pass


class Inexact(_Ratio, timed=loop.Inexact):
    pass


class Expect(_Ratio, timed=steps.Expect):
    pass


class Maximise(_Ratio, timed=steps.Maximise):
    pass


class Models(_Ratio, timed=models.Models, method="time_forty_steps"):
    pass
