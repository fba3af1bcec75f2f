"""`check_fit`: three laws on many data sets, and one verdict."""

import itertools
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from emverify._core.validation import check_callable, check_int
from emverify._params import Kinds
from emverify._params.declarations import Fixed
from emverify.laws.cases import MAX_CASES, examine_cases
from emverify.laws.declaration import Case, Data, Declaration, Params
from emverify.laws.examination import SILENCED, CaseResult
from emverify.laws.findings import Violation
from emverify.laws.fits import reported, stationary
from emverify.laws.fits.trial import FIT_SEED, Fit, FitTrial, copied
from emverify.laws.guesses import guessed_kinds
from emverify.laws.report import LawResult, Report
from emverify.laws.reproducers import folder_for, program_for, write
from emverify.laws.runner import Progress
from emverify.laws.shielding import shielded
from emverify.laws.table import Law
from emverify.laws.tally import tally

FEASIBLE = Law("feasible", "fit returns finite, feasible parameters")
STATIONARY = Law("stationary", "with more iterations, no nearby point stays better")
REPORTED = Law("reported", "the reported log-likelihood is that of the returned parameters")
LAWS = {law.name: law for law in (FEASIBLE, STATIONARY, REPORTED)}

_REFIT = f"""\
def refit(iterations):
    random.seed({FIT_SEED})
    np.random.seed({FIT_SEED})
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed({FIT_SEED})
    return fit(copy.deepcopy(data), iterations)
"""


class FitLawResult(LawResult):
    @property
    def statement(self) -> str:
        return LAWS[self.name].statement


def check_fit(
    fit: Fit,
    loglik: Callable[[Params, Data], float],
    make: Callable[[np.random.Generator], Data],
    kinds: Kinds = None,
    log_prior: Callable[[Params], float] | None = None,
    fixed: Fixed = (),
    seed: int = 0,
    *,
    project: Callable[[Params], Params] | None = None,
    floors: Mapping[str, float] | None = None,
    negligible_nats: float = 0.0,
    cases: int | None = None,
    save: bool | str | os.PathLike[str] = True,
    progress: Progress | None = None,
) -> Report:
    """Check EM code that takes no start and exposes no step.

    Its result must be feasible, its gap to a stationary point must close as the iterations grow, and the
    log-likelihood that it reports must be that of the parameters that it returns.

    Parameters
    ----------
    fit : callable
        `fit(data, iterations)` returns the parameters after at most that many iterations, and the
        log-likelihood that the code reports for them, or None. It should begin at the same start each time;
        the global generators are seeded before each call.
    loglik : callable
        `loglik(params, data)` returns the log-likelihood of the observed data.
    make : callable
        `make(rng)` returns data.
    kinds, log_prior, fixed, seed, floors, negligible_nats, cases, save, progress
        As for `check`.
    project : callable, optional
        `project(params)` takes a point near the constraint set onto it.

    Returns
    -------
    Report
        Its laws are "feasible", "stationary" and "reported", and the start in its `case` is None.

    Raises
    ------
    ValueError
        For a bad argument, or an exception from `make`.

    Examples
    --------
    >>> import emverify
    >>> loglik = lambda mean, x: -((x - mean) ** 2).sum() / 2
    >>> def fit(x, iterations):
    ...     mean = x.mean() + 5 * 0.5**iterations
    ...     return mean, loglik(mean, x)
    >>> emverify.check_fit(fit, loglik, lambda rng: rng.normal(size=30)).verdict
    'pass'
    """
    declaration = Declaration(
        step=check_callable("fit", fit),
        loglik=loglik,
        kinds=kinds,
        log_prior=log_prior,
        fixed=fixed,
        project=None if project is None else check_callable("project", project),
        floors=floors,
        negligible_nats=negligible_nats,
    )
    check_callable("make", make)
    seed, folder = check_int("seed", seed, 0), folder_for(save)
    count = None if cases is None else check_int("cases", cases, 1, MAX_CASES)
    if progress is not None:
        check_callable("progress", progress)
    done = itertools.count()

    def examine_case(case: Case, index: int, total: int) -> CaseResult:
        if progress is not None:
            progress(next(done), total)
        return _examine(fit, declaration, case, (seed, index, 1))

    results = examine_cases(lambda rng: (None, make(rng)), examine_case, count, seed)
    report = _report(declaration, results, seed)
    if not report.finding:
        return report
    functions: dict[str, Any] = {"fit": fit, "loglik": loglik, "log_prior": log_prior}
    if "project(" in report.finding.proof:
        functions["project"] = project
    program, unsaved = program_for(results[-1], functions, _REFIT)
    return replace(
        report, reproducer=program, saved=write(program, folder) if folder else None, unsaved=unsaved
    )


def _examine(fit: Fit, declaration: Declaration, case: Case, seed: tuple[int, ...]) -> CaseResult:
    result, trial = CaseResult(case), None
    with shielded(*seed) as output:
        try:
            with result.deciding(LAWS.values()):
                trial = FitTrial(fit, declaration, copied(case[1]), np.random.default_rng(seed))
                trial.learn_kinds()
                with result.deciding([STATIONARY]):
                    stationary.check(trial)
                with result.deciding([REPORTED]):
                    reported.check(trial)
                result.resolution = trial.resolution
            result.passed = LAWS.keys() - result.undecided.keys()
            result.resolution = trial.resolution if trial else None
        except Violation as violation:
            result.finding = violation.finding
    if trial:
        result.calls = trial.calls
        result.logs = trial.tree.logs
        result.guessed = guessed_kinds(trial)
    if output.used:
        result.notes.append(SILENCED)
    return result


def _report(declaration: Declaration, results: list[CaseResult], seed: int) -> Report:
    """`reported` does not apply to a fit that reports nothing."""
    doubts = (result.undecided.get(REPORTED.name) for result in results)
    unreported = next((doubt for doubt in doubts if doubt and doubt.cause == "needs"), None)
    report = tally(declaration, results, seed, [FEASIBLE, STATIONARY] if unreported else LAWS.values())
    laws: dict[str, LawResult] = {name: FitLawResult(**vars(law)) for name, law in report.laws.items()}
    if unreported:
        laws[REPORTED.name] = FitLawResult(REPORTED.name, "not applicable", 0, 0, unreported.reason, "needs")
    return replace(report, laws=laws)
