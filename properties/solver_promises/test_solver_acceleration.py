"""Accelerated runs."""

from functools import partial

import numpy as np

from emverify import datasets
from emverify._core.numerics import EPS, FIRST_DIFFERENCE, LOCATED, TIED
from emverify._solver.methods.blackbox import BlackBox
from emverify._solver.methods.problem import Problem
from emverify._solver.solve import solve
from emverify.families import Finite
from emverify.instances import Case, Known, censored_lifetime, rate_binomial
from emverify.missing import Grouped
from emverify.strategies.exponential import CONVEX, problems
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence
from emverify.theorems.assertions.tolerances import gradient_scale, value_tolerance

solver_acceleration = Claim(
    "solver-acceleration",
    "emverify.solve(accelerate=True)",
    "holds",
    statement="An accelerated run stays feasible, never lowers the likelihood and ends at a critical point. "
    "Where EM is slow, it takes a small fraction of the passes.",
    hypotheses="The problem has an interior limit.",
    establishes="That, by the oracle's f and gradient; and the saving at linear rates above 0.9, for a "
    "Problem, a model and a black box.",
    cannot="The limit need not be that of plain EM, and no saving is promised at fast or sublinear rates.",
    must_reach=("a slow rate",),
)

SLOW, MAX_PASSES = 0.9, 150  # at that rate, plain EM takes 200 passes for nine digits
FULL_DIGITS = 1e-8  # what the default tol must give


def one_entry_at_rest(units: tuple[float, float], start: float) -> Case:
    """Only the first of two coins is ever missing, at a rate of 0.999. The second's log odds are 0 after one
    step, and their rounding, taken for movement, once spoilt every extrapolation."""
    weights, counts = np.array([6, 4, 9, 6]), np.array([9, 6, 6, 4, 999 * 15, 999 * 10])
    family = Finite(np.tile(list(np.ndindex(2, 2)), (2, 1)) * units, np.append(weights, 999 * weights))
    problem = Problem(family, Grouped(np.array([0, 1, 2, 3, 4, 5, 4, 5]), counts))
    return Case(problem, np.array([start, -0.5]) / units, known=Known(solvable=True, rate=0.999))


@solver_acceleration.for_all(
    problems(hazards=["none", "slow", "mixture", "several maxima", "pinned"], constraints=CONVEX),
    examples=[
        partial(one_entry_at_rest, units, start)
        for units in [(1, 1), (1, 2**-20), (2**20, 1)]
        for start in (-1.75, 0.5, 1.25)
    ],
    fraction=0.2,
)
def test_accelerated_runs_rise_to_critical_points(case: Case, evidence: Evidence) -> None:
    run, oracle = case.solve(accelerate=True, keep_path=True, max_iter=MAX_PASSES), case.oracle
    path = np.array(run.path)[np.unique(np.linspace(0, run.iterations, 6).astype(int))]
    rounding = value_tolerance(case, *path)
    evidence.at_most("the loss in a step", -np.diff(run.logliks) / case.count, 0, rounding)
    evidence.at_most("the oracle's", np.diff([oracle.f(theta) for theta in path]), 0, rounding)
    evidence.that("the iterates are feasible", all(map(case.feasible.contains, path)))
    if case.known.rate is not None and SLOW < case.known.rate < 1:
        evidence.at_most("the passes", run.passes, MAX_PASSES, 1)
        evidence.reached("a slow rate")
    evidence.decided("a run that settles within its steps", run.status in ("converged", "stalled"))
    residual = case.feasible.criticality(run.params, oracle.gradient(run.params))
    evidence.equal(
        "the limit's criticality", residual, 0, FIRST_DIFFERENCE * gradient_scale(case, run.params)
    )


@solver_acceleration.for_all(SEEDS, fraction=0.05)
def test_a_linear_map_is_solved_in_a_few_passes(seed: int, evidence: Evidence) -> None:
    """Anderson mixing is exact on it after as many steps as there are parameters."""
    rng = np.random.default_rng(seed)
    rates, limit = np.array([0.5, 0.99, 0.9999]), rng.uniform(1, 2, 3) * 10.0 ** rng.integers(-6, 7, 3)
    points = set()

    def loglik(x: np.ndarray, _: None) -> float:
        points.add(x.tobytes())
        return float(-100 - (1 - rates) @ (x / limit - 1) ** 2)

    box = BlackBox(lambda x, _: limit + rates * (x - limit), loglik, None, "real")
    run = solve(box, limit * rng.uniform(1.1, 1.5, 3), accelerate=True)
    evidence.that("it converges", run.status == "converged")
    evidence.equal("the limit", (run.params - limit) / np.maximum(limit, min(limit.max(), 1)), 0, FULL_DIGITS)
    evidence.at_most("the passes", run.passes, 40, 1)
    evidence.at_most("the points evaluated ≤ the passes", len(points), run.passes, 0.5)


@solver_acceleration.for_all(SEEDS, fraction=0.03)
def test_a_black_box_with_an_entry_at_zero(seed: int, evidence: Evidence) -> None:
    """The last entry is only rounding, beside 1, or beside the other entries if they are smaller."""
    rng = np.random.default_rng(seed)
    rates, unit = np.array([0.99, 0.999, 0]), 10.0 ** rng.choice([-12, 0, 12])
    limit = unit * rng.uniform(1, 2, 3) * [1, 1, 0]

    def step(x: np.ndarray, _: None) -> np.ndarray:
        return limit + rates * (x - limit) + [0, 0, EPS * min(unit, 1) * rng.normal()]

    box = BlackBox(step, lambda x, _: -100 - (1 - rates) @ ((x - limit) / unit) ** 2, None, "real")
    run = solve(box, limit * rng.uniform(1.1, 1.5, 3), accelerate=True, max_iter=MAX_PASSES)
    evidence.equal("the limit", (run.params - limit) / unit, 0, FULL_DIGITS)
    evidence.at_most("the passes", run.passes, 40, 1)


@solver_acceleration.example
def test_hasselblads_mixture(evidence: Evidence) -> None:
    """Plain EM takes thousands of passes on the death notices. From ten starts, a model takes under 30 at
    the median, and a black box under 40."""
    from emverify.models import PoissonMixture

    data = datasets.load("hasselblad")
    model = PoissonMixture(data["deaths"], 2, sample_weight=data["days"])
    box = BlackBox(lambda p, _: model.maximise(p, model.expect(p)[1]), lambda p, _: model.expect(p)[0], None)
    starts = [{"weights": [w, 1 - w], "rates": [4 * w, 3 - w]} for w in np.linspace(0.05, 0.5, 10)]
    for problem, most in (model, 30), (box, 40):
        runs = [solve(problem, start, accelerate=True) for start in starts]
        evidence.at_most("the median of the passes", np.median([run.passes for run in runs]), most, 0.5)
        for run in runs:
            evidence.equal("the published maximum", run.loglik, -1989.945860, LOCATED)
            evidence.at_most("the loss in a step", -np.diff(run.logliks), 0, TIED * abs(run.loglik))


@solver_acceleration.sharpness
def test_without_a_linear_rate_it_stalls(evidence: Evidence) -> None:
    """Where convergence is sublinear, rounding ends the run early, and it says about how far off it is,
    with a factor of two to spare."""
    case = rate_binomial(4)
    runs = [solve(case.problem, case.start * scale, accelerate=True) for scale in np.linspace(0.5, 1, 9)]
    evidence.that("the runs stall", all(run.status == "stalled" for run in runs))
    # Rounding decides where each one ends, so only their median is steady.
    ratio = np.median([run.remaining / abs(run.params[0]) for run in runs])
    evidence.equal("the log of `remaining` over twice the distance", np.log(ratio / 2), 0, np.log(2))
    evidence.that("one to the edge says so", censored_lifetime().solve(accelerate=True).status == "boundary")
    evidence.that(
        "a loose tol is met", rate_binomial(4).solve(accelerate=True, tol=0.01).status == "converged"
    )
