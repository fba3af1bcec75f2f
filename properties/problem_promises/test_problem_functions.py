"""Sums and compositions of smooth functions, each of which the library may evaluate in a quicker way."""

# The constructors take lists and numbers, but are annotated with the arrays that they store.
# mypy: disable-error-code="arg-type"

import math
from collections.abc import Callable

import numpy as np

from emverify._core.numerics import ALGEBRAIC, CRITICALITY, FIRST_DIFFERENCE, SECOND_DIFFERENCE, Array
from emverify.families import Finite, Gamma, Poisson
from emverify.missing import Sums
from emverify.oracles.derivatives import along
from emverify.smooth import Composed, Quadratic, Smooth, Sum
from emverify.smooth.combined import NearlyFlatSum
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence

problem_functions = Claim(
    "problem-functions",
    "emverify.smooth",
    "holds",
    statement="A weighted sum or a composition has the value, the derivatives and the domain of its formula, "
    "however it is nested. A Bregman divergence keeps ten digits, for near points and far ones.",
    hypotheses="The parts are quadratics and the log-normalisers of finite, Poisson and gamma families.",
    establishes="That, against the formulas and their differences.",
    cannot="The functions have three variables.",
)


def _assert_expands(
    function: Smooth, formula: Callable[[Array], float], x: Array, direction: Array, evidence: Evidence
) -> None:
    slope, curvature = along(formula, x, direction)
    value, gradient, hessian = function.taylor(x)
    evidence.equal("the curvature", direction @ hessian @ direction, curvature, SECOND_DIFFERENCE)
    for level, slopes in (value, gradient), function.value_and_gradient(x):
        evidence.equal("the value", level, formula(x))
        evidence.equal("the slope", slopes @ direction, slope, FIRST_DIFFERENCE)


@problem_functions.for_all(SEEDS, fraction=0.05)
def test_closed_forms(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    (a, b, c), shapes, linear = rng.uniform(1, 3, (3, 3))
    x, direction, offset = -rng.uniform(1, 2, 3), rng.uniform(-0.5, 0.5, 3), rng.uniform(-0.2, 0.2, 3)
    pooled = Sums([0, 1, 1], [0, 1]).condition(Poisson(3)).conditional
    inner = Sum([(b, Gamma(shapes)), (c, Poisson(3))])
    nested = Sum([(a, inner), (b, pooled), (c, Quadratic(np.eye(3), linear))])

    def formula(x: Array) -> float:
        within = c * np.exp(x).sum() - b * shapes @ np.log(-x)
        return float(a * within + b * np.logaddexp(x[1], x[2]) + c * (x / 2 + linear) @ x)

    for function in nested, nested.simplified():
        _assert_expands(function, formula, x, direction, evidence)
        evidence.that("its domain is that of every term", function.taylor(x * [1, -1, 1])[0] == math.inf)
    mirrored = Composed(nested, -np.eye(3), offset)
    _assert_expands(mirrored, lambda x: formula(offset - x), -x, direction, evidence)
    evidence.equal("a block of very unequal means", pooled.taylor(np.array([0, -1000, x[2]]))[0], x[2])
    evidence.that("a variance that overflows is outside", inner.taylor(1e-200 * x)[0] == math.inf)
    separable = Sum([(a, Poisson(3)), (b, Quadratic(np.zeros((3, 3)), linear))])
    evidence.equal("the point with a gradient", separable.invert_gradient(a * np.exp(x) + b * linear), x)


@problem_functions.for_all(SEEDS, fraction=0.03)
def test_a_finite_family_with_two_penalties(seed: int, evidence: Evidence) -> None:
    rng = np.random.default_rng(seed)
    statistics, (a, b, c), (x, direction) = rng.normal(size=(5, 3)), rng.uniform(1, 3, 3), rng.random((2, 3))
    function = Sum([(a, Quadratic(np.eye(3))), (b, Finite(statistics)), (c, Quadratic(np.ones((3, 3))))])

    def formula(x: Array) -> float:
        return float(a * x @ x / 2 + b * np.log(np.exp(statistics @ x).sum()) + c * x.sum() ** 2 / 2)

    _assert_expands(function, formula, x, direction / 4, evidence)


@problem_functions.for_all(SEEDS, fraction=0.05)
def test_the_digits_of_a_divergence(seed: int, evidence: Evidence) -> None:
    """For exp(x) it is exp(centre) times the exponential's series past its linear term."""
    rng = np.random.default_rng(seed)
    for centre in 0.0, float(rng.integers(-30, 30)):
        for constant in 0, 1e6:
            function = Sum([(1.0, Poisson(1)), (math.exp(centre), Quadratic([[0]], constant=constant))])
            for step in 2.0 ** np.array([-40, -20, -14, -8, 5]):
                series = math.exp(centre) * np.cumprod(step / np.arange(1, 150))[1:].sum()
                found = function.bregman(centre + step, centre)
                evidence.equal("the divergence over its series", found / series, 1, CRITICALITY)


@problem_functions.for_all(SEEDS, fraction=0.03)
def test_a_sum_whose_terms_cancel(seed: int, evidence: Evidence) -> None:
    """Newton's method is given some curvature to steer by, and the size of what has cancelled."""
    rng = np.random.default_rng(seed)
    weight = rng.uniform(1, 9)
    # In turn, the largest is the gradient, the deviation, and what the rounding of x does to the gradient.
    for slope, curvature, x in (1e6, 1, 0), (0, 1e-6, 0), (-1e6, 1, 1e6):
        term = Quadratic([[curvature]], [slope])
        flat, point = NearlyFlatSum([(weight, term), (-weight, term)]), np.array([x], float)
        evidence.that("the ridge is slight", 0 < flat.taylor(point)[2].item() < 1e3 * ALGEBRAIC * curvature)
        largest = weight * max(abs(slope + curvature * x), math.sqrt(curvature), curvature * x)
        evidence.that("the size covers the largest term", flat.term_sizes(point) >= largest)
