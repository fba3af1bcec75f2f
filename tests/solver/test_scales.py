"""A set that is made larger or smaller, with its problem, gives the same projections and the same steps."""

import math

import numpy as np
import pytest

import emverify
from emverify import constraints, families, missing

RNG = np.random.default_rng(0)
CENTRE, OUTSIDE, ROWS = RNG.normal(size=3), 3 * RNG.normal(size=3), RNG.normal(size=(6, 3))
VALUES = np.where(np.eye(4, 3), np.nan, RNG.normal(size=(4, 3)))


def saddle(scale):
    def chart(u):
        return scale * (CENTRE + np.append(u, u[0] * u[1])), scale * np.array([[1, 0], [0, 1], u[::-1]])

    return constraints.Surface(chart, [-1, -1], [1, 1])


def sphere(scale):
    def chart(u):
        (sin_a, sin_b), (cos_a, cos_b) = np.sin(u), np.cos(u)
        point = CENTRE + np.array([sin_a * cos_b, sin_a * sin_b, cos_a])
        jacobian = np.array([[cos_a * cos_b, -sin_a * sin_b], [cos_a * sin_b, sin_a * cos_b], [-sin_a, 0]])
        return scale * point, scale * jacobian

    return constraints.Surface(chart, [0, -4], [math.pi, 4])


def helix(scale):
    def path(u):
        return scale * np.array([[math.cos(u), math.sin(u), u / 4], [-math.sin(u), math.cos(u), 1 / 4]])

    return constraints.Curve(path, -5, 5, bend=scale)


SETS = {
    "saddle": saddle,
    "sphere": sphere,
    "helix": helix,
    "ball": lambda scale: constraints.Ball(scale * CENTRE, scale / 2),
    "box": lambda scale: constraints.Box(scale * (CENTRE - 0.5), scale * (CENTRE + 0.5)),
    "plane": lambda scale: constraints.Affine(ROWS[0], scale),
    "polytope": lambda scale: constraints.Polytope(ROWS, scale * (ROWS @ CENTRE + 1)),
    "union": lambda scale: constraints.Union([helix(scale), constraints.Points(scale * ROWS)]),
}


def projection_and_steps(name, scale):
    constraint = SETS[name](scale)
    start = constraint.project(scale * OUTSIDE)
    family = families.Gaussian(np.eye(3) / scale**2)
    problem = emverify.Problem(family, missing.Hidden(VALUES / scale), constraint)
    return np.array(emverify.solve(problem, start, max_iter=2, tol=0, keep_path=True).path) / scale


@pytest.mark.parametrize("name", SETS)
def test_the_size_of_a_set_changes_nothing(name):
    expected = projection_and_steps(name, 1.0)
    for exponent in -20, 10, 20:
        assert np.allclose(projection_and_steps(name, 2.0**exponent), expected, rtol=0, atol=1e-9)


def test_a_surface_holds_steps_on_huge_counts():
    """The rates e^u, e^v and e^(u + v) fit these counts exactly."""
    jacobian = np.array([[1.0, 0], [0, 1], [1, 1]])
    plane = constraints.Surface(lambda u: (jacobian @ u, jacobian), [0, 0], [20, 20])
    counts = [3e5, 2e6, 6e11]
    run = emverify.solve(emverify.Problem(families.Poisson(3), missing.Hidden(counts), plane), [1, 1, 2])
    assert np.allclose(run.params, np.log(counts), rtol=1e-9)


def test_a_thin_polytope_far_from_zero_is_not_empty():
    """Each equation is two inequalities, and the third follows from the others to within rounding."""
    rows = np.array([[0.8, 0, -1.1], [0, 0.88, 2.2], [-0.8, -0.88, -1.1]])
    for point in np.random.default_rng(0).uniform(-1e9, 1e9, (20, 3)):
        both = np.vstack([rows, -rows])
        polytope = constraints.Polytope(both, both @ point)
        assert np.allclose(rows @ polytope.project(point + 1), rows @ point, rtol=0, atol=1e-5)


def test_a_huge_limit_hides_no_contradiction():
    with pytest.raises(ValueError, match="empty set"):
        constraints.Polytope([[1, 0], [-1, 0], [0, 1]], [0, -1, 1e15])
