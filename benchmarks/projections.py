"""The e and m projections, and Amari's em algorithm."""

import time

import numpy as np

from . import cases

timer = time.process_time


class Geometry:
    """Two observed entries of T and two hidden ones, on a grid of 64 outcomes."""

    params = ["affine", "ball"]
    param_names = ["model"]

    def setup(self, model):
        geometry, self.solve = cases.public("Geometry"), cases.public("solve")
        rng = np.random.default_rng(0)
        groups = np.arange(64) % 8
        seen = rng.normal(size=(8, 2))
        # Inside the range of means, or the data set is empty; off its centre, or the start is in that set.
        seen[0] = np.average(seen[1:], axis=0, weights=[8, 1, 1, 1, 1, 1, 1])
        family = cases.public("families.Finite")(np.hstack([seen[groups], rng.normal(size=(64, 2))]))
        missing = cases.public("missing.Grouped")(groups, np.eye(8)[0])
        if model == "affine":
            constraint = cases.public("constraints.Affine")(rng.normal(size=(3, 4)), np.zeros(3))
        else:
            constraint = cases.public("constraints.Ball")(np.zeros(4), 0.2)
        self.geometry = geometry(cases.public("Problem")(family, missing, constraint))
        self.start = np.zeros(4)
        self.point = self.geometry.right_projection(self.start)
        self.solve(self.geometry.em, self.start, max_iter=1)

    def time_e_projections(self, model):
        for _ in range(20):
            self.geometry.right_projection(self.start)

    def time_m_projections(self, model):
        for _ in range(20):
            self.geometry.left_projection(self.point, self.start)

    def time_em_steps(self, model):
        self.solve(self.geometry.em, self.start, max_iter=20, tol=0)

    def track_em_iterations(self, model):
        return self.solve(self.geometry.em, self.start).iterations

    track_em_iterations.unit = "iterations"
