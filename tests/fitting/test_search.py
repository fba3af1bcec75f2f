"""The search for the best maximum: agreement, restarts, subsamples, spikes and the choice of a size."""

import numpy as np
import pytest

from emverify import datasets, fit, models, solve
from emverify.fitting import search


def clusters(rows, components, seed=0, columns=2):
    rng = np.random.default_rng(seed)
    labels = np.arange(rows) % components
    return rng.normal(size=(rows, columns)) + 6 * labels[:, None], labels


def counting_rows(monkeypatch, maker):
    read, expect = [], maker.expect
    monkeypatch.setattr(
        maker, "expect", lambda self, params: read.append(self.rows_read) or expect(self, params)
    )
    return read


def test_clear_clusters_need_few_starts_and_overlapping_ones_get_many():
    clear = fit("gaussian-mixture", clusters(300, 3)[0], components=3)
    assert clear.reached == 8
    assert len(clear.ends) < 12
    for seed in range(3):  # six starts in seven end at -1119.2
        found = fit("gaussian-mixture", datasets.load("faithful"), components=3, seed=seed)
        assert found.loglik == pytest.approx(-1114.44, abs=0.01)


def test_sphered_starts_find_parallel_discs():
    rng = np.random.default_rng(0)
    labels = np.arange(400) % 2
    along = 30 * rng.normal(size=400)
    x = np.c_[along, along + 8 * labels + rng.normal(size=400)]
    found = fit("gaussian-mixture", x, components=2, starts=3)
    assert abs(np.corrcoef(found.predict(x), labels)[0, 1]) > 0.98


def test_restarts_improve_on_every_start_where_components_overfit():
    rng = np.random.default_rng(0)
    model = models.GaussianMixture(rng.normal(size=(150, 10)) + 0.8 * (np.arange(150) % 2)[:, None], 2)
    assert fit(model).loglik > fit(model, starts=50).loglik + 1


@pytest.mark.parametrize("name", ["gaussian-mixture", "poisson-mixture", "latent-class", "gaussian-hmm"])
def test_a_subsample_leads_to_the_same_maximum_with_few_passes_over_all_the_rows(name, monkeypatch):
    rng = np.random.default_rng(0)
    groups = np.cumsum(rng.random(12_000) < 0.1)[:, None] % 3
    x = {
        "poisson-mixture": rng.poisson(2 + 8 * groups, (12_000, 2)),
        "latent-class": rng.random((12_000, 18)) < np.where(np.arange(18) % 3 == groups, 0.85, 0.3),
    }.get(name, rng.normal(size=(12_000, 2)) + 4 * groups)
    model = fit(name, x, components=1).model
    read = counting_rows(monkeypatch, type(model))
    found = fit(name, x, components=3)
    assert found.reached >= 3
    assert read.count(model.rows_read) < 60
    monkeypatch.setattr(search, "MIN_SUBSAMPLE", 10**6)
    assert found.loglik == pytest.approx(fit(name, x, components=3, starts=3).loglik, abs=1e-6)


def test_a_subsample_keeps_a_tiny_far_cluster():
    x, _ = clusters(40_000, 2)
    x[:8] += 500
    found = fit("gaussian-mixture", x, components=3)
    assert found.params["weights"].min() == pytest.approx(8 / 40_000)


def heights(ties):
    x = np.random.default_rng(0).normal(170, 9, 200).round()
    return np.r_[x, [180.0] * ties, [180.34] * ties]


def test_a_spike_on_ties_is_a_collapse_unless_a_floor_allows_it():
    model = models.GaussianMixture(heights(15), 2)
    start = {"weights": [0.9, 0.1], "means": [[170], [180]], "covariances": [[[80]], [[0.1]]]}
    assert solve(model, start).status == "converged"
    found = fit(model, start=start)
    assert (found.verdict, found.standard_errors) == ("collapsing", None)
    assert "tied values 180 and 180.34" in found.reason
    assert fit(models.GaussianMixture(heights(15), 2, variance_floor=0.01), start=start).verdict == "maximum"
    assert fit("gaussian-mixture", heights(15)).model.components == 1


def test_a_narrow_cluster_of_distinct_values_is_no_spike():
    rng = np.random.default_rng(0)
    x = np.r_[rng.normal(170, 9, 200), rng.normal(180, 0.1, 40)]
    found = fit("gaussian-mixture", x, components=2)
    assert found.verdict == "maximum"
    assert found.params["covariances"].min() < 0.02


def test_sizes_that_cannot_win_are_given_up():
    x, _ = clusters(600, 3)
    found = fit("gaussian-mixture", x)
    assert [row.status for row in found.candidates[:4]] == ["searched", "searched", "chosen", "given up"]
    for row in found.candidates:
        alone = fit("gaussian-mixture", x, components=row.components, starts=3)
        assert row.free_parameters == alone.free_parameters
        assert row.bic <= alone.bic + 0.01 or (row.status == "given up" and alone.bic > found.bic)


def test_the_form_of_covariance_is_chosen_too():
    found = fit("gaussian-mixture", datasets.load("faithful"), covariance="auto")
    assert (found.model.components, found.model.covariance) == (3, "tied")
    assert found.bic == pytest.approx(2314.3, abs=0.05)  # mclust's EEE, 3


def test_errors_at_a_boundary_are_those_with_the_bound_block_fixed():
    waiting = datasets.load("geyser")["waiting"]
    found = fit("gaussian-hmm", waiting, components=2)
    assert found.verdict == "boundary"
    assert any("held there" in fact for fact in found.diagnosis.evidence)
    exact = {name: block.round(12) for name, block in found.params.items()}
    held = fit(models.GaussianHMM(waiting, 2, fixed="initial"), start=exact)
    assert held.verdict == "maximum"
    assert found.covariance == pytest.approx(held.covariance, rel=1e-4, abs=1e-9)
    errors = np.concatenate(list(found.standard_errors.values()), axis=None)
    assert np.sqrt(found.covariance.diagonal()) == pytest.approx(errors)
