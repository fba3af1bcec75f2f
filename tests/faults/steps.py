"""Faults in the M step, the constraint sets and the proximal scheme."""

from tests.faults import Fault

SCHEME = "emverify._solver.methods.scheme:Scheme"
PLAIN = "emverify._solver.methods.steps:_already_found"
LOWEST = "emverify.constraints.constraint:lowest"

FAULTS = [
    Fault(
        "a sloppy M step: Newton's method stops early",
        "emverify._core.kernels.newton:newton",
        "length <= settled",
        "length <= 1e-2",
        ("rem-5", "prop-1", "prop-4", "thm-3", "cor-4", "thm-5", "rem-20-5"),
    ),
    Fault(
        "an active constraint is never released",
        "emverify._core.kernels.quadratic:polyhedral_step",
        "if released < 0:",
        "if True:",
        ("rem-5", "thm-2"),
    ),
    Fault(
        "a box is wider than it was given",
        "emverify.constraints.convex:Box.__post_init__",
        "upper[below]",
        "upper[below] + 0.01",
        ("rem-15",),
    ),
    Fault(
        "a ball's multiplier is left at its first guess",
        "emverify._core.kernels.quadratic:ball_step",
        "abs(excess) > ON_BOUND",
        "excess > 0",
        ("rem-5",),
    ),
    Fault(
        "an over-relaxed EM step",
        PLAIN,
        "return following",
        "return theta + 1.9 * (following - theta)",
        ("em-monotone", "linear-rate"),
    ),
    Fault(
        "a damped EM step",
        PLAIN,
        "return following",
        "return (theta + following) / 2",
        ("linear-rate", "prop-1"),
    ),
    Fault(
        "a hidden ridge",
        PLAIN,
        "return following",
        "return following * (1 - 1e-4)",
        ("cor-2", "rem-18"),
    ),
    Fault(
        "λ where 1/λ belongs",
        f"{SCHEME}.advance",
        "1 / schedule.at(self.k)",
        "schedule.at(self.k)",
        ("ppm-convex", "thm-1", "rem-13", "rem-11-2", "cor-2-constant"),
    ),
    Fault(
        "step sizes that start one late",
        f"{SCHEME}.advance",
        "schedule.at(self.k)",
        "schedule.at(self.k + 1)",
        ("ppm-convex", "thm-4"),
    ),
    Fault(
        "a regularizer of twice the weight",
        "emverify.regularizers:partial",
        "Quadratic(basis @ basis.T)",
        "Quadratic(2 * basis @ basis.T)",
        ("rem-12",),
    ),
    Fault(
        "a regularizer centred on the mirror point",
        "emverify.regularizers:Bregman.around",
        "self.kernel.value_and_gradient(centre)[1]",
        "self.kernel.value_and_gradient(-centre)[1]",
        ("cor-3", "lemma-6"),
    ),
    Fault(
        "a regularizer that pulls away from the centre",
        "emverify.regularizers:Bregman.around",
        "self.kernel.value_and_gradient(centre)[1]",
        "1.1 * self.kernel.value_and_gradient(centre)[1]",
        ("cor-3-refined",),
    ),
    Fault(
        "errors larger than their condition allows",
        "emverify._solver.methods.inexact:Inexact.allowance",
        "return self.bound * math",
        "return 8 * self.bound * math",
        ("thm-1", "thm-1-cond-c"),
    ),
    Fault(
        "a local optimum is accepted though it is worse",
        f"{SCHEME}.advance",
        "if not optimum.is_global and _rises(function, tilt, x, point):",
        "if False:",
        ("em-local-step",),
    ),
    Fault(
        "half of the spare penalty",
        "emverify._solver.methods.problem:Problem._spare_curvature",
        "2 * ",
        "",
        ("thm-4",),
    ),
    Fault(
        "ties are not reported",
        LOWEST,
        "_distinct(tied) if len(tied) > 1 else tied",
        "tied[:1]",
        ("rem-16", "fail-3", "fail-4"),
    ),
    Fault(
        "a union takes its first piece",
        "emverify.constraints.pieces:Union.minimiser",
        "return lowest(points, values,",
        "return lowest(points[:1], values[:1],",
        ("rem-5",),
    ),
    Fault(
        "a finite set halves the E step",
        "emverify.constraints.pieces:Points.minimiser",
        "untilted - self.points.dot(tilt)",
        "untilted - self.points.dot(tilt) / 2",
        ("rem-17", "em-monotone"),
    ),
    Fault(
        "a curve's minimiser is located coarsely",
        "emverify.constraints.search:CurveSearch._root",
        "xtol=EPS**2",
        "xtol=1e-2",
        ("fail-2", "rem-5"),
    ),
    Fault(
        "a run stops on a small last step",
        "emverify._solver.stopping:DistanceToLimit.should_stop",
        "if step == 0:",
        "if step < 1e-4:",
        ("thm-2", "thm-1"),
    ),
]
