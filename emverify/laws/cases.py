"""Where cases come from: a function of a random generator, one pair, or a hypothesis strategy."""

import pickle
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from emverify.coordinates import blocks
from emverify.laws.examination import Examination

Case = tuple[Any, Any]
Examiner = Callable[[Case, int], Examination]

CASES = 20
FEWEST = 4
PARAMETERS = 4000  # in all the cases together, beyond which large models get fewer cases
SHRINKS = 150


def examinations(make: Any, examine: Examiner, count: int | None, seed: int) -> list[Examination]:
    """Examine cases until one fails. That one comes last, and is the smallest that was found to fail."""
    hypothesis = sys.modules.get(
        "hypothesis.strategies"
    )  # a strategy cannot exist before its library is loaded
    if hypothesis and isinstance(make, hypothesis.SearchStrategy):
        return _drawn(make, examine, count or CASES, seed)
    if callable(make):
        cases = [_made(make, seed, 0)]
        size = sum(np.size(block) for block in blocks(cases[0][0]).values())
        count = count or min(max(PARAMETERS // max(size, 1), FEWEST), CASES)
        cases += [_made(make, seed, index) for index in range(1, count)]
    else:
        cases = [_pair(make, "make must be a function of a random generator, a strategy or")]
    found = []
    for index in sorted(range(len(cases)), key=lambda index: _size(cases[index])):
        found.append(examine(cases[index], index))
        if found[-1].finding:
            break
    return found


def _made(make: Callable[[np.random.Generator], Any], seed: int, index: int) -> Case:
    try:
        case = make(np.random.default_rng([seed, index]))
    except Exception as error:
        raise ValueError(f"make raised {type(error).__name__}: {error}") from error
    return _pair(case, "make must return")


def _pair(case: Any, rule: str) -> Case:
    if not (isinstance(case, tuple | list) and len(case) == 2):
        raise TypeError(f"{rule} a pair (start, data), not {case!r:.80}")
    return case[0], case[1]


def _size(case: Case) -> int:
    try:
        return len(pickle.dumps(case))
    except Exception:
        return 0


class _Enough(BaseException):
    """Ends shrinking. Hypothesis would take an ordinary exception for one more failure."""


class _Failed(Exception):
    pass


def _drawn(strategy: Any, examine: Examiner, count: int, seed: int) -> list[Examination]:
    import hypothesis
    from hypothesis import HealthCheck, Phase

    sampled: list[Examination] = []
    failures: list[Examination] = []
    errors: list[Exception] = []
    tries = 0

    @hypothesis.seed(seed)
    @hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=count,
        phases=[Phase.generate, Phase.shrink],
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(strategy)
    def holds(case: Any) -> None:
        nonlocal tries
        tries += bool(failures)
        if tries > SHRINKS:
            raise _Enough
        try:
            found = examine(_pair(case, "make must draw"), len(sampled))
        except Exception as error:
            errors.append(error)
            raise _Enough from None
        if found.finding:
            failures.append(found)
            raise _Failed
        if not failures:
            sampled.append(found)

    try:
        holds()
    except (_Failed, _Enough, hypothesis.errors.Flaky):  # code that is not repeatable fails only now and then
        if errors and not failures:
            raise errors[0] from None
    return sampled + failures[-1:]
