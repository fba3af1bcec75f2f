"""Options for claim tests, and the table that ends their run. It loads nothing until one has run."""

import math
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from emverify.theorems.trial import Plan

EXAMPLES = 200
# Longer runs are cut into shards of at most this many cases, which xdist spreads over its workers.
SHARD = 1000


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("emverify")
    group.addoption("--claim", action="append", metavar="ID", help="run only the tests of this claim")
    group.addoption("--claim-examples", type=int, default=EXAMPLES, help="generated cases for each claim")
    group.addoption("--claim-seed", type=int, default=0, help="seed of the generated cases")
    group.addoption("--claim-deep", action="store_true", help="steer generated cases towards small margins")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "claim(id): a test of one of emverify's claims")


def _shards(config: pytest.Config) -> int:
    return max(1, math.ceil(config.option.claim_examples / SHARD))


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "claim_plan" in metafunc.fixturenames and _shards(metafunc.config) > 1:
        metafunc.parametrize("claim_plan", range(_shards(metafunc.config)), indirect=True)


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if wanted := config.option.claim:
        items[:] = [
            item for item in items if any(mark.args[0] in wanted for mark in item.iter_markers("claim"))
        ]


@pytest.fixture
def claim_plan(request: pytest.FixtureRequest) -> "Plan":
    """How many cases a claim test draws, and from which seed."""
    from emverify.theorems.trial import Plan

    option, shard, shards = request.config.option, getattr(request, "param", 0), _shards(request.config)
    examples = len(range(shard, option.claim_examples, shards))
    return Plan(examples, f"{option.claim_seed}/{shard}", steer=option.claim_deep, witnesses=shard == 0)


def tallies_of(report: Any) -> list[dict[str, Any]]:
    """What a claim test recorded. Reports carry it from xdist's workers as plain data."""
    recorded = getattr(report, "user_properties", []) if getattr(report, "when", "") == "call" else []
    return [value for name, value in recorded if name == "emverify"]


def pytest_terminal_summary(terminalreporter: Any) -> None:
    tallies = [
        tally for reports in terminalreporter.stats.values() for r in reports for tally in tallies_of(r)
    ]
    if tallies:
        from emverify.report import claims

        terminalreporter.section("claims")
        terminalreporter.write_line(claims.table(claims.merged(tallies)))
