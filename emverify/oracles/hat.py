"""The Mexican hat as a formula, and its gradient flow. Importing this loads sympy."""

from functools import cache
from typing import Any

import numpy as np
import sympy
from scipy.integrate import solve_ivp

R, ANGLE = sympy.symbols("r omega", positive=True)
U = 1 / (1 - R**2)
HEIGHT = sympy.exp(-U) * (1 - 4 * R**4 / (4 * R**4 + (1 - R**2) ** 4) * sympy.sin(ANGLE - U))


@cache
def polar() -> Any:
    """The function from r and ω to h and the rates at which they change along its gradient."""
    return sympy.lambdify((R, ANGLE), (HEIGHT, HEIGHT.diff(R), HEIGHT.diff(ANGLE) / R**2), cse=True)


def flow(radius: float, angle: float, duration: float) -> Any:
    """Where x' = −h∇h leads in this time, as (r, ω). An EM step is its backward Euler step of length 1."""

    def velocity(_: float, place: Any) -> Any:
        h, *rates = polar()(*place)
        return -h * np.array(rates)

    return solve_ivp(velocity, (0, duration), [radius, angle], method="LSODA", rtol=1e-10, atol=1e-12).y[
        :, -1
    ]
