"""Claims as pytest tests."""

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from importlib import import_module
from typing import Any

import pytest
from hypothesis.strategies import SearchStrategy

from emverify.theorems.claim import Claim
from emverify.theorems.tally import Tally
from emverify.theorems.trial import Plan, try_claim


@dataclass(frozen=True)
class Property:
    """A claim with the cases that it is tried on."""

    claim: Claim
    cases: SearchStrategy[Any] | None
    explicit: tuple[Any, ...]
    quota: bool
    main: bool

    def run(self, plan: Plan) -> Tally:
        if not self.main:
            plan = replace(plan, witnesses=False)
        return try_claim(self.claim, self.cases, plan, explicit=self.explicit, quota=self.quota)


def claim_test(
    claim: Claim,
    cases: SearchStrategy[Any] | None = None,
    *,
    explicit: Sequence[Any] = (),
    quota: bool = False,
    main: bool = True,
) -> Callable[..., None]:
    """A test of `claim` on its witnesses, on the `explicit` cases and on generated `cases`.

    With `quota`, cases are drawn until the number asked for are non-vacuous. A further test of a claim
    that has one already is not `main`: it leaves the witnesses and `Claim.must_reach` to that one.
    """
    subject = Property(claim, cases, tuple(explicit), quota, main)

    @pytest.mark.claim(claim.id, subject=subject)
    def test(request: pytest.FixtureRequest, claim_plan: Plan) -> None:
        tally = subject.run(claim_plan)
        request.node.user_properties.append(("emverify", asdict(tally)))
        if tally.failure:
            pytest.fail(f"{claim.id}: {tally.failure}", pytrace=False)
        if tally.outcome(claim) == "failed":
            pytest.fail(f"{claim.id}: none of {tally.cases} cases was non-vacuous", pytrace=False)
        if main and tally.unreached(claim):
            pytest.skip(f"{claim.id} is undecided: no case had {', '.join(tally.unreached(claim))}")

    return test


@cache
def properties() -> list[Property]:
    """Every property that ships with emverify."""
    package = import_module("emverify.properties")
    modules = [import_module(f"{package.__name__}.{m.name}") for m in pkgutil.iter_modules(package.__path__)]
    marks = [mark for m in modules for test in vars(m).values() for mark in getattr(test, "pytestmark", [])]
    return [mark.kwargs["subject"] for mark in marks if mark.name == "claim"]
