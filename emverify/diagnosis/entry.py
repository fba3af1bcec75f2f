"""`diagnose`: one call for code, runs, instances, fitted estimators and traces."""

import inspect
import os
from collections.abc import Callable, Collection, Sized
from dataclasses import replace
from functools import partial
from typing import Any

from emverify.coordinates import Kinds, Layout
from emverify.diagnosis.discrete import Symbols, as_blocks
from emverify.diagnosis.onward import Setting
from emverify.diagnosis.result import Diagnosis
from emverify.diagnosis.subject import kinds_of
from emverify.diagnosis.verdicts import MAX_STEPS, follow
from emverify.loop import Run
from emverify.methods.blackbox import BlackBox
from emverify.validation import whole

INSTANCE_STEPS = 1000


def diagnose(*what: Any, **options: Any) -> Diagnosis:
    """Say what a run of EM did, how much it has still to gain, and what to do next.

    - `diagnose(step, loglik, params, data, kinds=None, log_prior=None, fixed=())`: your own code.
    - `diagnose(estimator, x, lengths=None)`: a fitted mixture of scikit-learn or HMM of hmmlearn.
    - `diagnose(run, problem)` or `diagnose(problem, params)`: anything that `solve` takes. Options of
      `solve` that change the step, such as `ties`, must be given again.
    - `diagnose(instance)` or `diagnose(run, instance)`: one of `emverify.instances`.
    - `diagnose(trace, loglik=None, columns=None)`: a `Run` alone, a list of log-likelihoods, a data frame or
      dict of columns, or the path of a CSV file.

    All but the last go on from where the run stopped, for at most `max_steps` (10,000) steps. With
    `keep_zeros=True`, probabilities that are exactly zero there are part of the model.
    """
    form = _form(what, options)
    try:
        inspect.signature(form).bind(*what, **options)
    except TypeError as error:
        raise TypeError(f"diagnose: {error}") from None
    return form(*what, **options)


def _form(what: tuple[Any, ...], options: dict[str, Any]) -> Callable[..., Diagnosis]:
    first = what[0] if what else None
    if hasattr(first, "get_params"):
        return _estimator
    if not what or callable(first):
        return _code
    if isinstance(getattr(first, "diagnosis", None), Diagnosis):
        return _fit
    if isinstance(first, Run):
        return _run if len(what) > 1 or "problem" in options else _trace
    if hasattr(first, "begin"):
        return _point
    if hasattr(first, "problem") and hasattr(first, "start"):
        return _instance
    if len(what) == 1 and isinstance(first, os.PathLike | Sized):
        return _trace
    raise TypeError(
        "diagnose takes (step, loglik, params, data), (estimator, x), (run, problem), (problem, params), "
        f"an instance or a trace, but was given ({', '.join(type(each).__name__ for each in what)})"
    )


def _trace(trace: Any, **options: Any) -> Diagnosis:
    from emverify.diagnosis.logs import read_trace
    from emverify.diagnosis.traces import diagnose_trace

    return diagnose_trace(read_trace(trace, **options))


def _code(
    step: Callable[[Any, Any], Any],
    loglik: Callable[[Any, Any], float],
    params: Any,
    data: Any,
    kinds: Kinds = None,
    log_prior: Callable[[Any], float] | None = None,
    fixed: Collection[str] = (),
    *,
    max_steps: int = MAX_STEPS,
    keep_zeros: bool = False,
) -> Diagnosis:
    box = BlackBox(step, loglik, data, kinds)
    if log_prior is not None:
        if not callable(log_prior):
            raise TypeError(f"log_prior must be a function of params, but it is {log_prior!r}")
        # The prior goes first, since loglik may change its argument.
        box = replace(box, loglik=lambda point, rows: log_prior(point) + loglik(point, rows))
    return _point(box, params, fixed=fixed, max_steps=max_steps, keep_zeros=keep_zeros)


def _point(
    problem: Any,
    params: Any,
    *,
    run: Run | None = None,
    fixed: Collection[str] = (),
    max_steps: int = MAX_STEPS,
    keep_zeros: bool = False,
    **options: Any,
) -> Diagnosis:
    given = problem
    if hasattr(problem, "alphabet"):
        problem, params = Symbols.of(problem), as_blocks(problem.checked("params", params))
        run = run and replace(run, params=params, path=run.path and [as_blocks(point) for point in run.path])
    fixed = (fixed,) if isinstance(fixed, str) else tuple(fixed)
    if isinstance(problem, BlackBox):
        blocks = Layout(params, kinds_of(problem)).shapes
        for name in set(fixed) - blocks.keys():
            raise ValueError(f"fixed must name blocks among {', '.join(blocks)}, but has {name!r}")
    elif fixed:
        raise ValueError("fixed is for a black box: a model has its own, and a Problem has its constraint")
    setting = Setting(problem, fixed, options, params if keep_zeros else None)
    found = follow(setting, params, run, max_steps=whole("max_steps", max_steps, 1))
    return found if given is problem else replace(found, model=given, data=None)


def _run(run: Run, problem: Any, **options: Any) -> Diagnosis:
    if hasattr(problem, "problem"):
        problem, options = problem.problem, {**getattr(problem, "options", {}), **options}
    if not hasattr(problem, "begin"):
        raise TypeError(f"problem must be what the run solved, not {type(problem).__name__}")
    return _point(problem, run.params, run=run, **options)


def _instance(instance: Any, *, max_steps: int = MAX_STEPS, **options: Any) -> Diagnosis:
    from emverify.methods.solve import solve

    options = {**getattr(instance, "options", {}), **options}
    run = solve(instance.problem, instance.start, max_iter=INSTANCE_STEPS, keep_path=True, **options)
    return _point(instance.problem, run.params, run=run, max_steps=max_steps, **options)


def _fit(fit: Any) -> Diagnosis:
    return fit.diagnosis


def _estimator(
    estimator: Any, x: Any, lengths: Any = None, *, max_steps: int = MAX_STEPS, keep_zeros: bool = False
) -> Diagnosis:
    from emverify.diagnosis.estimators import diagnose_estimator

    return diagnose_estimator(
        estimator, x, lengths, partial(_point, max_steps=max_steps, keep_zeros=keep_zeros)
    )
