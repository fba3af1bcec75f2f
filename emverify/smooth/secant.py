"""M steps on a large family, with a Hessian that is kept from one to the next and updated by secants."""

import math

import numpy as np

from emverify._core.kernels import secants
from emverify._core.kernels.newton import minimise
from emverify._core.kernels.quadratic import BALL
from emverify._core.numerics import CRITICALITY, SETTLED, Array, has_cholesky
from emverify.smooth.blocked import BlockedSums
from emverify.smooth.finite import FiniteSum, Taylor

MAX_PASSES = 30  # in one M step, which then has a minimum at infinity or one that rounding blurs
WRONG = 0.3  # the relative error of a predicted change of the gradient, past which the Hessian is of no use
DRIFT = 0.03  # in the Hessian's metric, from where it was formed: about its relative error
PASSES_PER_DIMENSION = 1  # between two Hessians: a few times what one costs


class SecantDescent:
    """Newton's method with BFGS updates. It gives NaN where that does not settle, or meets no convexity."""

    def __init__(self, function: FiniteSum, rows: Array, equalities: int, varies: bool = False) -> None:
        """`varies` says that `reweight` will be called."""
        self.function, self.region = function, (rows, equalities)
        self.sums = BlockedSums(function, always_imputes=varies or bool(function.conditional))
        self.information: Array | None = None
        """I_c where the Hessian was last formed. None until then, and after a failure."""
        self.passes = self.formed_after = self.last_pass = 0
        self.point = self.hessian = np.empty(0)

    def __call__(self, start: Array, tilt: Array) -> Array:
        x, self.last_pass = start.copy(), self.passes + MAX_PASSES
        self._taylor(x.copy())
        minimise(self._taylor, *self.region, self.last_step**2, tilt, x, tilt)
        if math.isnan(x[0]):
            self.information = None
            return x
        has_arrived = secants.is_negligible(self.hessian, start, self.point, x, self.last_step)
        return self.point.copy() if has_arrived and self._turn_of_normal(x, tilt) <= CRITICALITY / 2 else x

    def _turn_of_normal(self, x: Array, tilt: Array) -> float:
        """What a sphere's curvature adds to the residual, if the step from `point` to `x` is left out."""
        rows, equalities = self.region
        if equalities != BALL:
            return 0.0
        return float(np.linalg.norm(self.gradient - tilt) / rows[0, -1] * np.linalg.norm(x - self.point))

    def reweight(self, function: FiniteSum, x: Array) -> None:
        """From `x` on, minimise the same terms with other weights. What the secants have shown is kept."""
        self.last_pass = self.passes + MAX_PASSES
        self._taylor(x.copy())
        assert self.information is not None
        parts = self.information, self.missing_information
        old, new = self.function.hessian(*parts), function.hessian(*parts)
        # Their correction is of the old Hessian's size, and would swamp a much smaller one.
        scale = new.trace() / old.trace() if 0 < new.trace() < old.trace() else 1.0
        self._keep(new + scale * (self.hessian - old))
        self.function = function
        self.value, self.gradient = self.sums.value_and_gradient(function, x)

    def _taylor(self, x: Array) -> Taylor:
        if self.information is None or x.tobytes() != self.point.tobytes():
            value, gradient = self.sums.value_and_gradient(self.function, x)
            self.passes += 1
            if self.information is None or not self._updates_suffice(x, gradient):
                self._form_hessian(x)
            self.point, self.value, self.gradient = x, value, gradient
        if self.passes > self.last_pass:
            self.hessian[:] = np.nan
        return self.value, self.gradient, self.hessian

    def _updates_suffice(self, x: Array, gradient: Array) -> bool:
        """Update the Hessian. A new one is due once the run comes to rest away from the old one's point."""
        error, length, drift = secants.update(
            self.hessian, self.formed_at, self.point, x, self.gradient, gradient, self.last_step
        )
        has_paid = self.passes - self.formed_after > PASSES_PER_DIMENSION * len(x)
        return error < WRONG and not (has_paid and drift > DRIFT and length < DRIFT * drift)

    def _form_hessian(self, x: Array) -> None:
        self.information = self.sums.information(x)
        # An error in this Hessian costs passes, but does not move the minimiser.
        self.missing_information = self.sums.rough_missing_information(x) if self.sums.always_imputes else 0.0
        self.formed_at, self.formed_after = x, self.passes
        self._keep(self.function.hessian(self.information, self.missing_information))

    def _keep(self, hessian: Array) -> None:
        # With an inexact Hessian the last step bounds the error, and its square does not. Its length is in
        # the Hessian's metric, so the residual is at most that times the root of the largest eigenvalue.
        largest = max(1.0, np.abs(hessian).sum(axis=1).max())
        self.last_step = max(CRITICALITY / 2 / math.sqrt(largest), SETTLED)
        self.hessian = hessian if has_cholesky(hessian) else np.full_like(hessian, np.nan)
