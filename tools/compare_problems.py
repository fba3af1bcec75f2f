"""`solve` on every kind of problem, beside the plain numpy and scipy code for the same steps.

The ratio is of CPU times on one thread, each the least of a few that are taken in turn. The plain code has a
closed form where there is one, and otherwise the faster of SLSQP and L-BFGS-B that reaches the same iterates.

Exit 1: the iterates of some case differ.
"""

import argparse
import math
import os
import re
import time
from functools import partial

os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

import numpy as np
from counterparts.cases import CASES
from counterparts.sets import OPTIONS

STEPS = 30
AGREEMENT = 1e-4  # scipy's methods stop on values, which fix a minimiser to about the root of their tolerance
MIN_ROUNDS, MAX_ROUNDS = 2, 30
SECONDS = 0.15  # for the rounds of one case, past the fewest


def compare(name, size, seed, steps=STEPS):
    """Our run, the plain runs that agree with it, and the least of their gaps from it."""
    built = [CASES[name][0](np.random.default_rng(seed), method, *size) for method in OPTIONS]
    end = built[0].ours(steps)
    gaps = [np.abs(case.theirs(steps) - end).max() / max(np.abs(end).max(), 1) for case in built]
    agreeing = [
        partial(case.theirs, steps) for case, gap in zip(built, gaps, strict=True) if gap <= AGREEMENT
    ]
    return partial(built[0].ours, steps), agreeing, np.nanmin(gaps)


def least_seconds(calls):
    least, deadline = [math.inf] * len(calls), time.process_time() + SECONDS
    for done in range(1, MAX_ROUNDS + 1):
        for i, call in enumerate(calls):
            began = time.process_time()
            call()
            least[i] = min(least[i], time.process_time() - began)
        if done >= MIN_ROUNDS and time.process_time() > deadline:
            break
    return least


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only the cases whose name has this regex")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    parser.add_argument("--only", choices=["small", "large"])
    options = parser.parse_args()
    print(
        "| Case | Size | emverify, µs a step | Plain | Ratio | Gap |", "|---|---|--:|--:|--:|--:|", sep="\n"
    )
    differs = False
    for name in filter(re.compile(options.pattern).search, CASES):
        for kind, usual in zip(["small", "large"], CASES[name][1], strict=True):
            if options.only not in (None, kind):
                continue
            size = [math.ceil(options.scale * length) for length in usual]
            ours, agreeing, gap = compare(name, size, options.seed)
            own, *others = (1e6 * seconds / STEPS for seconds in least_seconds([ours, *agreeing]))
            plain = min(others, default=math.nan)
            differs |= not agreeing
            shape = " × ".join(f"{length:,}" for length in size)
            print(
                f"| {name} | {shape} | {own:.1f} | {plain:.1f} | {plain / own:.2f} | {gap:.0e} |", flush=True
            )
    return int(differs)


if __name__ == "__main__":
    raise SystemExit(main())
