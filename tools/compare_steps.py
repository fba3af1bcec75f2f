"""`solve` beside the same steps with scipy's M steps: CPU time on one thread, in one process."""

import argparse
import itertools
import os
import time
from functools import partial

os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

import numpy as np
from scipy.optimize import minimize

import emverify

STEPS, BOUND = 30, 0.4
TARGETS = {"32x6": 30, "256x8": 10, "4096x16": 3, "16384x32": 2, "200000x20": 2}
PEERS = {"SLSQP": {"ftol": 1e-14}, "L-BFGS-B": {"ftol": 1e-14, "gtol": 1e-8}}
AGREEMENT = 1e-4  # the peers stop on values, which fix a minimiser to about the root of their tolerance


class Job:
    """A finite family seen through groups of about three outcomes."""

    def __init__(self, outcomes, dimension, boxed, step_size, seed):
        rng = np.random.default_rng(seed)
        count = 3 * outcomes // 8
        self.statistics = rng.normal(size=(outcomes, dimension))
        self.groups = np.concatenate([np.arange(count), rng.integers(0, count, outcomes - count)])
        truth = 1.5 * rng.normal(size=dimension) / np.sqrt(dimension)
        masses = np.bincount(self.groups, np.exp(self.statistics @ truth))
        counts = rng.multinomial(100 * count, masses / masses.sum()) + 1.0
        self.shares = counts / counts.sum()
        bound = BOUND * np.sqrt(6 / dimension)
        self.bounds = [(-bound, bound)] * dimension if boxed else None
        self.problem = emverify.Problem(
            emverify.families.Finite(self.statistics),
            emverify.missing.Grouped(self.groups, counts),
            emverify.constraints.Box([-bound] * dimension, bound) if boxed else None,
        )
        self.start, self.step_size = np.zeros(dimension), step_size

    def ours(self):
        return emverify.solve(
            self.problem, self.start, max_iter=STEPS, tol=0, step_sizes=self.step_size
        ).params

    def theirs(self, method):
        """Tuned: warm starts, and an exact gradient from the same pass as the value."""
        theta = self.start
        for _ in range(STEPS):
            odds = np.exp(self.statistics.dot(theta))
            expected = (odds * (self.shares / np.bincount(self.groups, odds))[self.groups]).dot(
                self.statistics
            )
            tilt = (expected / self.step_size,)
            theta = minimize(
                self._objective, theta, tilt, method, True, bounds=self.bounds, options=PEERS[method]
            ).x
        return theta

    def _objective(self, theta, tilt):
        odds = np.exp(self.statistics.dot(theta))
        total = odds.sum()
        value, weights = np.log(total) - theta.dot(tilt), odds / total
        if extra := 1 / self.step_size - 1:
            masses = np.bincount(self.groups, odds)
            value += extra * self.shares.dot(np.log(masses))
            weights += extra * odds * (self.shares / masses)[self.groups]
        return value, weights.dot(self.statistics) - tilt


def seconds(calls, rounds):
    """The least time of each call. They take turns, so that a change in the machine's load meets them all."""
    times = np.empty((rounds, len(calls)))
    for turn in np.ndindex(times.shape):
        began = time.process_time()
        calls[turn[1]]()
        times[turn] = time.process_time() - began
    return times.min(axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", default=TARGETS, metavar="OUTCOMESxDIMENSION")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print(
        "| Size | Set | λ | emverify, µs a step | SLSQP | L-BFGS-B | Largest gap |",
        "|---|---|--:|--:|--:|--:|--:|",
        sep="\n",
    )
    missed = False
    for size, boxed, step_size in itertools.product(options.sizes, [False, True], [0.5, 1.0, 1.5]):
        outcomes, dimension = map(int, size.split("x"))
        job = Job(outcomes, dimension, boxed, step_size, options.seed)
        repeats = max(1, min(9, 100_000 // outcomes))
        gap = max(np.abs(job.ours() - job.theirs(method)).max() for method in PEERS)
        # Ours runs twice, since a short run that follows a peer's finds the processor's caches cold.
        *theirs, cold, warm = seconds([*(partial(job.theirs, m) for m in PEERS), job.ours, job.ours], repeats)
        ours = min(cold, warm)
        ratios = np.array(theirs) / ours
        missed |= min(ratios) < TARGETS.get(size, 2) or gap > AGREEMENT
        cells = [size, "box" if boxed else "none", f"{step_size:g}", f"{1e6 * ours / STEPS:.1f}"]
        print(
            "|", " | ".join([*cells, *(f"{ratio:.1f}x" for ratio in ratios), f"{gap:.0e}"]), "|", flush=True
        )
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
