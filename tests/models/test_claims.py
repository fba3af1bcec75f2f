"""Each claim reaches each model, which a property that draws over all of them does not show."""

import pytest

from emverify.strategies.models import MODELS, model_cases
from emverify.theorems.fitted.checks import CHECKS
from emverify.theorems.trial import Plan, try_claim


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("claim", CHECKS, ids=lambda claim: claim.id)
def test_claim_is_confirmed_on_the_model(claim, model):
    tally = try_claim(claim, model_cases(models=[model]), Plan(examples=8, witnesses=False), quota=True)
    assert not tally.failure
    assert tally.nonvacuous > 0
