"""Measure the laws: the faults that they catch, false alarms, and the cost of a check.

Run it from the checkout, as `python tools/score_catalogue.py [PART ...]`. It exits 1 if a target is missed.
"""

import argparse
import sys
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from emverify.adapters.registry import LIBRARIES
from emverify.laws import check, check_library
from tests.adapters.known import FAULTS as LIBRARY_FAULTS
from tests.adapters.known import explanation
from tests.laws import blur, catalogue, own, toy

SEEDS, NEEDED, SHARE = 20, 19, 0.95
SOUND_CASES = 5000
SECONDS, CALLS = 3, 20


def faults() -> bool:
    caught = {str(e): sum(e.check(seed).verdict == "fail" for seed in range(SEEDS)) for e in catalogue.FAULTS}
    for name, count in caught.items():
        if count < SEEDS:
            print(f"  {name}: caught in {count} of {SEEDS} seeds")
    for title, entries in (("all faults", catalogue.FAULTS), ("those written last", catalogue.LATE)):
        reliable = sum(caught[str(entry)] >= NEEDED for entry in entries)
        families = len({entry.family for entry in entries})
        print(f"{title}: {reliable} of {len(entries)} caught in {NEEDED} or more seeds, {families} families")
    return sum(count >= NEEDED for count in caught.values()) >= SHARE * len(caught)


def sound() -> bool:
    entries, verdicts, cases, undecided, seed = [*catalogue.SOUND, *own.SOUND], Counter[str](), 0, 0, 0
    while cases < SOUND_CASES:
        seed += 1
        for entry in entries:
            report = entry.check(seed, cases=20)
            verdicts[report.verdict] += 1
            cases += report.cases
            undecided += max(law.undecided for law in report.laws.values())
            if not report:
                print(f"  {entry}, seed {seed}:\n{report}")
    print(f"{len(entries)} sound variants, {cases} cases, {undecided} undecided; checks: {dict(verdicts)}")
    return not verdicts["fail"]


def libraries() -> bool:
    found, unexplained = set(), 0
    for name in LIBRARIES:
        began = time.process_time()
        survey = check_library(name, save=False)
        causes = Counter(explanation(options, r) if r.finding else r.verdict for options, r in survey.checks)
        print(f"{name} {survey.version}, {time.process_time() - began:.0f} s: {dict(causes)}")
        found |= causes.keys()
        unexplained += causes[None]
    return not unexplained and found >= LIBRARY_FAULTS.keys()


def cost() -> bool:
    slowest = 0.0
    for entry in catalogue.SOUND:
        began = time.process_time()
        entry.check()
        slowest = max(slowest, time.process_time() - began)
    began = time.process_time()
    check(toy.step, toy.loglik, toy.make)
    print(f"a default check: {time.process_time() - began:.2f} s for two normals, {slowest:.2f} s at most")

    report = check(blur.step, blur.loglik, blur.make, kinds="positive")
    each = report.calls / report.cases / blur.PIXELS
    print(f"{blur.PIXELS} parameters: {report.verdict}, {each:.1f} calls for each parameter and case")
    return slowest <= SECONDS and each <= CALLS and bool(report)


PARTS = {part.__name__: part for part in (faults, sound, libraries, cost)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"among {', '.join(PARTS)} (default: all)")
    chosen = parser.parse_args().parts or list(PARTS)
    if unknown := set(chosen) - PARTS.keys():
        parser.error(f"there is no part {unknown.pop()!r}")
    sys.exit(not all([PARTS[name]() for name in chosen]))  # noqa: C419 - every part must run
