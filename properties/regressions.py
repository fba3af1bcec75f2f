"""Generated cases that once failed, each with its cause."""

from math import nan

import numpy as np

from emverify import constraints, families, missing
from emverify.instances import Case
from emverify.methods.problem import Problem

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
