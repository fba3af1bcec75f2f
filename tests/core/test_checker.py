"""The machinery that judges claims, and the command that runs it."""

import itertools
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, assume, given, settings
from hypothesis import strategies as st

from emverify import cli, testing, theorems
from emverify.report import claims as report
from emverify.theorems import Claim, judge
from emverify.theorems.source import reproducer
from emverify.theorems.trial import MOST_FRUITLESS_DRAWS, Plan, try_claim
from tests.faults import Fault
from tests.faults.planting import planted


def claim(check, **fields):
    made = Claim("made-up", "Nowhere", "holds", "", "", "", "", **fields)
    made.for_all(check)
    return made


@pytest.mark.parametrize(
    ("check", "outcome", "margin"),
    [
        (lambda e: e.equal("x", 1.25, 1, 1), "confirmed", 0.75),
        (lambda e: e.at_most("x", [0, 3], 1, 1), "failed", -1),
        (lambda e: e.equal("x", np.nan, 1, 1), "failed", -np.inf),
        (lambda e: None, "vacuous", 1),
        (lambda e: (e.assume("h", False), e.that("never reached", False)), "vacuous", 1),
        (lambda e: (e.that("x", False), e.assume("h", False)), "failed", -1),
        (lambda e: (e.that("x", True), e.decided("more steps", False)), "undecided", 1),
        (lambda e: (e.counts_if("variety", False), e.that("x", False)), "failed", -1),
    ],
)
def test_verdicts(check, outcome, margin):
    verdict = judge(check)
    assert (verdict.outcome, verdict.margin) == (outcome, margin)


def test_a_claim_that_never_applies_fails():
    assert (
        try_claim(claim(lambda n, e: e.assume("never", False)), st.integers(), Plan(20)).outcome == "failed"
    )


def test_a_claim_that_misses_a_kind_of_case_is_undecided():
    subject = claim(lambda n, e: e.that("true", True), must_reach=("a unicorn",))
    assert testing.Property(subject, st.integers(), main=True).run(Plan(20)).outcome == "undecided"


def test_a_quota_counts_only_cases_that_are_not_vacuous():
    subject = claim(lambda n, e: (e.that("true", True), e.counts_if("odd", n % 2)))
    tally = try_claim(subject, st.integers(0, 10**9), Plan(100), quota=True)
    assert tally.cases > tally.nonvacuous >= 100


def test_steering_that_stalls_starts_again():
    calls = itertools.count()

    @st.composite
    def stalling(draw):
        """After 30 cases, draws lead nowhere for longer than the checker waits."""
        number = draw(st.integers())
        assume(not 30 <= next(calls) < 30 + MOST_FRUITLESS_DRAWS)
        return number

    tally = try_claim(claim(lambda n, e: e.that("true", True)), stalling(), Plan(100, steer=True))
    assert (tally.cases, tally.outcome) == (100, "confirmed")


def test_a_failure_prints_a_shrunk_program_that_fails_the_same_way():
    subject = next(p for p in testing.properties() if p.claim.id == "lemma-5" and p.main)
    fault = Fault("doubled", "emverify.families.family:Family.information", "[2].copy()", "[2] * 2", ())
    with planted(fault):
        failure = testing.Property(subject.claim, subject.cases).run(Plan()).failure
        program = failure.partition("To see it again, run:")[2]
        with pytest.raises(AssertionError, match="I_m against"):
            exec(program, {})
    assert len(program) < 1000
    exec(program, {})


@pytest.mark.parametrize(
    "subject", [p for p in testing.properties() if p.cases is not None], ids=lambda p: p.claim.id
)
def test_every_kind_of_case_prints_as_code_that_rebuilds_it(subject):
    @settings(
        max_examples=4,
        database=None,
        deadline=None,
        derandomize=True,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(subject.cases)
    def rebuilds(case):
        scope = {}
        exec(reproducer(subject.claim.id, case), scope)
        assert scope["verdict"] == subject.claim(case)

    rebuilds()


def test_every_claim_is_there_and_has_one_main_property():
    claims = [c for c in theorems.claims().values() if c.id not in ("fisher-score", "linear-rate")]
    statuses = [c.status for c in claims]
    assert [statuses.count(s) for s in ("holds", "corrected", "false", "not-checkable")] == [44, 20, 11, 4]
    assert sorted(p.claim.id for p in testing.properties() if p.main) == sorted(theorems.claims())


@pytest.mark.parametrize(
    "subject",
    [c for c in theorems.claims().values() if c.repair or c.status in ("corrected", "false")],
    ids=lambda c: c.id,
)
def test_an_erratum_has_a_counterexample_and_a_repair(subject):
    assert subject.status in ("corrected", "false")
    assert subject.repair
    assert subject.survives
    assert any(witness.kind == "counterexample" and witness.certificate for witness in subject.witnesses)


def emverify(*arguments, folder):
    hostile = {**os.environ, "PYTEST_ADDOPTS": "--no-such-option", "HYPOTHESIS_PROFILE": "missing"}
    command = [sys.executable, "-m", "emverify", "theorems", *arguments]
    return subprocess.run(command, cwd=folder, env=hostile, capture_output=True, text=True, check=False)


def test_the_command_ignores_the_users_settings_and_leaves_no_litter(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --no-such-option\n")
    (tmp_path / "conftest.py").write_text("raise SystemExit(9)\n")
    done = emverify("lemma-3", "rem-2", "--json", "--examples", "30", "--seed", "5", folder=tmp_path)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    skipped, checked = result["claims"]
    assert (result["format"], checked["id"], checked["status"], checked["outcome"]) == (
        1,
        "lemma-3",
        "holds",
        "confirmed",
    )
    assert checked["cases"] >= checked["nonvacuous"] >= 30
    assert "cited result" in skipped["reason"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["conftest.py", "pytest.ini"]


def test_a_campaign_merges_the_shards_of_several_workers(tmp_path):
    done = emverify("rem-12", "--deep", "--examples", "1002", "--workers", "2", "--json", folder=tmp_path)
    (tally,) = json.loads(done.stdout)["claims"]
    assert (tally["cases"], tally["outcome"]) == (1003, "confirmed")


def test_an_unknown_id_suggests_near_ones(capsys):
    assert cli.main(["theorems", "theorem-2"]) == 2
    assert "thm-2" in capsys.readouterr().err


def test_explain(capsys):
    assert cli.main(["theorems", "cor-5", "--explain"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert all(f"{heading} {text}" in printed for heading, text in report.sections(theorems.find("cor-5")))
    assert "It relies on ties" in printed


def test_importing_emverify_or_its_plugin_loads_nothing_heavy():
    probe = "import sys, emverify, emverify.cli, emverify.pytest_plugin; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", probe], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"numpy", "numba", "hypothesis", "scipy"} & set(loaded)
