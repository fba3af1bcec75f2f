"""Ctrl-C ends a command at once, even inside compiled code, and leaves nothing half made."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

STOPS = (signal.SIGINT, signal.SIGTERM)
SHOW_CURSOR = b"\x1b[?25h\n"  # a progress bar hides it

_cleanups: list[Callable[[], object]] = []
_stopping = threading.RLock()


@contextmanager
def at_interrupt(cleanup: Callable[[], object]) -> Iterator[None]:
    """Call `cleanup`, perhaps from another thread, if the command is stopped inside the block."""
    _cleanups.append(cleanup)
    try:
        yield
    finally:
        with _stopping:
            _cleanups.remove(cleanup)


def stop_promptly() -> None:
    """From now on a signal runs the cleanups and ends the process, in place of raising KeyboardInterrupt.

    Python runs handlers only between the main thread's bytecodes, which a kernel or the compiler can delay
    for seconds. It writes to the wake-up socket at once, so a second thread waits there.
    """
    heeded = [number for number in STOPS if signal.getsignal(number) != signal.SIG_IGN]
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach())
    for number in heeded:
        signal.signal(number, _stop)

    def watch() -> None:
        while (number := reader.recv(1)[0]) not in heeded:
            pass
        _stop(number)

    def forget() -> None:
        signal.set_wakeup_fd(-1)
        for number in heeded:
            signal.signal(number, signal.SIG_DFL)

    threading.Thread(target=watch, daemon=True).start()
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=forget)  # the code under test may run a pool, and terminate it


def _stop(number: int, frame: object = None) -> NoReturn:
    with _stopping:
        for cleanup in reversed(_cleanups):
            with suppress(Exception):
                cleanup()
        if os.isatty(2):
            os.write(2, SHOW_CURSOR)
        os._exit(128 + number)
