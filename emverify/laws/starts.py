"""The first steps from the start that was given, and from starts far from it."""

import math

import numpy as np

from emverify.laws.collapse import excusable, warmed
from emverify.laws.domain import Patch
from emverify.laws.findings import Undecided
from emverify.laws.noise import GAIN
from emverify.laws.specimen import Crash, Specimen
from emverify.laws.walking import Breakdown, Walk, infeasible
from emverify.numerics import Array

OPENING = 6
DISTANCES = (0.1, 0.7, 2.0)
DEEPEST = 10  # a far start's objective is at most this many times further below zero than the start's
COLD = (1e-2, 1e-3, 1e-4)
FAR_FAILURE = "from a start far from those of make, {}. That was not held against it."


def first_value(specimen: Specimen) -> float:
    """The objective at the start, which must be finite."""
    try:
        if math.isfinite(value := specimen.objective(specimen.start)):
            return value
        crash = Crash(f"{specimen.subject.objective_name} is {value} at the start")
    except Crash as raised:
        crash = raised
    raise specimen.violation(
        "feasible",
        crash.headline,
        "No step had been taken yet.",
        () if crash.trace else ("If the data are truly impossible at this start, let make give another.",),
        points={"start": specimen.start},
        traceback=crash.trace,
        proof="assert np.isfinite(objective(start)), objective(start)",
    )


def repeatable(specimen: Specimen, x: Array, value: float, output: Array) -> None:
    """Call the code again at `x`, where it gave `value` and `output`."""
    eps = specimen.domain.eps
    again = specimen.value(x)
    gaps = np.abs(specimen.attempt(x) - output) / specimen.domain.reach(output)
    stochastic = 'If it draws random numbers on purpose, pass claim="stochastic".'
    if not abs(again - value) <= GAIN + 1e3 * eps * abs(value):
        raise specimen.violation(
            "repeatable",
            "loglik changes at the same parameters",
            f"It was {value:.10g}, and after a call of step it is {again:.10g}. "
            "Perhaps step writes into the data, or the two share some state.",
            (stochastic,),
            nats=abs(again - value),
            points={"before": x},
            proof="first = objective(before)\nadvance(before)\n"
            'assert objective(before) == first, f"{first}, then {objective(before)}"',
        )
    # Sums that threads add in another order differ in the last digits.
    if not gaps.max() <= eps**0.6:
        entry = int(np.argmax(gaps))
        block = specimen.domain.block_of(entry)
        raise specimen.violation(
            "repeatable",
            "step gives different results for the same input",
            f"{specimen.layout.label(entry)} differs by {gaps[entry]:.2g} of its size. "
            "Perhaps step keeps state between calls, or writes into the data.",
            (stochastic,),
            block=block,
            points={"before": x},
            proof=f"results = [blocks(advance(before))[{block!r}] for _ in range(10)]\n"
            "assert all(np.array_equal(result, results[0]) for result in results), results",
        )


def opening(specimen: Specimen) -> Walk:
    """One step from the start, taken twice."""
    first_value(specimen)
    walk = Walk(specimen, specimen.start, "the start")
    try:
        first = walk.advance(specimen.start, None)
    except Breakdown as broken:
        raise walk.judge(broken) from None
    specimen.path = walk.points
    if not specimen.subject.exemption("repeatable"):
        repeatable(specimen, specimen.start, walk.values[0], first)
    if walk.values[1] >= walk.values[0]:
        specimen.domain.calibrate(first)
    return walk


def forgets(specimen: Specimen) -> bool:
    """Whether the step's output owes little to its input, so that it obeys any constraint after one step.

    A damped step does not: from outside its set it would slide in, and the objective could fall all the way.
    """
    x, domain = specimen.path[-1], specimen.domain
    output = specimen.attempt(warmed(specimen, x, 1e4))
    return bool((output != specimen.attempt(x)).any() and (np.abs(output) <= 300 * domain.reach(x)).all())


def from_afar(specimen: Specimen, centre: Array, rng: np.random.Generator) -> None:
    """Watch a few steps from random points around `centre`, from close by to far away."""
    domain, grace = specimen.domain, int(specimen.subject.claim == "constrained")
    try:
        patch = Patch(domain, centre, domain.on_edge(centre))
    except np.linalg.LinAlgError:
        return
    domain.confirm()
    value = specimen.value(specimen.start)
    lowest = value - DEEPEST * max(abs(value), 1)
    # A real entry moves by what it and its block span, however far from the origin that is.
    spread = np.abs(centre - specimen.start)
    for place in specimen.layout.places.values():
        spread[place] += centre[place].std() if centre[place].size else 0
    sizes = np.where(patch.real, np.minimum(spread[patch.entries] / patch.units, 1), 1)
    for distance in DISTANCES:
        u = distance * sizes * rng.normal(size=patch.size)
        walks = (Walk(specimen, patch.point(u / 3**k), "a random start") for k in range(8))
        if walk := next((walk for walk in walks if walk.values[0] >= lowest), None):
            _watch(walk, 8 if grace else 3, grace)
    if not grace:
        _cold(specimen, specimen.path[1])


def _watch(walk: Walk, count: int, grace: int) -> None:
    """Falls count from any start. A breakdown is only noted, since we may have asked too much."""
    try:
        walk.go(count, grace=grace)
    except Breakdown as broken:
        if isinstance(verdict := walk.judge(broken), Undecided):
            return
        if np.isfinite(broken.output).all() and "sum to one" in broken.crash.headline and not grace:
            raise verdict from None
        walk.specimen.notes.append(FAR_FAILURE.format(broken.crash.headline))
    except Undecided:
        pass


def _cold(specimen: Specimen, x: Array) -> None:
    """Mixing weights are means of posteriors, which exist wherever the likelihood is finite.

    So no narrow start may turn all of a mixture into NaN. A chain is spared: the textbook's scaled recursion
    overflows there too.
    """
    domain = specimen.domain
    rows = [entries for kind, entries, _ in domain.pieces if kind == "simplex"]
    mixture = len(rows) == 1 and rows[0].size == rows[0].shape[-1] and not domain.fixed[rows[0]].any()
    for factor in COLD if mixture else ():
        start = warmed(specimen, x, factor)
        output = specimen.attempt(start)
        if np.isfinite(output).all():
            continue
        try:
            lost = np.isnan(specimen.step(start)[~domain.fixed]).all()
        except Crash:
            return
        if lost and math.isfinite(specimen.value(start)) and not excusable(specimen, start, output, x):
            detail = (
                f"It happens when the variances or rates are {factor:g} times their usual size. loglik "
                "is still finite there, so the E step's densities probably underflow: use their logarithms."
            )
            crash = Crash(f"step left the domain: {domain.admit(output)}")
            raise infeasible(specimen, Breakdown(start, output, crash), detail)
        return
