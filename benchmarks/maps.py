"""Each missing-data map with each kind of family: reading the observations, and ten steps on them."""

import numpy as np

from .cases import public

ROWS = 200


def _gaps(values, rng):
    return np.where(rng.random(values.shape) < 0.3, np.nan, values)


def _family(name, rng):
    """A family of four variables, a start, and draws that it could have made."""
    if name == "finite":
        corners = np.indices((3, 3, 3, 3)).reshape(4, -1).T
        return public("families.Finite")(corners), np.zeros(4), rng.binomial(2, 0.3, (ROWS, 4))
    if name == "poisson":
        return public("families.Poisson")(4), np.zeros(4), rng.poisson([1, 2, 4, 8], (ROWS, 4))
    if name == "gamma":
        return public("families.Gamma")([2.0] * 4), -np.ones(4), rng.gamma(2, [1, 2, 3, 4], (ROWS, 4))
    draws = rng.normal(size=(ROWS, 4)) + rng.normal(1, size=(ROWS, 1))
    if name == "gaussian":
        return public("families.Gaussian")(np.eye(4) + 1), np.zeros(4), draws
    family = public("families.FullGaussian")(4)
    return family, family.parameter(np.zeros(4), np.eye(4)), draws


def _censored(name, rng):
    draws = rng.gamma(2, size=ROWS)
    if name == "gamma":
        family, start = public("families.Gamma")([2.0]), [-2.0]
    else:
        family = public("families.FullGaussian")(1)
        start = family.parameter([0.0], [[1.0]])
    limits = rng.uniform(1, 4, ROWS)
    return family, start, lambda: public("missing.Censored")(np.minimum(draws, limits), draws > limits)


def _posed(kind, name, rng):
    """A family, a start, and a function that makes the map."""
    if kind == "censored":
        return _censored(name, rng)
    if kind == "each":
        families, starts, makers = zip(_posed("sums", "poisson", rng), _censored("gamma", rng), strict=True)
        product, each = public("families.Product")(families), public("missing.Each")
        return product, np.concatenate(starts), lambda: each([make() for make in makers])
    family, start, draws = _family(name, rng)
    make = public(f"missing.{kind.title()}")
    if kind == "hidden":
        arguments = (_gaps(draws, rng),)
    elif kind == "sums":
        arguments = [0, 0, 1, 2], _gaps(np.column_stack([draws[:, :2].sum(axis=1), draws[:, 2:]]), rng)
    else:
        matrix = np.array([[1, 1, 0, 0], [0, 1, 1, 0], [0, 0, 1, -1]])
        arguments = matrix, _gaps(draws @ matrix.T, rng)
    return family, start, lambda: make(*arguments)


class Maps:
    params = [
        "hidden/finite",
        "hidden/full-gaussian",
        "sums/poisson",
        "sums/gamma",
        "linear/finite",
        "linear/gaussian",
        "linear/full-gaussian",
        "censored/gamma",
        "censored/full-gaussian",
        "each/product",
    ]
    param_names = ["map/family"]

    def setup(self, name):
        self.family, self.start, self.make_map = _posed(*name.split("/"), np.random.default_rng(0))
        self.problem, self.solve = public("Problem"), public("solve")
        self.time_pose_and_step(name)

    def time_pose_and_step(self, name):
        self.solve(self.problem(self.family, self.make_map()), self.start, max_iter=10, tol=0)
