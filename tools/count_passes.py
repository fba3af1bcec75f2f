"""Counts the passes over the data that acceleration needs, from the starts in `emverify.datasets`.

    python tools/count_passes.py [--starts N]

Passes are counted here, outside the solver: every point at which the E step or the log-likelihood is
computed is one. Exit 1 if a median is over its limit, the likelihood fell, or too many starts ended low.
"""

import argparse
import copy
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent))

import emverify
from benchmarks.acceleration import as_black_box, carcinoma, em_step, hasselblad, overlap

SHORT = 1e-8  # the Euclidean length of the EM step that counts as arrival
LOWER = 1e-4  # nats below plain EM that count as another maximum
ROUNDING = 1e-14  # of the log-likelihood


# The problem, the limit on the median for the model and for a black box, and the share that may end low.
PROBLEMS = [(hasselblad, 25, 35, 0), (overlap, 70, None, 0.01), (carcinoma, 100, None, 0.01)]


class Count(NamedTuple):
    arrival: float
    """Passes until the EM step is short."""
    total: int
    loglik: float
    fell: bool


def flat(params):
    return np.concatenate([params[name] for name in sorted(params)], axis=None)


def count(model, start, *, accelerate, boxed=False):
    seen = []

    def expect(params):
        point = flat(params).tobytes()
        # A black box asks for loglik and step at the same point in two calls.
        if not (boxed and point in seen[-1:]):
            seen.append(point)
        return model.expect(params)

    watched = copy.copy(model)
    watched.expect = expect
    problem = as_black_box(watched) if boxed else watched
    run = emverify.solve(problem, start, accelerate=accelerate, keep_path=True, max_iter=100_000)
    if len(seen) > run.passes:
        raise AssertionError(f"the run reports {run.passes} passes, but made {len(seen)}")
    ends = (em_step(model, p) for p in run.path) if accelerate else run.path[1:]
    short = (p for p, end in zip(run.path, ends, strict=False) if np.linalg.norm(flat(end) - flat(p)) < SHORT)
    first = next(short, run.params)
    fell = (np.diff(run.logliks) < -ROUNDING * abs(run.loglik)).any()
    return Count(seen.index(flat(first).tobytes()) + 1, run.passes, run.loglik, bool(fell))


def milliseconds(problem, starts, accelerate):
    times = []
    for start in starts[:20]:
        began = time.process_time()
        emverify.solve(problem, start, accelerate=accelerate)
        times.append(time.process_time() - began)
    return 1e3 * np.median(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--starts", type=int, help="use only the first N starts of each problem")
    most = parser.parse_args().starts
    print("| Problem | Method | Median passes | 90th percentile | Run.passes | Below EM | Falls | ms |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    missed = False
    for build, model_limit, box_limit, share in PROBLEMS:
        model, starts = build()
        starts = starts[:most]
        plain = [count(model, start, accelerate=False) for start in starts]
        for method, limit in [("plain EM", None), ("model", model_limit), ("black box", box_limit)]:
            boxed, accelerate = method == "black box", method != "plain EM"
            counts = [count(model, s, accelerate=True, boxed=boxed) for s in starts] if accelerate else plain
            arrival, total, loglik, fell = np.array(counts).T
            low = (loglik < np.array(plain)[:, 2] - LOWER).sum()
            median = np.median(arrival)
            took = milliseconds(as_black_box(model) if boxed else model, starts, accelerate)
            print(
                f"| {build.__name__} | {method} | {median:g} | {np.percentile(arrival, 90):.0f} "
                f"| {np.median(total):g} | {low} of {len(starts)} | {fell.sum():g} | {took:.2f} |",
                flush=True,
            )
            missed |= bool(fell.any() or (limit and (median > limit or low > share * len(starts))))
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
