"""Diagnosis of a model's run, of the same fit as a black box, and of traces."""

import numpy as np


def load():
    try:
        import emverify
        from emverify import diagnose  # noqa: F401
    except ImportError as error:
        raise NotImplementedError from error
    return emverify


class GoingOn:
    """Two overlapping components, stopped after five steps."""

    params = ["model", "black box"]
    param_names = ["view"]

    def setup(self, view):
        emverify = load()
        rng = np.random.default_rng(0)
        model = emverify.models.GaussianMixture(rng.normal(size=500) + 2.5 * (rng.random(500) < 0.4), 2)
        start = {"weights": [0.5, 0.5], "means": [[0], [1]], "covariances": np.ones((2, 1, 1))}
        run = emverify.solve(model, start, max_iter=5, tol=0)
        code = (lambda p, m: m.maximise(p, m.expect(p)[1]), lambda p, m: m.expect(p)[0])
        self.arguments = (run, model) if view == "model" else (*code, run.params, model, model.kinds)
        self.diagnose = emverify.diagnose
        self.found = self.diagnose(*self.arguments)

    def time_diagnose(self, view):
        self.diagnose(*self.arguments)

    def track_passes(self, view):
        return self.found.passes

    track_passes.unit = "passes"


class Trace:
    params = [50, 20_000]
    param_names = ["rows"]

    def setup(self, rows):
        self.diagnose = load().diagnose
        left = np.exp(-3 * np.arange(rows) / rows)
        self.table = {"loglik": -100 - left**2} | {f"theta{j}": j + (j + 1) * left for j in range(5)}

    def time_diagnose(self, rows):
        self.diagnose(self.table)
