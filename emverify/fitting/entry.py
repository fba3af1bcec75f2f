"""The one call, and its result."""

import math
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from emverify.coordinates import Chart, Layout
from emverify.diagnosis import Diagnosis
from emverify.diagnosis.onward import Setting
from emverify.diagnosis.verdicts import follow
from emverify.display import Displayed
from emverify.fitting.recipes import build, plainly
from emverify.fitting.search import SAME, Progress, Search, is_sound
from emverify.loop import Run
from emverify.validation import numbers, require, whole

FEWEST_STARTS, MOST_STARTS = 8, 50
WORK = 2e7  # starts times observations times parameters, between those two limits


@dataclass(frozen=True, eq=False)
class Fit(Displayed):
    verdict: str
    """That of `diagnosis`: "maximum" or "boundary" for a converged fit."""
    loglik: float
    params: dict[str, Any]
    rate: float | None
    """The factor by which a plain EM step shrinks the distance to this limit."""
    standard_errors: dict[str, Any] | None
    notes: tuple[str, ...]
    """The columns that were left out, and whatever else the reader of the estimates should know."""
    reason: str = field(repr=False)
    withheld: str | None = field(repr=False)
    """Why there are no standard errors."""
    model: Any = field(repr=False)
    run: Run = field(repr=False)
    """The winning run. Its passes include those of examining its end."""
    ends: tuple[float, ...] = field(repr=False)
    """The log-likelihood that each start led to, best first, and NaN for a start that collapsed."""
    free_parameters: int = field(repr=False)
    diagnosis: Diagnosis = field(repr=False)
    """What `emverify.diagnose` says of the winning run."""

    @property
    def converged(self) -> bool:
        return self.verdict in ("maximum", "boundary")

    @property
    def reached(self) -> int:
        """How many starts led to this log-likelihood."""
        return sum(abs(end - self.loglik) <= SAME + 1e-9 * abs(self.loglik) for end in self.ends)

    @property
    def bic(self) -> float:
        """Smaller is better."""
        return self.free_parameters * math.log(self.model.count) - 2 * self.loglik


def fit(
    model: Any,
    data: Any = None,
    *,
    start: Any = None,
    starts: int | None = None,
    seed: int | np.random.Generator = 0,
    plain: bool = False,
    max_iter: int = 10_000,
    tol: float = 1e-9,
    keep_path: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Fit:
    """Fit `model` by accelerated EM from seeded starts, and examine the best end.

    `model` is one of `emverify.models`, or a name such as "gaussian-mixture" with `data`: an array, a data
    frame, a dict of columns or the path of a CSV file. With a name, `options` are `components`, `columns`,
    `response`, `event`, `sequence`, a file's `separator` and `encoding`, and the model's own keywords.
    `response`, `event`, `sequence` and `sample_weight` name a column or give its values.

    `start` replaces the random starts. `plain` takes textbook steps only, and with `start` it stays at a
    saddle and says so. `starts` is 50 by default, and down to 8 for large problems.
    """
    options = {name: value for name, value in options.items() if value is not None}
    if start is not None and starts not in (None, 1):
        raise ValueError("start replaces the random starts, so starts cannot be given too")
    rng = seed if isinstance(seed, np.random.Generator) else np.random.default_rng(whole("seed", seed, 0))
    max_iter, tol = whole("max_iter", max_iter, 0), float(numbers("tol", tol, ()))
    require("tol", tol, tol >= 0, "must not be negative")
    notes: list[str] = []
    if isinstance(model, str):
        model, notes = build(model, data, start, options)
    elif not hasattr(model, "random_start"):
        raise TypeError(f"model must be a name or one of emverify.models, not {type(model).__name__}")
    elif data is not None or options:
        raise ValueError(f"{next(iter(options), 'data')} goes with a model's name: a model has its own")
    if start is None and model.fixed:
        raise ValueError(f"start must give the values of the fixed blocks: {', '.join(sorted(model.fixed))}")

    first = model.random_start(rng) if start is None else model.begin(start)[1]
    layout = Layout(first, model.kinds, name=None)
    size = Chart(layout, first, layout.mask(names=model.fixed)).size
    if start is not None:
        starts = 1
    elif starts is None:
        starts = int(np.clip(WORK / model.count / size, FEWEST_STARTS, MOST_STARTS))
    count = whole("starts", starts, 1)
    escape = start is None or not plain
    search = Search(model, plain, escape, max_iter, tol, keep_path, progress or (lambda *_: None))
    run, end, runs = search.best((model.random_start(rng) if i else first for i in range(count)), count)

    ends = tuple(other.loglik if is_sound(other) else math.nan for other in runs)
    setting = Setting(model, keep_zeros=None if start is None else first)
    found = follow(setting, run.params, run, examined=end, progress=partial(search.progress, "Examining"))
    found = replace(found, reason=plainly(found.reason))
    if (
        not found.converged and found.standard_errors is not None
    ):  # they belong to a limit that was not reached
        withheld = "they mean something only at a maximum"
        found = replace(found, estimates=found.params, standard_errors=None, withheld=withheld)
    if found.verdict != "collapsing" and (lost := sum(map(math.isnan, ends))):
        notes.append(f"{lost} of the {count} starts collapsed, and were set aside.")
    return Fit(
        found.verdict,
        run.loglik,
        run.params,
        found.rate,
        found.standard_errors,
        tuple(notes),
        found.reason,
        found.withheld,
        model,
        run,
        ends,
        size,
        found,
    )
