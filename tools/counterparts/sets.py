"""Constraint sets, each with a plain M step.

Each function gives the set, a start in it, and `begin`, which is timed. That gives the map from the current
point and the E step's statistic to the next point.
"""

import math

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import minimize

from emverify import constraints

# As tight as they go: these methods stop on values, and so reach about six digits where `solve` has ten.
OPTIONS = {"SLSQP": {"ftol": 1e-14}, "L-BFGS-B": {"ftol": 1e-14, "gtol": 1e-8}}


def tilted(function):
    def objective(theta, tilt):
        value, gradient = function(theta)
        return value - tilt.dot(theta), gradient - tilt

    return objective


def minimiser(function, method, **where):
    """The map from a start and a tilt to the minimiser of `function(x) − tilt·x`."""
    objective, options = tilted(function), OPTIONS[method]
    return lambda x, tilt: minimize(objective, x, (tilt,), method, True, options=options, **where).x


def free(rng, model, method):
    if model.invert:
        return None, model.start, lambda: lambda theta, statistic: model.invert(statistic)
    return None, model.start, lambda: minimiser(model.normaliser, method, bounds=model.bounds)


def box(rng, model, method):
    lower, upper = model.start - 0.5, model.start + 0.5
    bounds = list(zip(lower, upper, strict=True))
    return (
        constraints.Box(lower, upper),
        model.start,
        lambda: minimiser(model.normaliser, method, bounds=bounds),
    )


def separable_box(rng, model, method):
    """Independent variables on a box need only be clipped."""
    chosen = box(rng, model, method)[0]
    return chosen, model.start, lambda: lambda _, mean: model.invert(mean).clip(chosen.lower, chosen.upper)


def _subspace(model, matrix, method):
    """In the coordinates of the subspace, where the M step has no constraint."""
    basis, origin = null_space(matrix), model.start

    def restricted(u):
        value, gradient = model.normaliser(origin + basis.dot(u))
        return value, gradient.dot(basis)

    inner = minimiser(restricted, method)

    def step(theta, statistic):
        return origin + basis.dot(inner((theta - origin).dot(basis), statistic.dot(basis)))

    return constraints.Affine(matrix, matrix @ origin), origin, lambda: step


def affine(rng, model, method):
    n = len(model.start)
    return _subspace(model, rng.normal(size=(n // 2, n)), method)


def zeros_of_precision(rng, model, method):
    """A graphical model, with edges between neighbours only."""
    rows, columns = np.triu_indices(model.family.size)
    return _subspace(model, np.eye(len(model.start))[model.family.size :][columns > rows + 1], method)


def least_squares(rng, model, method):
    """For normal means, the M step on an affine set is one fixed linear map."""
    chosen = affine(rng, model, method)[0]
    basis = null_space(chosen.matrix)

    def begin():
        fit = basis @ np.linalg.solve(basis.T @ model.family.covariance @ basis, basis.T)
        return lambda theta, statistic: fit.dot(statistic)

    return chosen, model.start, begin


def _inside_ball(model, centre, radius):
    inside = {
        "type": "ineq",
        "fun": lambda x: radius**2 - (x - centre).dot(x - centre),
        "jac": lambda x: 2 * (centre - x),
    }
    return minimiser(model.normaliser, "SLSQP", constraints=inside)


def ball(rng, model, method):
    return constraints.Ball(model.start, 0.5), model.start, lambda: _inside_ball(model, model.start, 0.5)


def polytope(rng, model, method):
    n = len(model.start)
    matrix = rng.normal(size=(2 * n, n)) / math.sqrt(n)
    limits = matrix @ model.start + 0.3
    inside = {"type": "ineq", "fun": lambda x: limits - matrix.dot(x), "jac": lambda x: -matrix}
    chosen = constraints.Polytope(matrix, limits)
    return chosen, model.start, lambda: minimiser(model.normaliser, "SLSQP", constraints=inside)


def points(rng, model, method, count):
    table = model.start + rng.normal(size=(count, len(model.start))) / math.sqrt(len(model.start))

    def begin():
        values = model.tabulate(table)
        return lambda theta, statistic: table[(values - table.dot(statistic)).argmin()]

    return constraints.Points(table), table[0], begin


def union(rng, model, method, count=3):
    """Of boxes, each searched from the point of it that is nearest to the current one."""
    n, objective = len(model.start), tilted(model.normaliser)
    boxes = [constraints.Box(centre - 0.3, centre + 0.3) for centre in rng.normal(size=(count, n)) / n**0.5]
    searches = [
        minimiser(model.normaliser, method, bounds=np.column_stack([b.lower, b.upper])) for b in boxes
    ]

    def step(theta, tilt):
        ends = [search(theta.clip(b.lower, b.upper), tilt) for b, search in zip(boxes, searches, strict=True)]
        return min(ends, key=lambda end: objective(end, tilt)[0])

    return constraints.Union(boxes), boxes[0].lower, lambda: step
