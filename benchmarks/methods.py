"""Problems beyond exponential families: `Proximal` and `LogitProblem`."""

import numpy as np

from . import cases
from .loop import _ToTolerance

public = cases.public


class Proximal(_ToTolerance):
    """Logistic regression on 200 rows, by proximal steps."""

    params = ["quadratic", "bregman", "box"]
    param_names = ["regularizer or constraint"]
    steps = 5

    def setup(self, kind):
        rng = np.random.default_rng(0)
        x = rng.normal(size=(200, 6))
        y = rng.random(200) < 1 / (1 + np.exp(-x @ rng.normal(scale=0.5, size=6)))

        def loss(beta):
            logits = x @ beta
            p = 1 / (1 + np.exp(-logits))
            return np.logaddexp(0, logits).sum() - y @ logits, (p - y) @ x, (x.T * p * (1 - p)) @ x

        objective = public("smooth.Function")(loss, 6, convex=True)
        regularizer = constraint = None
        if kind == "bregman":
            regularizer = public("regularizers.Bregman")(public("families.Poisson")(6))
        elif kind == "box":
            constraint = public("constraints.Box")([-0.2] * 6, [0.2] * 6)
        self.prepare(cases.Posed(public("Proximal")(objective, regularizer, constraint), np.zeros(6)))


class Logits(_ToTolerance):
    """Logits that are a sine of a linear predictor, seen in groups."""

    params = ["32x3", "2048x8"]
    param_names = ["outcomes x dimension"]

    def setup(self, size):
        outcomes, dimension = map(int, size.split("x"))
        rng = np.random.default_rng(0)
        design = rng.normal(size=(outcomes, dimension))
        products = design[:, :, None] * design[:, None, :]

        def logits(theta):
            sine, cosine = np.sin(design @ theta), np.cos(design @ theta)
            return sine, cosine[:, None] * design, -sine[:, None, None] * products

        groups = np.arange(outcomes) % (3 * outcomes // 8)
        counts = np.bincount(groups, 100 * np.exp(logits(np.full(dimension, 0.2))[0]))
        problem = public("LogitProblem")(logits, dimension, public("missing.Grouped")(groups, counts))
        self.steps = 10 if outcomes == 32 else 2
        self.prepare(cases.Posed(problem, np.zeros(dimension)))
