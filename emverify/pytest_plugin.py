"""Options for claim tests, and the table that ends their run. It loads nothing until one has run."""

from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from emverify.theorems.trial import Plan

EXAMPLES = 200


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("emverify")
    group.addoption("--claim-examples", type=int, default=EXAMPLES, help="generated cases for each claim")
    group.addoption("--claim-seed", type=int, default=0, help="seed of the generated cases")
    group.addoption("--claim-deep", action="store_true", help="steer generated cases towards small margins")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "claim(id): a test of one of emverify's claims")


@pytest.fixture
def claim_plan(request: pytest.FixtureRequest) -> "Plan":
    """How many cases a claim test draws, and from which seed."""
    from emverify.theorems.trial import Plan

    option = request.config.option
    return Plan(option.claim_examples, option.claim_seed, steer=option.claim_deep)


def pytest_terminal_summary(terminalreporter: Any) -> None:
    for outcome in ("passed", "failed", "skipped"):
        for report in terminalreporter.stats.get(outcome, []):
            for name, t in getattr(report, "user_properties", []):
                if name == "emverify":
                    terminalreporter.write_line(
                        f"{t['id']:22} {outcome} {t['cases']} {t['nonvacuous']} {t['undecided']} {t['worst_margin']} {report.duration:.1f}s"
                    )
