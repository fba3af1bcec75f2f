"""Which check each claim runs on a model for real data."""

from emverify.strategies.models import ModelCase
from emverify.theorems.background import b2_descent
from emverify.theorems.classical import scores
from emverify.theorems.constrained import c1_accurate, c4_information
from emverify.theorems.divergences import d1_divergence
from emverify.theorems.fitted import limits, steps

CHECKS = {
    b2_descent.em_monotone: steps.climbs,
    d1_divergence.prop_1: steps.is_proximal,
    c4_information.eq_30: steps.information_adds_up,
    c1_accurate.thm_2: limits.ends_critical,
    scores.fisher_score: steps.shares_gradient,
    scores.linear_rate: limits.has_linear_rate,
}


def _register() -> None:
    for claim, check in CHECKS.items():
        claim.for_all_of(ModelCase)(check)


_register()
