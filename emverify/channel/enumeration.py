"""Zangwill's global convergence theorem on a finite set, where enumeration decides all of it."""

import itertools
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from emverify.channel.detection import Detection
from emverify.numerics import scaled

MOST_SEQUENCES = 2**16
SAME_COST = 1e-13  # closer costs differ by rounding alone, as those of mirror-image sequences do


@dataclass(frozen=True)
class Conditions:
    """Where the theorem's descent conditions fail, and where its conclusion does.

    Its other conditions cannot fail: a finite set is compact, and every map on it is continuous and closed.
    """

    stalls: frozenset[Any]
    """Points outside the solution set from which some step does not lower the cost: condition 2(a)."""
    rises: frozenset[Any]
    """Solutions from which some step raises the cost: condition 2(b)."""
    strays: frozenset[Any]
    """Points outside the solution set that some run visits for ever."""

    @property
    def hold(self) -> bool:
        return not (self.stalls or self.rises)


def zangwill(
    successors: Mapping[Any, Collection[Any]], cost: Mapping[Any, Any], solutions: Collection[Hashable]
) -> Conditions:
    """Decide the theorem for the algorithm that may step from each point to any of its `successors`."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    number = {point: i for i, point in enumerate(successors)}
    for point, steps in successors.items():
        if not steps or any(step not in number for step in steps):
            raise ValueError(f"successors must map each point to some of its keys, but {point!r} has {steps}")
        if point not in cost:
            raise ValueError(f"cost must have a value for every point, but has none for {point!r}")
    solved = set(solutions)
    if not number or not solved <= number.keys():
        raise ValueError("successors must have some points, and solutions must be among them")
    edges = [(point, step) for point, steps in successors.items() for step in steps]
    ends = np.array([(number[point], number[step]) for point, step in edges]).T
    graph = coo_array((np.ones(len(edges)), (ends[0], ends[1])), shape=(len(number), len(number)))
    _, component = connected_components(graph, connection="strong")
    recurrent = {point for point, step in edges if component[number[point]] == component[number[step]]}
    return Conditions(
        stalls=frozenset(point for point, step in edges if not cost[step] < cost[point]) - solved,
        rises=frozenset(point for point, step in edges if not cost[step] <= cost[point]) & solved,
        strays=frozenset(recurrent - solved),
    )


@dataclass(frozen=True)
class Landscape:
    """EM on every sequence of a short problem. A sequence is a tuple of symbols."""

    successors: dict[Any, tuple[Any, ...]]
    """The step that `emverify.solve` takes from each."""
    cost: dict[Any, float]
    """Minus the log-likelihood."""
    fixed_points: frozenset[Any]
    local_minima: frozenset[Any]
    """Sequences whose cost no change of one symbol lowers."""
    global_minima: frozenset[Any]


def landscape(problem: Detection) -> Landscape:
    """Take one EM step from every sequence."""
    if problem.alphabet is None:
        raise ValueError("problem must have an alphabet: continuous symbols cannot be enumerated")
    size, length = len(problem.alphabet), len(problem.received)
    if max(size, 2) ** length > MOST_SEQUENCES:
        raise ValueError(f"problem has {size}^{length} sequences, and the limit is {MOST_SEQUENCES:,}")
    successors: dict[Any, tuple[Any, ...]] = {}
    cost = {}
    for sequence in itertools.product(problem.alphabet.tolist(), repeat=length):
        symbols = np.array(sequence)
        loglik, posterior = problem.e_step(symbols)
        cost[sequence] = -loglik
        successors[sequence] = (tuple(problem.m_step(symbols, posterior)[0].tolist()),)
    table = np.reshape(list(cost.values()), (size,) * length)
    nearby = table
    for axis in range(length):
        nearby = np.minimum(nearby, table.min(axis=axis, keepdims=True))

    def as_low_as(level: Any) -> frozenset[Any]:
        return frozenset(itertools.compress(cost, (table <= level + scaled(SAME_COST, table)).ravel()))

    fixed = frozenset(sequence for sequence, steps in successors.items() if sequence in steps)
    return Landscape(successors, cost, fixed, as_low_as(nearby), as_low_as(table.min()))
