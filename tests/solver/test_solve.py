"""What a run reports, when it stops, and that it copes with hard starts and odd units."""

import itertools
import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import emverify
from benchmarks.slsqp import SIZES, Pair
from emverify import constraints, families, instances, missing, regularizers, smooth
from emverify._core.numerics import TIED, scaled
from emverify.instances.paths import Polynomial


def test_tol_zero_takes_exactly_max_iter_steps():
    case = instances.abo()
    run = case.solve(max_iter=40, tol=0, keep_path=True)
    assert (run.iterations, run.passes, run.status, len(run.path)) == (40, 41, "max_iter", 41)
    assert_allclose(run.logliks, [case.problem.loglik(theta) for theta in run.path], rtol=1e-14)
    assert_array_equal(run.path[-1], run.params)
    assert case.solve(max_iter=0).iterations == 0


def test_passes_include_those_that_judge_the_end(monkeypatch):
    case, calls = instances.murray(), []
    problem = emverify.Problem(case.problem.family, case.problem.missing)
    for name in "taylor", "value_and_gradient":
        evaluate = getattr(problem.conditional, name)
        monkeypatch.setattr(problem.conditional, name, lambda x, f=evaluate: calls.append(x) or f(x))
    run = emverify.solve(problem, case.start)
    assert run.iterations + 1 < run.passes == len(calls)


def test_an_option_that_does_not_apply_is_refused():
    with pytest.raises(ValueError, match="spare_penalty does not apply to a Proximal"):
        emverify.solve(emverify.Proximal(smooth.Quadratic([[1]])), [1], spare_penalty=1)


def test_arguments_are_copied():
    statistics, start = np.array([[0.0], [1.0], [2.0]]), np.zeros(1)
    problem = emverify.Problem(families.Finite(statistics), missing.Grouped([0, 0, 1], [3, 1]))
    before = emverify.solve(problem, start).params
    statistics[:] = 7
    assert_array_equal(emverify.solve(problem, start).params, before)
    assert_array_equal(start, 0)


@pytest.mark.parametrize("rate", [0.5, 0.99, 0.9995])
@pytest.mark.parametrize("tol", [1e-4, 1e-9])
def test_stops_on_the_distance_to_go_not_on_the_last_step(rate, tol):
    slope = np.sqrt(1 / rate - 1)
    problem = instances.toy(constraints.Affine([[slope, -1]], [0]))
    run = emverify.solve(problem, [1, slope], tol=tol, max_iter=100_000)
    assert run.status == "converged"
    assert tol / 100 < np.linalg.norm(run.params) <= tol
    assert run.remaining == pytest.approx(np.linalg.norm(run.params), rel=0.5)


@pytest.mark.parametrize("trials", [4, 6])
def test_a_sublinear_run_is_not_stopped_short(trials):
    run = instances.rate_binomial(trials).solve(tol=0.1, max_iter=10**6)
    assert run.status == "converged"
    assert abs(run.params[0]) <= 0.1
    assert instances.rate_binomial(trials).solve().status == "max_iter"


def never_seen(statistics):
    return emverify.Problem(families.Finite(statistics), missing.Grouped([0, 1, 1], [0, 5]))


@pytest.mark.parametrize(
    ("problem", "start", "status"),
    [
        (never_seen([[0, 0], [1, 0], [0, 1]]), [0, 0], "unbounded"),
        (never_seen([[1, 0], [0, 0], [0, 1]]), [0, 0], "unbounded"),
        (emverify.Problem(families.Poisson(1), missing.Hidden([0])), [0], "unbounded"),
        (instances.doubling().problem, [0.1], "unbounded"),
        (instances.normal_pair(y=0).problem, [0, -1], "unbounded"),
        (instances.normal_pair().problem, [2, -1], "unbounded"),
        (instances.censored_lifetime().problem, [-1], "boundary"),
        (emverify.Problem(families.Gamma([2]), missing.Censored([1.0], [True])), [-1], "boundary"),
        (instances.levy().problem, [-1], "boundary"),
        (emverify.Proximal(smooth.Quadratic([[-0.5]])), [1], "unbounded"),
        (
            emverify.Proximal(smooth.Function(lambda x: (x[0] if x > 0 else np.inf, 1, 0), 1)),
            [2.5],
            "boundary",
        ),
    ],
)
def test_leaving_the_family_has_a_status_of_its_own(problem, start, status):
    run = emverify.solve(problem, start)
    assert run.status == status
    assert np.isfinite(run.params).all()
    assert np.isfinite(run.logliks).all()


def test_a_far_bound_is_reached_exactly():
    problem = instances.doubling().problem
    run = emverify.solve(
        emverify.Problem(problem.family, problem.missing, constraints.Box([-20], [20])), [0.1]
    )
    assert (run.status, run.params[0]) == ("converged", 20)


@pytest.mark.parametrize("start", [[30, -30], [-300, 200], [-2000, -2000]])
def test_far_starts_reach_the_same_estimate(start):
    case = instances.abo()
    run = emverify.solve(case.problem, start)
    assert run.status == "converged"
    assert_allclose(run.params, case.solve().params, atol=1e-8)
    assert (np.diff(run.logliks) > -1e-9).all()


@pytest.mark.parametrize("unit", [1e-8, 1e8])
def test_the_units_of_a_statistic_do_not_matter(unit):
    case = instances.moths()
    units = np.array([unit, 1])
    problem = emverify.Problem(families.Finite(case.problem.family.statistics * units), case.problem.missing)
    run = emverify.solve(problem, [0, 0])
    assert run.status == "converged"
    assert_allclose(run.params * units, case.solve().params, atol=1e-8)


@pytest.mark.parametrize("kind", ["box", "affine"])
def test_iterates_agree_with_slsqp(kind):
    pair = Pair(kind, SIZES[0], seed=1)
    assert_allclose(pair.ours(), pair.theirs(), atol=1e-5)


def test_the_loop_runs_on_the_compiled_step():
    from emverify._core.kernels import small

    instances.abo().solve()
    assert len(small.step.signatures) == 1


def test_a_curve_finds_a_dip_between_grid_points_only_with_a_bend():
    def path(u):
        dip = 0.9 * np.exp(-(((u - 0.501) / 2e-4) ** 2))
        return [u / 100, 1 - dip], [1 / 100, dip * 2 * (u - 0.501) / 2e-4**2]

    for bend, found in [([0, 1.8 / 2e-4**2], True), (None, False)]:
        run = emverify.solve(instances.toy(constraints.Curve(path, 0, 1, bend)), [0, 1], max_iter=1, tol=0)
        assert (run.params[1] < 0.11, run.global_steps) == (found, found)
    assert "only known to be locally optimal" in run.message


def test_a_step_that_may_not_be_convex_is_not_called_global():
    case = instances.abo()
    assert case.solve(step_sizes=0.5).global_steps
    long_steps = case.solve(step_sizes=8)
    assert not long_steps.global_steps
    assert long_steps.iterations < case.solve().iterations
    assert_allclose(long_steps.params, case.solve().params, atol=1e-8)


def test_a_symmetric_curve_reports_its_tie():
    parabola = Polynomial(np.array([[0.0, 1], [1, 0], [0, -1]])).curve(-2, 2)
    optimum = parabola.minimise(smooth.Quadratic(np.eye(2)), [0, 1])
    assert optimum.is_global
    assert_allclose(sorted(point[0] for point in optimum.points), [-(0.5**0.5), 0.5**0.5], atol=1e-12)


def test_a_regularizer_need_not_be_a_divergence():
    def expand(x, centre):
        move = x - centre
        return move[0] ** 2 / 2 + move[0] ** 4 / 4, move + move**3, [1 + 3 * move**2]

    problem = emverify.Proximal(smooth.Quadratic([[1]]), regularizers.Custom(expand, 1, convex=True))
    run = emverify.solve(problem, [3], max_iter=1, tol=0)
    assert run.global_steps
    (move,) = run.params - 3
    assert run.params[0] + move + move**3 == pytest.approx(0, abs=1e-12)


def test_standing_still_does_not_end_a_run_whose_step_sizes_will_grow():
    problem = instances.toy(constraints.Points([[0, 1], [2, 0]]))
    assert_array_equal(emverify.solve(problem, [0, 1]).params, [0, 1])
    run = emverify.solve(problem, [0, 1], step_sizes=[1, 1, 8])
    assert (run.status, run.params.tolist()) == ("converged", [2, 0])


@pytest.mark.parametrize("bound", [30, np.inf])
@pytest.mark.parametrize("seed", range(40))
def test_the_likelihood_never_falls_when_most_groups_are_empty(seed, bound):
    """The estimate is then on a face of the hull, where Newton's matrix is singular to rounding."""
    rng = np.random.default_rng(seed)
    family, seen = (
        families.Finite(rng.normal(size=(12, 7))),
        missing.Grouped(np.arange(12) // 2, [9, 4, 0, 0, 0, 0]),
    )
    run = emverify.solve(
        emverify.Problem(family, seen, constraints.Box([-bound] * 7, [bound] * 7)), np.zeros(7)
    )
    logits = np.abs(family.statistics) @ np.abs(run.params)
    assert np.diff(run.logliks).min() > -13 * scaled(TIED, logits)
    assert run.status != "nonfinite"
    assert run.status != "converged" or bound == 30


def test_a_problem_that_has_run_can_be_sent_to_another_process():
    for case in instances.abo(), instances.murray(), instances.spare():
        again = pickle.loads(pickle.dumps(case.problem))
        assert_array_equal(
            emverify.solve(again, case.start, max_iter=1, tol=0, **case.options).params, case.path(1)[1]
        )


def test_an_entry_that_settles_near_the_edge_is_no_run_to_it():
    problem = emverify.Problem(families.Gamma([200, 300]), missing.Sums([0, 0], [[1e4], [2e4]]))
    run = emverify.solve(problem, [-1, -2], max_iter=100)
    assert run.params[0] == pytest.approx(-200 / 15_000, rel=0.02)
    assert run.status == "max_iter"


def dominance(counts, draws=2, constraint=None):
    """Only the most dominant of the alleles drawn shows, so the last group's share is a power of one's."""
    drawn = list(itertools.product(range(len(counts)), repeat=draws))
    family = families.Finite([[alleles.count(a) for a in range(len(counts) - 1)] for alleles in drawn])
    return emverify.Problem(family, missing.Grouped([min(alleles) for alleles in drawn], counts), constraint)


@pytest.mark.parametrize("accelerate", [False, True])
@pytest.mark.parametrize(
    ("problem", "start"),
    [
        (dominance([85, 196, 0]), [0, 0]),
        (dominance([85, 196, 0]), [1, 1]),
        (dominance([85, 196, 0]), [19.13887054, 20.76159106]),
        (dominance([85, 196, 0], draws=3), [0, 0]),
        (dominance([10, 120, 0, 0]), [0, 0, 0]),
        (dominance([85, 196, 0], constraint=constraints.Affine([1, -1], -2)), [0, 2]),
        (dominance([85, 196, 0], constraint=constraints.Box([0, 0], np.inf)), [0, 0]),
    ],
)
def test_a_slow_escape_is_unbounded(problem, start, accelerate):
    run = emverify.solve(problem, start, accelerate=accelerate)
    assert (run.status, run.remaining) == ("unbounded", np.inf)
    assert "no estimate" in run.message


@pytest.mark.parametrize("rare", [1e-2, 1e-4, 1e-6])
def test_a_tiny_group_is_no_escape(rare):
    problem = dominance([85, 196, rare])
    run = emverify.solve(problem, [0, 0], accelerate=True)
    assert run.status == "converged"
    assert problem.family.probabilities(run.params)[-1] == pytest.approx(rare / (281 + rare), rel=1e-5)
    assert emverify.solve(problem, [0, 0]).status in ("converged", "max_iter")


@pytest.mark.parametrize("accelerate", [False, True])
@pytest.mark.parametrize(
    ("statistics", "groups", "counts", "start"),
    [
        ([[0, 0], [1, 0], [0, 1]], [0, 1, 2], [1, 1e9, 1e9], [0, 0]),
        ([[0, 0], [1, 0], [0, 1], [-1, 0]], [0, 1, 1, 2], [3, 50, 1], [0, -15]),
        ([[0, 0], [1, 0], [0, 1]], [0, 1, 1], [3, 5], [0, -15]),
        (
            [[1, 2, 1], [1, 2, 0], [1, 2, 1], [0, 0, 1], [2, 1, 0], [2, 2, 2]],
            [0, 0, 1, 1, 0, 1],
            [133, 0.013],
            [2.3, 2.6, -8.7],
        ),
    ],
    ids=["one in a billion", "a far start", "a ridge", "a curved ridge"],
)
def test_a_finite_maximum_with_tiny_cells_is_no_escape(statistics, groups, counts, start, accelerate):
    problem = emverify.Problem(families.Finite(statistics), missing.Grouped(groups, counts))
    run = emverify.solve(problem, start, accelerate=accelerate)
    assert run.status == "converged"
    assert run.loglik == pytest.approx(np.dot(counts, np.log(np.divide(counts, sum(counts)))))


def test_a_first_step_without_a_maximum_says_so():
    problem = emverify.Problem(families.Poisson(3), missing.Sums([0, 0, 1], [[10, 0], [12, 0]]))
    run = emverify.solve(problem, [0, 0, 0])
    assert (run.status, run.iterations) == ("unbounded", 0)
    assert "next M step has no maximum" in run.message
    assert "only the last iterate, and no estimate" in run.message


SHIFTED = smooth.Function(lambda x: (x[0] ** 2, 2 * x + 1, 2), 1)
BOWL = smooth.Quadratic([[1]], [1])


def pull(factor, shift):
    return regularizers.Custom(lambda x, c: ((x - c) @ (x - c) / 2, factor * (x - c) + shift, factor), 1)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ([SHIFTED], "objective returns a wrong gradient"),
        ([smooth.Function(lambda x: (x[0] ** 2, 2 * x, 3), 1)], "objective returns a wrong Hessian"),
        ([smooth.Sum([(1, BOWL), (2, smooth.Composed(SHIFTED, [[2]]))])], "objective returns a wrong"),
        ([BOWL, regularizers.Bregman(SHIFTED)], "regularizer returns a wrong gradient"),
        ([BOWL, pull(1, 0.1)], "regularizer returns a wrong gradient"),
        ([BOWL, pull(2, 0)], "regularizer returns a wrong gradient"),
    ],
)
@pytest.mark.parametrize("start", [0, 3])
def test_a_wrong_derivative_is_named(parts, message, start):
    with pytest.raises(ValueError, match=message):
        emverify.solve(emverify.Proximal(*parts), start)


def single_precision(x):
    x = np.float32(x[0])
    return np.cosh(x), np.sinh(x), np.cosh(x)


@pytest.mark.parametrize(
    "expand",
    [
        single_precision,
        lambda x: (1e12 * (np.exp(x[0]) - 1 - x[0]), 1e12 * (np.exp(x) - 1), 1e12 * np.exp(x)),
        lambda x: (1e9 + x[0] ** 2, 2 * x, 2),
        lambda x: (x[0] + np.sin(1e8 * x[0]) / 1e8, 1 + np.cos(1e8 * x), -1e8 * np.sin(1e8 * x)),
        lambda x: (max(x[0] - 1, 0) ** 2, 2 * max(x[0] - 1, 0), 2.0 * (x[0] > 1)),
        lambda x: (math.sqrt(x[0]) ** 5, 2.5 * x**1.5, 3.75 * x**0.5),
    ],
    ids=["single precision", "cancelling", "offset", "ripple", "kink", "raises off the set"],
)
@pytest.mark.parametrize("start", [0, 1e-12, 1e-6, 1e-3, 0.3, 1, 7])
def test_a_correct_derivative_is_not_refused(expand, start):
    problem = emverify.Proximal(smooth.Function(expand, 1), constraint=constraints.Box(0, 10))
    assert emverify.solve(problem, start, max_iter=0).params == [start]


@pytest.mark.parametrize(
    "constraint",
    [
        constraints.Box(-np.inf, [5] * 3),
        constraints.Polytope([1, -1, 0], 0),
        constraints.Affine([0, 1, -1], 0),
    ],
)
def test_a_zero_count_is_unbounded_under_a_constraint_that_allows_it(constraint):
    problem = emverify.Problem(families.Poisson(3), missing.Hidden([[0, 3, 5], [0, 4, 2]]), constraint)
    assert emverify.solve(problem, [0, 0, 0]).status == "unbounded"


def test_an_escape_whose_slowest_cell_is_still_large():
    """The unseen outcomes are at 1e-15 when the run stops, but they need one at 1e-4 to vanish too."""
    others = [[2, 2, -2, -1], [0, 2, 2, 0], [-2, 0, -2, -2], [-1, 0, 1, 0]]
    problem = emverify.Problem(
        families.Finite([[0] * 4, *np.eye(4), *others], [1, 3, 3, 1, 3, 3, 3, 2, 2]),
        missing.Grouped([2, 1, 1, 2, 1, 1, 3, 1, 0], [4, 7, 0, 2]),
        constraints.Polytope([[1, -1, -1, -1], [1, -1, 1, 0]], [2, 2]),
    )
    assert emverify.solve(problem, np.zeros(4), accelerate=True).status != "converged"


@pytest.mark.parametrize("sizes", [lambda k: 4.0**k, 1e9], ids=["growing", "huge"])
def test_very_long_steps_stay_on_a_line_of_maxima(sizes):
    problem = emverify.Problem(
        families.Gaussian([[1, 0.25], [0.25, 1.0625]]), missing.Linear([[1, 1]], [-3.125])
    )
    run = emverify.solve(problem, [-0.125, 0.4375], step_sizes=sizes, max_iter=200)
    assert run.status == "converged"
    assert_allclose(run.params, [-1.50762195, -0.94512195], atol=1e-5)


def test_a_slow_run_in_small_units_converges_to_zero():
    family = families.Finite(2.0**-20 * np.array([0, 1, 0, 1]), [1, 1, 15, 15])
    run = emverify.solve(emverify.Problem(family, missing.Grouped([0, 1, 2, 2], [1, 1, 30])), [2.0**20])
    assert run.status == "converged"
    assert abs(run.params[0]) < 2.0**20 * 4 * run.tol


def test_a_slow_run_in_a_box_inside_the_domain_is_no_run_to_its_edge():
    seen, box = missing.Censored([1.0], [True]), constraints.Box(-1, -1e-5)
    assert (
        emverify.solve(emverify.Problem(families.Gamma([1]), seen, box), [-1], max_iter=500).status
        == "max_iter"
    )


def test_code_in_single_precision_stops_at_its_rounding():
    def step(x, _):
        return np.float32(1 - 0.5 * x) + np.float32(2e-7) * (-1) ** int(np.float32(x).view(np.int32))

    run = emverify.solve(emverify.BlackBox(step, lambda x, _: -1 - (x - 2 / 3) ** 2, None), 0.0)
    assert run.iterations < 100
    assert run.params == pytest.approx(2 / 3, abs=1e-6)
