"""A curve and a surface, each with a plain M step, in the form of sets.py."""

import math

import numpy as np
from scipy.optimize import brentq, minimize

from counterparts.sets import OPTIONS, tilted
from emverify import constraints

GRID, SAMPLE = 513, 256  # the points that emverify's own searches look at
COARSE_GRID, GAP = 65, 1e-12  # for a search that refines its grid, until no point can be lower by this much


def _helix(rng, dimension):
    """Its path, and the bound on each entry of its second derivative."""
    axes = rng.normal(size=(3, dimension)) / math.sqrt(dimension)

    def path(u):
        cos, sin = math.cos(u), math.sin(u)
        return np.dot([cos, sin, u / 4], axes), np.dot([-sin, cos, 1 / 4], axes)

    return path, np.hypot(*axes[:2])


def _polish(model, path, grid, best, statistic):
    """Brent's method on the slope, beside the best point of the grid."""

    def slope(u):
        point, velocity = path(u)
        return (model.normaliser(point)[1] - statistic).dot(velocity)

    try:
        return brentq(slope, grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)])
    except ValueError:  # the slope has one sign at an end of the curve
        return grid[best]


def curve(rng, model, method):
    """Every dip that the grid shows is polished, and the lowest is kept."""
    path, grid = _helix(rng, len(model.start))[0], np.linspace(-6, 6, GRID)
    table, objective = np.array([path(u)[0] for u in grid]), tilted(model.normaliser)

    def begin():
        untilted, values = model.tabulate(table), np.full(GRID + 2, np.inf)

        def step(theta, tilt):
            values[1:-1] = untilted - table.dot(tilt)
            dips = np.flatnonzero((values[1:-1] < values[:-2]) & (values[1:-1] <= values[2:]))
            ends = [
                path(grid[i] if i in (0, GRID - 1) else _polish(model, path, grid, i, tilt))[0] for i in dips
            ]
            return min(ends, key=lambda end: objective(end, tilt)[0])

        return step

    return constraints.Curve(path, -6, 6), table[0], begin


def proved_curve(rng, model, method):
    """Bisection rules out the rest of the curve, since a convex function lies above its tangent planes."""
    (path, bend), grid = _helix(rng, len(model.start)), np.linspace(-6, 6, COARSE_GRID)
    points, velocities = np.array([path(u) for u in grid]).transpose(1, 0, 2)

    def node(u, tilt):
        point, velocity = path(u)
        value, gradient = model.normaliser(point)
        gradient = gradient - tilt
        return u, value - tilt.dot(point), gradient.dot(velocity), abs(gradient).dot(bend)

    def floor(left, right):
        half = (right[0] - left[0]) / 2
        ends = (
            left[1] + left[2] * half - left[3] * half**2 / 2,
            right[1] - right[2] * half - right[3] * half**2 / 2,
        )
        return min(ends) if isinstance(half, float) else np.minimum(*ends)

    def begin():
        values, gradients = map(np.array, zip(*map(model.normaliser, points), strict=True))

        def step(theta, tilt):
            slopes = gradients - tilt
            nodes = np.array(
                [grid, values - points.dot(tilt), (slopes * velocities).sum(axis=1), abs(slopes).dot(bend)]
            )
            best = node(_polish(model, path, grid, nodes[1].argmin(), tilt), tilt)
            rivals = np.flatnonzero(floor(nodes[:, :-1], nodes[:, 1:]) < best[1] - GAP)
            cells = [(nodes[:, i].tolist(), nodes[:, i + 1].tolist()) for i in rivals]
            while cells:
                left, right = cells.pop()
                if floor(left, right) < best[1] - GAP:
                    middle = best if left[0] < best[0] < right[0] else node((left[0] + right[0]) / 2, tilt)
                    best = middle if middle[1] < best[1] - GAP else best
                    cells += [(left, middle), (middle, right)]
            return path(best[0])[0]

        return step

    return constraints.Curve(path, -6, 6, bend), points[0], begin


def surface(rng, model, method, parameters):
    """A quadric. The plain step descends from the current point, and from a sample's best if it is lower."""
    n, objective = len(model.start), tilted(model.normaliser)
    flat, bent = rng.normal(size=(n, parameters)) / n**0.5, rng.normal(size=(n, parameters)) / (4 * n**0.5)

    def chart(u):
        return flat.dot(u) + bent.dot(u * u), flat + 2 * bent * u

    def pulled_back(u, statistic):
        point, jacobian = chart(u)
        value, gradient = objective(point, statistic)
        return value, gradient.dot(jacobian)

    sample, bounds = rng.uniform(-1, 1, (SAMPLE, parameters)), [(-1, 1)] * parameters
    table = np.array([chart(u)[0] for u in sample])

    def begin():
        values, u = model.tabulate(table), np.zeros(parameters)

        def step(theta, statistic):
            nonlocal u
            sampled = values - table.dot(statistic)
            starts = [u, sample[sampled.argmin()]] if sampled.min() < objective(theta, statistic)[0] else [u]
            ends = [
                minimize(
                    pulled_back, start, (statistic,), method, True, bounds=bounds, options=OPTIONS[method]
                )
                for start in starts
            ]
            u = min(ends, key=lambda end: end.fun).x
            return chart(u)[0]

        return step

    return constraints.Surface(chart, -np.ones(parameters), np.ones(parameters)), np.zeros(n), begin
