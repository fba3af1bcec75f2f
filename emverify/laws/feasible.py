"""`step` and `loglik` raise nothing, and return finite values of the right shape inside their domain."""

import math

import numpy as np

from emverify._core.numerics import Array, Indices
from emverify._params.domain import Breach
from emverify._probing.calls import CallError
from emverify._probing.failures import NumericalFailure, numerical_cause
from emverify.laws.breaches import describe
from emverify.laws.collapse import excuse, is_degenerate, is_removable, scale_variances
from emverify.laws.findings import Undecided, Violation
from emverify.laws.normalisation import check_sums_kept
from emverify.laws.trial import Iterates, Trial

NARROW = 0.2  # factor on the variances at which a guard of 1e-10 shows, and one of 1e-300 does not
VERY_NARROW = (1e-2, 1e-3, 1e-4)  # factors on the variances at which densities begin to underflow

OTHER_KIND = "If the parameters may lie there, correct kinds=."
IMPOSSIBLE = "If the data are truly impossible at this start, let make give another."
FINITE_OUTPUT = """\
assert all(np.size(blocks(after)[k]) == np.size(v) for k, v in blocks(before).items()), after
assert np.isfinite(objective(after)), after"""


class NotFinite(CallError):
    """The objective is a number, but NaN or infinite."""


class StepFailure(Exception):
    """The step from `x` gave nothing usable. `output` is NaN if it gave nothing at all."""

    def __init__(self, x: Array, output: Array, cause: CallError | Breach) -> None:
        super().__init__(cause)
        self.x = x
        self.output = output
        self.cause = cause


def start_value(trial: Trial) -> float:
    """The objective at the start, which must be finite."""
    try:
        return _finite_value(trial, trial.start, "the start")
    except CallError as error:
        cause = numerical_cause(trial, trial.start)
        raise trial.violation(
            "feasible",
            error.headline,
            _with_cause("No step had been taken yet.", cause),
            (IMPOSSIBLE,) if isinstance(error, NotFinite) and not cause else (),
            points={"start": trial.start},
            traceback=error.trace,
            proof="assert np.isfinite(objective(start)), objective(start)",
        ) from None


def checked_step(trial: Trial, x: Array) -> tuple[Array, float]:
    """The step from `x` and the objective there. Raises `StepFailure`."""
    output = np.full(len(x), np.nan)
    try:
        output = trial.strict_step(x)
        value = trial.value(output)
        if breach := trial.domain.admit(output, math.isfinite(value)):
            trial.left_the_set |= breach.kind == "projection"
            raise StepFailure(x, output, breach)
        return output, value if math.isfinite(value) else _finite_value(trial, output, "what step returned")
    except CallError as error:
        raise StepFailure(x, output, error) from None


def _finite_value(trial: Trial, x: Array, place: str) -> float:
    value = trial.strict_loglik(x)
    if not math.isfinite(value):
        raise NotFinite(f"{trial.declaration.objective_name} is {value} at {place}")
    return value


def judge(trial: Trial, run: Iterates, failure: StepFailure) -> Violation | Undecided:
    """What to raise for a failure at the end of `run`: a finding, unless the fit itself had degenerated."""
    cause = numerical_cause(trial, failure.x)
    where = f"It happens in {run.steps_between(len(run.points) - 1, len(run.points))}"
    # Acceleration reaches bounds that plain steps may never touch, so only the user's own run counts here.
    if run is trial.run and cause and is_removable(trial, cause, failure.output):
        return violation(trial, failure, _with_cause(f"{where}, at valid parameters.", cause))
    if run is trial.run and _makes_the_data_impossible(trial, failure):
        return violation(trial, failure, f"{where}. A sound step never makes the observed data impossible.")
    earlier = run.points[:-1] or [x for x in trial.path[:1] if x is not failure.x]
    if undecided := excuse(trial, failure.x, failure.output, earlier[-1] if earlier else None, cause):
        return undecided
    return violation(trial, failure, _with_cause(f"{where}, and no collapse explains it.", cause))


def _makes_the_data_impossible(trial: Trial, failure: StepFailure) -> bool:
    """A probability of zero excuses no such fall: EM gives it only to what the data do not need."""
    if (
        isinstance(failure.cause, Breach)
        or trial.guarded(trial.likelihood_alone, failure.output) != -math.inf
    ):
        return False
    return not any(is_degenerate(trial, x, lost=-math.inf) for x in (failure.x, failure.output))


def _with_cause(sentence: str, cause: NumericalFailure | None) -> str:
    return f"{sentence} Cause: {cause.description}. {cause.advice}" if cause else sentence


def headline(trial: Trial, failure: StepFailure) -> str:
    if isinstance(failure.cause, CallError):
        return failure.cause.headline
    return f"step left the domain: {describe(trial.domain, failure.cause, failure.output).rule}"


def violation(trial: Trial, failure: StepFailure, detail: str) -> Violation:
    block, test, trace = None, FINITE_OUTPUT, None
    explanations: tuple[str, ...] = ()
    if isinstance(failure.cause, CallError):
        trace = failure.cause.trace
    else:
        _, block, test = describe(trial.domain, failure.cause, failure.output)
        if failure.cause.kind not in ("finite", "floor", "projection"):
            explanations = (OTHER_KIND,)
    return trial.violation(
        "feasible",
        headline(trial, failure),
        detail,
        explanations,
        block=block,
        points={"before": failure.x},
        traceback=trace,
        proof=f"after = advance(before)\n{test}",
    )


def check_sums(trial: Trial) -> None:
    """Sums of one are kept along the run, and a mixture's weights also where its densities are tiny."""
    if trial.takes_any_start:
        trial.domain.confirm_sums()
        if trial.declaration.claim != "constrained" and (weights := _mixing_weights(trial)) is not None:
            _check_weights_normalised(trial, weights)
            _check_no_underflow(trial)
    check_sums_kept(trial)


def _mixing_weights(trial: Trial) -> Indices | None:
    """Their entries, if this is a mixture. A chain is spared: the textbook's recursion underflows too."""
    rows = [entries for kind, entries, _ in trial.domain.pieces if kind == "simplex"]
    mixture = len(rows) == 1 and rows[0].size == rows[0].shape[-1] and not trial.domain.fixed[rows[0]].any()
    return rows[0] if mixture else None


def _check_weights_normalised(trial: Trial, weights: Indices) -> None:
    """Posteriors sum to one however small the densities are, and so do their means."""
    start = scale_variances(trial, trial.path[2 if trial.interruption else -1], NARROW)
    output = trial.step(start)
    total = output[weights].sum()
    if np.isfinite(output).all() and total < 1 - trial.domain.slack and math.isfinite(trial.value(start)):
        detail = (
            f"They sum to {total:.8g} when the variances or rates are {NARROW:g} times their usual size, and "
            "an outlier has the same effect. A constant such as 1e-10 in the E step's denominator does this: "
            "work with log densities, and subtract each row's largest."
        )
        raise violation(trial, StepFailure(start, output, Breach("simplex", weights)), detail)


def _check_no_underflow(trial: Trial) -> None:
    """Posteriors exist wherever the likelihood is finite, so no narrow start may turn a mixture into NaN."""
    x = trial.path[1]
    for factor in VERY_NARROW:
        start = scale_variances(trial, x, factor)
        output = trial.step(start)
        if np.isfinite(output).all():
            continue
        all_nan = trial.last_error is None and np.isnan(output[~trial.domain.fixed]).all()
        if all_nan and math.isfinite(trial.value(start)) and not excuse(trial, start, output, x):
            detail = (
                f"It happens when the variances or rates are {factor:g} times their usual size. loglik "
                "is still finite there, so the E step's densities probably underflow: use their logarithms."
            )
            breach = Breach("finite", np.array(np.argmax(np.isnan(output))))
            raise violation(trial, StepFailure(start, output, breach), detail)
        return
