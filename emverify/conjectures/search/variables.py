"""The continuous data of a case, as one vector that a search can move."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from emverify import families
from emverify._core.numerics import Array
from emverify.conjectures.search.blocks import Block, blocks_of, with_blocks
from emverify.instances.case import Case

SPREADS = (0, 0.02, 0.5, 1, 2, 3, 5, 8)  # standard deviations of random changes
SHAPE_PACE = 0.2  # keeps a gamma shape within e^4 of the drawn one: huge ones lose digits, unchecked by balls
KEEP_STATISTICS = 0.5  # the share of those that leave the statistics, whose symmetries may be what matters


def parameter_axes(case: Case) -> Array:
    """Columns along which the parameter moves by about one standard error of a complete observation."""
    family = case.problem.family
    if isinstance(family, families.Finite):  # with equal weights, since the search changes them
        information = np.atleast_2d(np.cov(family.rows.T, bias=True))
    else:
        information = family.information(case.start)
    spread = np.sqrt(information.diagonal())
    values, vectors = np.linalg.eigh(information / np.outer(spread, spread))
    return vectors / np.sqrt(np.abs(values)) @ vectors.T / spread[:, None]


def unit_of(case: Case, block: Block, axes: Array) -> Any:
    """A substantial change in each entry of a block, given the case's `parameter_axes`."""
    if block.kind in ("parameter", "location"):
        return np.linalg.norm(axes, axis=1)
    if block.kind == "limits":
        constraint: Any = case.problem.constraint
        lengths = np.linalg.norm(constraint.matrix @ axes, axis=1)
        return np.where(lengths > 0, lengths, 1)
    if block.kind == "statistics":
        return block.values.std(axis=0) / 2
    return float(np.abs(block.values[block.free]).mean()) or 1.0


class Variables:
    """Coordinates in which 0 is the drawn case, and 1 is a substantial change."""

    def __init__(self, case: Any, vary: Collection[str]) -> None:
        self.case = case
        self.vary = vary
        self.blocks = blocks_of(case, vary)
        self.ends = np.cumsum([0, *(block.free.sum() for block in self.blocks)])
        self.size = int(self.ends[-1])
        self.axes = parameter_axes(case) if self.blocks else np.eye(0)
        self.other_follows = False
        self.units = [unit_of(case, block, self.axes) for block in self.blocks]

    def with_points_together(self) -> "Variables":
        """With the other point put at the start, which it then follows. Many conjectures need near ones."""
        if "other" not in self.vary or np.array_equal(self.case.other, self.case.start):
            return self
        together = Variables(replace(self.case, other=self.case.start), self.vary)
        together.other_follows = "start" in self.vary
        return together

    def scattered(self, rng: np.random.Generator) -> Array:
        """A random change. Each array has its own size of change, from none to extreme."""
        spreads = rng.choice(SPREADS, len(self.blocks))
        if rng.random() < KEEP_STATISTICS:
            spreads[[block.kind == "statistics" for block in self.blocks]] = 0
        return np.repeat(spreads, np.diff(self.ends)) * rng.normal(size=self.size)

    def direction(self, rng: np.random.Generator) -> Array:
        """A random unit vector in one entry of an array, in a few, or in all. Each array is as likely."""
        block = rng.integers(len(self.blocks))
        entries = np.arange(self.ends[block], self.ends[block + 1])
        chosen = rng.permutation(entries)[: (1, 1, 3, len(entries))[rng.integers(4)]]
        change = np.zeros(self.size)
        change[chosen] = rng.normal(size=len(chosen))
        return change / np.linalg.norm(change)

    def some(self, count: int, rng: np.random.Generator) -> Any:
        """The places of so many variables, with about as many from each array."""
        sizes = np.diff(self.ends)
        return np.argsort(rng.random(self.size) * np.repeat(sizes, sizes))[:count]

    def at(self, x: Array) -> Case:
        changes = np.split(x, self.ends[1:-1])
        if self.other_follows:  # the first two blocks are the start and the other point
            changes[1] = changes[1] + changes[0]
        parts = zip(self.blocks, self.units, changes, strict=True)
        moved = [self._moved(block, unit, part) for block, unit, part in parts if part.any()]
        return with_blocks(self.case, moved)

    def _moved(self, block: Block, unit: Any, x: Array) -> Block:
        change = np.zeros(block.values.shape)
        change[block.free] = x
        if block.field == "shapes":
            values = block.values * np.exp(SHAPE_PACE * change)
        elif block.kind == "positive":
            values = block.values * np.exp(change)
        elif block.kind == "parameter":
            values = block.values + self.axes @ change
        elif block.kind == "covariance":
            factor = np.linalg.cholesky(block.values) @ (
                np.tril(change, -1) + np.diag(np.exp(change.diagonal() / 2))
            )
            values = factor @ factor.T
        else:
            values = block.values + self._allowed(block, unit * change)
        return block._replace(values=values)

    def _allowed(self, block: Block, change: Array) -> Array:
        """The part of a change that keeps the problem's structure."""
        problem = self.case.problem
        if block.kind == "statistics":  # outside V, the outcomes of a group move together
            spare, groups = problem.observation.spare, problem.missing.groups
            _, firsts, places = np.unique(groups, return_index=True, return_inverse=True)
            return change + (change[firsts[places]] - change) @ spare @ spare.T
        if block.kind == "limits":  # equations that repeat each other must go on agreeing
            count = getattr(problem.constraint, "equalities", len(change))
            rows = problem.constraint.matrix[:count]
            change[:count] = rows @ np.linalg.lstsq(rows, change[:count])[0]
        if block.field == "bounds":  # a pinned coordinate stays pinned
            return np.where(block.values[0] == block.values[1], change[0], change)
        return change
