"""A fitted estimator as a black box: the same score, the same next step, and the objective that it climbs."""

import copy

import numpy as np
import pytest

from emverify.adapters import from_fitted
from emverify.laws import check
from emverify.strategies import samples
from tests.adapters import imported

FORMS = ("full", "tied", "diag", "spherical")


def rows(form, components):
    rng = np.random.default_rng(1)
    return samples.clusters(rng, samples.chain(rng, 160, components)[1], components, 2, form)[1]


@pytest.mark.filterwarnings("ignore:Best performing")
@pytest.mark.parametrize("form", FORMS)
def test_a_mixture_goes_on_as_scikit_learn_would(form):
    mixture = imported("sklearn.mixture")
    x = rows(form, 2)
    fits = [
        mixture.GaussianMixture(2, covariance_type=form, max_iter=n, tol=0, random_state=0).fit(x)
        for n in (2, 3)
    ]
    means = fits[0].means_.copy()
    box, params, fixed = from_fitted(fits[0], x)
    assert box.loglik(params, box.data) == pytest.approx(len(x) * fits[0].score(x), rel=1e-12)
    assert box.step(params, box.data)["covariances"] == pytest.approx(fits[1].covariances_, rel=1e-10)
    assert np.array_equal(fits[0].means_, means)
    assert not fixed


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("model", ["GaussianHMM", "GMMHMM"])
def test_a_chain_climbs_its_score_plus_the_priors_that_its_options_imply(model, form):
    hmm = imported("hmmlearn.hmm")
    x, lengths = rows(form, 4), [100, 60]
    scale = 0.5 * np.eye(2) if form in ("full", "tied") else 0.5
    options = {"means_prior": 1.0, "means_weight": 0.3, "covars_prior": scale, "covars_weight": 3.0}
    options |= {"n_mix": 2} if model == "GMMHMM" else {}
    learned = "smcw" if model == "GMMHMM" else "smc"
    fit = getattr(hmm, model)(2, covariance_type=form, params=learned, n_iter=5, random_state=0, **options)
    box, params, fixed = from_fitted(fit.fit(x, lengths), x, lengths)
    assert fixed == ("transmat",)
    onward = copy.deepcopy(fit).set_params(init_params="", n_iter=1).fit(x, lengths)
    assert box.step(params, box.data)["means"] == pytest.approx(onward.means_, rel=1e-10)
    report = check(box.step, box.loglik, (params, box.data), box.kinds, fixed=fixed, save=False)
    assert report, str(report)


def test_a_chain_of_counts_keeps_its_score():
    hmm = imported("hmmlearn.hmm")
    x = np.random.default_rng(0).integers(0, 4, (80, 1))
    for model in (hmm.PoissonHMM, hmm.CategoricalHMM):
        fit = model(2, random_state=0).fit(x)
        box, params, _ = from_fitted(fit, x)
        assert box.loglik(params, box.data) == pytest.approx(fit.score(x), rel=1e-12)


def test_bad_arguments_are_named():
    mixture, hmm = imported("sklearn.mixture"), imported("hmmlearn.hmm")
    x = rows("full", 2)
    with pytest.raises(ValueError, match=r"not sklearn.*BayesianGaussianMixture"):
        from_fitted(mixture.BayesianGaussianMixture(), x)
    with pytest.raises(ValueError, match="not been fitted"):
        from_fitted(mixture.GaussianMixture(), x)
    with pytest.raises(ValueError, match="x has 1 columns"):
        from_fitted(mixture.GaussianMixture().fit(x), x[:, :1])
    with pytest.raises(ValueError, match="lengths must sum"):
        from_fitted(hmm.GaussianHMM().fit(x), x, [10])
