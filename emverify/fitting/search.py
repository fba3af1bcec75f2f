"""The best maximum that a number of starts lead to, with collapses set aside and saddles left behind."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from emverify.diagnosis import Examination, examine
from emverify.loop import Run
from emverify.methods.solve import solve

Progress = Callable[[str, int, int], None]
"""Called with the stage of the work, how much of it is done, and how much there is."""

# Starts are compared after a rough run. What is left to gain then is far below the gaps between maxima.
ROUGH_TOL, ROUGH_STEPS = 1e-5, 500
MOST_ESCAPES = 10
SAME = 1e-3  # nats


@dataclass(frozen=True)
class Search:
    model: Any
    plain: bool
    escape: bool
    max_iter: int
    tol: float
    keep_path: bool
    progress: Progress

    def solve(self, start: Any, max_iter: int, tol: float) -> Run:
        options = {"accelerate": not self.plain, "keep_path": self.keep_path}
        return solve(self.model, start, max_iter=max_iter, tol=tol, **options)

    def best(self, starts: Iterable[Any], count: int) -> tuple[Run, Examination, list[Run]]:
        """The winning run, what its end is, and the rough runs from all the starts."""
        rough = count > 1
        steps = min(self.max_iter, ROUGH_STEPS) if rough and not self.plain else self.max_iter
        runs = []
        for done, start in enumerate(starts):
            self.progress("Trying starts", done, count)
            runs.append((self.solve(start, steps, max(self.tol, ROUGH_TOL) if rough else self.tol), start))
        runs.sort(key=lambda pair: (is_sound(pair[0]), pair[0].loglik), reverse=True)
        failure = None
        for place, (run, start) in enumerate(runs):
            if failure and not is_sound(run):
                break
            if rough and is_sound(run):
                run = _joined(run, self.solve(run.params, self.max_iter - run.iterations, self.tol))
            run, found = self._settle(run, start)
            if found.verdict == "collapsing":
                run = replace(run, status="collapsed")
            runs[place] = run, start
            if is_sound(run):
                return run, found, [run for run, _ in runs]
            failure = failure or (run, found)
        assert failure
        return *failure, [run for run, _ in runs]

    def _settle(self, run: Run, start: Any) -> tuple[Run, Examination]:
        """Examine the end of a run, and go on for as long as that shows a way up."""
        for escapes in range(MOST_ESCAPES + 1):
            found = self._examine(run, start)
            run = replace(run, passes=run.passes + found.passes)
            left = self.max_iter - run.iterations - 1
            if not (found.better and self.escape and self.tol and left > 0 and escapes < MOST_ESCAPES):
                break
            onward = found.better.params
            if self.model.collapse(onward):
                return run, Examination("collapsing", "The only way up from this point is a collapse.")
            onward = self.solve(onward, left, min(self.tol, 1e-9))
            # A jump is no textbook step, so a plain run begins anew.
            run = (
                replace(onward, passes=run.passes + onward.passes)
                if self.plain
                else _joined(run, onward, jump=True)
            )
        return run, found

    def _examine(self, run: Run, start: Any) -> Examination:
        """A run that broke down has no end to examine. Its diagnosis will say why."""
        if run.status == "collapsed":
            return Examination("collapsing", run.message)
        if run.status == "nonfinite" or -np.diff(run.logliks).min(initial=0) > SAME + 1e-9 * abs(run.loglik):
            return Examination("decreasing", run.message)
        return examine(self.model, run.params, keep_zeros=start, progress=partial(self.progress, "Examining"))


def is_sound(run: Run) -> bool:
    return run.status in ("converged", "max_iter")


def _joined(first: Run, second: Run, *, jump: bool = False) -> Run:
    """One run after the other. The second begins where the first ends, unless there is a `jump`."""
    skip = 0 if jump else 1
    return replace(
        second,
        logliks=np.concatenate([first.logliks, second.logliks[skip:]]),
        passes=first.passes + second.passes,
        path=first.path and second.path and first.path + second.path[skip:],
    )
