"""Faults in families with non-linear logits, and in what Examples 5 to 7 run on."""

from tests.faults import Fault

LOGITS = "emverify._solver.methods.logits:LogitProblem."

FAULTS = [
    Fault(
        "the conditional scores are not centred",
        "emverify._solver.methods.logit_points:LogitPoint.missing_information",
        " - means[self.missing.groups]",
        "",
        ("prop-7", "prop-8"),
    ),
    Fault(
        "the information treats the logits as affine",
        "emverify._solver.methods.logit_points:LogitPoint.complete_information",
        " + bending",
        "",
        ("prop-8",),
    ),
    Fault(
        "the E step spreads each count evenly over its group",
        "emverify._solver.methods.logits:_Surrogate.__init__",
        "point.expected[1]",
        "(problem.missing.counts / np.bincount(problem.missing.groups))[problem.missing.groups]",
        ("thm-6",),
    ),
    Fault(
        "the divergence lacks its linear terms",
        "emverify.instances.arc:_negentropy",
        "b.dot(logs - 1), logs,",
        "b.dot(logs), logs + 1,",
        ("ex-5",),
    ),
    Fault(
        "the Poisson rates are squared",
        "emverify.smooth.elementary_kernels:expand",
        "np.exp(x[j])",
        "np.exp(2 * x[j])",
        ("ex-5",),
    ),
    Fault(
        "the hat's ripple is out of phase",
        "emverify.instances.hat:height",
        "math.atan2(x[1], x[0]) - u",
        "math.atan2(x[1], x[0]) - u + 1",
        ("ex-6",),
    ),
    Fault(
        "a step on a curve stops short of its minimum",
        "emverify.constraints.search:CurveSearch._root",
        "xtol=EPS**2",
        "xtol=1e-3",
        ("eq-36",),
    ),
    Fault(
        "the graph's height lacks its factor 2",
        "emverify.instances.graphs:QuarticObjective.height",
        "return h, self.step_size * slope / h",
        "return h / 2**0.5, self.step_size * slope / h / 2**0.5",
        ("ex-7",),
    ),
    Fault(
        "the proximal step multiplies by λ instead of dividing",
        "emverify._solver.methods.scheme:Scheme.advance",
        "1 / schedule.at(self.k)",
        "schedule.at(self.k)",
        ("ex-7",),
    ),
]
