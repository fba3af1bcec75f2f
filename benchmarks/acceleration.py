"""Accelerated runs, the examination of their ends, and `fit`."""

import importlib

import numpy as np

ERROR_FLOOR = 1e-8  # nats; below it the error is rounding


def load():
    try:
        importlib.import_module("emverify.fitting")
        return importlib.import_module("emverify")
    except ImportError as error:
        raise NotImplementedError from error


def rows(emverify, name):
    return np.column_stack(list(emverify.datasets.load(name).values()))


def hasselblad(emverify):
    deaths, days = rows(emverify, "hasselblad").T
    starts = [{"weights": [w, 1 - w], "rates": r} for w, *r in rows(emverify, "hasselblad_starts")[:5]]
    return emverify.models.PoissonMixture(deaths, 2, sample_weight=days), starts


def black_box(emverify):
    model, starts = hasselblad(emverify)
    step, loglik = lambda p, m: m.maximise(p, m.expect(p)[1]), lambda p, m: m.expect(p)[0]
    return emverify.BlackBox(step, loglik, model, model.kinds), starts


def overlap(emverify):
    rest = {"weights": np.ones(3) / 3, "covariances": np.stack([np.eye(2)] * 3)}
    starts = [{"means": means.reshape(2, 3).T, **rest} for means in rows(emverify, "overlap_starts")[:2]]
    return emverify.models.GaussianMixture(rows(emverify, "overlap"), 3), starts


def carcinoma(emverify):
    model, rng = emverify.models.LatentClass(emverify.datasets.load("carcinoma"), 4), np.random.default_rng(0)
    return model, [model.random_start(rng) for _ in range(3)]


def constrained(emverify):
    rng = np.random.default_rng(0)
    family = emverify.families.Finite(rng.normal(size=(32, 6)))
    seen = emverify.missing.Grouped(np.arange(32) % 12, rng.integers(20, 80, 12))
    box = emverify.constraints.Box(np.full(6, -0.4), np.full(6, 0.4))
    return emverify.Problem(family, seen, box), list(rng.uniform(-0.3, 0.3, (5, 6)))


PROBLEMS = {build.__name__: build for build in (hasselblad, black_box, overlap, carcinoma, constrained)}


class Acceleration:
    params = list(PROBLEMS)
    param_names = ["problem"]

    def setup(self, name):
        emverify = load()
        self.solve = emverify.solve
        self.problem, self.starts = PROBLEMS[name](emverify)
        self.runs()

    def runs(self):
        return [self.solve(self.problem, start, accelerate=True) for start in self.starts]

    def time_solve(self, name):
        self.runs()

    def track_passes(self, name):
        return sum(run.passes for run in self.runs())

    track_passes.unit = "passes"

    def track_error(self, name):
        """What plain EM still gains from where the runs stopped."""
        gains = (
            self.solve(self.problem, r.params, max_iter=2000, tol=0).loglik - r.loglik for r in self.runs()
        )
        return max(ERROR_FLOOR, *gains)

    track_error.unit = "nats"


class Fitting:
    def setup(self):
        emverify = load()
        self.fit, self.examine = emverify.fit, importlib.import_module("emverify.diagnosis").examine
        self.faithful = emverify.datasets.load("faithful")
        self.iris = self.fit("gaussian-mixture", emverify.datasets.load("iris"), components=3, starts=5)

    def time_fit(self):
        self.fit("gaussian-mixture", self.faithful, components=2, starts=10)

    def time_examine(self):
        self.examine(self.iris.model, self.iris.params)

    def track_examine_passes(self):
        return self.examine(self.iris.model, self.iris.params).passes

    track_examine_passes.unit = "passes"
