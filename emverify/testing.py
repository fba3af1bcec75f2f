"""Claims as pytest tests: the papers' own, and the same claims on a user's family or missing-data map."""

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from importlib import import_module
from typing import Any

import pytest
from hypothesis import strategies as st

from emverify import theorems
from emverify.instances import Case
from emverify.strategies.schemes import step_sizes, with_options
from emverify.theorems.claim import Claim
from emverify.theorems.tally import Tally
from emverify.theorems.trial import Plan, try_claim

# The claims that take any `Case`, and the options of `solve` that some of them are about.
GENERAL_CLAIMS = [
    "em-monotone",
    "lemma-1",
    "lemma-2",
    "rem-5",
    "prop-1",
    "prop-2",
    "lemma-3",
    "lemma-4",
    "eq-18",
    "lemma-5",
    "prop-3",
    "cor-1",
    "thm-1",
    "thm-2",
    "rem-13",
    "cor-4",
    "prop-4",
    "eq-30",
    "prop-5",
    "thm-3",
    "thm-4",
    "sec-7-3",
    "fisher-score",
    "linear-rate",
]
_OPTIONS = {
    "thm-1": {"step_sizes": step_sizes(largest=1)},
    "rem-13": {"step_sizes": step_sizes(largest=1)},
    "thm-4": {"spare_penalty": step_sizes(smallest=4, largest=64)},
}


@dataclass(frozen=True)
class Property:
    """A claim with the cases that it is tried on."""

    claim: Claim
    cases: st.SearchStrategy[Any] | None
    explicit: tuple[Any, ...] = ()
    quota: bool = False
    main: bool = False

    def run(self, plan: Plan) -> Tally:
        explicit = self.explicit if plan.witnesses else ()
        plan = replace(plan, witnesses=plan.witnesses and self.main)
        tally = try_claim(self.claim, self.cases, plan, explicit=explicit, quota=self.quota)
        return replace(tally, must_reach=list(self.claim.must_reach)) if plan.witnesses else tally


def claim_test(
    claim: Claim,
    cases: st.SearchStrategy[Any] | None = None,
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
        if cases is None and not claim_plan.witnesses:
            pytest.skip("the first shard shows the fixed instances")
        tally = _recorded(request, subject.run(claim_plan))
        if tally.outcome == "failed":
            pytest.fail(f"{claim.id}: {tally.failure or 'no case was non-vacuous'}", pytrace=False)
        if tally.outcome == "undecided":
            pytest.skip(f"{claim.id} is undecided: no case had {'; '.join(tally.unreached)}")
        if not tally.cases:
            pytest.skip(f"{claim.id} is not checkable: {claim.cannot}")

    return test


def all_claims_test(cases: st.SearchStrategy[Case]) -> Callable[..., None]:
    """A test for each claim about all exponential families, on these cases. See `strategies.problems_around`.

    A claim that never applied to them, as Corollary 4 does not where there is a spare part, is skipped.
    """

    @pytest.mark.parametrize(
        "name", [pytest.param(name, marks=pytest.mark.claim(name)) for name in GENERAL_CLAIMS]
    )
    def test(name: str, request: pytest.FixtureRequest, claim_plan: Plan) -> None:
        tally = Property(theorems.find(name), with_options(cases, **_OPTIONS.get(name, {}))).run(claim_plan)
        if not tally.failure and not tally.nonvacuous:
            pytest.skip(f"{name} did not apply to any of {tally.cases} cases")
        if _recorded(request, tally).failure:
            pytest.fail(f"{name}: {tally.failure}", pytrace=False)

    return test


def _recorded(request: pytest.FixtureRequest, tally: Tally) -> Tally:
    request.node.user_properties.append(("emverify", asdict(tally)))
    return tally


@cache
def properties() -> list[Property]:
    """Every property that ships with emverify."""
    package = import_module("emverify.properties")
    modules = [import_module(f"{package.__name__}.{m.name}") for m in pkgutil.iter_modules(package.__path__)]
    marks = [mark for m in modules for test in vars(m).values() for mark in getattr(test, "pytestmark", [])]
    return [mark.kwargs["subject"] for mark in marks if mark.name == "claim"]
