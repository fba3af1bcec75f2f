"""What extrapolation relies on in a model, in a problem with a constraint set, and in a black box."""

import math
from collections import deque
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from emverify._core.errors import InputError
from emverify._core.numerics import Array
from emverify._params import Layout
from emverify._params.inference import infer_pieces
from emverify._solver.acceleration.safeguard import Accelerated, Extrapolate
from emverify._solver.acceleration.search import Evaluator, Extrapolation, Iterate, Safeguard
from emverify._solver.acceleration.sqrt_chart import SqrtChart
from emverify._solver.capabilities import Capabilities, Solvable, capabilities_of
from emverify._solver.guarded import call_or_none
from emverify._solver.loop import OVERFLOWING, Method, Run

if TYPE_CHECKING:
    from emverify.constraints import Constraint

MAX_HIDDEN = 4  # extrapolations of a black box between two outputs of its step, each of which costs a pass
MAX_OUTPUTS = 8  # kept as evidence of its kinds; a guess is contradicted only a few times
# Steps of equal length extrapolate to any distance, and may so cross a maximum to a plateau beyond it, from
# which rounding allows no return. So an extrapolation is no longer than θ itself, or than this many EM steps.
MAX_EM_STEPS = 30
EDGE_REACH = 100  # extrapolations: the domain's edge is this near if they were aiming at it


def accelerated(problem: Solvable, method: Method, tol: float) -> Method:
    """`method`, which `problem` began, with extrapolation."""
    declared = capabilities_of(problem)
    if declared.acceleration_needs:
        cause = f"does not apply to this {type(problem).__name__}: it needs {declared.acceleration_needs}"
        raise InputError(cause, "accelerate")
    if declared.is_black_box:
        evaluator = Evaluator(method, None)
        return Accelerated(
            evaluator, tol, lambda here: _BlackBoxSearch(evaluator, declared, here).extrapolate
        )
    evaluator = Evaluator(method, declared.count or 1.0)
    if declared.constraint is not None:
        sizes = None if declared.observation is None else 1 / declared.observation.family.scales
        return _Constrained(evaluator, tol, declared.constraint, sizes)
    return Accelerated(evaluator, tol, partial(_for_model, evaluator, declared))


def _for_model(evaluator: Evaluator, model: Capabilities, here: Iterate) -> Extrapolate:
    layout = Layout(here.params, model.kinds, name=None)
    fixed = layout.mask(names=model.fixed)
    pieces = infer_pieces(layout, layout.flatten(here.params)[None])
    chart = SqrtChart(layout, [piece for piece in pieces if not fixed[piece.entries.flat[0]]])
    floored = model.project or (lambda params: params)
    return Safeguard(evaluator, chart, model.score, lambda params, _: floored(params)).extrapolate


class _Constrained(Accelerated):
    """The score is left unused: it gains nothing on free problems, and misleads on constrained ones."""

    def __init__(
        self, evaluator: Evaluator, tol: float, constraint: "Constraint", sizes: Array | None
    ) -> None:
        super().__init__(evaluator, tol, partial(_for_vector, evaluator, constraint, sizes))
        self.constraint = constraint

    def conclude(self, run: Run, /) -> Run:
        """Near the domain's edge EM's step rounds to nothing, while extrapolations still aim at the edge."""
        run = super().conclude(run)
        if run.status != "converged" or run.remaining <= math.sqrt(run.tol) or not self.long_prediction:
            return run
        origin, predicted, _ = self.long_prediction
        run = replace(run, passes=run.passes + 1)
        with np.errstate(all="ignore"):
            beyond = self.constraint.project(run.params + EDGE_REACH * (predicted - origin.params))
            if math.isfinite(self.evaluator.loglik(beyond)):
                return run
        return replace(run, status="boundary", remaining=math.inf)


def _for_vector(
    evaluator: Evaluator, constraint: "Constraint", sizes: Array | None, here: Iterate
) -> Extrapolate:
    chart = SqrtChart(Layout(here.params, "real", name=None))
    return Safeguard(evaluator, chart, project=partial(_project, constraint), sizes=sizes).extrapolate


def _project(constraint: "Constraint", params: Array, here: Iterate) -> Array | None:
    if not math.hypot(*params) < OVERFLOWING:
        return None
    length = math.dist(params, here.params)
    reach = max(math.hypot(*here.params), MAX_EM_STEPS * math.dist(here.target, here.params))
    if length > reach:
        params = here.params + reach / length * (params - here.params)
    point = call_or_none(constraint.starting_point if constraint.convex else constraint.project, params)
    # An extrapolation that is projected back to where it began would pass for convergence.
    if point is None or 2 * math.dist(point, here.params) <= math.dist(here.target, here.params):
        return None
    return point


class _BlackBoxSearch:
    """A black box may keep to a set that it does not declare, outside which `loglik` can be higher.

    So extrapolations stay hidden, and a few of them count only through the output of `step` at their end.
    """

    def __init__(self, evaluator: Evaluator, box: Capabilities, here: Iterate) -> None:
        self.evaluator = evaluator
        self.layout = Layout(here.params, box.kinds, name=None)
        self.outputs = deque([self.layout.flatten(here.params)], MAX_OUTPUTS)
        """The outputs of `step` from which the undeclared kinds are inferred."""
        self.search = self._search_with(here)

    def _search_with(self, here: Iterate) -> Safeguard:
        self.outputs.append(self.layout.flatten(here.target))
        pieces = infer_pieces(self.layout, np.array(self.outputs), varying=not self.layout.guessed)
        return Safeguard(self.evaluator, SqrtChart(self.layout, pieces))

    def extrapolate(self, here: Iterate) -> Extrapolation | None:
        evaluator = self.evaluator
        if self.layout.guessed and not self.search.chart.covers(here.target):
            self.search = self._search_with(here)
        last, latest = here, None
        for _ in range(MAX_HIDDEN):
            if (found := self.search.extrapolate(last)) is None:
                break
            if (target := call_or_none(evaluator.method.advance, found.params, None)) is None:
                break
            last, latest = Iterate(found.params, evaluator.loglik(found.params), None, target), found
        if latest is None:
            return None
        if evaluator.loglik(last.target) >= here.loglik - evaluator.noise(here.loglik):
            return latest._replace(params=last.target)
        self.search.extrapolator.restart()
        return None
