"""The theorem checker's two costs: drawing problems, and judging a claim on one."""

import time

import numpy as np

from . import cases

timer = time.process_time


class Generation:
    def setup(self):
        from hypothesis import given, settings

        self.drawn = []

        @settings(database=None)
        @given(cases.public("strategies.problems")())
        def keep(case):
            self.drawn.append(case)

        # Fixed bytes draw the same problems with any version of hypothesis's search.
        self.draw = keep.hypothesis.fuzz_one_input
        rng = np.random.default_rng(0)
        self.inputs = [rng.bytes(8192) for _ in range(30)]
        self.draw(self.inputs[0])

    def time_30_problems(self):
        self.drawn.clear()
        for choices in self.inputs:
            self.draw(choices)
        assert len(self.drawn) > len(self.inputs) / 2, "drawing gave up, and the time means nothing"


class Judging:
    """A divergence against its oracle, an identity between derivatives, and a whole run."""

    params = (["prop-2", "lemma-5", "em-monotone"], ["finite", "poisson"])
    param_names = ["claim", "family"]

    def setup(self, claim, family):
        self.case, find = cases.public("Case"), cases.public("theorems.find")
        try:
            self.claim = find(claim)
        except ValueError as error:
            raise NotImplementedError from error
        self.posed = cases.constrained("ball") if family == "finite" else cases.of_family(family)
        self.time_one_case(claim, family)

    def time_one_case(self, claim, family):
        """A new case each time, since a case keeps its oracle."""
        verdict = self.claim(self.case(self.posed.problem, self.posed.start))
        assert verdict.outcome == "confirmed", verdict.detail
