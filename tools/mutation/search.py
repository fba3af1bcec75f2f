"""Group testing: plant many mutants at once, and split the group only where a test fails.

A mutant counts as killed only when a test fails with it alone, and not without it. Two mutants can cancel,
so survivors meet each test again once the killed are gone. Two that cancel in every test both survive: the
rate of kills is a lower bound.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from mutation.edits import Mutant

HANG_SECONDS = 30.0  # of CPU for one test, compiling aside: several times what the slowest takes
LOADING_SECONDS = 1.0  # what a test may take longer in a new process
COMPILED_TOGETHER = "emverify/_core/kernels/"


class Outcome(NamedTuple):
    passed: int
    """How many of the tests passed, in order."""
    failed_after: float | None = None
    """The seconds that the next took to fail. None if there is no next, or it ran out of time."""


Run = Callable[[Sequence[str], Sequence[Mutant], float], Outcome]
"""Runs these tests with these mutants planted, and so many seconds for each."""


def kills(tests: Sequence[str], mutants: Sequence[Mutant], run: Run) -> Iterator[tuple[Mutant, str]]:
    """Each mutant that is killed, with a test that kills it."""
    alive = sorted(mutants)
    while tests:
        last_kill = 0
        for mutant, test in _sweep(tests, alive, run):
            alive.remove(mutant)
            last_kill = tests.index(test)
            yield mutant, test
        tests = tests[:last_kill]


def _sweep(tests: Sequence[str], mutants: Sequence[Mutant], run: Run) -> Iterator[tuple[Mutant, str]]:
    """The kills of one pass through the tests."""
    alive = list(mutants)
    while alive and tests:
        passed, failed_after = run(tests, alive, HANG_SECONDS)
        tests = tests[passed:]
        if not tests:
            return
        culprits = []
        if failed_after is not None:
            # Cases are seeded, so the culprit fails as soon alone, and the innocent need not finish the test.
            seconds = min(1.5 * failed_after + LOADING_SECONDS, HANG_SECONDS)
            culprits = _attribute(tests[0], alive, run, seconds)
        culprits = culprits or _attribute(tests[0], alive, run, HANG_SECONDS)
        for mutant in culprits:
            alive.remove(mutant)
            yield mutant, tests[0]
        if not culprits:  # it takes several together
            tests = tests[1:]


def _attribute(test: str, group: list[Mutant], run: Run, seconds: float) -> list[Mutant]:
    fails = partial(_fails, test, run, seconds)
    if fails([]):
        raise RuntimeError(f"{test} fails without any mutant")
    return list(_culprits(group, fails))


def _fails(test: str, run: Run, seconds: float, mutants: list[Mutant]) -> bool:
    passed, failed_after = run([test], mutants, seconds)
    return not passed and (failed_after is not None or seconds == HANG_SECONDS)


def _culprits(group: list[Mutant], fails: Callable[[list[Mutant]], bool]) -> Iterator[Mutant]:
    """Those that fail alone, in a group that fails."""
    for part in filter(fails, _parts(group)):
        yield from part if len(part) == 1 else _culprits(part, fails)


def _parts(group: list[Mutant]) -> list[list[Mutant]]:
    """Halves of the units, or one unit's single mutants: any other subset of a unit would need compiling."""
    units = sorted(set(map(_unit, group)))
    if len(units) == 1:
        return [[mutant] for mutant in group]
    middle = units[len(units) // 2]
    return [[m for m in group if _unit(m) < middle], [m for m in group if _unit(m) >= middle]]


def _unit(mutant: Mutant) -> str:
    return COMPILED_TOGETHER if mutant.file.startswith(COMPILED_TOGETHER) else mutant.file
