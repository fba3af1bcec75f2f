"""Put the dashboard's ratios on trial, in a scratch clone.

Ten commits change only a comment, and every second one is measured beside a busy process. Then a commit
plants 20% more CPU time in the loop, and two more follow it.

Exit 1 unless the ratios of the ten stay within 10% of their median, their regressions page is empty, and the
last page lists the planted commit and no other.
"""

import argparse
import itertools
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import nullcontext
from pathlib import Path

import numpy as np
from asv.results import iter_results
from trials import busy_process, commit_plant, git

DASHBOARD = Path(__file__).resolve().with_name("dashboard.py")
EQUAL_COMMITS, LATER_COMMITS = 10, 2
LARGEST_DEVIATION = 0.1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bench", default="^ratios", metavar="REGEX", help="only the ratios that match")
    parser.add_argument("--clone", type=Path, help="keep the scratch clone and its pages in this new folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        clone = options.clone or Path(folder, "clone")
        git(Path.cwd(), "clone", "--quiet", str(DASHBOARD.parents[1]), str(clone))
        for index in range(EQUAL_COMMITS):
            measure(clone, "equal", options.bench, is_busy=index % 2 == 1)
        deviations, false_alarms = largest_deviations(clone), regressions(clone)
        planted = measure(clone, "slowdown", options.bench, is_busy=False)
        for index in range(LATER_COMMITS):
            measure(clone, "equal", options.bench, is_busy=index % 2 == 0)
        listed = regressions(clone)
    for name, deviation in sorted(deviations.items(), key=lambda item: item[1]):
        print(f"{deviation:6.1%}  {name}")
    found = sum(commit == planted for _, commit in listed)
    print(f"Entries on the regressions page before the slowdown: {len(false_alarms)}")
    print(f"After it: {found} at its commit, and {len(listed) - found} elsewhere")
    is_steady = max(deviations.values()) <= LARGEST_DEVIATION and not false_alarms
    return int(not (is_steady and 0 < found == len(listed)))


def measure(clone: Path, plant: str, bench: str, is_busy: bool) -> str:
    """Commit the plant, measure it as CI would, and return its hash."""
    commit_plant(clone, plant)
    command = [sys.executable, DASHBOARD, "--new", "--machine", "trial", "--bench", bench, "--no-serve"]
    with busy_process() if is_busy else nullcontext():
        subprocess.run(command, cwd=clone, check=True, stdout=sys.stderr)
    return git(clone, "rev-parse", "HEAD")


def largest_deviations(clone: Path) -> dict[str, float]:
    """For each ratio, how far its furthest commit lies from the median, as a fraction of that."""
    series = defaultdict(list)
    for results in iter_results(str(clone / ".asv" / "results")):
        for name in results.get_all_result_keys():
            parameters = results.get_result_params(name)
            values = results.get_result_value(name, parameters)
            for chosen, value in zip(itertools.product(*parameters), values, strict=True):
                series[f"{name}({', '.join(chosen)})"].append(value)
    measured = {name: np.array(values) for name, values in series.items() if not np.isnan(values).all()}
    return {name: np.abs(values / np.median(values) - 1).max() for name, values in measured.items()}


def regressions(clone: Path) -> list[tuple[str, str]]:
    """Each entry of the regressions page: a benchmark, and the commit at which it got worse."""
    html = clone / ".asv" / "html"
    commits = json.loads((html / "index.json").read_text())["revision_to_hash"]
    entries = json.loads((html / "regressions.json").read_text())["regressions"]
    return [(name, commits[str(after)]) for name, *_, jumps in entries for _, after, *_ in jumps]


if __name__ == "__main__":
    sys.exit(main())
