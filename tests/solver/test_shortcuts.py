"""Each quicker way to a value or an M step gives what the general one gives."""

import numpy as np
import pytest

import emverify
from emverify import constraints, families, missing, smooth
from emverify._core.numerics import CRITICALITY
from emverify.smooth.chord import ChordMethod
from emverify.smooth.minimise import MANY_DIMENSIONS, descent

N = MANY_DIMENSIONS + 6


def plain(function):
    """The same function with nothing known of it, so that Newton's method takes every step."""
    return smooth.Function(function.taylor, function.dimension, convex=True)


def polyhedron(name, rng, centre):
    rows = rng.normal(size=(N + 10, N))
    widths = rng.choice([0, 0.2, np.inf], N)
    return {
        "whole space": lambda: constraints.Unconstrained(N),
        "box": lambda: constraints.Box(centre - widths, centre + np.minimum(widths, 0.3)),
        "affine": lambda: constraints.Affine(rows[:9], rows[:9] @ centre),
        "polytope": lambda: constraints.Polytope(rows, rows @ centre + (np.arange(N + 10) > 2), 3),
    }[name]()


def family(name, rng):
    root = rng.normal(size=(N, 2 * N))
    return {
        "Gaussian": lambda: families.Gaussian(root @ root.T / N),
        "Poisson": lambda: families.Poisson(N),
        "Gamma": lambda: families.Gamma(rng.uniform(1, 3, N)),
        "Product": lambda: families.Product([families.FullGaussian(4), families.Poisson(N - 14)]),
    }[name]()


@pytest.mark.parametrize("shape", ["whole space", "box", "affine", "polytope"])
@pytest.mark.parametrize("name", ["Gaussian", "Poisson", "Gamma", "Product"])
def test_steps_in_many_dimensions_are_newtons(name, shape):
    rng = np.random.default_rng(1)
    function = family(name, rng)
    constraint, x = polyhedron(shape, rng, function.interior), function.interior
    chord, aim, shortcuts = ChordMethod(constraint.region), function.interior, 0
    usual, newton = descent(function, constraint.region), descent(plain(function), constraint.region)
    for k in range(12):
        aim = aim + rng.uniform(-0.15, 0.15, N) / 2**k
        tilt = function.mean(aim)
        expected, found = newton(x, tilt), chord.minimise(function, x, tilt)
        assert np.allclose(usual(x, tilt), expected, rtol=0, atol=CRITICALITY)
        x = expected if np.isnan(found[0]) else found
        shortcuts += x is found
        assert constraint.residual(x, function.mean(x) - tilt) < CRITICALITY
        assert shape != "box" or np.array_equal(x, constraint.project(x))
    assert shortcuts >= 10


def test_the_chord_method_gives_up_where_there_is_no_minimum():
    chord = ChordMethod(constraints.Unconstrained(2).region)
    assert np.isnan(chord.minimise(families.Poisson(2), np.zeros(2), np.array([1.0, -1]))).all()
    assert np.isnan(chord.minimise(smooth.Quadratic(-np.eye(2)), np.ones(2), np.zeros(2))).all()


def test_a_count_of_zero_goes_to_its_bound():
    box = constraints.Box([-3, -np.inf], [1, 1])
    run = emverify.solve(emverify.Problem(families.Poisson(2), missing.Hidden([0, 9]), box), [0, 0])
    assert (run.status, run.params.tolist()) == ("converged", [-3, 1])


def test_logits_may_reuse_their_arrays():
    def fresh(theta):
        angles = theta[0] + np.arange(3)
        return np.cos(angles), -np.sin(angles)[:, None], -np.cos(angles)[:, None, None]

    def reused(theta):
        for buffer, part in zip(buffers, fresh(theta), strict=True):
            buffer[:] = part
        return buffers

    buffers, seen = fresh(np.zeros(1)), missing.Grouped([0, 0, 1], [7, 3])
    first, second = (emverify.LogitProblem(logits, 1, seen) for logits in (fresh, reused))
    end = emverify.solve(second, [0.2]).params
    assert np.array_equal(end, emverify.solve(first, [0.2]).params)
    second.loglik(end)
    reused(end + 1)
    assert np.array_equal(second.complete_information(end), first.complete_information(end))
