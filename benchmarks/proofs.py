"""Proving that a run converges, and certifying a counterexample."""

import time

from . import cases

timer = time.process_time


def _odd_count(weights, constraint=None):
    family = cases.public("families.Finite")([0, 1, 2, 3, 4], weights)
    return cases.public("Problem")(
        family, cases.public("missing.Grouped")([1, 0, 1, 0, 1], [1, 0]), constraint
    )


class Proving:
    params = (["abo", "slow", "box", "linkage"],)
    param_names = ["problem"]

    def setup(self, problem):
        self.prove = cases.public("prove")
        if problem == "slow":  # the rate is 0.96
            self.problem, self.start = _odd_count([1, 4, 6.3, 4, 1]), [3]
        elif problem == "box":
            self.problem, self.start = (
                _odd_count([1, 4, 6.3, 4, 1], cases.public("constraints.Box")([0.25], [3])),
                [3],
            )
        else:
            case = cases.public(f"instances.{problem}")()
            self.problem, self.start = case.problem, case.start
        self.time_one_proof(problem)

    def time_one_proof(self, problem):
        assert self.prove(self.problem, self.start).proved


class Refuting:
    """The whole search, from one fixed draw, so that it does not depend on hypothesis's version."""

    def setup(self):
        from hypothesis.strategies import just

        self.refute = cases.public("refute")

        @cases.public("conjecture")(just(cases.public("Case")(_odd_count([1, 2, 3, 2, 1]), [1])))
        def tenfold(case, evidence):
            a, b, c = map(case.f, case.path(2))
            evidence.at_most("the second gain", b - c, 10 * (a - b))

        self.conjecture = tenfold
        self.time_to_a_certificate()

    def time_to_a_certificate(self):
        assert self.refute(self.conjecture, seconds=600).certified
