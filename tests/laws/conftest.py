import pytest

from emverify.laws import check
from tests.laws import toy
from tests.laws.replaying import assert_reproduced


@pytest.fixture
def checked():
    """`check` on the toy mixture, with any part replaced. It also holds each failure to its reproducer."""

    def run(step=toy.step, loglik=toy.loglik, make=toy.make, **options):
        report = check(step, loglik, make, **{"kinds": toy.KINDS, "cases": 6, "save": False} | options)
        if report.finding:
            assert_reproduced(report, step, loglik, **options)
        return report

    return run
