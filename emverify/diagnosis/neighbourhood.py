"""One point under examination, and the proof that it is no maximum: a run from nearby that ends higher."""

import math

from emverify._core.numerics import Array
from emverify._probing.limit import run_to_limit
from emverify._probing.noise import noise_level, rounding_noise, significant
from emverify._probing.target import Target
from emverify._solver.guarded import call_or_none
from emverify._solver.loop import Run
from emverify.diagnosis.result import GAIN
from emverify.diagnosis.targets import capabilities

TOL = 1e-9  # of a run, as in `solve`
MAX_NOISE = 1e-3  # nats. What measures as more is a spike or a kink
PROOF_STEPS = 30  # accelerated steps in which a way up has to show


class Neighbourhood:
    """`level` is the log-likelihood at `x`, `step` is where EM goes, and a better point must exceed `bar`."""

    def __init__(self, target: Target, x: Array) -> None:
        self.target = target
        self.x = x
        self.offers = capabilities(target)
        self.level, self.step, _ = target.evaluate(x)
        measured = noise_level(target, x) if target.black_box else math.inf
        self.noise = min(measured, MAX_NOISE) if math.isfinite(measured) else rounding_noise(self.level)
        self.bar = self.level + significant(GAIN, self.noise)

    def feasible(self, x: Array) -> Array:
        """`x` within the constraint set, or raised to the variance floor."""
        project, target = self.offers.project, self.target
        return x if project is None else target.vector(project(target.params(x)))

    def better_run(self, start: Array) -> Run | None:
        """A short run from `start`, if it ends clearly above the point.

        It ends where the method itself has gone, so it is a proof under any constraint.
        """
        run = call_or_none(
            lambda: run_to_limit(self.target, self.feasible(start), max_steps=PROOF_STEPS, tol=TOL)
        )
        return run if run and run.iterations and run.loglik > self.bar else None
