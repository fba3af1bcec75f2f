"""The E step and the M step, each alone. A sample repeats the step, since one takes microseconds."""

import time

from . import cases

timer = time.process_time


class Expect:
    params = cases.FAMILIES
    param_names = ["family"]

    def setup(self, family):
        posed = cases.of_family(family)
        self.expect, self.theta = posed.problem.observation.expect, posed.start
        self.expect(self.theta)

    def time_steps(self, family):
        for _ in range(100 if family == "finite" else 10):
            self.expect(self.theta)


class Maximise:
    """The first M step of a run, which starts furthest from its solution."""

    params = ["full-gaussian", "poisson", "finite", *cases.CONSTRAINTS]
    param_names = ["family or constraint"]

    def setup(self, name):
        problem, self.start, _ = cases.of_family(name) if name in cases.FAMILIES else cases.constrained(name)
        self.statistic = problem.observation.expect(self.start)[1]
        self.minimise = problem.constraint.minimiser(problem.family)
        self.minimise(self.start, self.statistic)

    def time_steps(self, name):
        for _ in range(1 if name in ("curve", "surface") else 50):
            self.minimise(self.start, self.statistic)
