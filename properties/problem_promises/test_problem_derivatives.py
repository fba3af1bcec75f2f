"""The check of a user's derivative, which must not let a wrong one pass or refuse a right one."""

from collections.abc import Callable
from typing import Any

import numpy as np

from emverify._core.numerics import Array
from emverify.smooth.slopes import require_derivative
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence
from emverify.theorems.assertions.refusals import refusal

problem_derivatives = Claim(
    "problem-derivatives",
    "emverify.smooth.Function",
    "holds",
    statement="A derivative is refused if it is off by more than a thousandth, and by more than 1e-5 of the "
    "largest. A right one is accepted, also where rounding, a kink or a ripple misleads the differences.",
    hypotheses="A refusal needs differences that agree among themselves.",
    establishes="That, on both sides of each threshold, in units from 2⁻²⁰ to 2²⁰.",
    cannot="The check looks along one direction, so an error at right angles to it passes.",
)


def _is_refused(function: Callable[[Array], Any], x: Any, derivative: Any) -> bool:
    point = np.array(x, float, ndmin=1)
    jacobian = np.reshape(derivative, (-1, len(point)))
    return bool(refusal(require_derivative, "wrong", function, point, jacobian, np.abs(point)))


@problem_derivatives.for_all(SEEDS, fraction=0.05)
def test_how_wrong_it_may_be(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    x, slope = rng.uniform(1, 2, 2) * 2.0 ** rng.integers([-20, 0], 21)
    x, sign = max(x, 1 / slope), rng.choice([-1, 1])
    for ratio in 0.8, 1.25:
        for what, function, derivative in (
            ("a thousandth", lambda v: slope * v, slope * (1 + sign * ratio * 1e-3)),
            ("1e-5 of the largest", lambda v: slope * v * [1, 0], [slope, sign * ratio * 1e-5 * slope]),
        ):
            evidence.that(
                f"it is refused just past {what}", _is_refused(function, x, derivative) == (ratio > 1)
            )
    for factor in -1, 1 / 2, 2 / 3, 4:
        evidence.that("so is a multiple", _is_refused(lambda v: slope * v, x, factor * slope))
    units = 2.0 ** rng.permutation([-20, 20])
    for factors in [1, 1.1], [1.1, 1]:
        is_refused = _is_refused(lambda v: np.array([(v / units).sum()]), units, factors / units)
        evidence.that("so is one wrong entry, whatever the other's unit", is_refused)
    for size in 0.9, 1.1:
        # A difference over 1e-5 may be off by the rounding of the value, which is 1e-12 of it and of 1.
        for level in 0, 1e4:
            claimed = size * 1e-7 * (1 + level)
            is_refused = _is_refused(lambda v, level=level: 0 * v + level, 1, claimed)  # type: ignore[misc]
            evidence.that("a constant's slope is refused just past its rounding", is_refused == (size > 1))


@problem_derivatives.for_all(SEEDS, fraction=0.05)
def test_misleading_differences(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    x, tiny = rng.uniform(1, 2), 10 ** rng.uniform(-12, -9)

    def ripple(v: Array) -> Array:
        return v + np.sin(1e8 * (v - x) + 1) / 1e8

    for what, function, at, derivative in (
        ("a ripple", ripple, x, 1 + np.cos(1)),
        ("a kink", lambda v: np.abs(v - x), x, 0),
        ("a kink just below", lambda v: np.abs(v - x * (1 - 2e-5)), x, 1),
        ("a kink just above", lambda v: np.abs(v - x * (1 + 2e-5)), x, -1),
        ("single precision", lambda v: np.exp(np.float32(v)), x, np.exp(x)),
        ("a large constant", lambda v: 1e12 + v, x, 1),
        ("cancelling terms", lambda v: 1e20 * (np.exp(v) - 1 - v), tiny, 1e20 * tiny),
    ):
        evidence.that(
            f"a right derivative is accepted, despite {what}", not _is_refused(function, at, derivative)
        )
    evidence.that("a wrong one is refused, despite a ripple", _is_refused(ripple, x, 3))
    for at in x, tiny:
        is_refused = _is_refused(lambda v, at=at: 1e3 * v / at, at, 1.005e3 / at)  # type: ignore[misc]
        evidence.that("and near zero", is_refused)
