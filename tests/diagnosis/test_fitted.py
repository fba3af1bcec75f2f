"""Fitted estimators, our own fits, and published rates and errors."""

import math
from importlib.util import find_spec

import numpy as np
import pytest

import emverify
from emverify import datasets, models
from emverify.diagnosis import diagnose
from tests import needs
from tests.diagnosis import mixtures
from tests.fitting.test_recorded import RECORDED, VERDICTS, build, free_entries

FAITHFUL = np.column_stack(list(datasets.load("faithful").values()))


def library(name):
    return find_spec(name) or needs.lacking(name)


@pytest.mark.parametrize("name", RECORDED)
def test_published_rates_and_errors_are_found_from_the_start(name):
    recorded = RECORDED[name]
    model, start = build(name, recorded["start"])
    found = diagnose(model, start)
    assert (found.destination if found.verdict == "climbing" else found.verdict) == VERDICTS.get(
        name, "maximum"
    )
    assert found.rate == pytest.approx(recorded["rate"], abs=1e-3)
    if "standard_errors" in recorded:
        errors = list(free_entries(model.kinds, found.standard_errors))
        assert errors == pytest.approx(recorded["standard_errors"], rel=1e-3)


@pytest.mark.parametrize("seed", range(8))
def test_what_scikit_learns_defaults_leave(seed):
    library("sklearn")
    fit = mixtures.stopped(seed)
    for found in diagnose(fit.estimator, fit.x), diagnose(*mixtures.as_code(fit)):
        assert mixtures.is_close(found.gap, fit.gap)
        assert found.converged == (fit.gap <= 1e-4)


def test_scikit_learns_ridge_is_weighed_against_the_data():
    library("sklearn")
    from sklearn.mixture import GaussianMixture

    x = np.vstack([FAITHFUL, [[9, 200]] * 2])
    means = [[2, 54], [4, 80], [9, 200]]
    found = diagnose(GaussianMixture(3, means_init=means, random_state=0).fit(x), x)
    assert (found.verdict, found.culprit, found.gap) == ("collapsing", "covariances[2]", math.inf)
    assert "reg_covar makes up about 100%" in found.evidence[-1]
    small = FAITHFUL / 200
    found = diagnose(GaussianMixture(2, tol=1e-12, max_iter=999, random_state=0).fit(small), small)
    assert (found.verdict, "reg_covar makes up" in found.evidence[-1]) == ("stuck", True)


@pytest.mark.parametrize(
    ("x", "verdict", "advice"),
    [
        (FAITHFUL * 1e-8, "stuck", "standardise the columns"),
        (np.c_[FAITHFUL, FAITHFUL.sum(axis=1)], "collapsing", "collinear"),
        (np.c_[FAITHFUL, np.ones(len(FAITHFUL))], "collapsing", "constant"),
        (np.random.default_rng(0).normal(size=(300, 3)).astype("f4"), "climbing", "smaller tol"),
    ],
    ids=["small units", "collinear", "constant", "single precision"],
)
def test_awkward_columns_get_advice_that_fits(x, verdict, advice):
    library("sklearn")
    from sklearn.mixture import GaussianMixture

    found = diagnose(GaussianMixture(2, init_params="random_from_data", random_state=0).fit(x), x)
    assert (found.verdict, advice in found.advice) == (verdict, True)


def test_other_data_than_those_of_the_fit_get_no_verdict():
    library("hmmlearn")
    from hmmlearn.hmm import GaussianHMM
    from sklearn.mixture import GaussianMixture

    for estimator in GaussianMixture(2, random_state=0), GaussianHMM(2, random_state=0):
        found = diagnose(estimator.fit(FAITHFUL), FAITHFUL * 1.2)
        assert (found.verdict, "not the data" in found.reason) == ("undecided", True)


def test_a_left_to_right_chain_keeps_its_shape():
    library("hmmlearn")
    from hmmlearn.hmm import GaussianHMM

    x = (np.random.default_rng(0).normal(size=90) + np.repeat([0, 6, 0, 6], [30, 30, 5, 25]))[:, None]
    estimator = GaussianHMM(2, n_iter=200, tol=1e-10, init_params="c", random_state=0)
    estimator.startprob_, estimator.transmat_, estimator.means_ = [1, 0], [[0.9, 0.1], [0, 1]], [[0.0], [6]]
    found = diagnose(estimator.fit(x), x)
    assert (found.verdict, found.estimates["transmat"][1, 0]) == ("maximum", 0)


@pytest.mark.parametrize("seed", [94, 136])
def test_a_gap_that_plain_steps_have_not_confirmed_is_a_range(seed):
    """From these two fits, leaps reach another maximum, and a collapse."""
    library("sklearn")
    fit = mixtures.stopped(seed)
    found = diagnose(fit.estimator, fit.x)
    assert (found.verdict, found.gap_range[1]) == ("climbing", math.inf)
    assert fit.gap / 2 < found.gap_range[0] < fit.gap
    assert mixtures.is_close(diagnose(fit.estimator, fit.x, max_steps=200_000).gap, fit.gap)


def test_an_hmm_of_hmmlearn_is_followed_to_its_boundary():
    library("hmmlearn")
    from hmmlearn.hmm import GaussianHMM

    x = datasets.load("geyser")["waiting"][:, None]
    estimator = GaussianHMM(2, n_iter=5, covars_prior=0, random_state=0).fit(x)
    found = diagnose(estimator, x)
    assert (found.verdict, found.destination, found.standard_errors) == ("climbing", "boundary", None)
    assert found.limit_loglik == pytest.approx(-1092.399468, abs=1e-4)
    assert found.loglik == pytest.approx(estimator.score(x))


def test_a_models_collapse_names_its_component_and_its_first_step():
    x = np.append(np.random.default_rng(0).normal(size=50), 6.0)
    model = models.GaussianMixture(x, 2, "diag")
    run = emverify.solve(
        model, {"weights": [0.5, 0.5], "means": [[0], [4]], "covariances": [[1], [1]]}, keep_path=True
    )
    found = diagnose(run, model)
    assert (found.verdict, found.culprit, found.onset) == ("collapsing", "covariances[1, 0]", 3)
    assert "component 1 has no variance left" in found.reason


def test_a_fit_carries_the_diagnosis_of_its_run():
    fit = emverify.fit("gaussian-mixture", FAITHFUL)
    again = diagnose(fit.run, fit.model)
    assert diagnose(fit) is fit.diagnosis
    assert (again.verdict, again.slowest) == (fit.verdict, fit.diagnosis.slowest)
    assert again.standard_errors["means"] == pytest.approx(fit.standard_errors["means"])
    short = emverify.fit("gaussian-mixture", FAITHFUL, max_iter=1, starts=1)
    assert (short.verdict, short.standard_errors) == ("climbing", None)
    assert short.diagnosis.limit_loglik == pytest.approx(fit.loglik)
