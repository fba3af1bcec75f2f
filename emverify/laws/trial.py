"""The code under test on one case, with all that the laws have learnt of it so far."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from emverify._core.numerics import EPS, Array
from emverify._core.validation import check_size
from emverify._params.kinds import Mask
from emverify._params.local_charts import ScaledChart
from emverify._params.tree import ParamTree
from emverify._probing.code import CodeTarget
from emverify._probing.derivatives import Function, LocalModel, NotDifferentiable
from emverify._probing.noise import significant
from emverify.laws.declaration import Case, Declaration, Params
from emverify.laws.findings import Finding, Undecided, Violation

MAX_PARAMETERS = 50_000  # the calls grow with the parameters, and so does the cost of each
MAX_BLOCKS = 1000
MIN_GAIN = 5e-8  # nats: half of the least gain that the check promises to find, as a search may get only part
UNMOVED = 1e-7  # relative change that a round trip through another parametrisation, or a guard, may cause
LAST_DIGITS = 8  # units in the last place by which a value may change when it is only copied or rescaled


@dataclass
class Iterates:
    """Plain steps from one point, which `origin` names in words. The first `grace` steps may fall."""

    points: list[Array]
    values: list[float]
    origin: str
    grace: int = 0

    def steps_between(self, first: int, last: int) -> str:
        """The steps that lead from iterate `first` to iterate `last`, in words."""
        steps = f"step {last}" if last == first + 1 else f"steps {first + 1} to {last}"
        return f"{steps} from {self.origin}"


class Trial(CodeTarget):
    """`laws` names those that are being checked, and `watchers` are called after each plain step."""

    def __init__(
        self,
        declaration: Declaration,
        case: Case,
        rng: np.random.Generator,
        laws: Collection[str] = (),
        watchers: Sequence[Callable[["Trial", Iterates], None]] = (),
    ) -> None:
        self.given_start, data = case
        parameter_count(self.given_start)
        super().__init__(
            declaration.step,
            declaration.loglik,
            self.given_start,
            data,
            kinds=declaration.kinds,
            log_prior=declaration.log_prior,
            fixed=declaration.fixed,
            floors=declaration.floors,
        )
        if callable(declaration.project):
            self.constrain(declaration.project)
        self.declaration = declaration
        self.rng = rng
        self.laws = laws
        self.watchers = watchers
        self.notes: list[str] = []
        self.run = Iterates([self.start], [], "the start")
        self.path = [self.start]
        """The iterates of `run`, and then each point at which following it to its limit has ended."""
        self.converged = False
        """Whether the last point of `path` is a fixed point."""
        self.model_at_limit: LocalModel | None = None
        """The slopes at the fixed point that was last searched around."""
        self.left_the_set = False
        """Whether an output of the step was off the set of the domain's projection."""
        self.resolution: float | None = None
        """The least fault, in nats, that the strictest law in force would have reported."""
        self.interruption: Undecided | None = None
        """Why the run could not be followed to a stationary point."""
        self.takes_any_start = False
        """Whether the laws should hold from starts of our own choosing too."""
        self.unconverted_step: Array | None = None
        """The step from the start as it was given, if the check has to convert its types."""

    @property
    def single_precision(self) -> bool:
        return self.domain.eps > EPS

    def chart(self, x: Array, held: Mask | bool = False) -> ScaledChart:
        """The laws only search, so they are spared the cubic cost of a constraint's tangent space."""
        return ScaledChart(self.domain, x, held)

    def likelihood_alone(self, x: Array) -> float:
        """The strict log-likelihood, without the prior."""
        return self.data_loglik(x, self.data)

    def tolerance(self, *noises: float) -> float:
        """The least difference of the objective that counts, between values with these levels of noise."""
        return significant(max(MIN_GAIN, self.declaration.negligible_nats), *noises)

    def agree(self, x: Array, y: Array) -> bool:
        """Whether two outputs of the step differ only as a sum in another order would make them."""
        return bool((np.abs(x - y) <= self.domain.eps**0.5 * (np.abs(y) + self.domain.size)).all())

    def local_model(
        self, x: Array, function: Function | None = None, held: Mask | bool = False
    ) -> LocalModel:
        """Slopes and scales at `x`, along all entries that are neither `held` nor at a bound."""
        try:
            return LocalModel(self, x, self.domain.on_edge(x) | held, function)
        except NotDifferentiable as error:
            where = (
                "all around a point" if error.entry is None else f"on both sides of {self.label(error.entry)}"
            )
            raise Undecided("unclear", f"the objective is not finite {where}") from None

    def free_at_bound(self, x: Array) -> Mask:
        """The entries at a bound that the step is expected to move off it, if that gains."""
        return self.domain.on_edge(x) & ~self.domain.fixed & ~self.domain.structural_zeros()

    def frozen(self) -> Mask:
        """The entries that are free to move, and that the step has left alone ever since the start."""
        domain, start = self.domain, self.start
        travel = np.abs(np.array([*self.path, *domain.seen[1:]]) - start).max(axis=0)
        lengths = np.where(domain.real | (start == 0), domain.magnitudes(start), np.abs(start))
        still = travel <= max(UNMOVED, LAST_DIGITS * domain.eps) * lengths
        return still & ~domain.fixed & ~domain.structural_zeros()

    def violation(
        self,
        law: str,
        headline: str,
        detail: str,
        explanations: tuple[str, ...] = (),
        *,
        points: Mapping[str, Array],
        **fields: Any,
    ) -> Violation:
        """A `Finding` to raise, with `points` added to its witness in the user's form."""
        fields["witness"] = {name: self.params(x) for name, x in points.items()} | fields.get("witness", {})
        return Violation(Finding(law, headline, detail, explanations, **fields))


def parameter_count(start: Params) -> int:
    leaves = ParamTree(start).leaves
    count = sum(np.asarray(leaf).size for leaf in leaves.values())
    check_size("start", count, MAX_PARAMETERS, "parameters")
    check_size("start", len(leaves), MAX_BLOCKS, "blocks")
    return count
