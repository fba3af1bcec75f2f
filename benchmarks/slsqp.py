"""The prox loop beside the same EM with a tuned SLSQP M step. `python -m benchmarks.slsqp` prints ratios."""

import time

import numpy as np

from .cases import public

STEPS = 50
SIZES = [(32, 12, 6), (24, 8, 5), (40, 14, 7), (48, 16, 6), (64, 20, 8)]


class Pair:
    """One problem for both solvers: a finite family seen through groups, under a box or two equations."""

    def __init__(self, kind, size, seed):
        constraints, families, missing = map(public, ["constraints", "families", "missing"])
        outcomes, groups, n = size
        rng = np.random.default_rng(seed)
        self.statistics = rng.normal(size=(outcomes, n))
        self.groups = np.concatenate([np.arange(groups), rng.integers(0, groups, outcomes - groups)])
        truth = np.bincount(self.groups, np.exp(self.statistics @ rng.normal(0, 0.6, n)))
        self.counts = rng.multinomial(1000, truth / truth.sum()) + 1.0
        if kind == "box":
            constraint = constraints.Box(np.full(n, -0.4), np.full(n, 0.4))
            self.limits = {"bounds": [(-0.4, 0.4)] * n}
        else:
            rows = rng.normal(size=(2, n))
            constraint = constraints.Affine(rows, np.zeros(2))
            self.limits = {"constraints": {"type": "eq", "fun": rows.dot, "jac": lambda theta: rows}}
        family, seen = families.Finite(self.statistics), missing.Grouped(self.groups, self.counts)
        self.problem = public("Problem")(family, seen, constraint)
        self.start, self.solve = np.zeros(n), public("solve")

    def ours(self):
        return self.solve(self.problem, self.start, max_iter=STEPS, tol=0).params

    def theirs(self):
        """Tuned: warm starts, an exact gradient from the same pass as the value, and a tight tolerance."""
        from scipy.optimize import minimize

        theta, shares = self.start, self.counts / self.counts.sum()
        for _ in range(STEPS):
            odds = np.exp(self.statistics.dot(theta))
            expected = (odds * (shares / np.bincount(self.groups, odds))[self.groups]).dot(self.statistics)
            theta = minimize(
                self._objective, theta, (expected,), "SLSQP", jac=True, options={"ftol": 1e-14}, **self.limits
            ).x
        return theta

    def _objective(self, theta, expected):
        odds = np.exp(self.statistics.dot(theta))
        total = odds.sum()
        return np.log(total) - theta.dot(expected), odds.dot(self.statistics) / total - expected


class AgainstSLSQP:
    params = ["box", "affine"]
    param_names = ["constraint"]

    def setup(self, kind):
        self.pair = Pair(kind, SIZES[0], seed=0)
        self.pair.ours()

    def time_emverify(self, kind):
        self.pair.ours()


def _seconds(function, calls):
    began = time.process_time()
    for _ in range(calls):
        function()
    return (time.process_time() - began) / calls


def main():
    print("constraint  outcomes  dimension  emverify us  SLSQP us  median ratio  least ratio  largest gap")
    for kind in AgainstSLSQP.params:
        for size in SIZES:
            rows = []
            for seed in range(10):
                pair = Pair(kind, size, seed)
                gap = np.abs(pair.ours() - pair.theirs()).max()
                ours, theirs = np.min(
                    [(_seconds(pair.ours, 20), _seconds(pair.theirs, 1)) for _ in range(5)], axis=0
                )
                rows.append((1e6 * ours / STEPS, 1e6 * theirs / STEPS, theirs / ours, gap))
            (ours, theirs, ratio, _), least, gap = (
                np.median(rows, axis=0),
                np.min(rows, axis=0)[2],
                np.max(rows, axis=0)[3],
            )
            print(
                f"{kind:10}{size[0]:10}{size[2]:11}{ours:13.2f}{theirs:10.0f}{ratio:14.0f}{least:13.0f}{gap:13.0e}"
            )


if __name__ == "__main__":
    main()
