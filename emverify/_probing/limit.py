"""Iterating a target's step towards its limit, with plain steps or accelerated ones."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from emverify._core.numerics import Array
from emverify._params import violation
from emverify._probing.calls import CallError
from emverify._probing.noise import rounding_noise, significant
from emverify._probing.target import SolvableTarget, Target
from emverify._solver.acceleration.setup import accelerated
from emverify._solver.loop import Method, Run, drive
from emverify._solver.methods.blackbox import BlackBox


def run_to_limit(
    target: Target,
    x: Array,
    *,
    max_steps: int,
    tol: float,
    accelerate: bool = True,
    safeguard: bool = True,
    keep_path: bool = False,
) -> Run:
    """Iterate from `x` until the limit is within `tol`. The run's `params` and `path` are flat vectors.

    A failure of the code ends the run as "nonfinite", and a failure at `x` itself raises ValueError. With
    `safeguard=False` a black box's log-likelihood is never called, so extrapolations that lower it are
    accepted, and the fixed point of a faulty step is found too.
    """
    flat: Callable[[Any], Array]
    if isinstance(target, SolvableTarget):
        method, start, flat = target.method, target.params(x), target.vector
        if accelerate and target.capabilities.acceleration_needs is None:
            method = accelerated(target.problem, method, tol)
    elif accelerate:
        pieces = _Pieces(target, x, safeguard)
        box = BlackBox(pieces.step, pieces.loglik, None, pieces.kinds)
        method, start = box.begin(pieces.start)
        method, flat = _WhileGaining(accelerated(box, method, tol), tol), pieces.flat
    else:
        method, start, flat = _WhileGaining(_PlainSteps(target, x), tol), x, np.asarray
    with np.errstate(all="ignore"):
        run = drive(method, start, max_iter=max_steps, tol=tol, keep_path=keep_path)
    if isinstance(target, SolvableTarget):  # its method does not go through the target
        target.calls += run.passes
    return replace(run, params=flat(run.params), path=run.path and [flat(point) for point in run.path])


class _PlainSteps:
    """The target's own step, as a method for the loop. It spares each call the cost of `guarded`."""

    def __init__(self, target: Target, x: Array) -> None:
        self.target, self.magnitudes = target, target.domain.magnitudes(x)

    def evaluate(self, x: Array, /) -> tuple[float, None]:
        try:
            return self.target.strict_loglik(x) if np.isfinite(x).all() else math.nan, None
        except CallError:
            return math.nan, None

    def advance(self, x: Array, evaluation: None, /) -> Array:
        try:
            return self.target.strict_step(x)
        except CallError:
            return np.full(len(x), np.nan)

    def distance(self, old: Array, new: Array, /) -> float:
        return float((np.abs(new - old) / np.maximum(np.abs(new), self.magnitudes)).max())

    def conclude(self, run: Run, /) -> Run:
        return run


class _Pieces:
    """A black box on blocks of one kind each, which is the form that acceleration takes."""

    def __init__(self, target: Target, x: Array, safeguard: bool) -> None:
        self.target = target
        self.x = x
        self.safeguard = safeguard
        self.domain = domain = target.domain
        self.start = domain.inner.unflatten(domain.restore(x)[domain.order])
        # An inferred sign is left for acceleration to infer again, and to give up when the step breaks it.
        self.kinds = {
            name: piece.kind
            for name, piece in zip(self.start, domain.pieces, strict=True)
            if (piece.kind in ("simplex", "spd") or not piece.guessed)
            and not violation(piece.kind, self.start[name], zeros=True)
        }

    def flat(self, params: Any) -> Array:
        domain = self.domain
        return domain.projected(np.where(domain.fixed, self.x, domain.outer(domain.inner.flatten(params))))

    def step(self, params: Any, _: None) -> Any:
        domain = self.domain
        return domain.inner.unflatten(domain.inside(self.target.step(self.flat(params)))[domain.order])

    def loglik(self, params: Any, _: None) -> float:
        return self.target.value(self.flat(params)) if self.safeguard else 0.0


class _WhileGaining:
    """Keeps a run going for as long as its log-likelihood rises.

    A black box's steps are measured against the size of its entries. Far from the origin such a step can be
    tiny and still cover many standard errors, which the gain shows.
    """

    def __init__(self, method: Method, tol: float) -> None:
        self.method, self.tol = method, tol
        self.advance, self.conclude = method.advance, method.conclude
        self.before = self.now = 0.0

    def evaluate(self, params: Any, /) -> tuple[float, Any]:
        found = self.method.evaluate(params)
        self.before, self.now = self.now, found[0]
        return found

    def distance(self, old: Any, new: Any, /) -> float:
        distance = self.method.distance(old, new)
        gain = (self.now - self.before) / significant(0, rounding_noise(self.now))
        return max(distance, self.tol * gain) if gain > 1 else distance
