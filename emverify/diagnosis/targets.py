"""Users' problems and points as targets of the engine, checked as they come in."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from emverify._core.errors import InputError
from emverify._core.numerics import Array
from emverify._params import Layout
from emverify._params.declarations import Fixed, fixed_blocks
from emverify._params.domain import Domain
from emverify._probing.calls import CallError
from emverify._probing.code import CodeTarget, make_target
from emverify._probing.failures import numerical_cause
from emverify._probing.target import SolvableTarget, Target
from emverify._solver.capabilities import Capabilities, Solvable, capabilities_of

BLACK_BOX = Capabilities(is_black_box=True)


class SymbolTarget(SolvableTarget):
    """A `Detection`, with complex symbols as two real blocks."""

    def __init__(self, problem: Solvable, params: Any, options: Mapping[str, Any] | None = None) -> None:
        self.problem = problem
        self.options = {}
        self.capabilities = capabilities_of(problem)
        self.method, symbols = problem.begin(params)
        self.layout = Layout(self._blocks(symbols), "real", name=None)
        self.start = self.vector(symbols)
        self.domain = Domain(self.layout, self.start, self.layout.mask())

    @staticmethod
    def _blocks(symbols: Any) -> dict[str, Array]:
        if np.iscomplexobj(symbols):
            return {"real": symbols.real, "imaginary": symbols.imag}
        return {"symbols": symbols}

    def params(self, x: Array) -> Any:
        named = self.layout.split(x)
        return named["symbols"] if "symbols" in named else named["real"] + 1j * named["imaginary"]

    def vector(self, params: Any) -> Array:
        return self.layout.flatten(self._blocks(params))


def target_for(
    problem: Solvable, params: Any, *, fixed: Fixed = (), options: Mapping[str, Any] | None = None
) -> Target:
    offers, options = capabilities_of(problem), options or {}
    if fixed_blocks(fixed) and not offers.is_black_box:
        raise InputError("is for a black box: a model has its own, and a Problem has its constraint", "fixed")
    for name in options.keys() - offers.step_options:
        raise InputError(f"does not apply to a {type(problem).__name__}", name)
    if not (offers.is_black_box or isinstance(params, Mapping)):
        from emverify.channel import Detection  # a black box must not load the compiler

        if isinstance(problem, Detection):
            return SymbolTarget(problem, params)
    return make_target(problem, params, fixed=fixed, options=options)


def restarted(target: Target, x: Array) -> Target:
    """The same problem from `x`. Probing it leaves the run's own schedule and tie rule as they were."""
    if not isinstance(target, SolvableTarget):
        return target
    fresh = type(target)(target.problem, target.params(x), target.options)
    fresh.domain.fixed = target.domain.fixed
    return fresh


def capabilities(target: Target) -> Capabilities:
    return target.capabilities if isinstance(target, SolvableTarget) else BLACK_BOX


def passes(target: Target) -> int:
    """A black box's `loglik` and `step` at one point are one pass."""
    return target.calls - target.steps if isinstance(target, CodeTarget) else target.calls


def shown(target: Target, x: Array) -> Any:
    """A copy of `x` in the form in which users gave it."""
    return target.params(x) if target.black_box else target.layout.unflatten(x.copy())


def hold_zeros(target: Target, x: Array) -> None:
    """Take the probabilities and rates that are exactly zero at `x` as part of the model."""
    domain = target.domain
    domain.fixed = domain.fixed | ((x == 0) & (domain.probabilities | domain.scales))


def checked_loglik(target: Target) -> float:
    """The log-likelihood at the start, where it has to be finite."""
    value = target.strict_loglik(target.start)
    if math.isfinite(value):
        return value
    cause = numerical_cause(target, target.start) if target.black_box else None
    why = f"{cause.description}. {cause.advice}" if cause else "it is outside the model's domain"
    raise InputError(f"has no finite log-likelihood: {why}", "start")


@contextmanager
def at_users_point(argument: str) -> Iterator[None]:
    """Here an error in users' code is theirs to see, and errors about the start call it `argument`."""
    failure: BaseException
    try:
        with np.errstate(all="ignore"):
            yield
    except CallError as error:
        failure = error.error or ValueError(error.headline)
    except InputError as error:
        if error.argument and error.argument.partition("[")[0] == "start":
            error.argument = argument + error.argument.removeprefix("start")
        raise
    else:
        return
    raise failure
