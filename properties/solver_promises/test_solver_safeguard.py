"""When acceleration extrapolates, how it backtracks, and when it gives up."""

from collections.abc import Callable
from functools import partial

import numpy as np

from emverify._core.numerics import EPS, LOCATED, Array
from emverify._params import Layout
from emverify._params.inference import infer_pieces
from emverify._solver.acceleration.search import Evaluator, Iterate, Safeguard
from emverify._solver.acceleration.sqrt_chart import SqrtChart
from emverify._solver.methods.blackbox import BlackBox
from emverify._solver.methods.problem import Problem
from emverify._solver.solve import solve
from emverify.families import Gaussian
from emverify.missing import Hidden
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence

solver_safeguard = Claim(
    "solver-safeguard",
    "emverify.solve(accelerate=True)",
    "holds",
    statement="Extrapolation begins once a step gains under 0.001 nats an observation. One that fails is "
    "shortened once, one that is infeasible is halved, and none is taken that loses more than rounding.",
    hypotheses="There is one parameter, and the steps are given by a formula.",
    establishes="That, by the points at which the likelihood is evaluated.",
    cannot="It says nothing of how many passes are saved, which `solver-acceleration` measures.",
)

Function = Callable[[float], float]


def _tried(
    loglik: Function,
    step: Function,
    points: list[float],
    score: Function | None = None,
    kinds: str | None = "real",
) -> tuple[list[float], list[bool]]:
    """Where a search evaluates the likelihood when shown these points, and from which it extrapolates."""
    tried: list[float] = []

    def watched(x: Array, _: None) -> float:
        tried.append(float(x[0]))
        return loglik(x[0])

    method, start = BlackBox(lambda x, _: x, watched, None).begin([points[0]])
    layout = Layout(start, kinds)
    chart = SqrtChart(layout, infer_pieces(layout, start[None]))
    search = Safeguard(Evaluator(method, 100.0), chart, score and (lambda x, _: score(x)))
    found = [search.extrapolate(Iterate(np.array([x]), loglik(x), None, np.array([step(x)]))) for x in points]
    return tried, [each is not None for each in found]


@solver_safeguard.for_all(SEEDS, fraction=0.03)
def test_backtracking(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    growth, top, size = rng.uniform(1.1, 1.3), rng.uniform(0.16, 0.45), rng.uniform(2, 9)
    # EM moves away from 0, so no maximum is in sight, and its step is doubled again and again.
    tried = _tried(lambda x: x**2, lambda x: growth * x, [1, 2, 3, 4])[0]
    evidence.equal("over-relaxed steps", tried, [x + 2 ** (x - 1) * (growth - 1) * x for x in (2, 3, 4)])

    def parabola(x: float) -> float:
        """The steps from 1 point to 0, but its top is only a fraction of the way there."""
        return -size * (x - 1 + top) ** 2

    tried = _tried(parabola, lambda x: 0.99 * x, [2, 1])[0]
    evidence.equal("without a score, three tenths are kept", tried, [0, 0.99 * 0.7], LOCATED)
    tried = _tried(parabola, lambda x: 0.99 * x, [2, 1], lambda x: -2 * size * top * x)[0]
    evidence.equal("with one, the top of the parabola", tried, [0, 0.99 * (1 - top)], LOCATED)
    tried, taken = _tried(lambda x: x, lambda x: 0.99 * x, [2, 1])
    evidence.that("two failures end the search", len(tried) == 2 and not any(taken))
    tried = _tried(lambda x: -x, lambda x: 0.9 * x - 1, [9, 8], kinds=None)[0]
    evidence.equal("a move below an inferred bound is halved", tried, [6.2 - 16.2 / 4], LOCATED)


def _cliff(level: float, loss: float, x: float) -> float:
    return level - loss if x < 0.1 else level


@solver_safeguard.for_all(SEEDS, fraction=0.03)
def test_gains_that_are_only_rounding(seed: int, evidence: Evidence) -> None:
    level = -np.random.default_rng(seed).uniform(90, 110)
    # The rounding of a log-likelihood is that of its own size and of its hundred observations.
    for ratio, is_taken in (0.93, True), (1.06, False):
        loss = ratio * 8 * EPS * (100 - level)
        tried, taken = _tried(partial(_cliff, level, loss), lambda x: 0.99 * x, [2, 1])
        evidence.that(
            f"a loss of {loss:.2g} is taken: {is_taken}", taken[1] and (len(tried) == 1) == is_taken
        )
    # Each of these points predicts a limit, but EM's steps from them stop shrinking after the third.
    tried, taken = _tried(lambda x: level, lambda x: 5 + 0.99 * (x - 5), [1, 2, 4, *np.linspace(3, 2, 10)])
    evidence.that("none of them is shortened", len(tried) == 12)
    evidence.that("ten extrapolations that lead nowhere end them", taken == [False, *[True] * 11, False])


@solver_safeguard.for_all(SEEDS, fraction=0.03)
def test_plain_steps_come_first(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    rate, level = rng.uniform(0.7, 0.9), rng.uniform(100, 999)
    plain = 10 * rate ** np.arange(60)
    box = BlackBox(lambda x, _: rate * x, lambda x, _: -level - x**2, None, "real")
    path = np.array(solve(box, 10.0, accelerate=True, keep_path=True).path)
    # A black box is taken to have an observation for every two nats.
    settled = 1 + np.argmax(-np.diff(plain**2) <= 0.001 * (level + plain[1:] ** 2) / 2)
    evidence.equal(
        "the steps until then, and the one that starts a history", path[: settled + 2], plain[: settled + 2]
    )
    evidence.equal("the next goes to the limit", path[settled + 2], 0, LOCATED)


@solver_safeguard.for_all(SEEDS, fraction=0.03)
def test_a_far_limit_is_approached_in_stages(seed: int, evidence: Evidence) -> None:
    """No extrapolation of a `Problem` is longer than θ itself, or than thirty steps of EM."""
    rng = np.random.default_rng(seed)
    values = np.full((1000, 1), np.nan)
    values[0] = limit = rng.uniform(0.3, 0.9) * rng.choice([-1, 1])
    run = solve(Problem(Gaussian(np.eye(1)), Hidden(values)), [0], accelerate=True, keep_path=True)
    path = np.array(run.path).ravel() / limit
    evidence.equal("the first is thirty steps", path[3] - path[2], 30 * (1 - path[2]) / 1000, LOCATED)
    evidence.equal("the next ones double θ", path[4:8] / path[3:7], 2, LOCATED)
    evidence.equal("the limit", run.params, limit, 10 * run.tol)
    evidence.that(
        "which is known to be within tol", run.status == "converged" and 0 < run.remaining <= run.tol
    )
