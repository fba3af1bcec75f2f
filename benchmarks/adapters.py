"""Diagnosing other libraries' fitted estimators, and checking their EM. Not applicable without them."""

import warnings

from .cases import optional, public
from .tables import clusters

ESTIMATORS = {
    "scikit-learn": ("sklearn.mixture.GaussianMixture", {"max_iter": 5}),
    "hmmlearn": ("hmmlearn.hmm.GaussianHMM", {"n_iter": 5}),
}


class Estimators:
    params = list(ESTIMATORS)
    param_names = ["library"]

    def setup(self, library):
        name, options = ESTIMATORS[library]
        self.diagnose, self.x = public("diagnose"), clusters(500)[:, :2]
        with warnings.catch_warnings(action="ignore"):  # that it stopped early
            self.estimator = optional(name)(3, random_state=0, **options).fit(self.x)
        self.time_diagnose(library)

    def time_diagnose(self, library):
        self.diagnose(self.estimator, self.x)


class Survey:
    """`emverify check --library`, with one case for each combination of options."""

    gated = False  # nearly all of the time is the library's own

    def setup(self):
        optional("sklearn.mixture")
        self.check_library = public("laws.check_library")

    def time_scikit_learn(self):
        self.check_library("scikit-learn", cases=1, save=False)
