"""The edits and the group testing of tools/mutate.py. A whole run takes minutes, so it is not tested here."""

import importlib

import pytest

from tests.tools.toy import ROOT

SOURCE = """
def f(x, name):
    x += -max(x, 3) * 0.25
    return x, "a" + name, [1] * 2, f"{x + 1}"
"""


@pytest.fixture
def mutation(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools")
    return importlib.import_module("mutation.edits"), importlib.import_module("mutation.search")


def test_each_piece_of_arithmetic_gets_one_edit_and_edits_combine(mutation, tmp_path):
    edits, _ = mutation
    (tmp_path / "f.py").write_text(SOURCE)
    mutants = list(edits.all_mutants(tmp_path, [tmp_path / "f.py"]))
    assert [mutant.mutated for mutant in mutants] == [
        "x -= -max(x, 3) * 0.25",
        "-max(x, 3) / 0.25",
        "+max(x, 3)",
        "min(x, 3)",
        "-max(x, 3) * 0.5",
    ]
    assert b"x -= +min(x, 3) / 0.5" in edits.mutated_source(SOURCE.encode(), mutants)


def fake_run(search, failures):
    """`failures` has for each test the sets of lines that make it fail, each after so many seconds."""

    def run(tests, mutants, seconds):
        planted = {mutant.line for mutant in mutants}
        for passed, test in enumerate(tests):
            if times := [time for lines, time in failures[test].items() if planted >= set(lines)]:
                return search.Outcome(passed, min(times) if min(times) < seconds else None)
        return search.Outcome(len(tests))

    return run


def test_only_a_mutant_that_fails_alone_is_killed(mutation):
    edits, search = mutation
    mutants = [edits.Mutant(f"{line // 2}.py", line, 0, "", "") for line in range(9)]
    failures = {
        "soon and late": {(1,): 0.1, (7,): 9.0},
        "together": {(2, 4): 0.1},
        "nothing": {},
        "a hang": {(3,): float("inf")},
    }
    found = search.kills(list(failures), mutants, fake_run(search, failures))
    assert {mutant.line: test for mutant, test in found} == {
        1: "soon and late",
        7: "soon and late",
        3: "a hang",
    }


def test_a_mutant_that_another_cancels_is_killed_once_that_is_gone(mutation):
    edits, search = mutation
    mutants = [edits.Mutant("a.py", line, 0, "", "") for line in range(3)]

    def run(tests, mutants, seconds):
        planted = {mutant.line for mutant in mutants}
        fails = {"a sign": (0 in planted) != (1 in planted), "a value": 1 in planted}
        failed = [place for place, test in enumerate(tests) if fails[test]]
        return search.Outcome(failed[0], 0.1) if failed else search.Outcome(len(tests))

    found = search.kills(["a sign", "a value"], mutants, run)
    assert {mutant.line: test for mutant, test in found} == {0: "a sign", 1: "a value"}


def test_a_test_that_always_fails_kills_nothing(mutation):
    edits, search = mutation
    run = fake_run(search, {"broken": {(): 0.1}})
    with pytest.raises(RuntimeError, match="broken fails without any mutant"):
        list(search.kills(["broken"], [edits.Mutant("a.py", 1, 0, "", "")], run))
