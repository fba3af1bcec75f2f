"""What all models share: what the loop, the search and the diagnosis ask of them, and checking a start."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

import numpy as np

from emverify._core.errors import InputError
from emverify._core.numerics import Array
from emverify._core.validation import check_array, check_choice, check_int, check_type
from emverify._params import check_kind
from emverify._solver.capabilities import Capabilities
from emverify._solver.loop import Method, Status
from emverify._tables.columns import Data
from emverify.models.coordinates import Block
from emverify.models.plain_em import PlainEM

Params = dict[str, Array]

MAX_COMPONENTS = 1000
MAX_ENTRIES = 2**24  # in all the covariance matrices, or all the probabilities of answers, together
FLOOR_SLACK = 1e-9  # relative: a start this close to the variance floor is on it, but for rounding


class BaseModel(ABC):
    """A model for `solve` and `fit`, whose parameters are a dict of arrays.

    `kinds` and `shapes` describe its blocks, and `fixed` names those that stay at their start. `count` is
    the number of observations, by weight. `columns` has the names of the data's columns.
    """

    kinds: Mapping[str, str]
    shapes: Mapping[str, tuple[int, ...]]
    fixed: frozenset[str]
    count: float
    columns: list[Any]
    rows: Data
    rate_blocks: tuple[str, ...] = ()  # the positive blocks that may be zero, as no variance may
    noun = "component"  # what a hidden label is called
    is_unimodal = False  # whether every start is known to lead to the same maximum
    has_louis = False  # whether `missing_information` is implemented

    def _declare(self, blocks: Mapping[str, tuple[str, tuple[int, ...]]], fixed: Iterable[str]) -> None:
        self.kinds = {name: kind for name, (kind, _) in blocks.items()}
        self.shapes = {name: shape for name, (_, shape) in blocks.items()}
        if isinstance(fixed, str):
            fixed = [fixed]
        names = check_type("fixed", fixed, Iterable, "a list of blocks' names")
        self.fixed = frozenset(check_choice("each name in fixed", name, blocks) for name in names)

    @property
    def capabilities(self) -> Capabilities:
        return Capabilities(
            kinds=self.kinds,
            fixed=self.fixed,
            count=self.count,
            score=self.score,
            project=self.project,
            recession=self.recession,
            collapse=self.collapse,
            random_start=self.random_start,
        )

    # The rows that a pass reads: fewer than `count` where equal ones are merged.
    @property
    def rows_read(self) -> int:
        return len(self.rows.weights) if hasattr(self, "rows") else math.ceil(self.count)

    # From here to `starts`, the methods serve the loop, and trust their arguments.

    # One pass over the data: the log-likelihood, which is not finite outside the domain, and the statistics.
    @abstractmethod
    def expect(self, params: Params) -> tuple[float, Any]: ...

    # The exact M step, within the variance floor and with the held blocks unmoved.
    @abstractmethod
    def maximise(self, params: Params, statistics: Any) -> Params: ...

    # The log-likelihood's gradient in the raw entries, with no further pass. That of a symmetric matrix is
    # symmetric. At a probability or a rate of zero it counts only the rows that are possible, as EM does.
    @abstractmethod
    def score(self, params: Params, statistics: Any) -> Params: ...

    # The largest change of a parameter, in units that do not depend on those of the data.
    @abstractmethod
    def distance(self, old: Params, new: Params) -> float: ...

    @abstractmethod
    def _random_start(self, rng: np.random.Generator) -> Params: ...

    # `params` with every variance raised to the floor, if there is one.
    def project(self, params: Params) -> Params:
        return params

    # Which variance has vanished at `params`, in words, or None.
    def collapse(self, params: Params) -> str | None:
        return None

    # For each block, coordinates at a fixed point in which the complete-data information is the identity.
    def coordinates(self, params: Params, statistics: Any) -> dict[str, Block] | None:
        return None

    # The missing information in those of the free blocks, from one pass.
    def missing_information(self, params: Params, blocks: Mapping[str, Block]) -> Array:
        raise NotImplementedError

    # A direction in which the likelihood rises for ever towards a finite limit, or None if there is none.
    def recession(self, params: Params) -> Params | None:
        return None

    # "unbounded" or "collapsed" where the data alone show that every run ends so, and otherwise None.
    def certain_failure(self) -> Status | None:
        return None

    # From here to `loglik`, the methods serve the search for the best maximum.

    # Probabilities that are zero in `params` are not counted.
    def free_parameters(self, params: Params) -> int:
        count = 0
        for name in self.kinds.keys() - self.fixed:
            block, kind = params[name], self.kinds[name]
            if kind == "spd":
                count += block.size * (block.shape[-1] + 1) // (2 * block.shape[-1])
            else:
                count += block.size if kind == "real" else int(np.count_nonzero(block))
                count -= block.size // block.shape[-1] if kind == "simplex" else 0
        return count

    # Varied starts without end, the likeliest to be good first.
    def starts(self, rng: np.random.Generator) -> Iterator[Params]:
        while True:
            yield self._random_start(rng)

    # The same model on about `size` rows drawn at random, or None if it cannot be had.
    def resampled(self, rng: np.random.Generator, size: int) -> Self | None:
        return None

    # Likewise, but to stand in for all the rows, so with as little noise as can be had.
    def subsampled(self, rng: np.random.Generator, size: int) -> Self | None:
        return self.resampled(rng, size)

    # Which component is a spike on tied values, in words, or None.
    def spike(self, params: Params) -> str | None:
        return None

    # The rows of the smallest component, over the fewest that give it a covariance of full rank.
    def support(self, params: Params) -> float:
        return math.inf

    # The name of an entry of the flattened blocks in the data's terms, such as "means[0, waiting]".
    def entry_label(self, entry: int) -> str:
        for name, shape in self.shapes.items():
            if entry < math.prod(shape):
                index: list[Any] = [int(i) for i in np.unravel_index(entry, shape)]
                for axis, titles in enumerate(reversed(self._axis_titles(name)), 1):
                    index[-axis] = titles[index[-axis]]
                return f"{name}[{', '.join(map(str, index))}]" if index else name
            entry -= math.prod(shape)
        raise IndexError(entry)

    def _axis_titles(self, name: str) -> list[list[Any]]:
        """Those of the last axes of a block, which run over the data's columns."""
        if self.kinds[name] == "spd":
            return [self.columns] * 2
        return [self.columns] if self.shapes[name] == (len(self.columns),) else []

    def loglik(self, params: Any) -> float:
        """The log-likelihood at `params`. Raises ValueError if they are outside the model's domain."""
        return self.expect(self.checked(params, "params"))[0]

    def random_start(self, rng: np.random.Generator) -> Params:
        """A plausible start for `solve`, drawn with `rng`. Set any `fixed` blocks in it yourself."""
        return self._random_start(check_type("rng", rng, np.random.Generator, "a numpy Generator"))

    def floored(self, params: Any) -> Params:
        """A copy of `params` with every variance raised to `variance_floor`, as a start must be."""
        return self.project(self._blocks(params, "params"))

    def begin(self, start: Any, /) -> tuple[Method, Params]:
        params = self.checked(start, "start")
        for name, raised in self.project(params).items():
            if raised is params[name]:
                continue
            if np.abs(raised - params[name]).max() > FLOOR_SLACK * np.abs(raised).max():
                raise InputError(f"has {name} below variance_floor. `model.floored` raises them", "start")
        return PlainEM(self), params

    def checked(self, given: Any, argument: str) -> Params:
        params = self._blocks(given, argument)
        if problem := self.collapse(params):
            raise InputError(f"must have positive definite variances, but {problem}", argument)
        return params

    def _blocks(self, given: Any, argument: str) -> Params:
        if not isinstance(given, Mapping) or given.keys() != self.kinds.keys():
            found = f"has {', '.join(map(str, given))}" if isinstance(given, Mapping) else "is no dict"
            raise InputError(f"must be a dict of {', '.join(self.kinds)}, but {found}", argument)
        blocks = {}
        for name, kind in self.kinds.items():
            label = f"{argument}[{name!r}]"
            blocks[name] = check_kind(label, check_array(label, given[name], self.shapes[name]), kind)
        return blocks

    def _with_fixed(self, params: Params, new: Params) -> Params:
        for name in self.fixed:
            new[name] = params[name]
        return new

    def _shape_error(self, params: Params) -> ValueError:
        """For `expect`, whose kernels would read past the end of a short array."""
        shapes = {name: np.shape(block) for name, block in params.items()}
        return InputError(f"must have the shapes {self.shapes}, but has {shapes}", "params")


def component_count(argument: str, value: Any) -> int:
    return check_int(argument, value, 1, MAX_COMPONENTS)


def ratio_or_zero(amount: Array, base: Array) -> Array:
    """amount / base, and 0 where the base is: the score of a probability or a rate."""
    return np.divide(amount, base, out=np.zeros(base.shape), where=base > 0)
