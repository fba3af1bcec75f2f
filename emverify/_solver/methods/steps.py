"""The ways to take a `Problem`'s steps. They give the same iterates, and the special ones give them sooner.

With t the E step's statistic, the subproblem `f + K_y/λ` is `ψ + (1/λ − 1)·ψ_y − θ·t/λ`.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

from emverify._core.numerics import Array
from emverify._solver.loop import Run
from emverify._solver.methods.scheme import LONG_STEP, Scheme
from emverify.missing import Observation
from emverify.smooth.finite import FiniteSum
from emverify.smooth.minimise import Region, descent

Distance = Callable[[Array, Array], float]


class Steps:
    """A `Method`, but for the status of a finished run."""

    evaluate: Callable[[Array], tuple[float, Array]]
    advance: Callable[[Array, Array], Array]
    distance: Distance

    def record(self, run: Run) -> Run:
        return run


class GeneralSteps(Steps):
    """Any set, any sizes, exact or not."""

    def __init__(self, observation: Observation, scheme: Scheme, distance: Distance) -> None:
        self.scheme, self.evaluate = scheme, observation.expect
        self.advance = lambda theta, statistic: scheme.advance(theta, (observation.conditional, statistic))
        self.distance = lambda old, new: scheme.measure(distance(old, new))

    def record(self, run: Run) -> Run:
        return self.scheme.record(run)


class PlainSteps(Steps):
    """EM itself on a convex set, where ψ_y has cancelled."""

    def __init__(self, observation: Observation, region: Region, distance: Distance) -> None:
        self.evaluate, self.distance = observation.expect, distance
        self.advance = descent(observation.family, region)


class ClosedFormSteps(Steps):
    """EM itself for Poisson or gamma variables on a box: one call evaluates a point and finds the next."""

    def __init__(self, step: Callable[[Array], float], count: float, distance: Distance) -> None:
        self.evaluate, self.advance, self.distance = _evaluating(step, count), _already_found, distance

    @classmethod
    def of(cls, observation: Observation, region: Region, distance: Distance) -> "ClosedFormSteps | None":
        complete, conditional = observation.family.elementary, observation.conditional.elementary
        if complete is None or conditional is None or not complete.is_separable or len(conditional.quadratic):
            return None
        if (bounds := region.bounds()) is None:
            return None
        from emverify.smooth.elementary_kernels import step

        terms = complete.table, complete.constant, conditional.table, conditional.constant
        return cls(partial(step, *terms, *bounds), observation.count, distance)


class CompiledSteps(Steps):
    """Equal steps for a small finite family on a convex set: one call evaluates a point and finds the next.

    The general scheme takes any step that fails.
    """

    def __init__(
        self,
        observation: Observation,
        function: FiniteSum,
        region: Region,
        scheme: Callable[[], Scheme],
        distance: Distance,
    ) -> None:
        from emverify._core.kernels import small

        self.observation, self.function, self.make_scheme = observation, function, scheme
        self.evaluate = _evaluating(partial(small.step, *function, *region), observation.count)
        self.distance = distance
        self.advance = _already_found if function.is_convex else self.or_general_step

    @cached_property
    def scheme(self) -> Scheme:
        return self.make_scheme()

    def or_general_step(self, theta: Array, following: Array) -> Array:
        if not math.isnan(following[0]):
            return following
        return self.scheme.advance(theta, (self.observation.conditional, self.observation.expect(theta)[1]))

    def record(self, run: Run) -> Run:
        is_long = self.function.conditional < 0  # the subproblem is then not known to be convex
        return replace(run, global_steps=False) if is_long and run.iterations else run


def _evaluating(step: Callable[[Array], float], count: float) -> Callable[[Array], tuple[float, Array]]:
    """`step` gives the log-likelihood per observation at its argument, and moves that to the next iterate."""

    def evaluate(theta: Array) -> tuple[float, Array]:
        following = theta.copy()
        return count * step(following), following

    return evaluate


def _already_found(theta: Array, following: Array) -> Array:
    return following


class SecantSteps(Steps):
    """For a large finite family on a convex set. The E step and the stopping rule use what the M step left.

    `subproblem` gives the function of step k. The general scheme takes a step that is long, or that fails.
    """

    def __init__(
        self,
        observation: Observation,
        subproblem: Callable[[int], FiniteSum],
        region: Region,
        scheme: Scheme,
        distance: Distance,
        units: Array,
    ) -> None:
        from emverify._core.kernels.distances import step_length
        from emverify.smooth.secant import SecantDescent

        self.varies = any(schedule.listed != 1 for _, schedule in scheme.terms)
        self.descent = secant = SecantDescent(subproblem(0), *region, self.varies)
        self.observation, self.subproblem, self.scheme = observation, subproblem, scheme
        self.advance, self.evaluate = self._advance, self._evaluate

        def kept_distance(old: Array, new: Array) -> float:
            if secant.information is None:
                return scheme.measure(distance(old, new))
            return scheme.measure(step_length(secant.information, units, old, new))

        self.distance = kept_distance

    def _evaluate(self, theta: Array) -> tuple[float, Array]:
        loglik, statistic = self.descent.sums.expect(theta)
        return self.observation.count * loglik, statistic

    def _advance(self, theta: Array, statistic: Array) -> Array:
        function = self.subproblem(self.scheme.k) if self.varies else self.descent.function
        if LONG_STEP * (function.complete + function.conditional) >= 1:
            if self.varies:
                self.descent.reweight(function, theta)
            tilt = (function.complete + function.conditional) * statistic
            if len(function.quadratic):
                tilt += function.quadratic @ theta
            following = self.descent(theta, tilt)
            if not math.isnan(following[0]):
                self.scheme.k += 1
                self.scheme.global_steps &= function.conditional >= 0  # or it is not known to be convex
                return following
        return self.scheme.advance(theta, (self.observation.conditional, statistic))

    def record(self, run: Run) -> Run:
        return self.scheme.record(run)
