"""Whole runs: a problem for `solve`, and the plain step that gives the same iterates."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.special import expit

import emverify
from counterparts import likelihoods, sets
from counterparts.normal import covariance_matrix
from emverify import constraints, missing, regularizers, smooth


@dataclass
class Comparison:
    problem: object
    start: np.ndarray
    begin: Callable
    """Gives the map from an iterate to its log-likelihood and the next iterate."""
    options: dict = field(default_factory=dict)

    def ours(self, steps):
        return emverify.solve(self.problem, self.start, max_iter=steps, tol=0, **self.options).params

    def theirs(self, steps):
        step, theta, logliks = self.begin(), self.start, []
        for _ in range(steps):
            loglik, theta = step(theta)
            logliks.append(loglik)
        return theta


def em(model, constraint, start, begin_m_step):
    def begin():
        expect, maximise = model.expect, begin_m_step()

        def step(theta):
            loglik, statistic = expect(theta)
            return loglik, maximise(theta, statistic)

        return step

    return Comparison(emverify.Problem(model.family, model.seen, constraint), start, begin)


def proximal_em(model, method, step_sizes=1.0, spare_penalty=None):
    """The step minimises `ψ + (1/λ − 1)·ψ_y − θ·t/λ`, and any penalty. ψ_y is the log-likelihood plus ψ."""
    problem = emverify.Problem(model.family, model.seen)
    spare = problem.observation.spare
    penalty = None if spare_penalty is None else 2 * spare @ spare.T / spare_penalty

    def subproblem(theta, centre, tilt, extra):
        value, gradient = model.normaliser(theta)
        if extra:
            loglik, statistic = model.expect(theta)
            value, gradient = value + extra * (loglik + value), gradient + extra * statistic
        if penalty is not None:
            pull = penalty.dot(theta - centre)
            value, gradient = value + pull.dot(theta - centre) / 2, gradient + pull
        return value - tilt.dot(theta), gradient - tilt

    def begin():
        steps = iter(range(10**9))

        def step(theta):
            size = step_sizes(next(steps)) if callable(step_sizes) else step_sizes
            loglik, statistic = model.expect(theta)
            given, options = (theta, statistic / size, 1 / size - 1), sets.OPTIONS[method]
            return loglik, minimize(
                subproblem, theta, given, method, True, bounds=model.bounds, options=options
            ).x

        return step

    return Comparison(problem, model.start, begin, {"step_sizes": step_sizes, "spare_penalty": spare_penalty})


def inexact(model, method, bound=0.1):
    """Under condition a. The error's size needs the exact step, and the result is checked to descend."""
    solve, objective = sets.minimiser(model.normaliser, method), sets.tilted(model.normaliser)

    def begin():
        rng, steps = np.random.default_rng(0), iter(range(1, 10**9))

        def step(theta):
            loglik, statistic = model.expect(theta)
            exact, draw = solve(theta, statistic), rng.standard_normal(len(theta))
            size = min(bound / next(steps) ** 2, 2 * np.linalg.norm(model.expect(exact)[1] - statistic))
            for halving in range(1, 7):
                point = solve(theta, statistic + size / 2**halving * draw / np.linalg.norm(draw))
                if objective(point, statistic)[0] <= objective(theta, statistic)[0]:
                    return loglik, point
            return loglik, exact

        return step

    problem = emverify.Problem(model.family, model.seen)
    return Comparison(problem, model.start, begin, {"inexact": emverify.Inexact("a", bound)})


def amari(rng, method, outcomes, dimension):
    """The em algorithm: half of T is observed, and the model is an affine set."""
    seen, values = dimension // 2, rng.normal(size=(outcomes, dimension))
    values[:, :seen] = rng.normal(size=(4 * seen, seen))[rng.integers(0, 4 * seen, outcomes)]
    model = likelihoods.grouped(rng, values)
    constraint, start, begin = sets.affine(rng, model, method)
    rows = np.where(np.arange(dimension) < seen, values[rng.integers(0, outcomes, 200)], np.nan)
    problem = emverify.Problem(model.family, missing.Hidden(rows), constraint)
    observed, maximise = rows[:, :seen].mean(axis=0), begin()

    def divergence(part, theta):
        value, gradient = model.normaliser(np.concatenate([part, theta[seen:]]))
        return value - part.dot(observed), gradient[:seen] - observed

    def step(theta):
        found = minimize(divergence, theta[:seen], (theta,), method, True, options=sets.OPTIONS[method])
        mean = model.normaliser(np.concatenate([found.x, theta[seen:]]))[1]
        return found.fun - divergence(theta[:seen], theta)[0], maximise(theta, mean)

    return Comparison(emverify.Geometry(problem, range(seen)).em, start, lambda: step)


def logits(rng, method, outcomes, dimension):
    """Logits that are ridge functions of θ. The plain code never forms their Hessians."""
    table = likelihoods.finite(rng, outcomes, dimension)
    rows, groups, counts = table.family.statistics, table.seen.groups, table.seen.counts
    shares, squares = counts / counts.sum(), rows[:, :, None] * rows[:, None]

    def expand(theta):
        z = rows.dot(theta)
        ripple = np.sin(z) / 2
        return z + ripple, (1 + np.cos(z) / 2)[:, None] * rows, -ripple[:, None, None] * squares

    def surrogate(theta, filled):
        z = rows.dot(theta)
        values = z + np.sin(z) / 2
        odds = np.exp(values)
        total = odds.sum()
        return np.log(total) - filled.dot(values), ((odds / total - filled) * (1 + np.cos(z) / 2)).dot(rows)

    def step(theta):
        z = rows.dot(theta)
        odds = np.exp(z + np.sin(z) / 2)
        masses = np.bincount(groups, odds)
        filled = odds * (shares / masses)[groups]
        found = minimize(surrogate, theta, (filled,), method, True, options=sets.OPTIONS[method])
        return shares.dot(np.log(masses / odds.sum())), found.x

    return Comparison(emverify.LogitProblem(expand, dimension, table.seen), table.start, lambda: step)


def proximal_quadratic(rng, method, size):
    matrix, linear = covariance_matrix(rng, size) / 5, rng.normal(size=size)

    def begin():
        factor = cho_factor(matrix + np.eye(size))
        return lambda x: (
            -x.dot(matrix.dot(x) / 2 + linear),
            cho_solve(factor, x - linear, check_finite=False),
        )

    return Comparison(emverify.Proximal(smooth.Quadratic(matrix, linear)), np.zeros(size), begin)


def proximal_logistic(rng, method, rows, size, boxed):
    """Logistic regression by proximal points. The plain code never forms the Hessian."""
    design = rng.normal(size=(rows, size))
    design *= np.where(rng.random(rows) < expit(design @ rng.normal(size=size) / size**0.5), -1, 1)[:, None]

    def loss(x):
        z = design.dot(x)
        p = expit(z)
        return np.logaddexp(0, z).sum() / rows, p.dot(design) / rows, p

    def expand(x):
        value, gradient, p = loss(x)
        return value, gradient, (design.T * (p * (1 - p) / rows)).dot(design)

    def subproblem(x):
        value, gradient, _ = loss(x)
        return value + x.dot(x) / 2, gradient + x

    bound = 1 / size**0.5
    solve = sets.minimiser(subproblem, method, bounds=[(-bound, bound)] * size if boxed else None)
    constraint = constraints.Box([-bound] * size, bound) if boxed else None
    problem = emverify.Proximal(smooth.Function(expand, size, True), regularizers.quadratic(size), constraint)
    return Comparison(problem, np.zeros(size), lambda: lambda x: (-loss(x)[0], solve(x, x)))


def black_box(model):
    """`solve` runs the very code that it is compared with, so the ratio is its overhead."""

    def step(theta, data):
        return model.invert(model.expect(theta)[1])

    def loglik(theta, data):
        return model.expect(theta)[0]

    box = emverify.BlackBox(step, loglik, None)
    return Comparison(box, model.start, lambda: lambda theta: (loglik(theta, None), step(theta, None)))
