"""The plain code of tools/compare_problems.py takes the same steps as `solve`. Nothing is timed here."""

import importlib
import os

import pytest

from tests.tools.toy import ROOT


@pytest.fixture
def tool(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools")
    monkeypatch.setattr(os, "environ", dict(os.environ))  # the tool asks for one thread
    return importlib.import_module("compare_problems")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # scipy's searches try points outside the domain
def test_every_small_case_agrees(tool):
    gaps = {
        name: tool.compare(name, small, seed=0, steps=3)[2] for name, (_, (small, _)) in tool.CASES.items()
    }
    assert {name: gap for name, gap in gaps.items() if not gap <= tool.AGREEMENT} == {}
