"""M steps in many dimensions, of which several share one factored Hessian."""

# The constructors take lists and numbers, but are annotated with the arrays that they store.
# mypy: disable-error-code="arg-type"

from unittest import mock

import numpy as np

from emverify._core.numerics import CRITICALITY
from emverify.constraints import Polytope
from emverify.families import Poisson
from emverify.smooth import Composed, Quadratic
from emverify.smooth.regions import Region
from emverify.strategies.seeded import SEEDS
from emverify.theorems import Claim, Evidence

solver_chord = Claim(
    "solver-chord",
    "emverify.solve",
    "holds",
    statement="The chord method finds each of a run's minimisers unaided, as the active faces change, and "
    "forms no Hessian once they move little. It is accurate in any units, and gives up if a step rises.",
    hypotheses="The function is convex and the set is a polyhedron.",
    establishes="That, on minimisers that were chosen first, with their Lagrange multipliers.",
    cannot="Newton's method takes over where it gives up. Other claims cover that.",
)

DIMENSION = 6


@solver_chord.for_all(SEEDS, fraction=0.05)
def test_a_run_of_minimisers(seed: int, evidence: Evidence) -> None:
    from emverify.smooth.chord import ChordMethod

    rng = np.random.default_rng(seed)
    rows = np.linalg.qr(rng.normal(size=(DIMENSION, DIMENSION)))[0]
    x = centre = np.full(DIMENSION, rng.choice([-3.0, 3.0]))
    chord, function = ChordMethod(Polytope(rows[:3], rows[:3] @ centre, 1).region), Poisson(DIMENSION)
    with mock.patch.object(Poisson, "taylor", autospec=True, side_effect=Poisson.taylor) as hessians:
        for k, active in enumerate([[1, 1, 0], [1, 0, 1], [1, 1, 1], *[[1, 0, 0]] * 4]):
            if k < 4:
                held = np.append(active, [0, 0, 0])
                slacks, multipliers = rng.uniform(0.02, 0.05, (2, DIMENSION)) * [1 - held, held]
            # The last steps are short, and the very last has nowhere to go.
            wanted = centre - (1 + min(k, 5) / 1000) * slacks @ rows
            x = chord.minimise(function, x, np.exp(wanted) + np.exp(centre) * (multipliers @ rows))
            evidence.equal("the minimiser", x, wanted, CRITICALITY)
            if k == 3:
                hessians.reset_mock()
    evidence.that("the short steps form no Hessian", not hessians.call_count)


@solver_chord.for_all(SEEDS, fraction=0.05)
def test_units(seed: int, evidence: Evidence) -> None:
    """Neither a function that is nearly flat nor a parameter that is nearly zero ends the search early."""
    from emverify.smooth.chord import ChordMethod

    wanted = np.random.default_rng(seed).uniform(0.05, 0.1, 2)
    for level, unit in (-60, 1), (0, 2.0**-60), (0, 2.0**60), (60, 1):
        function = Composed(Poisson(2), np.eye(2) / unit, np.full(2, level))
        chord = ChordMethod(Region.everywhere(2))
        found = chord.minimise(function, np.zeros(2), np.exp(level + wanted) / unit)
        evidence.equal("the minimiser", found / unit, wanted, CRITICALITY)


@solver_chord.for_all(SEEDS, fraction=0.03)
def test_when_it_gives_up(seed: int, evidence: Evidence) -> None:
    from emverify.smooth.chord import ChordMethod

    start = np.random.default_rng(seed).uniform(-3, 3, 1)
    # With a mean r times as large, Newton's step is r − 1 long. It rises if r is above 2.79.
    for ratio in 2.7, 2.9:
        found = ChordMethod(Region.everywhere(1)).minimise(Poisson(1), start, ratio * np.exp(start))
        evidence.that("it gives up just if the first step rises", np.isnan(found[0]) == (ratio > 2.79))
    found = ChordMethod(Region.everywhere(1)).minimise(Quadratic([[-1]]), start, np.zeros(1))
    evidence.that("or if the function is not convex", np.isnan(found[0]))
