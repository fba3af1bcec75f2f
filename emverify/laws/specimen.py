"""The code under test on one case, seen through flat vectors. Each call gets its own copy of them."""

import math
import traceback
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from emverify.coordinates import SOLE, Layout, blocks
from emverify.laws.domain import SINGLE, Domain
from emverify.laws.findings import Finding, Violation
from emverify.laws.guessing import logged_simplices
from emverify.laws.subject import Subject
from emverify.numerics import EPS, Array
from emverify.validation import numbers

LOWEST_LOG = -700.0  # a finite logarithm must stay finite on the way there and back
OVERWRITES = (
    "step writes into the parameters that it is given. The check hands it copies; other callers may not."
)


class Crash(Exception):
    """The user's code raised, or returned something that is no result."""

    def __init__(self, headline: str, trace: str | None = None) -> None:
        super().__init__(headline)
        self.headline, self.trace = headline, trace


def called(name: str, function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except Exception as error:
        frames = error.__traceback__ and error.__traceback__.tb_next
        trace = "".join(traceback.format_exception(type(error), error, frames))
        raise Crash(f"{name} raised {type(error).__name__}", trace) from None


def number(name: str, function: Callable[..., Any], *arguments: Any) -> float:
    value = called(name, function, *arguments)
    if isinstance(value, float):
        return float(value)
    array = np.asarray(value, dtype=None if hasattr(value, "__float__") else object)
    if array.size != 1 or array.dtype.kind not in "fiu":
        raise Crash(f"{name} must return one real number, but it returned {value!r:.80}")
    return float(array.item())


def short(values: Any) -> bool:
    """Whether these look like single-precision numbers: they fit in one, and are not just round."""
    mantissas = np.frexp(values)[0]
    return bool(((mantissas * 2**24) % 1 == 0).all() and ((mantissas * 2**16) % 1 != 0).any())


class Specimen:
    def __init__(self, subject: Subject, start: Any, data: Any) -> None:
        self.subject, self.data = subject, data
        self.logged = logged_simplices(start, subject.kinds)
        """Blocks that are the logarithms of probabilities. The flat vector holds the probabilities."""
        kinds = subject.kinds
        if self.logged:
            start = {name: np.exp(block) if name in self.logged else block for name, block in start.items()}
            kinds = {name: kind for name, kind in dict(kinds or {}).items() if name not in self.logged}  # type: ignore[arg-type]
        self.layout = layout = Layout(start, kinds, name="start")
        self.given = {name: np.asarray(block) for name, block in blocks(start).items()}
        self.scalars = {name for name, block in blocks(start).items() if np.isscalar(block)}
        self.domain = Domain(layout, layout.flatten(start), self._fixed(), self._floors())
        self.start = self.domain.floored(layout.flatten(start))
        # Single precision stays single, and a held whole number stays whole.
        self.dtypes = {
            name: block.dtype
            for name, block in self.given.items()
            if block.dtype == np.float32 or (block.dtype.kind in "iub" and subject.holds.get(name) is True)
        }
        if np.float32 in self.dtypes.values():
            self.domain.eps = SINGLE
        self.calls = 0
        self.notes: list[str] = []
        self.path = [self.start]
        """The iterates from the start, as far as they have been followed."""

    def _named(self, argument: str, name: str) -> tuple[int, ...]:
        if name not in self.layout.shapes:
            raise ValueError(f"{argument} names {name!r}, but the blocks of start are {list(self.given)}")
        return self.layout.shapes[name]

    def _fixed(self) -> Any:
        fixed = np.zeros(self.layout.size, dtype=bool)
        for name, mask in self.subject.holds.items():
            shape = self._named("fixed", name)
            if np.asarray(mask).dtype != bool or np.shape(mask) not in ((), shape):
                raise ValueError(f"fixed[{name!r}] must be True or a boolean mask of shape {shape}")
            self.layout.split(fixed)[name][...] = mask
        return fixed

    def _floors(self) -> dict[str, float]:
        for name in self.subject.floors:
            self._named("floors", name)
            if self.layout.kinds[name] == "simplex" and name not in self.layout.guessed:
                raise ValueError(
                    f'floors cannot bound the simplex {name!r}: pass claim="constrained" instead'
                )
        return {
            name: float(numbers(f"floors[{name!r}]", low, ())) for name, low in self.subject.floors.items()
        }

    def params(self, x: Array) -> Any:
        """A fresh copy of `x`, in the form of the start."""
        named = self.layout.split(x.copy())
        for name in self.logged:
            named[name] = np.log(named[name])
        for name, dtype in self.dtypes.items():
            named[name] = named[name].astype(dtype)
        for name in self.scalars:
            named[name] = named[name][()]
        return named if self.layout.named else named[SOLE]

    def vector(self, params: Any) -> Array:
        """What `step` returned, flat. Keys beyond those of the start are ignored."""
        shapes, found = self.layout.shapes, blocks(params)
        try:
            arrays = [np.asarray(found[name]) for name in shapes]
        except (KeyError, ValueError):
            arrays = []
        if arrays and all(
            array.dtype.kind in "fiub" and (array.shape == shape or array.size == math.prod(shape) == 1)
            for array, shape in zip(arrays, shapes.values(), strict=True)
        ):
            x = np.concatenate(arrays, axis=None, dtype=float)
            for name in self.logged:
                logs = x[self.layout.places[name]]
                logs[:] = np.exp(np.where(logs > -np.inf, np.maximum(logs, LOWEST_LOG), logs))
            return x
        if isinstance(params, Mapping | np.ndarray):
            params = {name: getattr(block, "shape", type(block).__name__) for name, block in found.items()}
        raise Crash(f"step must return real arrays of the shapes {shapes}, but it returned {params!r:.200}")

    def step(self, x: Array) -> Array:
        self.calls += 1
        given = self.params(x)
        new = self.vector(called("step", self.subject.step, given, self.data))
        if len(self.path) == 1:
            self._observe(x, given, new)
        return new

    def _observe(self, x: Array, given: Any, new: Array) -> None:
        before, after = blocks(self.params(x)), blocks(given)
        if not all(np.array_equal(block, after.get(name, ())) for name, block in before.items()):
            self.notes.append(OVERWRITES)
        if any(short(new[place][new[place] != x[place]]) for place in self.layout.places.values()):
            self.domain.eps = SINGLE

    def loglik(self, x: Array) -> float:
        self.calls += 1
        return number("loglik", self.subject.loglik, self.params(x), self.data)

    def prior(self, x: Array) -> float:
        return number("log_prior", self.subject.log_prior, self.params(x)) if self.subject.log_prior else 0.0

    def objective(self, x: Array) -> float:
        return self.loglik(x) + self.prior(x)

    def value(self, x: Array) -> float:
        """The objective at a point of our own choosing, where the code is free to fail."""
        return tried(self.objective, x)

    def attempt(self, x: Array) -> Array:
        """The step from a point of our own choosing, or NaN."""
        try:
            return self.step(x)
        except Crash:
            return np.full(len(x), np.nan)

    @property
    def single(self) -> bool:
        return self.domain.eps > EPS

    def violation(self, *arguments: Any, points: Mapping[str, Array], **fields: Any) -> Violation:
        """A `Finding` to raise, with `points` added to its witness in the user's form."""
        fields["witness"] = {name: self.params(x) for name, x in points.items()} | fields.get("witness", {})
        return Violation(Finding(*arguments, **fields))


def tried(function: Callable[[Array], float], x: Array) -> float:
    """`function(x)`, or minus infinity where that fails or is not finite."""
    try:
        value = function(x) if np.isfinite(x).all() else math.nan
    except Crash:
        return -math.inf
    return value if math.isfinite(value) else -math.inf
