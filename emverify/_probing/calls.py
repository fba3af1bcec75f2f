"""Calling code that may raise, exit, return nonsense or swallow a Ctrl-C."""

import signal
import textwrap
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from emverify._params.tensors import detached

Result = TypeVar("Result")

MAX_SHOWN = 200  # characters of a value that a message quotes
MAX_READ = 1000  # of its characters, before runs of spaces are collapsed
_interrupts: list[KeyboardInterrupt] = []


class ForeignError(Exception):
    """An error of code in another language. Its text is that language's own message and traceback."""


class CallError(Exception):
    """The code raised `error`, or returned something that is no result, in which case `error` is None."""

    def __init__(self, headline: str, error: BaseException | None = None) -> None:
        super().__init__(headline)
        self.headline, self.error = headline, error

    @cached_property
    def trace(self) -> str | None:
        """The traceback of `error`, from the code's own first frame."""
        if (error := self.error) is None:
            return None
        if isinstance(error, ForeignError):
            return f"{error}\n"
        frames = error.__traceback__ and error.__traceback__.tb_next
        return "".join(traceback.format_exception(type(error), error, frames))

    def __str__(self) -> str:
        return f"{self.headline}:\n{self.trace.rstrip()}" if self.trace else self.headline


def call(name: str, function: Callable[..., Result], /, *arguments: Any) -> Result:
    """`function(*arguments)`, with any failure that the arguments could have caused as a `CallError`."""
    try:
        return function(*arguments)
    except (MemoryError, SystemError):  # the machine's, or a Ctrl-C as numba reports it
        raise
    except (Exception, SystemExit) as error:
        raise CallError(f"{name} raised {type(error).__name__}", error) from None
    finally:
        # A bare `except:` swallows a Ctrl-C, and compiled code turns it into another error.
        if _interrupts:
            raise _interrupts[0] from None


def call_for_number(name: str, function: Callable[..., Any], /, *arguments: Any) -> float:
    value = call(name, function, *arguments)
    if isinstance(value, float):
        return float(value)
    array = np.asarray(detached(value), dtype=None if hasattr(value, "__float__") else object)
    if array.size > 1 and array.dtype.kind == "f":
        shape = f"an array of shape {array.shape}"
        raise CallError(f"{name} must return one real number, the sum over the data, but it returned {shape}")
    if array.size != 1 or array.dtype.kind not in "fiu":
        raise CallError(f"{name} must return one real number, but it returned {abbreviated(value)}")
    return float(array.item())


def abbreviated(value: object) -> str:
    return textwrap.shorten(repr(value)[:MAX_READ], MAX_SHOWN, placeholder=" ...")


@contextmanager
def noting_interrupts() -> Iterator[None]:
    """Record each Ctrl-C, so that `call` can raise it whatever the code did with it."""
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
