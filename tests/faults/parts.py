"""Faults in the parts of a problem, and in the limits on them."""

from tests.faults import Fault

FAULTS = [
    Fault(
        "the weights of a nested sum are lost",
        "emverify.smooth.combined:Sum.simplified",
        "weight * inner",
        "weight",
        ("problem-functions",),
    ),
    Fault(
        "a derivative is checked up to its sign",
        "emverify.smooth.slopes:require_derivative",
        "np.abs(claimed - found)",
        "np.abs(np.abs(claimed) - np.abs(found))",
        ("problem-derivatives",),
    ),
    Fault(
        "there is room up to the farthest bound",
        "emverify.smooth.regions:Region.room",
        ".min(initial=np.inf)",
        ".max(initial=0)",
        ("problem-regions",),
    ),
    Fault(
        "the chord method never leaves a face",
        "emverify.smooth.chord:ChordMethod._iterate",
        "if not np.count_nonzero(pulling):",
        "if True:",
        ("solver-chord",),
    ),
    Fault(
        "a curve's bend is checked in absolute units",
        "emverify.constraints.curve:Curve._check_bend",
        "FEASIBLE * np.abs(velocities).max()",
        "FEASIBLE",
        ("problem-curves",),
    ),
    Fault(
        "a point is critical if it is so on any piece",
        "emverify.constraints.pieces:Union.residual",
        "max(",
        "min(",
        ("problem-membership",),
    ),
    Fault(
        "a point is located on the farthest sheet",
        "emverify.constraints.surface:Surface.locate",
        "[:MAX_STARTS]",
        "[-MAX_STARTS:]",
        ("problem-surfaces",),
    ),
    Fault(
        "the normal M step is not refined",
        "emverify.families.gaussian:Gaussian.invert_gradient",
        "return theta + ",
        "return theta + 0 * ",
        ("problem-conditioning",),
    ),
    Fault(
        "a normal tail's fourth moment is wrong",
        "emverify.families.gaussian_kernels:tail_moments",
        "3 * second",
        "2 * second",
        ("problem-censoring",),
    ),
    Fault(
        "a cell that its weight makes rare is overlooked",
        "emverify.missing.asymptotics:Cells.may_be_near_face",
        "least - np.abs(theta)",
        "-np.abs(theta)",
        ("problem-faces",),
    ),
    Fault(
        "a finite family may take twice the stated work",
        "emverify.families.finite:_require_size",
        "shape[1] ** 2,",
        "shape[1] ** 2 // 2,",
        ("problem-limits",),
    ),
    Fault(
        "the preamble is left out of the signal's variance",
        "emverify.channel.detection:Detection._check_noise",
        "power(self.preamble).max(initial=0)",
        "0",
        ("channel-limits",),
    ),
]
