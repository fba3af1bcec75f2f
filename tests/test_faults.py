"""The checker can fail: each planted fault turns the claims that should catch it red."""

import pkgutil
import warnings
from importlib import import_module

import pytest

from emverify import testing
from emverify.theorems.trial import Plan
from tests import faults
from tests.faults.planting import planted

FAULTS = [
    fault
    for module in pkgutil.iter_modules(faults.__path__)
    for fault in getattr(import_module(f"{faults.__name__}.{module.name}"), "FAULTS", [])
]


@pytest.mark.parametrize(
    ("fault", "claim_id"),
    [pytest.param(fault, name, id=f"{name}: {fault.name}") for fault in FAULTS for name in fault.caught_by],
)
def test_claim_turns_red(fault, claim_id):
    tried = [subject for subject in testing.properties() if subject.claim.id == claim_id]
    with planted(fault), warnings.catch_warnings(action="ignore"):
        failures = (subject.run(Plan(shrink=False)).failure for subject in tried)
        failure = next(filter(None, failures), "")
    assert failure, "the fault was not caught"
    assert "Traceback" not in failure, "a crash shows nothing about the claim's comparisons"
