"""Chunks of a pass on several threads. Results come back in order, so the thread count changes nothing."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

VARIABLES = ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
WAVE = 32  # chunks per thread whose results are held at once


def thread_count() -> int:
    """The cores that this process may use, or fewer if one of the usual variables asks for fewer."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    asked = (os.environ.get(name, "").partition(",")[0].strip() for name in VARIABLES)
    return min([cores, *(int(text) for text in asked if text.isdecimal() and int(text) > 0)])


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="emverify")


def in_order(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`map(work, items)`, for work that releases the interpreter's lock."""
    threads = min(thread_count(), len(items)) if len(items) > 1 else 1
    if threads == 1:
        yield from map(work, items)
        return
    for first in range(0, len(items), WAVE * threads):
        yield from _share(work, items[first : first + WAVE * threads], threads)


def _share(work: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    results: list[Any] = [None] * len(items)
    waiting = iter(range(len(items)))

    def take_turns() -> None:
        for index in waiting:
            results[index] = work(items[index])

    others = [_pool(os.getpid()).submit(take_turns) for _ in range(threads - 1)]
    take_turns()
    for other in others:
        if not other.cancel():
            other.result()
    return results
