"""One seed of the catalogue. tools/score_catalogue.py runs twenty."""

import pytest

from tests.laws import catalogue
from tests.laws.replaying import assert_reproduced


@pytest.mark.parametrize("entry", catalogue.FAULTS, ids=str)
def test_a_fault_is_caught_and_its_reproducer_shows_it(entry):
    report = entry.check()
    assert report.verdict == "fail", str(report)
    assert_reproduced(report, entry.step, entry.loglik, **entry.options)


@pytest.mark.parametrize("entry", catalogue.SOUND, ids=str)
def test_sound_code_passes(entry):
    report = entry.check(cases=8)
    assert report.verdict == "pass", str(report)
