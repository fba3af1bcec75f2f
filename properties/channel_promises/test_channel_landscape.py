"""What enumeration reports of a short problem."""

from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st

from emverify._core.numerics import FEASIBLE, scaled
from emverify.channel import better_neighbours, landscape, zangwill
from emverify.channel.neighbours import Neighbour
from emverify.oracles.sequences import DenseChannel
from emverify.strategies.cases import Reception
from emverify.strategies.channel import receptions
from emverify.strategies.seeded import SeededDraws
from emverify.theorems import Claim, Evidence
from emverify.theorems.assertions.channel import CONDITIONED

channel_landscape = Claim(
    "channel-landscape",
    "emverify.channel.landscape",
    "holds",
    statement="`landscape` lists the local and the global minima of the cost, `better_neighbours` every "
    "change of one symbol that lowers it, best first, and `zangwill` the points at which the theorem's "
    "conditions and its conclusion fail.",
    hypotheses="A finite alphabet; for `zangwill`, any map on a finite set.",
    establishes="The lists equal those from one dense Gaussian density at every sequence, and from the "
    "powers of a random graph's adjacency matrix.",
    cannot="There are at most 64 sequences. A difference of costs between 1e-14 and 1e-8 of them is left "
    "undecided.",
    must_reach=("a local minimum that is not global", "several better neighbours"),
)

ROUNDING = 1e-14  # of the largest cost: that of mirror-image sequences, which tie


@channel_landscape.for_all(receptions(), fraction=0.3)
def test_minima_and_neighbours_are_those_of_the_density(case: Reception, evidence: Evidence) -> None:
    oracle = DenseChannel(case.problem)
    sequences = oracle.every_sequence()
    logliks = oracle.logliks(sequences)
    gains = logliks - logliks[:, None]
    relative = gains / scaled(1, logliks)
    evidence.decided(
        "costs that tie or clearly differ", not ((relative > ROUNDING) & (relative < FEASIBLE)).any()
    )
    better = relative > ROUNDING
    differing = sequences != sequences[:, None]
    better_nearby = better & (differing.sum(axis=2) == 1)
    found = landscape(case.problem)
    for name, listed, beaten in (
        ("local", found.local_minima, better_nearby),
        ("global", found.global_minima, better),
    ):
        evidence.that(
            f"the {name} minima", listed == set(map(tuple, sequences[~beaten.any(axis=1)].tolist()))
        )
    here = sequences.tolist().index(np.asarray(case.symbols).tolist())
    neighbours = better_neighbours(case.problem, case.symbols)
    expected = {}
    for other in np.flatnonzero(better_nearby[here]):
        position = int(differing[here, other].argmax())
        expected[position, sequences[other, position]] = gains[here, other]
    evidence.that("the better neighbours", expected.keys() == {(n.position, n.symbol) for n in neighbours})
    listed_gains = [neighbour.gain for neighbour in neighbours]
    tolerance = scaled(CONDITIONED, logliks)
    evidence.equal(
        "their gains", listed_gains, [expected[n.position, n.symbol] for n in neighbours], tolerance
    )
    evidence.that("the largest gain is first", listed_gains == sorted(listed_gains, reverse=True))
    if neighbours:
        _assert_proposals(case, neighbours, evidence)
    evidence.reached("a local minimum that is not global", found.local_minima != found.global_minima)
    evidence.reached("several better neighbours", len(neighbours) > 1)


def _assert_proposals(case: Reception, neighbours: list[Neighbour], evidence: Evidence) -> None:
    """A diagnosis is offered the best change, and then at once all that share no sample with a better one."""
    kept: list[Neighbour] = []
    for change in neighbours:
        if all(abs(change.position - other.position) >= len(case.problem.channel.mean) for other in kept):
            kept.append(change)
    propose = case.problem.capabilities.neighbours
    assert propose is not None
    for proposal, changes in zip(propose(case.symbols), (kept[:1], kept), strict=True):
        wanted = dict(enumerate(case.symbols)) | {change.position: change.symbol for change in changes}
        evidence.equal("a proposed sequence", proposal, list(wanted.values()))


@dataclass(frozen=True)
class Graph:
    """An algorithm on the points 0, 1, ...: where it may step from each, their costs, and the solutions."""

    successors: list[list[int]]
    costs: list[int]
    solutions: list[int]


@st.composite
def graphs(draw: st.DrawFn) -> Graph:
    draws = SeededDraws(draw)
    size = draws.count(1, 6)
    successors = draws.integers(0, size - 1, size, 2).astype(int)
    solutions = np.flatnonzero(draws.integers(0, 1, size))
    return Graph(successors.tolist(), draws.integers(0, 3, size).astype(int).tolist(), solutions.tolist())


@channel_landscape.for_all(graphs(), fraction=0.3)
def test_zangwills_conditions_follow_their_definitions(graph: Graph, evidence: Evidence) -> None:
    size = len(graph.costs)
    edges = np.array([[j in steps for j in range(size)] for steps in graph.successors])
    rise = np.subtract.outer(graph.costs, graph.costs).T
    solved = np.isin(range(size), graph.solutions)
    returns = sum(np.linalg.matrix_power(edges, length).diagonal() for length in range(1, size + 1)) > 0
    found = zangwill(dict(enumerate(graph.successors)), dict(enumerate(graph.costs)), graph.solutions)
    stalls = (edges & (rise >= 0)).any(axis=1) & ~solved
    rises = (edges & (rise > 0)).any(axis=1) & solved
    evidence.that("the stalls", found.stalls == set(np.flatnonzero(stalls)))
    evidence.that("the rises", found.rises == set(np.flatnonzero(rises)))
    evidence.that("the strays", found.strays == set(np.flatnonzero(returns & ~solved)))
    evidence.that("whether the conditions hold", found.hold == (not (stalls | rises).any()))
