"""When an accelerated run believes its prediction of the limit."""

# The constructors take lists and numbers, but are annotated with the arrays that they store.
# mypy: disable-error-code="arg-type"

import math

import numpy as np

from emverify._core.numerics import EPS, LOCATED, Array
from emverify._solver.acceleration.search import Evaluator, Extrapolation, Iterate
from emverify._solver.acceleration.setup import _Constrained, _project
from emverify._solver.loop import Run, drive
from emverify.constraints import Unconstrained
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence

solver_prediction = Claim(
    "solver-prediction",
    "emverify.solve(accelerate=True)",
    "holds",
    statement="An accelerated run stops once the predicted limit is within tol, and EM's step a thousand "
    "times shorter. `remaining` is that prediction, or the rounding that extrapolation has magnified. Where "
    "that is large and the domain ends within a hundred extrapolations, the run is at the boundary.",
    hypotheses="There is one parameter, and EM's step and the prediction are given.",
    establishes="That, on both sides of each threshold.",
    cannot="It says nothing of how good the predictions are, which `solver-acceleration` measures.",
)


class _Drift:
    """EM's steps all have one length, until they end at `rest`. The domain ends at `edge`."""

    def __init__(self, step: float, rest: float = math.inf, edge: float = math.inf) -> None:
        self.step, self.rest, self.edge, self.passes = step, rest, edge, 0

    def evaluate(self, x: Array) -> tuple[float, None]:
        self.passes += 1
        return 0.0 if x[0] < self.edge else math.nan, None

    def advance(self, x: Array, evaluation: None) -> Array:
        return x + self.step * (x < self.rest)

    def distance(self, old: Array, new: Array) -> float:
        return math.dist(old, new)

    def conclude(self, run: Run) -> Run:
        return run


def _run(drift: _Drift, jump: float, tol: float) -> Run:
    """Each prediction lies `jump` ahead."""

    def extrapolate(here: Iterate) -> Extrapolation | None:
        return Extrapolation(here, here.params + jump, True) if here.params < drift.rest else None

    method = _Constrained(Evaluator(drift, 1.0), tol, Unconstrained(1), None)
    method.extrapolate = extrapolate
    return drive(method, np.zeros(1), max_iter=3, tol=tol)


@solver_prediction.for_all(SEEDS, fraction=0.03)
def test_a_prediction_is_believed(seed: int, evidence: Evidence) -> None:
    tol = 10 ** np.random.default_rng(seed).uniform(-9, -3)
    for jump, step in (0.9, 0.9), (0.9, 1.1), (1.1, 0.9):
        run = _run(_Drift(step * tol / 1000), jump * tol, tol)
        evidence.that("it stops just if both are short", (run.status == "converged") == (max(jump, step) < 1))
        if run.status == "converged":
            evidence.equal("what remains", run.remaining / tol, jump)


@solver_prediction.for_all(SEEDS, fraction=0.03)
def test_magnified_rounding(seed: int, evidence: Evidence) -> None:
    """One long extrapolation, from a step of some roundings, lands where EM stands still."""
    rng = np.random.default_rng(seed)
    jump, roundings = rng.uniform(0.1, 0.5), rng.uniform(20, 99)
    for edge, status in (95, "boundary"), (105, "stalled"):
        drift = _Drift(roundings * EPS, jump, edge * jump)
        run = _run(drift, jump, 1e-9)
        evidence.that(f"the status, {run.status}, is {status}", run.status == status)
        evidence.that("the look ahead is a pass", run.passes == drift.passes)
    evidence.equal("sixteen roundings, magnified", run.remaining, jump * 16 / roundings, LOCATED)


@solver_prediction.for_all(SEEDS, fraction=0.03)
def test_an_extrapolation_must_lead_somewhere(seed: int, evidence: Evidence) -> None:
    x, step = np.random.default_rng(seed).normal(size=(2, 3))
    for fraction in 0.45, 0.55:
        point = _project(Unconstrained(3), x + fraction * step, Iterate(x, 0.0, None, x + step))
        evidence.that("it is kept just if it is half of EM's step", (point is not None) == (fraction > 0.5))
