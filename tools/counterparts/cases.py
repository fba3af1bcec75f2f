"""The table of cases. Each has a small and a large size, and is built from a seed and a scipy method."""

from functools import partial

from counterparts import curved, normal, scalars, schemes, sets
from counterparts.likelihoods import custom, finite, product


def on(model, constraint=sets.free, **shape):
    def build(rng, method, *size):
        likelihood = model(rng, *size)
        return schemes.em(likelihood, *constraint(rng, likelihood, method, **shape))

    return build


def with_steps(model, scheme=schemes.proximal_em, **options):
    return lambda rng, method, *size: scheme(model(rng, *size), method, **options)


def counts_and_normals(rng, rows, size):
    return product(scalars.poisson_sums(rng, rows, size), normal.normal_hidden(rng, rows, 1 + size // 3))


def on_points(rng, method, outcomes, dimension, count):
    return on(finite, sets.points, count=count)(rng, method, outcomes, dimension)


def on_surface(rng, method, outcomes, dimension):
    return on(finite, curved.surface, parameters=max(dimension // 3, 1))(rng, method, outcomes, dimension)


def black_box(rng, method, *size):
    return schemes.black_box(normal.normal_hidden(rng, *size))


# A table has outcomes and dimensions. Other data have rows, and then variables.
TABLES, MEANS, NORMALS = [(32, 6), (2048, 16)], [(200, 4), (2000, 100)], [(200, 3), (2000, 15)]
COUNTS, LIFETIMES = [(200, 6), (2000, 150)], [(50,), (20_000,)]
CASES = {
    "Gaussian, Hidden": (on(normal.gaussian_hidden), MEANS),
    "Gaussian, Linear": (on(normal.gaussian_linear), MEANS),
    "FullGaussian, Hidden": (on(normal.normal_hidden), NORMALS),
    "FullGaussian, Censored": (on(scalars.normal_censored), LIFETIMES),
    "Poisson, Hidden": (on(scalars.poisson_hidden), COUNTS),
    "Poisson, Sums": (on(scalars.poisson_sums), COUNTS),
    "Gamma, Hidden": (on(scalars.gamma_hidden), COUNTS),
    "Gamma, Sums": (on(scalars.gamma_sums), [(50, 1), (500, 4)]),
    "Gamma, Censored": (on(scalars.gamma_censored), LIFETIMES),
    "Product, Each": (on(counts_and_normals), [(200, 6), (2000, 30)]),
    "Custom, Custom": (on(custom), [(32, 6), (512, 16)]),
    "Finite on Affine": (on(finite, sets.affine), TABLES),
    "Finite on Ball": (on(finite, sets.ball), TABLES),
    "Finite on Polytope": (on(finite, sets.polytope), TABLES),
    "Finite on Points": (on_points, [(32, 6, 50), (512, 16, 5000)]),
    "Finite on Union": (on(finite, sets.union), TABLES),
    "Finite on Curve, with bend": (on(finite, curved.proved_curve), TABLES),
    "Finite on Curve, no bend": (on(finite, curved.curve), TABLES),
    "Finite on Surface": (on_surface, TABLES),
    "Gaussian on Affine": (on(normal.gaussian_hidden, sets.least_squares), MEANS),
    "Gaussian on Box": (on(normal.gaussian_hidden, sets.box), MEANS),
    "Gaussian on Ball": (on(normal.gaussian_hidden, sets.ball), MEANS),
    "Gaussian on Polytope": (on(normal.gaussian_hidden, sets.polytope), [(200, 4), (2000, 40)]),
    "FullGaussian on Affine": (on(normal.normal_hidden, sets.zeros_of_precision), NORMALS),
    "Poisson on Affine": (on(scalars.poisson_sums, sets.affine), COUNTS),
    "Poisson on Box": (on(scalars.poisson_sums, sets.separable_box), COUNTS),
    "Gamma on Ball": (on(scalars.gamma_hidden, sets.ball), [(200, 6), (2000, 60)]),
    "Gaussian, λ = 1.5": (with_steps(normal.gaussian_hidden, step_sizes=1.5), MEANS),
    "FullGaussian, λ = 0.5": (with_steps(normal.normal_hidden, step_sizes=0.5), [(200, 3), (2000, 8)]),
    "Poisson, λ = 0.5": (with_steps(scalars.poisson_hidden, step_sizes=0.5), COUNTS),
    "Gamma, λ = 1.5": (with_steps(scalars.gamma_hidden, step_sizes=1.5), COUNTS),
    "Finite, varying λ": (with_steps(finite, step_sizes=lambda k: 1 - 0.5 / (k + 1)), TABLES),
    "Poisson, spare penalty": (with_steps(scalars.poisson_sums, spare_penalty=1.0), COUNTS),
    "Finite, inexact": (with_steps(finite, schemes.inexact), TABLES),
    "em algorithm": (schemes.amari, TABLES),
    "LogitProblem": (schemes.logits, [(32, 3), (1024, 8)]),
    "Proximal, quadratic": (schemes.proximal_quadratic, [(4,), (200,)]),
    "Proximal, logistic": (partial(schemes.proximal_logistic, boxed=False), [(50, 4), (2000, 30)]),
    "Proximal, logistic on Box": (partial(schemes.proximal_logistic, boxed=True), [(50, 4), (2000, 30)]),
    "BlackBox": (black_box, NORMALS),
}
