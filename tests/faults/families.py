"""Faults in the families and the missing-data maps."""

from tests.faults import Fault

FAMILY = "emverify.families.family:Family"
SEEN = "emverify.missing.observation:Observation"
BREGMAN = "emverify.smooth.functions:Smooth._gap"

FAULTS = [
    Fault(
        "swapped KL arguments",
        f"{FAMILY}.kl",
        "self._gap(b, a,",
        "self._gap(a, b,",
        ("prop-1", "prop-2", "sec-7-3", "lemma-1"),
    ),
    Fault("a divergence that cancels", BREGMAN, "< TEN_DIGITS * rounding", "< 0", ("prop-2", "lemma-3")),
    Fault(
        "a divergence a fifth too small",
        f"{FAMILY}.kl",
        "return self._gap(",
        "return 0.2 * self._gap(",
        ("lemma-7", "lemma-8"),
    ),
    Fault(
        "a missing log in the base weights",
        "emverify.families.finite:Finite.__post_init__",
        "np.log(weights[possible])",
        "weights[possible]",
        ("lemma-2", "em-monotone"),
    ),
    Fault(
        "a second moment for a covariance",
        "emverify._core.kernels.sums:deviations_from_mean",
        "centre = mean[j]",
        "centre = 0.0",
        ("lemma-2", "eq-30", "prop-5"),
    ),
    Fault(
        "the E step divided by the number of groups",
        "emverify.smooth.gradient_kernels:conditional",
        "work[1], 0",
        "work[1] / len(shares), 0",
        ("fisher-score",),
    ),
    Fault(
        "the missing information divided by the number of groups",
        "emverify._core.kernels.small:_expand",
        "pairs.shape[1], conditional,",
        "pairs.shape[1], conditional / len(shares),",
        ("lemma-5",),
    ),
    Fault(
        "a missing term in Isserlis' formula",
        "emverify.families.gaussian_kernels:sliced_taylor",
        " + c[i, h] * m[j, k]",
        "",
        ("eq-30", "eq-18"),
    ),
    Fault(
        "imputed values taken as observed",
        "emverify.families.gaussian_kernels:sliced_taylor",
        "(m[i, j] + c[i, j])",
        "(m[i, j] + c[i, j] * (len(free) == size - 1))",
        ("rem-5", "em-monotone"),
    ),
    Fault(
        "a gamma M step that forgets the shape",
        "emverify.smooth.elementary_kernels:invert",
        "-table[LOGARITHMIC, j] / mean",
        "-1 / mean",
        ("lemma-4", "sec-7-1"),
    ),
    Fault(
        "a missing Jacobian in a linear observation",
        "emverify.missing.slices:_known",
        "log_base + constant",
        "log_base",
        ("rem-5",),
    ),
    Fault(
        "the wrong tail of a censored normal",
        "emverify.families.gaussian_kernels:tail_moments",
        "np.log1p(-height * erfcx[i])",
        "np.log(height * erfcx[i])",
        ("prop-1",),
    ),
    Fault(
        "a censored lifetime taken as ended",
        "emverify.missing.tails:GammaTail.taylor",
        "(a + self.shares.dot(shift)) / rate",
        "self.shares.dot(self.limits)",
        ("fail-1", "fisher-score"),
    ),
    Fault(
        "a multinomial with the variance of one draw",
        "emverify.smooth.elementary_kernels:_add_blocks",
        "product = table[POOLED, j] * ",
        "product = ",
        ("lemma-5",),
    ),
    Fault(
        "gamma shares given to the wrong variables",
        "emverify.missing.tilted_beta:TiltedBeta._expand",
        "mean[low], mean[high] =",
        "mean[high], mean[low] =",
        ("fisher-score",),
    ),
    Fault(
        "V spanned by the statistics, not their differences",
        "emverify.missing.grouped:observe_sets",
        " - rows[firsts[block]]",
        "",
        ("cor-1", "rem-10"),
    ),
    Fault(
        "P on the spare subspace",
        f"{SEEN}.projection",
        "self.accurate @ self.accurate.T",
        "self.spare @ self.spare.T",
        ("cor-1", "thm-2", "cor-5", "rem-17-3"),
    ),
    Fault(
        "spare directions along the last axes",
        f"{SEEN}.spare",
        "complement(self.accurate)",
        "np.eye(self.family.dimension)[:, self.accurate.shape[1] :]",
        ("prop-3", "prop-5", "thm-4"),
    ),
    Fault(
        "a restriction that drops its offset",
        "emverify.families.reduction:restrict",
        "family.probabilities(offset)",
        "family.weights",
        ("lemma-1",),
    ),
    Fault(
        "a score with the wrong sign",
        "emverify._solver.methods.problem:Problem.score",
        "return self.count * (",
        "return -self.count * (",
        ("fisher-score",),
    ),
    Fault(
        "a run to the edge called converged",
        "emverify._solver.termination:Landscape.status",
        "if not is_complete and",
        "if False and",
        ("rem-14-4",),
    ),
]
