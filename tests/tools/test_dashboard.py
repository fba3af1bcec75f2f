"""The dashboard command with the project's asv.conf.json, on a toy history, in Chromium with no network."""

import json
import math
import re
import shutil
import sys
from types import SimpleNamespace

import pytest

from tests import needs
from tests.browser import chromium, page  # noqa: F401
from tests.tools.toy import ROOT, Repository, package, suite

NAME = "toy.Solve.track_iterations"
# With a backend of its own, since pip would install setuptools anew for each commit.
PROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
"""
BACKEND = r"""
import zipfile

def build_wheel(folder, config_settings=None, metadata_directory=None):
    name, about = "emverify-0-py3-none-any.whl", "emverify-0.dist-info"
    with zipfile.ZipFile(f"{folder}/{name}", "w") as wheel:
        wheel.write("emverify/__init__.py")
        wheel.writestr(f"{about}/METADATA", "Metadata-Version: 2.1\nName: emverify\nVersion: 0\n")
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{about}/RECORD", "")
    return name
"""
# Stands for 0.1.0's kernel cache: a file that the package writes beside itself, unknown to pip.
STALE = """
import pathlib
cache = pathlib.Path(__file__).with_name("kernel.nbi")
if not cache.exists():
    cache.write_text(str(DAMPING))
DAMPING = float(cache.read_text())
"""


@pytest.fixture(scope="module")
def site(chromium, tmp_path_factory):  # noqa: F811
    folder = tmp_path_factory.mktemp("dashboard")
    toy = Repository.create(folder / "toy")
    toy.environment["HOME"] = str(folder)  # asv keeps its machine file there
    npm = [needs.program("npm"), "view", "--fetch-retries=0", "flot@0.8.3", "version"]
    needs.success("npm's registry", npm, env=toy.environment)
    pip = [sys.executable, "-m", "pip", "download", "--retries=0", "--no-deps", "asv-runner"]
    needs.success("pip and its index", pip, env=toy.environment, cwd=folder)

    shutil.copy(ROOT / "asv.conf.json", toy.path)
    empty = {"pyproject.toml": PROJECT, "backend.py": BACKEND, "emverify/__init__.py": ""}
    commits = [toy.commit(empty | suite())]
    # As the workflow does it: the first run measures the last commit, and the second those since.
    options = "--new", "--machine=ci", "--bench=track"
    code, log = toy.run("dashboard.py", *options, "--no-serve")
    assert code == 0, log
    for damping in (1.0, 1.0, 0.5, 0.5):
        commits.append(toy.commit({name: text + STALE for name, text in package(damping=damping).items()}))
    with toy.start("dashboard.py", *options, "--offline", "--port=0") as server:
        try:
            log = ""
            for line in server.stdout:
                log += line
                if address := re.match(r"Serving (http://127\.0\.0\.1:\d+/)", line):
                    break
            else:
                pytest.fail(log)
            yield SimpleNamespace(url=address[1], commits=commits, path=toy.path)
        finally:
            server.terminate()


def test_the_grid_the_graph_and_the_regressions_page(site, page):  # noqa: F811
    """One test, so that xdist builds the site once."""
    (early,) = site.path.glob(f".asv/results/ci/{site.commits[0][:8]}-*.json")
    assert math.isnan(json.loads(early.read_text())["results"][NAME][0][0]), "not applicable, not failed"

    page.goto(site.url)
    page.wait_for_selector("#summarygrid-display canvas")
    assert page.locator("#summarygrid-display .benchmark-container").count() == 2

    page.click(f"#summarygrid-display a[href='#{NAME}']")
    page.wait_for_selector("#main-graph canvas")
    points = page.evaluate("$('#main-graph').data('plot').getData()[0].data")
    assert [value for _, value in points if value is not None] == [30, 30, 73, 73]

    page.click("text=Benchmark list")
    page.wait_for_selector(f"#summarylist-body >> text={NAME}")

    page.click("#nav-li-regressions a")
    row = page.locator("#regressions-body tr", has_text=NAME).first
    assert re.findall(r"\b[0-9a-f]{8}\b", row.inner_text()) == [site.commits[3][:8]]
