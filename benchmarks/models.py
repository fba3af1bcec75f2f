"""The models for real data: the cost of steps, model building included, and how many steps a fit takes."""

import numpy as np

from .cases import ERROR_FLOOR, public

FORMS = ["full", "tied", "diag", "spherical"]
OTHERS = ["poisson", "missing", "classes", "censored-normal", "censored-exponential", "hmm", "poisson-hmm"]


def builder(name, rows=4000):
    """A function that builds the model, on seeded data in three groups that overlap."""
    rng = np.random.default_rng(0)
    groups = np.cumsum(rng.random(rows) < 0.2) % 3
    x = rng.normal(size=(rows, 6)) + 1.5 * groups[:, None]
    counts, event = rng.poisson(2 + 6 * groups**2), rng.random(rows) < 0.7
    kind, args, options = {
        **{form: ("GaussianMixture", (x, 3, form), {}) for form in FORMS},
        "poisson": ("PoissonMixture", (counts, 3), {}),
        "missing": ("MissingNormal", (np.where(rng.random(x.shape) < 0.2, np.nan, x),), {}),
        "classes": ("LatentClass", (np.digitize(x, [0.5, 2.5]), 3), {}),
        "censored-normal": ("CensoredNormal", (x[:, 0], x[:, 1:]), {"event": event}),
        "censored-exponential": ("CensoredExponential", (np.exp(x[:, 0] / 2), x[:, 1:]), {"event": event}),
        "hmm": ("GaussianHMM", (x[:, :2], 3), {}),
        "poisson-hmm": ("PoissonHMM", (counts, 3), {}),
    }[name]
    model = public(f"models.{kind}")
    return lambda: model(*args, **options)


class Models:
    params = FORMS + OTHERS
    param_names = ["model"]

    def setup(self, name):
        self.build, self.solve = builder(name), public("solve")
        self.start = self.build().random_start(np.random.default_rng(0))
        self.time_forty_steps(name)

    def time_forty_steps(self, name):
        self.solve(self.build(), self.start, max_iter=40, tol=0)

    def track_iterations(self, name):
        return self.solve(self.build(), self.start, tol=1e-6).iterations

    track_iterations.unit = "steps"

    def track_error(self, name):
        """How far a default run ends from a much longer one. Up to its tolerance, that is no error."""
        model = self.build()
        run = self.solve(model, self.start)
        limit = self.solve(model, run.params, max_iter=2 * run.iterations, tol=0)
        return max(model.distance(run.params, limit.params), 1000 * ERROR_FLOOR)

    track_error.unit = "error"


class OldFaithful:
    """A fit so small that it measures the overhead of a step."""

    def setup(self):
        self.model, self.solve = (
            public("models.GaussianMixture")(public("datasets").load("faithful"), 2),
            public("solve"),
        )
        self.start = self.model.random_start(np.random.default_rng(0))
        self.time_three_hundred_steps()

    def time_three_hundred_steps(self):
        self.solve(self.model, self.start, max_iter=300, tol=0)


class Information:
    """The verdict on a model's maximum, and the standard errors that wait until they are read."""

    params = [["full", "classes", "hmm"]]
    param_names = ["model"]

    def setup(self, name):
        self.model, self.diagnose = builder(name)(), public("diagnose")
        start = self.model.random_start(np.random.default_rng(0))
        self.limit = public("solve")(self.model, start, accelerate=True).params
        self.time_standard_errors(name)

    def time_verdict(self, name):
        self.diagnose(self.model, self.limit)

    def time_standard_errors(self, name):
        return self.diagnose(self.model, self.limit).standard_errors


class Search:
    """Whole fits of three clusters: with all the starts on all the rows, and on a subsample."""

    params = [[300, 10_000]]
    param_names = ["rows"]

    def setup(self, rows):
        self.x = np.random.default_rng(0).normal(size=(rows, 2)) + 4 * (np.arange(rows) % 3)[:, None]
        self.fit = public("fit")
        self.time_three_components(rows)

    def time_three_components(self, rows):
        self.fit("gaussian-mixture", self.x, components=3)

    def time_choice_by_bic(self, rows):
        self.fit("gaussian-mixture", self.x)


class Large:
    """Two steps on many rows, where a pass runs in chunks and must not hold a copy for each component."""

    params = [["full", "diag", "missing", "classes", "hmm"]]
    param_names = ["model"]

    def setup(self, name):
        self.build, self.solve = builder(name, rows=100_000), public("solve")
        small = builder(name)()
        self.start = small.random_start(np.random.default_rng(0))
        self.solve(small, self.start, max_iter=1)  # loads the kernels

    def time_two_steps(self, name):
        self.solve(self.build(), self.start, max_iter=2, tol=0)

    def peakmem_two_steps(self, name):
        self.time_two_steps(name)
