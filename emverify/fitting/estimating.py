"""From a search to its examined estimate."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from emverify._core.deferred import Deferred, amended
from emverify._solver.loop import Run
from emverify.diagnosis import Diagnosis, PointAnalysis, diagnose_run, examine, leave_saddles
from emverify.diagnosis.facts import Collapse
from emverify.diagnosis.messages import describe
from emverify.diagnosis.result import NO_LIMIT, NO_MAXIMUM
from emverify.fitting.pruning import SAME, SUM_ROUNDING, is_sound, joined
from emverify.fitting.result import Fit
from emverify.fitting.search import GlobalSearch
from emverify.models.base import BaseModel, Params

ESCAPE_TOL = 1e-9  # at most, after a saddle: a looser one would stop beside it again


def estimate(search: GlobalSearch) -> Fit:
    model = search.model
    if not search.is_complete:
        search.complete()
    run, analysis = _settled(search)
    ends = search.ends
    found = _diagnosis(search, run, analysis)
    if found.verdict == "maximum" and model.is_unimodal:
        found = amended(found, advice="This model has no other maximum, so no other start is needed.")
    elif found.verdict == "maximum" and len(ends) > 1:
        advice = (
            f"This is the highest maximum from {len(ends)} starts. Nothing proves that there is no higher."
        )
        found = amended(found, advice=advice)
    return Fit(
        verdict=found.verdict,
        loglik=run.loglik,
        params=run.params,
        rate=found.rate,
        standard_errors=Deferred(lambda: found.standard_errors),  # type: ignore[arg-type]
        notes=() if found.verdict == "collapsing" else tuple(_notes(search, found, ends)),
        reason=found.reason,
        withheld=found.withheld,
        model=model,
        run=run,
        ends=ends,
        free_parameters=search.size,
        diagnosis=found,
    )


def _settled(search: GlobalSearch) -> tuple[Run, PointAnalysis | None]:
    """The best run that does not collapse on the way to its limit, or else the best that does."""
    settings = search.settings
    while is_sound(run := search.leader):
        if settings.start is None:
            run = joined(
                run,
                settings.solve(search.model, run.params, settings.max_iter - run.iterations, settings.tol),
            )
        run, analysis = _past_saddles(search, run)
        if search.model.spike(run.params):
            run = replace(run, status="collapsed")
        search.settle(run)
        if is_sound(run):
            return run, analysis
    return run, None


def _past_saddles(search: GlobalSearch, run: Run) -> tuple[Run, PointAnalysis | None]:
    """Examine the end of a run, and go on for as long as that shows a way up."""
    model, settings = search.model, search.settings
    passes, collapses = 0, False

    def analyse(run: Run) -> PointAnalysis | None:
        nonlocal passes
        fell = -np.diff(run.logliks).min(initial=0) > SAME + SUM_ROUNDING * abs(run.loglik)
        if fell or not is_sound(run):  # its diagnosis will say why
            return None
        progress = partial(settings.progress, "Examining")
        progress(0, 1)
        found = examine(model, run.params, keep_zeros=search.first, progress=progress)
        passes += found.passes
        return found

    def resume(run: Run, better: Run) -> Run | None:
        nonlocal collapses
        left = settings.max_iter - run.iterations - 1
        textbook = settings.plain and settings.start is not None
        if textbook or not settings.tol or left <= 0:
            return None
        if collapses := bool(model.collapse(better.params)):  # the only way up
            return None
        onward = settings.solve(model, better.params, left, min(settings.tol, ESCAPE_TOL))
        if settings.plain:  # a jump is no textbook step, so the run begins anew
            return replace(onward, passes=run.passes + onward.passes)
        return joined(run, onward, jump=True)

    run, found = leave_saddles(run, analyse, resume)
    collapses |= found is not None and found.verdict == "collapsing"
    return replace(run, passes=run.passes + passes, status="collapsed" if collapses else run.status), found


def _diagnosis(search: GlobalSearch, run: Run, analysis: PointAnalysis | None) -> Diagnosis:
    model, settings = search.model, search.settings
    zeros = None if settings.start is None else search.first
    progress = partial(settings.progress, "Examining")
    found = diagnose_run(model, run, analysis=analysis, keep_zeros=zeros, progress=progress)
    if (spike := model.spike(run.params)) and not _collapses_next(model, run.params):
        finding = describe(Collapse(detail=spike), ())._asdict()
        finding["reason"] = f"This is a collapse that only the rounding of the data has stopped: {spike}."
        return amended(found, **NO_LIMIT, **finding, gap=None, gap_range=None, estimates=found.params)
    if found.converged or found.withheld:
        return found
    # They belong to a limit that the run has not reached.
    return amended(found, estimates=found.params, standard_errors=None, covariance=None, withheld=NO_MAXIMUM)


def _collapses_next(model: BaseModel, params: Params) -> bool:
    return bool(model.collapse(params) or model.collapse(model.maximise(params, model.expect(params)[1])))


def _notes(search: GlobalSearch, found: Diagnosis, ends: tuple[float, ...]) -> Iterator[str]:
    model, params = search.model, found.params
    if lost := sum(map(math.isnan, ends)):
        yield f"{lost} of the {len(ends)} starts collapsed, and were set aside."
    if params.keys() >= {"weights", "covariances"}:
        smallest = int(params["weights"].argmin())
        if (rows := params["weights"][smallest] * model.count) < search.size / len(params["weights"]):
            yield (
                f"Component {smallest} rests on {rows:.1f} observations, fewer than it has parameters, and "
                "may fit a chance pattern. Try fewer components, a tied covariance or a variance floor."
            )
