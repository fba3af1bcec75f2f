"""`diagnose`: one call for code, runs, instances, fitted estimators and traces."""

import os
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

import numpy as np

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
    if not what or "step" in options or (callable(what[0]) and not hasattr(what[0], "get_params")):
        return _code(*what, **options)
    first = what[0]
    if isinstance(getattr(first, "diagnosis", None), Diagnosis):
        return _fit(*what, **options)
    if hasattr(first, "get_params"):
        return _estimator(*what, **options)
    if isinstance(first, Run) and (len(what) > 1 or "problem" in options):
        return _run(*what, **options)
    if hasattr(first, "begin"):
        return _point(*what, **options)
    if hasattr(first, "problem") and hasattr(first, "start"):
        return _instance(*what, **options)
    if len(what) > 1 or not (isinstance(first, Run | str | os.PathLike) or hasattr(first, "__len__")):
        raise TypeError(
            "diagnose takes (step, loglik, params, data), (estimator, x), (run, problem), (problem, params), "
            f"an instance or a trace, but was given ({', '.join(type(each).__name__ for each in what)})"
        )
    from emverify.diagnosis.logs import read_trace
    from emverify.diagnosis.traces import diagnose_trace

    return diagnose_trace(read_trace(first, **options))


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
    from emverify.adapters import from_fitted

    box, params, fixed = from_fitted(estimator, x, lengths)
    found = _point(box, params, fixed=fixed, max_steps=max_steps, keep_zeros=keep_zeros)
    rows = np.asarray(box.data["x"], dtype=float)
    return replace(found, data=rows, evidence=(*found.evidence, *_settings(estimator, params, len(rows))))


def _settings(estimator: Any, params: dict[str, Any], count: int) -> list[str]:
    """What the estimator said of itself, and its regulariser against the smallest variance."""
    facts = []
    if getattr(estimator, "converged_", False):
        facts.append(
            f"The estimator reported convergence after {estimator.n_iter_} steps, at tol={estimator.tol:g}."
        )
    spreads = params.get("covariances", params.get("covars"))
    if spreads is None:
        return facts
    least = float(
        (np.linalg.eigvalsh(spreads) if estimator.covariance_type in ("full", "tied") else spreads).min()
    )
    if "covariances" in params:
        facts.append(
            f"The smallest component has {params['weights'].min() * count:.3g} rows' worth of weight."
        )
        name, ridge = "reg_covar", estimator.reg_covar
    else:
        name, ridge = "covars_prior", float(np.max(estimator.covars_prior)) * len(params["means"]) / count
    share = f", and {name} makes up about {min(ridge / least, 1):.0%} of it" if ridge > 0.005 * least else ""
    return [*facts, f"The smallest variance is {least:.3g}{share}."]
