"""A problem that is ready to run, and to be judged."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from emverify.loop import Run
from emverify.methods.problem import Problem
from emverify.methods.solve import Solvable, solve
from emverify.numerics import Array
from emverify.validation import settle

if TYPE_CHECKING:
    from emverify.oracles.laws import Oracle
    from emverify.oracles.sets import Set


@dataclass(frozen=True, eq=False)
class Instance:
    problem: Solvable
    start: Array
    options: Mapping[str, Any] = field(default_factory=dict)
    """Options of `solve` that belong to the instance, such as its tie rule."""

    def solve(self, **options: Any) -> Run:
        return solve(self.problem, self.start, **{**self.options, **options})

    def path(self, steps: int, **options: Any) -> Array:
        """The start and the next `steps` iterates, as rows."""
        return np.array(self.solve(max_iter=steps, tol=0, keep_path=True, **options).path)


@dataclass(frozen=True, eq=False)
class Case(Instance):
    """What the claims about exponential families take."""

    problem: Problem
    other: Array = None  # type: ignore[assignment]
    """A second parameter in the family's domain, for claims about two. By default, the first EM iterate."""
    describe: Callable[[], "Oracle"] | None = None
    """Builds the oracle, for a family or a map that emverify has none for."""

    def __post_init__(self) -> None:
        family = self.problem.family
        settle(self, start=family.point("start", self.start))
        settle(self, other=self.path(1)[-1] if self.other is None else family.point("other", self.other))

    @cached_property
    def oracle(self) -> "Oracle":
        from emverify.instances.describe import oracle_for

        return self.describe() if self.describe else oracle_for(self.problem.family, self.problem.missing)

    @cached_property
    def feasible(self) -> "Set":
        """The constraint set, as the oracles see it."""
        from emverify.instances.describe import set_for

        return set_for(self.problem.constraint)
