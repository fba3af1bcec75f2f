"""`solve`: the entry to the loop for everything that can be solved."""

from typing import Any, Protocol

from emverify.loop import Method, Run, drive
from emverify.validation import whole


class Solvable(Protocol):
    def begin(self, start: Any, /, *unused: Any, **options: Any) -> tuple[Method, Any]:
        """A fresh method for one run, and `start` checked and copied."""


def solve(
    problem: Solvable,
    start: Any,
    *,
    max_iter: int = 10_000,
    tol: float = 1e-9,
    accelerate: bool = False,
    keep_path: bool = False,
    **options: Any,
) -> Run:
    """Run EM from `start` until the estimated distance to its limit is below `tol`.

    With `tol=0` it takes exactly `max_iter` steps. `keep_path` records every iterate in `Run.path`.
    `accelerate` leaps beyond EM's steps, never to a lower likelihood or out of the constraint set.
    Further options go to the problem's `begin`: see `Problem.begin`.
    """
    if not hasattr(problem, "begin"):
        raise TypeError(f"problem must be a Problem, a model or a BlackBox, not {type(problem).__name__}")
    if not (isinstance(tol, int | float) and tol >= 0):
        raise ValueError(f"tol must be a number that is not negative, but it is {tol!r}")
    method, params = problem.begin(start, **options)
    if accelerate:
        from emverify.methods.acceleration import accelerated

        method = accelerated(problem, method, tol)
    return drive(method, params, max_iter=whole("max_iter", max_iter, 0), tol=tol, keep_path=keep_path)
