"""The problems that the benchmarks solve. Their data are built so that the maximum is known exactly."""

from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np

FAMILIES = ["finite", "gaussian", "full-gaussian", "poisson", "gamma", "censored"]
CONSTRAINTS = ["box", "affine", "polytope", "ball", "points", "union", "curve", "surface"]

# Below this an error is rounding, and its ups and downs mean nothing.
ERROR_FLOOR = 1e-12


class Posed(NamedTuple):
    problem: Any
    start: np.ndarray
    maximum: np.ndarray | None = None
    """Where the likelihood is greatest when there is no constraint."""


def public(path):
    """`emverify.<path>`. At a commit that lacks it, asv reports the benchmark as not applicable."""
    try:
        return resolve_name(f"emverify.{path}")
    except AttributeError as error:
        raise NotImplementedError(f"this commit has no emverify.{path}") from error


def optional(path):
    """Something of another library's. The benchmark is not applicable if that is not installed."""
    try:
        return resolve_name(path)
    except ImportError as error:
        raise NotImplementedError(f"{path} is not installed") from error


def finite(outcomes=32, dimension=6, constraint=None, start=None):
    """Outcomes in groups of two or three, counted in exact proportion to their probabilities."""
    rng = np.random.default_rng(0)
    statistics = rng.normal(size=(outcomes, dimension))
    maximum = 1.5 * rng.normal(size=dimension) / np.sqrt(dimension)
    groups = np.arange(outcomes) % (3 * outcomes // 8)
    weights = np.exp(statistics @ maximum)
    counts = np.bincount(groups, 1000 * weights / weights.sum())
    family, missing = public("families.Finite")(statistics), public("missing.Grouped")(groups, counts)
    start = np.zeros(dimension) if start is None else start
    return Posed(public("Problem")(family, missing, constraint), start, maximum)


def of_family(name):
    if name == "finite":
        return finite()
    mean = np.array([1.0, 2.0, 4.0])
    covariance = 0.4 * np.eye(3) + 0.6
    if name == "gaussian":
        family, missing = public("families.Gaussian")(covariance), _hide([mean])
        start, maximum = np.zeros(3), np.linalg.solve(covariance, mean)
    elif name == "full-gaussian":
        spokes = np.linalg.cholesky(3 * covariance).T
        family, missing = public("families.FullGaussian")(3), _hide([*(mean + spokes), *(mean - spokes)])
        start, maximum = family.parameter(np.zeros(3), np.eye(3)), family.parameter(mean, covariance)
    elif name == "poisson":
        family, missing = public("families.Poisson")(3), _hide([mean])
        start, maximum = np.ones(3), np.log(mean)
    elif name == "gamma":
        family, missing = public("families.Gamma")([3.0] * 3), _hide([mean])
        start, maximum = -np.ones(3), -3 / mean
    else:
        times = np.random.default_rng(0).exponential(2, 200).clip(max=1.5)
        family, missing = public("families.Gamma")([1.0]), public("missing.Censored")(times, times == 1.5)
        start, maximum = -np.ones(1), np.array([-(times < 1.5).sum() / times.sum()])
    return Posed(public("Problem")(family, missing), start, maximum)


def _hide(rows):
    """Every row under every pattern, so that each pattern's margins agree with the complete rows'."""
    seen = [(1, 1, 1), (0, 1, 1), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
    return public("missing.Hidden")([np.where(pattern, row, np.nan) for pattern in seen for row in rows])


def constrained(kind):
    """The finite problem, in a set that holds the start and cuts off the unconstrained maximum."""
    return finite(constraint=_constraint(kind))


def _constraint(kind):
    make = public(f"constraints.{kind.title()}")
    rng = np.random.default_rng(1)
    if kind == "box":
        return make([-0.4] * 6, [0.4] * 6)
    if kind == "affine":
        return make(rng.normal(size=(2, 6)), np.zeros(2))
    if kind == "polytope":
        return make(rng.normal(size=(16, 6)), np.full(16, 0.5))
    if kind == "ball":
        return make(np.zeros(6), 0.6)
    if kind == "points":
        return make(np.vstack([np.zeros(6), rng.normal(scale=0.5, size=(199, 6))]))
    if kind == "union":
        return make([_constraint("box"), _constraint("ball"), _constraint("affine")])
    first, second, bend = rng.normal(scale=0.4, size=(3, 6))
    if kind == "curve":
        return make(lambda u: (u * first + u * u * bend, first + 2 * u * bend), -2, 2, bend=2 * abs(bend))

    def chart(u):
        jacobian = np.column_stack([first + u[1] * bend, second + u[0] * bend])
        return u[0] * first + u[1] * second + u[0] * u[1] * bend, jacobian

    return make(chart, [-2, -2], [2, 2])
