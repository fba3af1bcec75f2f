"""The theorem checker's costs: drawing problems, judging a claim on one, and whole groups of claims."""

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


class Exact:
    """The identities in rational and ball arithmetic, on 16 outcomes."""

    params = ["prop-1", "prop-2", "lemma-5", "eq-30"]
    param_names = ["claim"]

    def setup(self, claim):
        self.case, self.claim = cases.public("instances.ExactCase"), cases.public("theorems.find")(claim)
        corners = np.indices((2, 2, 2, 2)).reshape(4, -1).T.tolist()
        groups = [first + 2 * second for first, second, *_ in corners]
        self.arguments = corners, list(range(1, 17)), groups, [3, 1, 4, 2], [0.5, 2, 3, 1], [0.75] * 4
        self.time_one_case(claim)

    def time_one_case(self, claim):
        verdict = self.claim(self.case(*self.arguments))
        assert verdict.outcome == "confirmed", verdict.detail


class Sections:
    """Every claim in a folder of properties/: its witnesses, its fixed cases and a few drawn ones."""

    gated = False  # a commit that adds a claim, or strengthens one, is no slowdown
    number, repeat = 1, 1
    params = [
        "section_2_3_background",
        "section_4_5_divergences",
        "section_6_abstract_convergence",
        "section_7_constrained_em",
        "section_8_alternating_projections",
        "section_9_general_families",
        "section_10_examples",
        "discrete_note",
        "classical",
        "literature",
        "solver_promises",
        "channel_promises",
    ]
    param_names = ["folder"]

    def setup(self, folder):
        claims = map(cases.public("theorems.find"), cases.public(f"properties.{folder}.CLAIMS"))
        self.tests = [test for claim in claims for test in (*claim.properties, *claim.witnesses)]
        self.plan = cases.public("theorems.runner.Plan")(examples=10)

    def time_claims(self, folder):
        for test in self.tests:
            assert not test.run(self.plan).failure
