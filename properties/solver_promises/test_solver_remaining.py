"""When a run stops, and how far it says that its limit is."""

# The constructors take lists and numbers, but are annotated with the arrays that they store.
# mypy: disable-error-code="arg-type"

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from emverify._core.numerics import ALGEBRAIC, LOCATED, TIED, Array
from emverify._solver.loop import Run, drive
from emverify._solver.methods.blackbox import BlackBox
from emverify._solver.methods.proximal import Proximal
from emverify._solver.solve import solve
from emverify.instances import Case
from emverify.smooth import Quadratic
from emverify.strategies.exponential import problems
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence
from emverify.theorems.assertions.tolerances import lengths

solver_remaining = Claim(
    "solver-remaining",
    "emverify.Run.remaining",
    "holds",
    statement="`remaining` is about the distance to the limit, and a run stops once that has been below tol "
    "for four steps. It also stops when its steps are only rounding, and never while they still lead on.",
    hypotheses="The slowest mode of convergence is the one that shows in the last steps.",
    establishes="On problems with a known limit, that the true distance is at most twice `remaining`. On "
    "sequences given by a formula, the estimate itself and the step at which the run stops.",
    cannot="No rule that reads a finite run can see a slow mode that is still hidden under a fast one.",
)

TOL = 1e-6


@solver_remaining.for_all(problems(hazards=["slow", "several maxima"], dimensions=[1]), fraction=0.1)
def test_remaining_bounds_the_distance_to_the_limit(case: Case, evidence: Evidence) -> None:
    evidence.assume("a known limit", case.known.limit is not None)
    run = case.solve(tol=TOL, max_iter=400)
    evidence.decided("a run that is near its limit", run.remaining <= math.sqrt(TOL))
    distance = lengths(case, run.params, run.params - case.known.limit)
    evidence.at_most(
        "the distance ≤ twice `remaining`", distance, 2 * run.remaining, LOCATED * math.sqrt(TOL)
    )


@dataclass(frozen=True)
class _Sequence:
    """A method whose parameter is the number of its step, and whose positions are given."""

    positions: Array
    loglik: Callable[[int], float] = lambda k: -1.0

    def evaluate(self, k: int) -> tuple[float, None]:
        return self.loglik(k), None

    def advance(self, k: int, evaluation: None) -> int:
        return k + 1

    def distance(self, old: int, new: int) -> float:
        return abs(self.positions.item(new) - self.positions.item(old))

    def conclude(self, run: Run) -> Run:
        return run

    def run(self, tol: float) -> Run:
        return drive(self, 0, max_iter=len(self.positions) - 1, tol=tol)


@solver_remaining.for_all(SEEDS, fraction=0.1)
def test_sequences_that_converge(seed: int, evidence: Evidence) -> None:
    rng, k = np.random.default_rng(seed), np.arange(600)
    rate, tol = rng.uniform(0.3, 0.95), 10 ** rng.uniform(-9, -3)
    run = _Sequence(rate**k).run(tol)
    # The geometric series, with room for the rate to be creeping towards 1 like 1 − 1/k.
    later = k[k * (1 - rate) > 1]
    estimates = rate**later * (1 - rate) / (1 - rate - 1 / later)
    fourth = np.flatnonzero(np.maximum(estimates, rate ** (later - 1) * (1 - rate)) <= tol)[3]
    evidence.that("the run stops at the fourth step within tol", run.iterations == later[fourth])
    evidence.that("it counts a pass for each iterate", run.passes == len(run.logliks) == later[fourth] + 1)
    evidence.equal("its estimate", run.remaining / estimates[fourth], 1, LOCATED)
    power = rng.uniform(0.3, 2)
    run = _Sequence((1.0 + k) ** -power).run(1e-12)
    evidence.that("a sublinear run goes on", run.status == "max_iter")
    evidence.equal("its estimate", run.remaining * len(k) ** power, 1, 0.05)  # errors are of order 1/k
    # One short step is no sign of speed: the mean ratio of the last eighth of the run then counts.
    steps = rate ** k[:65]
    steps[-1] /= 2
    ratio = rate / 2 ** (1 / 9)
    run = _Sequence(-np.append(steps[::-1].cumsum()[::-1], 0)).run(1e-300)
    evidence.equal("the estimate after it", run.remaining / steps[-1], ratio / (1 - ratio - 1 / 65), LOCATED)


@solver_remaining.for_all(SEEDS, fraction=0.03)
def test_sequences_that_are_only_rounding(seed: int, evidence: Evidence) -> None:
    rng, k = np.random.default_rng(seed), np.arange(300)
    size, zigzag = 10 ** rng.uniform(-8, -5), (-1.0) ** k
    wobble = rng.permutation(16)[k % 16] / 16

    def ends(
        positions: Array, tol: float, loglik: Callable[[int], float] = lambda k: -1.0
    ) -> tuple[str, int]:
        run = _Sequence(positions, loglik).run(tol)
        return run.status, run.iterations

    evidence.that("noise below tol", ends(size * zigzag, 3 * size) == ("converged", 16))
    evidence.that("noise above tol", ends(size * zigzag, size) == ("stalled", 32))
    longest = np.abs(np.diff(wobble[:17])).max()
    evidence.equal("its size", _Sequence(size * wobble).run(size / 99).remaining / size, longest)
    rough = ends(size * zigzag, size, lambda k: -100 + 1e-6 * (k % 2 == 0) * (k > 16))
    evidence.that("noise in the log-likelihood too", rough == ("stalled", 32))
    evidence.that("a noisy drift", ends(size * (k + wobble / 4), size / 2) == ("stalled", 32))
    evidence.that("a drift in the last digits", ends(2.0**-48 * k, 1e-9) == ("converged", 16))
    evidence.that("a steady one in the next digits", ends(2.0**-42 * k, 1e-9) == ("converged", 256))
    evidence.that("a steady one beyond them", ends(2.0**-35 * k, 1e-9) == ("stalled", 256))
    going_on = {
        "a climb after a fall": ends(size * zigzag, size, lambda k: -100 + 1e-9 * k - 1e-3 * (k > 3)),
        "a cycle": ends(1e-3 * zigzag, 1e-9),
        "a damped oscillation": ends(size * zigzag * 0.9999**k, 1e-12),
        "noise that dies away": ends(size * wobble * 0.94**k, 1e-30),
        "an escape from a saddle": ends(1e-11 * 1.02**k, 1e-9),
        "a noisy climb": ends(size * (k + wobble / 4), size / 2, lambda k: -100 + 1e-11 * k),
        "a slow approach with a little noise": ends(1e-6 * (0.999**k + 1e-6 * wobble), 1e-12),
    }
    for name, end in going_on.items():
        evidence.that(f"{name} goes on", end == ("max_iter", 299))


@solver_remaining.for_all(SEEDS, fraction=0.03)
def test_where_rounding_ends_and_progress_begins(seed: int, evidence: Evidence) -> None:
    """A gain counts past twice the noise of the log-likelihood, and a drift past a quarter of its steps."""
    rng, k = np.random.default_rng(seed), np.arange(100)
    size, level = 2.0 ** -rng.integers(17, 27), -rng.uniform(100, 999)
    noise = size * (-1.0) ** k
    for fall, ratio in product([0, 10 ** rng.uniform(-9, -3)], [0.9, 1.1]):
        logliks = level - fall * (k == 20) + 2 * ratio * max(fall, TIED * -level) * (k >= 32)
        logliks[:2] = 1000 * level
        steps = _Sequence(noise, logliks.item).run(size).iterations
        evidence.that("a last gain keeps the run going just if it counts", (steps > 32) == (ratio > 1))
    for backward in 5, 6:
        walk = np.cumsum(rng.permutation(np.where(k[:16] < backward, -size, size))[k % 16])
        steps = _Sequence(walk).run(size / 2).iterations
        evidence.that("a walk is noise just if it gets no further", (steps == 32) == (backward == 6))
    run = _Sequence(1e-11 * 1.5**k).run(1e-30)
    evidence.that("steps that grow smoothly are not erratic", run.status == "max_iter")
    late = np.append(k[:40] % 2, noise)
    run = _Sequence(late, lambda k: level + 1e-9 * k - 1e-3 * (k == 20)).run(size)
    evidence.that("an old fall is no measure of the noise", run.status == "max_iter")
    run = _Sequence(1.0 * k, lambda k: level if k < 3 else math.nan).run(size)
    evidence.that("a point with no likelihood costs a pass", (run.status, run.passes) == ("nonfinite", 4))


@solver_remaining.for_all(problems(hazards=["none", "scales"], constraints=["none"]), fraction=0.1)
def test_the_length_of_a_step(case: Case, evidence: Evidence) -> None:
    """In the metric of the information, or else relative to θ where that is longer."""
    old, new = case.start, case.other
    length, in_metric = case.problem.distance(old, new), float(lengths(case, new, new - old))
    scales = case.problem.family.scales
    units = np.where(scales < 1, scales, np.maximum(scales / 16, 1))
    relative = math.hypot(*units * (new - old)) / max(math.hypot(*units * new), 1)
    evidence.equal("the step's length", length, max(in_metric, relative), LOCATED * length + ALGEBRAIC)


@solver_remaining.for_all(SEEDS, fraction=0.05)
def test_the_unit_of_tol_elsewhere(seed: int, evidence: Evidence) -> None:
    """Steps halve the distance to a limit, so the third leaves as much to go as it was long."""
    rng = np.random.default_rng(seed)
    limit = rng.uniform(1, 2, 2) * 10.0 ** rng.integers(-3, 4)
    gap, stretch = limit / 2**20, (1 / 2) / (1 / 2 - 1 / 3)
    run = solve(Proximal(Quadratic(np.eye(2), -limit)), limit - 8 * gap, max_iter=3, tol=1e-300)
    relative = math.hypot(*gap) / max(math.hypot(*limit - gap), 1)
    evidence.equal("a Proximal's is relative past size 1", run.remaining / relative, stretch, 1e-3)
    ends = {"x": limit * [1, 1e-6], "y": limit[:1]}
    box = BlackBox(lambda p, _: {name: (p[name] + ends[name]) / 2 for name in p}, lambda p, _: 0, None)
    run = solve(box, {"x": ends["x"] + [0, 8 * ends["x"][1]], "y": ends["y"]}, max_iter=3)
    method = BlackBox(lambda x, _: x, lambda x, _: 0, None).begin(limit)[0]
    lengths_both_ways = [method.distance(limit, 4 * limit), method.distance(4 * limit, limit)]
    evidence.equal("a black box's is relative to the larger end", lengths_both_ways, 3 / 4)
    relative = ends["x"][1] / min(limit[0], 1)
    evidence.equal("a black box's is relative to the block", run.remaining / relative, stretch, 1e-3)
