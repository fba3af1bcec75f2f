"""The docs' examples run, their links lead somewhere, and the generated pages are current."""

import re
import sys
import types
from pathlib import Path

import pytest

from tools.write_claims import PAGES

ROOT = Path(__file__).parent.parent
DOCS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in DOCS if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = types.ModuleType("example")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    for number, example in enumerate(examples(page), 1):
        exec(compile(example, f"{page.name}, example {number}", "exec"), vars(module))


@pytest.mark.parametrize("page", DOCS, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([\w./-]+\.\w+)[#)]", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("name", PAGES)
def test_generated_pages_are_current(name):
    assert (ROOT / "docs" / name).read_text(encoding="utf-8") == PAGES[name](), "run tools/write_claims.py"


def test_the_worked_example_of_a_new_family_passes(pytester):
    (example,) = [code for code in examples(ROOT / "docs" / "extending.md") if "all_claims_test" in code]
    pytester.makepyfile(test_geometric=example)
    outcomes = pytester.runpytest_subprocess("--claim-examples=20").parseoutcomes()
    assert outcomes["passed"] >= 20
    assert "failed" not in outcomes
