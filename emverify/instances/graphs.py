"""Examples 6 and 7 in one variable: the Gaussian toy on the graph of a function h."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from emverify.constraints import Curve
from emverify.instances.case import Instance
from emverify.instances.toys import toy


def on_graph(height: Callable[[float], Any], x: float, reach: float, bend: float | None) -> Instance:
    """The problem on the graph over [−reach, reach], and the start over `x`.

    `height` gives h and h'. `bend` bounds |h''| there, which lets each M step be proved global.
    """

    def path(u: float) -> Any:
        h, slope = height(u)
        return (u, h), (1, slope)

    graph = Curve(path, -reach, reach, None if bend is None else (0, bend))
    return Instance(toy(graph), np.array(path(x)[0], float))


def _quadratic(coefficients: Any, x: float) -> tuple[float, float]:
    constant, linear, square = coefficients
    return constant + x * (linear + x * square), linear + 2 * square * x


@dataclass(frozen=True)
class SquareGraph:
    """`h = P² + lift`, where the quadratic P has these coefficients from the constant up, and a start `x`."""

    coefficients: tuple[float, float, float]
    lift: float
    x: float

    def height(self, x: float) -> tuple[float, float]:
        value, slope = _quadratic(self.coefficients, x)
        return value**2 + self.lift, 2 * value * slope

    def posed(self) -> Instance:
        """The range holds the first projection, which is no farther off than the graph's point over `x`."""
        reach = abs(self.x) + self.height(self.x)[0] + 1
        largest, steepest = _quadratic(np.abs(self.coefficients), reach)
        bend = 2 * steepest**2 + 4 * abs(self.coefficients[2]) * largest
        return on_graph(self.height, self.x, reach, bend)


@dataclass(frozen=True)
class QuarticObjective:
    """`F = P² + L²` for a quadratic P and a line L, a constant step size λ, and a start `x`."""

    coefficients: tuple[float, float, float]
    line: tuple[float, float]
    step_size: float
    x: float

    def expand(self, x: Any) -> tuple[float, float, float]:
        """F, F' and F'' at a point with one coordinate."""
        (value, slope), line = _quadratic(self.coefficients, x[0]), self.line[0] + self.line[1] * x[0]
        curvature = slope**2 + 2 * self.coefficients[2] * value + self.line[1] ** 2
        return value**2 + line**2, 2 * (value * slope + line * self.line[1]), 2 * curvature

    def height(self, x: float) -> tuple[float, float]:
        """`h = √(2λ(F + 1))`. Any lower bound on F will do, and −1 leaves h without a corner."""
        value, slope, _ = self.expand([x])
        h = math.sqrt(2 * self.step_size * (value + 1))
        return h, self.step_size * slope / h

    def posed(self, steps: int) -> Instance:
        """The range holds `steps` steps, since their squares sum to at most 2λF(x)."""
        reach = abs(self.x) + math.sqrt(2 * self.step_size * self.expand([self.x])[0] * steps) + 1
        # The length v of (P, L, 1) has |v''| ≤ |P''| + (P'² + L'²)/v, and P'² is the discriminant + 2P''P.
        constant, linear, square = self.coefficients
        turning = 6 * abs(square) + abs(linear**2 - 4 * constant * square) + self.line[1] ** 2
        return on_graph(self.height, self.x, reach, math.sqrt(2 * self.step_size) * turning)
