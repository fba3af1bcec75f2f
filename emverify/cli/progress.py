"""What a command shows on standard error while it works."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def showing_progress() -> Iterator[Callable[[str, int, int], None]]:
    """A bar, if standard error is a terminal, and a line if numba has to compile."""
    from numba.core import event
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TimeElapsedColumn

    console = Console(stderr=True)

    class Notice(event.Listener):
        given = False

        def on_start(self, compilation: Any) -> None:
            if not self.given:
                self.given = True
                console.print("Compiling for this machine. Later runs start at once.", highlight=False)

        def on_end(self, compilation: Any) -> None:
            pass

    parts = SpinnerColumn(), "{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    bar = Progress(*parts, console=console, transient=True, disable=not console.is_terminal)
    with bar, event.install_listener("numba:compile", Notice()):
        task = bar.add_task("Reading", total=None)
        yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total)
