"""The options of a step, and the checks of users' derivatives."""

# The constructors take lists and numbers, but are annotated with the arrays that they store.
# mypy: disable-error-code="arg-type"

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from emverify._core.numerics import FEASIBLE, LOCATED, TIED, Array
from emverify._solver.methods.inexact import Inexact
from emverify._solver.methods.logits import LogitProblem
from emverify._solver.methods.proximal import Proximal
from emverify._solver.methods.scheme import _rises
from emverify._solver.solve import solve
from emverify.constraints import Points, Unconstrained
from emverify.instances import toy
from emverify.missing import Grouped
from emverify.smooth import Composed, Function, Quadratic, Sum, Taylor
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence

solver_options = Claim(
    "solver-options",
    "emverify.solve",
    "holds",
    statement="An inexact step errs by half of what its condition allows, if it then descends. A step does "
    "not depend on the objective's scale. A wrong derivative is refused, and a right one is not.",
    hypotheses="The objective is a quadratic, or near one.",
    establishes="That, against the closed form of the step.",
    cannot="Derivatives are compared with differences at two points, along one direction.",
)


@solver_options.for_all(SEEDS, fraction=0.05)
def test_inexact_steps_do_err(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    start, size, bound = rng.uniform(50, 99, 3), rng.uniform(0.2, 0.9), rng.uniform(0.05, 0.4)
    problem = Proximal(Quadratic(np.eye(3)))
    for condition in "abc":
        inexact = Inexact(condition, bound, seed)
        run = solve(problem, start, max_iter=3, tol=0, keep_path=True, step_sizes=size, inexact=inexact)
        old, new = np.array(run.path)[:-1], np.array(run.path)[1:]
        errors = np.linalg.norm(new + (new - old) / size, axis=1)
        # At the exact step the gradients of f and of the regularizer are equally long.
        allowed = (
            np.linalg.norm(old, axis=1) / (1 + size) if condition != "a" else 1 / size / np.array([1, 4, 9])
        )
        evidence.equal(f"the errors under condition {condition}", errors / allowed, bound / 2, LOCATED)
        evidence.that("such steps are not called global", not run.global_steps)


@solver_options.for_all(SEEDS, fraction=0.15)
def test_an_error_is_halved_until_it_is_allowed(seed: int, evidence: Evidence) -> None:
    """A concave objective magnifies an error, so that the first to be tried is often too large."""
    rng = np.random.default_rng(seed)
    size, direction = rng.uniform(0.5, 2), np.random.default_rng(seed).standard_normal(2)
    direction /= np.linalg.norm(direction)
    if rng.integers(2):
        start, curvature = rng.normal(size=2), rng.choice([-0.9, -0.7, 2]) * rng.uniform(0.8, 1) / size
        bounds = rng.uniform(0.5, 4), rng.uniform(0.2, 0.95)
    else:  # the first error then descends, and only the condition can refuse it
        start, curvature = -rng.uniform(1, 9) * direction, -0.6 / size
        bounds = rng.uniform(0.3, 0.78), rng.uniform(0.6, 0.78)

    def step(error: float) -> Array:
        return (start / size + error * direction) / (curvature + 1 / size)

    # Without an error, the gradients of f and of the regularizer have this length.
    length = abs(curvature) * np.linalg.norm(step(0))
    for condition, bound in zip("bc", bounds, strict=True):
        wanted = step(0)
        for error in min(bound, 2) * length / 2 ** np.arange(6, 0, -1):
            new = step(error)
            allowed = bound * np.linalg.norm((new - start) / size if condition == "b" else curvature * new)
            if error <= allowed and error <= abs(curvature) * np.linalg.norm(start):  # it then descends
                wanted = new
        problem, inexact = Proximal(Quadratic(curvature * np.eye(2))), Inexact(condition, bound, seed)
        run = solve(problem, start, max_iter=1, tol=0, step_sizes=size, inexact=inexact)
        evidence.equal(f"the step under condition {condition}", run.params, wanted, FEASIBLE)


@solver_options.for_all(SEEDS, fraction=0.03)
def test_steps_at_any_scale(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    scale, size, start = 10.0 ** rng.integers(3, 30), rng.uniform(0.5, 2), rng.uniform(1, 2, 2)

    def expand(x: Array) -> Taylor:
        return scale * float(np.cosh(x).sum()), scale * np.sinh(x), scale * np.diag(np.cosh(x))

    new = solve(Proximal(Function(expand, 2)), start, max_iter=1, tol=0, step_sizes=size / scale).params
    evidence.equal("the step's equation", size * np.sinh(new) + new - start, 0, FEASIBLE)
    valley = Proximal(Quadratic(np.ones((2, 2)), np.array([-2.0, -2.0])))
    run = solve(valley, start, step_sizes=scale)
    evidence.that("very long steps into a valley converge", run.status == "converged")
    evidence.equal("to its floor", run.params.sum(), 2, FEASIBLE)
    # Along the valley the gradient's rounding is held back only by a ridge of 1e-12.
    evidence.equal("and stay where they land", np.diff(run.params), np.diff(start), 0.01)


@solver_options.for_all(SEEDS, fraction=0.02)
def test_a_rise_within_rounding(seed: int, evidence: Evidence) -> None:
    """A step that is only local is refused if it rises by more than the rounding of the largest term."""
    size = 2.0 ** np.random.default_rng(seed).integers(10, 40)
    for constant, tilt in (size, 0), (0, size):
        for ratio in 0.5, 2:
            function = Quadratic([[0]], [-tilt - ratio * TIED * size], constant + tilt)
            rises = _rises(function, np.array([-tilt]), np.ones(1), np.zeros(1))
            evidence.that("it is a rise just past that", rises == (ratio > 1))


@solver_options.example
def test_a_list_of_step_sizes_is_used_up(evidence: Evidence) -> None:
    """A run that stands still goes on while a longer step is still to come. One held by a heavy penalty
    stalls."""
    run = solve(toy(Points([[0, 1], [2, 0]])), [0, 1], step_sizes=[1, 1, 8])
    evidence.that("the third step moves", (run.params.tolist(), run.iterations) == ([2, 0], 4))
    problem = toy(Unconstrained(2))
    held = solve(problem, [0, 1], spare_penalty=1e-18)
    evidence.that("a run that cannot move has stalled", held.status == "stalled")
    evidence.equal("by a whole EM step", held.remaining, 1, LOCATED)


def _is_refused(run: Callable[[], object]) -> bool:
    try:
        run()
    except ValueError as error:
        return "returns a wrong" in str(error)
    return False


@solver_options.for_all(SEEDS, fraction=0.03)
def test_derivatives_are_checked(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    start, offset = rng.uniform(1, 2), rng.uniform(3, 4)
    for first, second in (1, 1), (1.1, 1), (1, 1.1):

        def expand(x: Array, first: float = first, second: float = second) -> Taylor:
            """It is wrong, if at all, only beyond 3."""
            a, b = (first, second) if x[0] > 3 else (1, 1)
            return math.cosh(x[0] - 3), a * np.sinh(x - 3), b * np.cosh(x - 3)[None]

        def logits(x: Array, expand: Callable[[Array], Taylor] = expand) -> tuple[Array, ...]:
            return tuple(np.array([0 * part, part]) for part in expand(x))

        nested = Sum([(2.0, Composed(Function(expand, 1), np.eye(1), np.array([offset])))])
        bent = LogitProblem(logits, 1, Grouped([0, 1], [1, 9]))
        for problem, at in (Proximal(nested), start), (bent, start + offset):
            is_refused = _is_refused(partial(solve, problem, [at], max_iter=0))
            evidence.that("it is refused just if it is wrong", is_refused == (first != second))


@solver_options.for_all(SEEDS, fraction=0.03)
def test_a_run_that_stays_is_checked_nearby(seed: int, evidence: Evidence) -> None:
    """At its minimiser any multiple of a gradient is right, so it is compared a sixteenth further out."""
    centre = np.random.default_rng(seed).uniform(2, 9)

    def expand(x: Array) -> Taylor:
        factor = 1.1 if abs(x[0] / centre - 17 / 16) < 1e-3 else 1
        return (x[0] - centre) ** 2 / 2, factor * (x - centre), factor * np.eye(1)

    is_refused = _is_refused(partial(solve, Proximal(Function(expand, 1)), [centre]))
    evidence.that("a gradient that is wrong there is refused", is_refused)
