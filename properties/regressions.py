"""Generated cases that once failed, each with its cause."""

from math import nan

import numpy as np

from emverify import constraints, families, missing
from emverify.instances import Case
from emverify.instances.polynomial import PolynomialLogits
from emverify.methods.logits import LogitProblem
from emverify.methods.problem import Problem
from emverify.strategies.logits import LogitCase

# The check went on from the limit with the first step size, not the last, and a longer step left the point.
LONG_FIRST_STEP = Case(
    Problem(
        families.Gaussian(np.array([[1, 0.25, 0], [0.25, 1.0625, -0.5], [0, -0.5, 1.25]])),
        missing.Hidden(np.array([[nan, nan, nan], [0.25, 0.0625, -1.25]])),
        constraints.Points(np.array([[-2, 0, -2], [1, 0, -5], [4, 0, -5]]) / 16),
    ),
    start=np.array([-0.125, 0, -0.125]),
    options={"step_sizes": [2.0, 1.0]},
)

# Negative curvature across two active bounds leaked into the free direction, and an M step ran out of steps.
CONCAVE_ACROSS_BOUNDS = LogitCase(
    problem=LogitProblem(
        logits=PolynomialLogits(
            coefficients=np.array(
                [
                    [[0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0]],
                    [[0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0]],
                    [
                        [0.25, 0.0, -0.125, 0.03125],
                        [-0.25, 1.0, 0.0, 0.015625],
                        [0.0, 0.0, 0.0, 0.0],
                        [0.25, 0.0, 0.0, 0.0],
                    ],
                    [
                        [0.0, 0.0, 0.0, 0.0],
                        [-0.25, 0.0, -0.125, -0.03125],
                        [0.125, 1.0, 0.0, 0.0],
                        [0.0, 0.0, 0.0, 0.0],
                    ],
                    [
                        [0.25, 0.5, 0.0625, 0.0],
                        [0.0, 0.0, 0.0625, 0.0],
                        [0.0, 0.25, 0.0, 0.0],
                        [0.125, 0.0, 0.0625, -0.03125],
                    ],
                    [
                        [0.0, 0.125, 0.0, 0.015625],
                        [0.125, 0.75, 0.0, 0.0],
                        [0.0, 0.0, 0.0, 0.0],
                        [0.0, -0.125, 0.125, 0.03125],
                    ],
                    [
                        [0.0, 0.125, 0.0, -0.03125],
                        [-0.125, 0.25, -0.125, 0.0],
                        [0.0, 0.5, 0.0, 0.0],
                        [0.25, -0.25, 0.0, 0.0],
                    ],
                    [
                        [0.0, -0.75, -0.125, 0.03125],
                        [0.0, -0.25, -0.125, 0.0],
                        [-0.125, 0.125, 0.0, 0.0],
                        [0.125, 0.0, -0.125, 0.0],
                    ],
                    [
                        [0.125, 0.25, 0.0625, -0.015625],
                        [0.0, -0.375, 0.0, 0.0],
                        [0.0, 0.0, 0.0, 0.0],
                        [-0.25, 0.0, 0.125, 0.015625],
                    ],
                    [
                        [0.0, 0.125, 0.125, 0.0],
                        [-0.125, -0.125, -0.125, 0.015625],
                        [0.0, -0.5, 0.0, -0.015625],
                        [0.25, 0.0, 0.0, -0.03125],
                    ],
                ]
            ),
            directions=np.array([[1.0, -1.0, 1.0], [0.0, 1.0, 1.0], [0.0, 0.0, 1.0], [0.5, -0.5, 1.0]]),
        ),
        dimension=3,
        missing=missing.Grouped(
            groups=np.array([0, 0, 0, 0, 1, 2, 3, 4, 5, 6]),
            counts=np.array([2.0, 0.0, 1.0, 3.0, 1.0, 2.0, 3.0]),
        ),
        constraint=constraints.Box(
            lower=np.array([-0.75, -0.25, -0.125]), upper=np.array([0.25, 0.75, 0.875])
        ),
    ),
    start=np.array([0.0, 0.25, 0.125]),
    accurate=np.array([[1.0, -1.0, 1.0], [0.0, 1.0, 1.0], [0.0, 0.0, 1.0]]),
)
