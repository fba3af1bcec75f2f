"""Calling code that may raise, exit, print, draw from a global generator or swallow a Ctrl-C."""

import io
import logging
import random
import signal
import textwrap
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import Any

import numpy as np

_TURN = threading.RLock()  # what `shielded` changes belongs to the whole process
_interrupts: list[KeyboardInterrupt] = []


class Crash(Exception):
    """The user's code raised, or returned something that is no result."""

    def __init__(self, headline: str, trace: str | None = None) -> None:
        super().__init__(headline)
        self.headline, self.trace = headline, trace

    def __str__(self) -> str:
        return f"{self.headline}:\n{self.trace.rstrip()}" if self.trace else self.headline


def called(name: str, function: Callable[..., Any], /, *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except (Exception, SystemExit) as error:
        frames = error.__traceback__ and error.__traceback__.tb_next
        trace = "".join(traceback.format_exception(type(error), error, frames))
        raise Crash(f"{name} raised {type(error).__name__}", trace) from None
    finally:
        # A bare `except:` swallows a Ctrl-C, and compiled code turns it into another error.
        if _interrupts:
            raise _interrupts[0] from None


def briefly(value: Any) -> str:
    return textwrap.shorten(repr(value)[:1000], 200, placeholder=" ...")


def number(name: str, function: Callable[..., Any], *arguments: Any) -> float:
    value = called(name, function, *arguments)
    if isinstance(value, float):
        return float(value)
    array = np.asarray(value, dtype=None if hasattr(value, "__float__") else object)
    if array.size != 1 or array.dtype.kind not in "fiu":
        raise Crash(f"{name} must return one real number, but it returned {briefly(value)}")
    return float(array.item())


class Sink(io.RawIOBase):
    """Discards what is written to it."""

    used = False

    def writable(self) -> bool:
        return True

    def write(self, text: Any) -> int:
        self.used = True
        return len(text)


@contextmanager
def shielded(*seed: int) -> Iterator[Sink]:
    """Silence the code and seed the global generators. A `Crash` that no law explains is a bad call."""
    sink = Sink()
    text = io.TextIOWrapper(sink, "utf-8", "replace", write_through=True)  # type: ignore[type-var]
    with ExitStack() as stack:
        stack.enter_context(_TURN)
        for context in (redirect_stdout(text), redirect_stderr(text), _seeded(seed), _noting_interrupts()):
            stack.enter_context(context)
        stack.callback(logging.disable, logging.root.manager.disable)
        logging.disable()
        try:
            with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                yield sink
        except Crash as crash:
            raise ValueError(str(crash)) from None


@contextmanager
def _seeded(seed: tuple[int, ...]) -> Iterator[None]:
    python, numpy = random.getstate(), np.random.get_state(legacy=False)  # noqa: NPY002
    word = int(np.random.SeedSequence(seed).generate_state(1)[0])
    random.seed(word)
    np.random.seed(word)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002


@contextmanager
def _noting_interrupts() -> Iterator[None]:
    before = signal.getsignal(signal.SIGINT)
    if not callable(before) or threading.current_thread() is not threading.main_thread():
        yield
        return

    def note(*arguments: Any) -> None:
        try:
            before(*arguments)
        except KeyboardInterrupt as interrupt:
            _interrupts.append(interrupt)
            raise

    signal.signal(signal.SIGINT, note)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
        _interrupts.clear()
