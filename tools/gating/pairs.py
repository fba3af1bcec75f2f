"""One benchmark on two commits at once: two live processes take turns on one core."""

import math
import os
import random
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from gating.worker import Worker

SAMPLE_SECONDS = 0.002
CORES = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set()


class Effort(NamedTuple):
    """Stop at this many pairs of samples, or once they have used this much CPU time."""

    pairs: int
    seconds: float


GLANCE, LOOK = Effort(3, 0.03), Effort(15, 0.25)


class Reading(NamedTuple):
    base: Any
    head: Any
    """Each a number, `Skipped` or `Failed`; or None, if only the other side gave nothing to time."""

    @property
    def complete(self) -> bool:
        return isinstance(self.base, float) and isinstance(self.head, float)


class Pair:
    """Both commits run the same definitions, so that editing a benchmark cannot move its ratio."""

    def __init__(self, base: Path, head: Path, definitions: Path, timeout: float) -> None:
        self.base = Worker(base, definitions, timeout)
        self.head = Worker(head, definitions, timeout, strict=definitions == head)

    def close(self) -> None:
        self.base.close()
        self.head.close()

    def read(self, name: str, level: Callable[[Reading], bool] | None = None) -> Reading:
        """Measure a case. A timing ends early if `level` says that a glance shows no change."""
        for worker in (self.base, self.head):
            worker.run_on(CORES)
            worker.send("open", name)
        opened = Reading(self.base.receive(), self.head.receive())
        if opened != (None, None):
            return opened
        # Cores differ in speed from moment to moment, so the two sides share one.
        for worker in (self.base, self.head):
            worker.run_on({max(CORES)} if CORES else CORES)
        return self._time(level)

    def _time(self, level: Callable[[Reading], bool] | None) -> Reading:
        samples: list[Reading] = []
        calls, spent, glanced = 0, 0.0, level is None
        # In strict turns, each side finds the caches as the other left them.
        order = random.sample([self.base, self.head], 2)
        while len(samples) < LOOK.pairs and (spent < LOOK.seconds or len(samples) < 2):
            seconds = {worker: worker.ask("sample", calls or 1) for worker in order}
            sample = Reading(seconds[self.base], seconds[self.head])
            if not sample.complete:
                return sample
            if not calls:
                calls = math.ceil(SAMPLE_SECONDS / max(*sample, 1e-7))
                if max(sample) < 5 * SAMPLE_SECONDS:  # short enough to feel the move to this core
                    continue
            samples.append(sample)
            spent += calls * sum(sample)
            if level and not glanced and (len(samples) >= GLANCE.pairs or spent >= GLANCE.seconds):
                glanced = True
                if level(_typical(samples)):
                    break
        return _typical(samples)


def _typical(samples: list[Reading]) -> Reading:
    """The base's median time, and that times the median ratio within a pair, from which drift cancels."""
    base = statistics.median(sample.base for sample in samples)
    logs = [math.log(max(sample.head, 1e-12) / max(sample.base, 1e-12)) for sample in samples]
    return Reading(base, base * math.exp(statistics.median(logs)))
