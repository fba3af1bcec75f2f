"""Measure how many random faults in the solver's arithmetic the theorem run catches, and the unit tests.

    python tools/mutate.py --seed N --count K [--json]

Mutants are drawn uniformly from every operator, numeric operand and call of min, max, exp or log in the
families, maps, constraints, smooth functions, solver, kernels and channel. A test kills one by failing,
crashing or hanging. Some survivors change no answer: that is for the reader to judge.
It needs Linux or macOS.

mutmut switches mutants inside Python wrappers, which numba cannot compile, and cosmic-ray runs the whole
suite for each one. So the edits are made here.
"""

import argparse
import json
import linecache
import os
import random
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import platformdirs
from mutation.edits import Mutant, all_mutants
from mutation.search import kills
from mutation.workspace import Suite, Workspace

ROOT = Path(__file__).resolve().parent.parent
PACKAGES = "_core/kernels", "_solver", "channel", "constraints", "families", "missing", "smooth"
SUITES = [
    Suite(
        "properties",
        ["emverify/properties"],
        [
            "--config-file=emverify/properties/pytest.ini",
            "--override-ini=addopts=",
            "--import-mode=importlib",
            "--emverify-no-shrink",
        ],
    ),
    Suite("tests", ["tests/solver", "tests/families", "tests/channel"], []),
]


def draw(seed: int, count: int) -> list[Mutant]:
    files = sorted(file for package in PACKAGES for file in (ROOT / "emverify" / package).rglob("*.py"))
    return random.Random(seed).sample(list(all_mutants(ROOT, files)), count)


def judge(mutants: list[Mutant], suites: list[Suite]) -> dict[Mutant, tuple[str, str]]:
    """The suite and the test that kill each mutant that is killed."""
    killed = {}
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(ROOT, Path(folder))
        for suite in suites:
            tests = workspace.collect(suite)
            if not tests:
                raise RuntimeError(f"pytest collects nothing from {', '.join(suite.folders)}")
            # The library's own promises are short, so a culprit is cheapest to find there.
            tests.sort(key=lambda test: "_promises/" not in test)
            alive = [mutant for mutant in mutants if mutant not in killed]
            for mutant, test in kills(tests, alive, partial(workspace.run, suite)):
                killed[mutant] = suite.name, test
                print(f"{mutant.file}:{mutant.line} is killed by {test}", file=sys.stderr, flush=True)
    return killed


def share_compiled_kernels(cache: Path) -> None:
    """Kernels are stored by their source's digest. So the user's serve here, and no mutant's joins them."""
    own = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("emverify", appauthor=False)
    for folder in Path(own).resolve().glob("emverify.*"):
        (cache / folder.name).symlink_to(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument(
        "--workers", type=int, default=os.cpu_count(), help="each judges its share as a group"
    )
    parser.add_argument("--json", action="store_true", help="print only JSON on standard output")
    options = parser.parse_args()
    try:
        mutants = draw(options.seed, options.count)
    except ValueError:
        parser.error("--count must be between 0 and the number of places that can be mutated")

    groups = [mutants[first :: options.workers] for first in range(min(options.workers, len(mutants)))]
    killed = {}
    with tempfile.TemporaryDirectory() as cache, ProcessPoolExecutor(options.workers) as pool:
        share_compiled_kernels(Path(cache))
        os.environ |= {"NUMBA_CACHE_DIR": cache, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        for found in pool.map(partial(judge, suites=SUITES), groups):
            killed |= found

    rows = []
    for mutant in sorted(mutants):
        suite, test = killed.get(mutant, (None, None))
        rows.append(mutant._asdict() | {"killed_by": suite, "test": test})
    print(json.dumps({"format": 1, "seed": options.seed, "mutants": rows}) if options.json else summary(rows))


def summary(rows: list[dict]) -> str:
    lines = []
    for suite, title in (
        ("properties", "the theorem run"),
        ("tests", "only the unit tests"),
        (None, "nothing"),
    ):
        group = [row for row in rows if row["killed_by"] == suite]
        lines.append(f"Killed by {title}: {len(group)} of {len(rows)}")
        if suite != "properties":
            for row in group:
                source = linecache.getline(str(ROOT / row["file"]), row["line"]).strip()
                lines += ["  {file}:{line}  {original}  ->  {mutated}".format_map(row), f"      in: {source}"]
    return "\n".join(lines)


if __name__ == "__main__":
    main()
