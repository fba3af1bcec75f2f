"""The parts of acceleration, each against its textbook formula. A fault in one would only cost passes."""

import numpy as np

from emverify._core.numerics import FIRST_DIFFERENCE, LOCATED, TIED, Array, scaled
from emverify._params import Layout
from emverify._params.inference import infer_pieces
from emverify._solver.acceleration.extrapolators import Anderson, QuasiNewton
from emverify._solver.acceleration.sqrt_chart import SqrtChart
from emverify.oracles.derivatives import along
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence

solver_extrapolation = Claim(
    "solver-extrapolation",
    "emverify.solve(accelerate=True)",
    "holds",
    statement="Extrapolation is BFGS from EM's own metric where there is a score, and Anderson mixing where "
    "there is none. It works in square roots of probabilities.",
    hypotheses="The likelihood is concave along the steps.",
    establishes="That, against dense matrices, least squares and differences.",
    cannot="It says nothing of how many passes are saved, which `solver-acceleration` measures.",
)


def _chart(params: object, kinds: object) -> SqrtChart:
    layout = Layout(params, kinds)  # type: ignore[arg-type]
    return SqrtChart(layout, infer_pieces(layout, layout.flatten(params)[None]))


@solver_extrapolation.for_all(SEEDS, fraction=0.05)
def test_the_quasi_newton_step_is_that_of_bfgs(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    information, inverse = (np.diag(rng.uniform(0.5, 2, 4)) for _ in range(2))
    metric, points, extrapolator = inverse, rng.normal(size=(5, 4)), QuasiNewton(4)
    gradients = -points @ information
    evidence.that(
        "one point predicts nothing",
        extrapolator.predict(points[0], metric @ gradients[0], gradients[0]) is None,
    )
    for k in range(1, 5):
        move, change = points[k] - points[k - 1], gradients[k - 1] - gradients[k]
        left = np.eye(4) - np.outer(move, change) / (move @ change)
        inverse = left @ inverse @ left.T + np.outer(move, move) / (move @ change)
        extra = extrapolator.predict(points[k], metric @ gradients[k], gradients[k])
        evidence.equal("the step", metric @ gradients[k] + extra, inverse @ gradients[k], LOCATED)
        evidence.that("each step takes one place in the memory", extrapolator.used == k)


@solver_extrapolation.example
def test_the_memory_of_bfgs(evidence: Evidence) -> None:
    """It keeps a hundred steps, or as many as make 2²⁴ numbers, but never fewer than four."""
    for size, steps in (3, 100), (2**20, 16), (2**22 + 1, 4):
        evidence.that(f"{size} parameters keep {steps} steps", len(QuasiNewton(size).moves) == steps)


def _units(moves: Array, point: Array, sizes: Array | None) -> Array:
    """Each entry's longest move, or a tenth of any other's for its size. The first two are probabilities."""
    longest = np.abs(moves).max(axis=0)
    longest[:2] = max(longest[:2])
    if sizes is None:
        own = np.maximum(np.abs(point), longest)
        sizes = np.where(own < 1e-8 * min(own.max(), 1), min(own.max(), 1), own)
    return np.maximum(longest, (longest / sizes).max() * sizes / 10)


@solver_extrapolation.for_all(SEEDS, fraction=0.1)
def test_anderson_mixing_is_least_squares(seed: int, evidence: Evidence) -> None:
    """Steps that nearly repeat one direction bring out its ridge."""
    rng = np.random.default_rng(seed)
    size = int(rng.choice([5, 14]))
    units = 10.0 ** (rng.integers(-5, 1, size) + rng.choice([-6, 0, 6]))
    points = rng.normal(size=(size + 3, size))
    if rng.integers(2):
        points = np.outer(points[:, 0], points[0]) + 1e-5 * points
    points[:, 2] = 1 + points[:, 2] / 100
    points[:, 3] *= 1e-13
    points *= units
    steps = -points * rng.uniform(0.2, 0.6, size)
    chart = _chart({"p": np.full(2, 0.5), "x": np.ones(size - 2)}, {"p": "simplex", "x": "real"})
    sizes, depth = units if rng.integers(2) else None, min(size - 1, 10)
    extrapolator = Anderson(chart, sizes)
    extrapolator.predict(points[0], steps[0], None)
    for k in range(1, len(points)):
        extra = extrapolator.predict(points[k], steps[k], None)
        moves, changes = (np.diff(rows[: k + 1], axis=0) for rows in (points, steps))
        scales = _units(moves, points[k], sizes)
        step, design = steps[k] / scales, (changes[-depth:] / scales).T
        lengths = np.linalg.norm(design, axis=0)
        ridged = np.vstack([design / lengths, 1e-5 * np.eye(len(lengths))])
        weights = np.linalg.lstsq(ridged, np.append(step, 0 * lengths))[0] / lengths
        targets = (moves + changes)[-depth:] / scales
        wanted = -weights @ targets
        # The normal equations square the condition number.
        rounding = scaled(TIED * np.linalg.cond(ridged) ** 2, np.abs(weights) @ np.abs(targets))
        forward = step @ (step + wanted)
        if abs(forward) > rounding * np.abs(step).sum():
            evidence.that("it predicts just if that is forward", (extra is not None) == (forward > 0))
        if extra is not None:
            evidence.equal("the mixture", extra / scales, wanted, rounding)


@solver_extrapolation.for_all(SEEDS, fraction=0.05)
def test_the_chart_of_square_roots(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    kinds = {"mean": "real", "rows": "simplex", "p": "probability", "rate": "positive", "cov": "spd"}
    params = {
        "mean": rng.normal(size=1),
        "rows": rng.dirichlet([9, 9, 9], 2),
        "p": rng.uniform(0.2, 0.8, 2),
        "rate": rng.uniform(1, 9, 1),
        "cov": np.eye(2) + rng.uniform(-0.3, 0.3),
    }
    chart = _chart(params, kinds)
    flat, point = chart.layout.flatten(params), chart.coordinates(params)
    roots = np.sqrt([*flat[1:10], *(1 - params["p"])])
    evidence.equal("the coordinates", point, [flat[0], *roots[:9], *flat[10:], *roots[9:]])
    evidence.equal("the way back", chart.layout.flatten(chart.params(point.copy())), flat)
    evidence.that("the degrees of freedom", chart.degrees_of_freedom == 1 + 4 + 2 + 1 + 4)
    score = {name: rng.normal(size=np.shape(block)) for name, block in params.items()}
    score["cov"] += score["cov"].T

    def value(at: Array) -> float:
        return float(chart.layout.flatten(score) @ chart.layout.flatten(chart.params(at.copy())))

    direction = rng.normal(size=len(point)) / 50
    slope = along(value, point, direction)[0]
    evidence.equal("the gradient", chart.gradient(score, point) @ direction, slope, FIRST_DIFFERENCE)
    evidence.that("it covers the point", chart.covers(params))
    for error in 1.9e-6, 2.1e-6:
        is_covered = chart.covers(params | {"rows": params["rows"] * (1 + error)})
        evidence.that("and a sum just if it is right to 2e-6", is_covered == (error < 2e-6))
    pair = _chart(params["p"], "probability")
    evidence.equal("roots are normalised", pair.params(2 * pair.coordinates(params["p"])), params["p"])
    guessed = _chart({"mean": params["mean"] - 9, "p": params["p"]}, None)
    evidence.that("a named block is inferred to hold probabilities", len(guessed.probabilities) == 4)
    point[10] = -1
    evidence.that("nor an indefinite matrix", chart.params(point) is None)
