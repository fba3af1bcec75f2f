"""The parts of acceleration, each against its textbook formula. A fault in one would only cost passes."""

import numpy as np

from emverify._core.numerics import FIRST_DIFFERENCE, LOCATED, Array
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


@solver_extrapolation.for_all(SEEDS, fraction=0.05)
def test_anderson_mixing_is_least_squares(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    size = int(rng.choice([4, 14]))
    units = 10.0 ** rng.integers(-6, 7, size)
    points = rng.normal(size=(size + 3, size)) * units
    points[:, 0] /= 100
    steps = -points * rng.uniform(0.2, 0.6, size) + rng.normal(size=points.shape) * units / 100
    extrapolator = Anderson(_chart(points[0], "real"), units)
    for k, (point, step) in enumerate(zip(points, steps, strict=True)):
        extra = extrapolator.predict(point, step, None)
        if k:
            moves, changes = (np.diff(rows[: k + 1], axis=0) for rows in (points, steps))
            # Each entry is in units of its longest move, or of a tenth of any other's for its size.
            longest, depth = np.abs(moves).max(axis=0), min(size, 10)
            scales = np.maximum(longest, (longest / units).max() * units / 10)
            design = (changes[-depth:] / scales).T
            wanted = -np.linalg.lstsq(design, step / scales)[0] @ (moves + changes)[-depth:]
            is_forward = (step / scales) @ ((step + wanted) / scales) > 0
            evidence.that("it predicts just if that is forward", (extra is not None) == is_forward)
            if extra is not None:
                evidence.equal(
                    "the mixture", extra / scales, wanted / scales, LOCATED * np.linalg.cond(design) ** 2
                )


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
    evidence.that("but not a wrong sum", not chart.covers(params | {"rows": params["rows"] * 1.0001}))
    guessed = _chart({"mean": params["mean"] - 9, "p": params["p"]}, None)
    evidence.that("a named block is inferred to hold probabilities", len(guessed.probabilities) == 4)
    point[10] = -1
    evidence.that("nor an indefinite matrix", chart.params(point) is None)
