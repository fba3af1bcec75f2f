"""Faults in the projections of section 8, and in the problems of Examples 1 to 4."""

from tests.faults import Fault

PROJECTIONS = "emverify._solver.methods.projections:"

FAULTS = [
    Fault(
        "the right projection forgets the hidden part of θ",
        PROJECTIONS + "DataSet._project",
        "theta @ self._hidden",
        "theta @ self._hidden / 2",
        ("lemma-9", "lemma-10", "ex-4-remedy"),
    ),
    Fault(
        "the right projection misses the observed mean",
        PROJECTIONS + "DataSet._tilt",
        "self.values",
        "0.999 * self.values",
        ("lemma-9", "thm-5", "rem-20", "rem-20-5"),
    ),
    Fault(
        "em's objective lacks its linear term",
        "emverify._solver.methods.projections:_Nearness._from_projection",
        " + (theta - point).dot(self.data._tilt)",
        "",
        ("lemma-9",),
    ),
    Fault(
        "the e step imputes the model's own mean",
        "emverify._solver.methods.projections:_Nearness._from_projection",
        "_tilt), mean",
        "_tilt), mean + (self.family.mean(theta) - mean) @ self.data._hidden @ self.data._hidden.T",
        ("lemma-10", "lemma-11"),
    ),
    Fault(
        "Amari's defect is taken before projecting",
        PROJECTIONS + "Geometry.amari_defect",
        "self.right_projection(theta)",
        "theta",
        ("lemma-11", "amari-condition", "ex-4"),
    ),
    Fault(
        "the left projection is Euclidean",
        PROJECTIONS + "left_projection",
        "return optimum",
        "return Optimum([constraint.project(point)], True)",
        ("lemma-10", "rem-20"),
    ),
    Fault(
        "a run on a set that is not convex refuses every step",
        "emverify._solver.methods.scheme:Scheme.advance",
        "not optimum.is_global and _rises(function, tilt, x, point)",
        "True",
        ("thm-5",),
    ),
    Fault(
        "a worse branch counts as a tie",
        "emverify.constraints.constraint:tie_level",
        "TIED * (",
        "0.1 * (",
        ("prop-6",),
    ),
    Fault(
        "P projects on the spare space",
        "emverify.missing.observation:Observation.projection",
        "self.accurate @ self.accurate.T",
        "self.spare @ self.spare.T",
        ("ex-1", "ex-3"),
    ),
    Fault(
        "an observed gamma variable loses its base density",
        "emverify.missing.totals:_log_weight",
        "(shape - 1) * np.log(seen).sum()",
        "0",
        ("ex-1", "ex-2"),
    ),
    Fault(
        "the mean of a pair is taken to say nothing of its spread",
        "emverify.instances.edges:PairMean.__call__",
        "/ 2\n    return value, np.array([self.y, self.y**2 + variance / 2]), np.diag([0, variance**2 / 2])",
        "\n    return value, np.array([self.y, self.y**2 + variance]), np.diag([0, variance**2])",
        ("ex-3", "ex-3-unconstrained", "ex-4", "ex-4-remedy"),
    ),
]
