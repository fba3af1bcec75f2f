"""The one loop: evaluate, yield, advance. `drive` adds stopping and recording."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol

import numpy as np

from emverify._core.display import Displayed
from emverify._core.errors import InputError
from emverify._core.numerics import Array
from emverify._solver.stopping import DistanceToLimit

OVERFLOWING = 1e100  # a parameter this large has left for infinity, and its square still fits a double

Status = Literal["converged", "stalled", "max_iter", "unbounded", "boundary", "collapsed", "nonfinite"]

ADVICE: dict[Status, str] = {
    "converged": "The estimated distance to the limit is below tol. The limit may still be a saddle.",
    "stalled": "Rounding error ended the steps before the limit was within tol. The likelihood is very flat "
    "here, as it is where a fitted probability is almost zero. Try a larger tol, or a less extreme start.",
    "max_iter": "The run reached max_iter before it converged. Continue from params, with accelerate=True "
    "if it was slow: more plain steps do not help where the likelihood is very flat.",
    "unbounded": "The likelihood keeps rising as the parameter goes to infinity. Constrain the parameter.",
    "boundary": "The likelihood keeps rising towards the edge of the domain. Constrain the parameter.",
    "collapsed": "A variance is going to zero as the likelihood grows without bound. Set a floor or restart.",
    "nonfinite": "The next step failed, or has no finite log-likelihood. params is the last point with one.",
}
# For a run that left at its first step, and so shows no trend.
NO_STEP: dict[Status, str] = {
    "unbounded": "The next M step has no maximum: it rises all the way to infinity. Constrain the parameter.",
    "boundary": "The next M step has no maximum: it rises to the domain's edge. Constrain the parameter.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Run(Displayed):
    """The record of a run of `solve`.

    Attributes
    ----------
    params : array or dict of arrays
        The last iterate.
    logliks : array
        The log-likelihood at each iterate. Iterate 0 is the start.
    status : str
        "converged" if `remaining` is at most `tol`. Otherwise "stalled" (rounding ended the steps first),
        "max_iter", "unbounded" (the estimate is at infinity), "boundary" (it is on the edge of the domain),
        "collapsed" (a variance is going to zero) or "nonfinite" (the next iterate has no likelihood).
    passes : int
        The number of evaluations of the E step or the log-likelihood.
    remaining : float
        The estimated distance to the limit, in the units of `tol`. It is infinite where there is no estimate.
    path : list, optional
        Every iterate, with `keep_path=True`.
    global_steps : bool
        Whether every M step is known to have found a global optimum.
    ties : tuple of int
        The iterates that the tie rule chose among several.
    tol : float
        The tolerance that the run was given.
    """

    params: Any
    logliks: Array
    status: Status
    passes: int
    remaining: float = math.inf
    path: list[Any] | None = None
    global_steps: bool = True
    ties: tuple[int, ...] = ()
    tol: float = 0.0

    def __repr__(self) -> str:
        shown = "status", "loglik", "iterations", "passes", "remaining", "params"
        return f"Run({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"

    @property
    def loglik(self) -> float:
        """The log-likelihood at `params`."""
        return float(self.logliks[-1])

    @property
    def iterations(self) -> int:
        """The number of steps taken."""
        return len(self.logliks) - 1

    @property
    def message(self) -> str:
        """What `status` means, and what to do about it."""
        caveat = "" if self.global_steps else " Some M steps are only known to be locally optimal."
        if self.status not in NO_STEP:
            return f"{ADVICE[self.status]}{caveat}"
        advice = (ADVICE if self.iterations else NO_STEP)[self.status]
        return f"{advice} params is only the last iterate, and no estimate.{caveat}"


class Method(Protocol):
    """All that the loop sees. One object serves one run, so it may keep state."""

    def evaluate(self, params: Any, /) -> tuple[float, Any]:
        """The log-likelihood at `params`, and whatever `advance` needs from the same pass."""

    def advance(self, params: Any, evaluation: Any, /) -> Any:
        """The next iterate, as a new object."""

    def distance(self, old: Any, new: Any, /) -> float:
        """How far apart two iterates are, in the units of `tol`."""

    def conclude(self, run: Run, /) -> Run:
        """The finished run with what only the method knows: a sharper status, ties, extra passes."""


def iterate(method: Method, params: Any) -> Iterator[tuple[Any, float]]:
    """Yield the start and then each iterate with its log-likelihood, until that is not finite."""
    evaluate, advance, finite = method.evaluate, method.advance, math.isfinite
    while True:
        loglik, evaluation = evaluate(params)
        if not finite(loglik):
            return
        yield params, loglik
        params = advance(params, evaluation)


def drive(method: Method, start: Any, *, max_iter: int, tol: float, keep_path: bool = False) -> Run:
    """Iterate until the estimated distance to go is below `tol`, or for `max_iter` steps if `tol` is 0."""
    logliks: list[float] = []
    to_limit = DistanceToLimit(method.distance, start, tol, logliks)
    path = []
    status: Status = "max_iter"
    for k, (params, loglik) in enumerate(iterate(method, start)):
        logliks.append(loglik)
        if keep_path:
            path.append(params)
        if tol and k and to_limit.should_stop(params):
            status = "converged"
            break
        if k == max_iter:
            break
    else:
        if not logliks:
            raise InputError("has no finite log-likelihood: it is outside the model's domain", "start")
        status = "nonfinite"
    passes = len(logliks) + (status == "nonfinite")
    kept = path if keep_path else None
    run = method.conclude(Run(params, np.array(logliks), status, passes, to_limit.remaining, kept, tol=tol))
    return replace(run, status="stalled") if run.status == "converged" and run.remaining > tol else run
