"""EM on a curve, as a map of the curve's own parameter: the last section of docs/proofs.md."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from flint import arb, arb_mat, ctx

from emverify.proofs.balls import NotProved, column, inner
from emverify.proofs.model import Model, Moments
from emverify.proofs.taylor import Taylor, differentiable

MAX_CELLS = 4096  # that may hold the minimiser, at one level of bisection
MAX_BISECTIONS = 60
NEWTON_STEPS = 12  # each about doubles the digits, which are at most 2^11 bits


class Jet(NamedTuple):
    """The curve γ with two derivatives, and the family's moments there, over an interval."""

    point: arb_mat
    velocity: arb_mat
    acceleration: arb_mat
    complete: Moments

    def objective(self, statistic: arb_mat) -> tuple[arb, arb, arb]:
        """The M step's objective `h = ψ(γ) − t·γ`, with two derivatives."""
        value, mean, covariance = self.complete
        residual = mean - statistic
        curvature = inner(self.velocity, covariance * self.velocity) + inner(self.acceleration, residual)
        return value - inner(statistic, self.point), inner(self.velocity, residual), curvature


class CurveMap:
    """The map from u to the global minimiser of the M step from γ(u), for `lower ≤ u ≤ upper`."""

    def __init__(self, model: Model, path: Callable[[float], Any], lower: float, upper: float) -> None:
        self.model = model
        self.path = differentiable(path)
        self.ends = (lower, upper)
        self.cell = cache(lambda low, high: self.jet(arb(low).union(arb(high))))

    def jet(self, u: arb) -> Jet:
        # The derivative that the path returns is not trusted, or used.
        entries = [Taylor.of(entry) for entry in self.path(Taylor(u, arb(1), arb(0)))[0]]
        point = column(entry.value for entry in entries)
        derivatives = column(entry.first for entry in entries), column(entry.second for entry in entries)
        return Jet(point, *derivatives, self.model.complete.moments(point))

    def window(self, statistic: arb_mat) -> arb:
        """An interval on which h is strictly convex, and where its global minimiser is a critical point."""
        at_ends = [self.cell(end, end).objective(statistic)[0] for end in self.ends]
        cells, least = [self.ends], arb.pos_inf()
        for _ in range(MAX_BISECTIONS):
            kept = []
            for low, high in cells:
                value, slope, _ = self.cell(low, high).objective(statistic)
                if not (value > least or slope > 0 or slope < 0):
                    middle = (low + high) / 2
                    kept += [(low, middle), (middle, high)]
                    reached = self.cell(middle, middle).objective(statistic)[0].upper()
                    least = reached if reached < least else least
            if not 0 < len(cells := kept) <= MAX_CELLS:
                break
            hull = arb(cells[0][0]).union(arb(cells[-1][1]))
            if all(value > least for value in at_ends) and self.jet(hull).objective(statistic)[2] > 0:
                return hull
        raise NotProved("an M step was not shown to have a single solution, inside the curve's ends")

    def solve(self, whole: arb_mat, middle: arb_mat, drift: arb_mat, offset: arb) -> tuple[arb, arb]:
        """The minimisers for statistics in both `whole` and `middle + drift·offset`, and their slope."""
        image = self.window(whole)
        curvature = self.jet(image).objective(whole)[2]
        for _ in range(NEWTON_STEPS):
            curvature = curvature.intersection(self.jet(image).objective(whole)[2])
            centre = self.jet(image.mid())
            slope = centre.objective(middle)[1] - inner(centre.velocity, drift) * offset
            image = image.intersection(image.mid() - slope / curvature)
        return image, inner(self.jet(image).velocity, drift) / curvature

    def step(self, u: arb) -> tuple[arb, arb]:
        """Enclosures of the map and of its derivative, over the interval u."""
        jet, middle = self.jet(u), self.model.conditional(self.jet(u.mid()).point)
        expected = self.model.conditional(jet.point)
        return self.solve(expected.mean, middle.mean, expected.covariance * jet.velocity, u - u.mid())

    def fixed_point(self, u: arb, following: arb, slope: arb) -> arb:
        """The limit of the sequence through `u`, if an interval around it is mapped into itself."""
        reach = (2 * abs(following - u) + arb(2) ** (-ctx.prec // 2)) / (1 - slope)
        trap = u + arb(0, reach.abs_upper())
        image, slope = self.step(trap)
        if not (trap.contains(image) and abs(slope) < 1):
            raise NotProved("the step is not a contraction")
        for _ in range(NEWTON_STEPS):
            middle = trap.mid()
            trap = trap.intersection(middle + (self.step(middle)[0] - middle) / (1 - slope))
            slope = slope.intersection(self.step(trap)[1])
        return trap

    def limit(self, start: arb_mat, max_steps: int) -> tuple[arb_mat, arb, int] | None:
        """The limit, the rate and the number of steps enclosed. None if those were too few."""
        statistic = self.model.conditional(start).mean
        u = self.solve(statistic, statistic, 0 * statistic, arb(0))[0]
        for steps in range(1, max_steps + 1):
            following, slope = self.step(u)
            stalled = following.overlaps(u)
            if slope < 1 and (stalled or steps.bit_count() == 1):
                with suppress(NotProved):
                    fixed = self.fixed_point(u, following, slope)
                    return self.jet(fixed).point, self.step(fixed)[1], steps
            if stalled:
                raise NotProved("the steps became smaller than their error bounds, at no strict maximum")
            u = following
        return None
