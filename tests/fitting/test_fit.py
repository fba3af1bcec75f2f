import numpy as np
import pandas as pd
import pytest

from emverify import datasets, fit, models, solve
from emverify.diagnosis.result import label

FAITHFUL, MOTORS, MURRAY = (datasets.load(name) for name in ("faithful", "motors", "murray"))
SADDLE = {"mean": [0, 0], "covariance": np.eye(2)}


@pytest.mark.parametrize(
    ("model", "name", "options", "loglik"),
    [
        ("gaussian-mixture", "faithful", {"components": 2}, -1130.263960),
        ("gaussian-mixture", "iris", {"components": 3}, -180.185477),
        ("poisson-mixture", "hasselblad", {"sample_weight": "days"}, -1989.945860),
        ("missing-normal", "airquality", {}, -2326.697383),
        ("missing-normal", "murray", {}, -29.974286),
        ("latent-class", "carcinoma", {"components": 3}, -293.704979),
        ("censored-exponential", "gehan_6mp", {"response": "time", "event": "relapsed"}, -42.174880),
        ("gaussian-hmm", "geyser", {"columns": ["waiting"], "components": 2}, -1092.399468),
    ],
)
def test_files_and_frames_reach_the_published_maximum(model, name, options, loglik):
    for data in datasets.path(name), pd.read_csv(datasets.path(name)):
        found = fit(model, data, **options)
        assert found.converged
        assert found.loglik == pytest.approx(loglik, abs=1e-6)
        assert found.loglik == pytest.approx(found.model.loglik(found.params), abs=1e-9)


def test_a_seed_repeats_and_a_model_serves_as_well_as_its_name():
    x = np.column_stack(list(FAITHFUL.values()))
    first, second = (
        fit("gaussian-mixture", x, components=4, starts=3),
        fit(models.GaussianMixture(x, 4), starts=3),
    )
    np.testing.assert_equal(first.params, second.params)
    assert fit(first.model, starts=3, seed=1).ends != first.ends


def test_a_saddle_is_left_and_the_path_still_climbs():
    found = fit("missing-normal", MURRAY, start=SADDLE, keep_path=True)
    assert (found.verdict, round(found.loglik, 6)) == ("maximum", -29.974286)
    assert [found.model.loglik(params) for params in found.run.path] == pytest.approx(found.run.logliks)
    assert np.diff(found.run.logliks).min() > -1e-13


def test_plain_gives_textbook_iterates_and_names_their_saddle():
    found = fit("missing-normal", MURRAY, start=SADDLE, plain=True)
    assert (found.verdict, found.converged) == ("saddle", False)
    assert found.run.logliks.tolist() == solve(found.model, SADDLE).logliks.tolist()


def test_a_run_that_is_cut_short_is_climbing():
    found = fit(
        "poisson-mixture",
        datasets.load("hasselblad"),
        components=2,
        sample_weight="days",
        plain=True,
        max_iter=20,
    )
    assert (found.verdict, found.run.iterations, found.standard_errors) == ("climbing", 20, None)


def test_collapses_are_set_aside_or_reported_and_a_floor_prevents_them():
    some = fit("gaussian-mixture", datasets.load("iris"), components=8, starts=20)
    assert some.converged
    assert np.linalg.eigvalsh(some.params["covariances"]).min() > 1e-9
    assert all(words in " ".join(some.notes) for words in ("starts collapsed", "a chance pattern"))
    x = np.r_[np.zeros(30), 10 + np.random.default_rng(0).normal(size=30)]
    every = fit("gaussian-mixture", x, components=2)
    assert (every.verdict, every.converged) == ("collapsing", False)
    assert "has no variance left" in every.reason
    assert fit("gaussian-mixture", x, components=2, variance_floor=0.01).verdict == "boundary"


@pytest.mark.parametrize("model", ["censored-normal", "censored-exponential"])
@pytest.mark.parametrize("offset", [0, 1])
def test_a_group_without_events_has_no_estimate(model, offset):
    data = MOTORS | {"cold": (MOTORS["temp"] == 150) + offset}
    assert fit(model, data, response="time", event="failed", starts=3).verdict == "unbounded"


def test_sequences_are_the_runs_of_a_column():
    waiting = datasets.load("geyser")["waiting"]
    day = np.repeat(["b", "a"], [100, 199])
    found = fit("poisson-hmm", {"day": day, "n": waiting}, sequence="day", components=2, starts=2)
    assert found.loglik == pytest.approx(
        models.PoissonHMM(waiting, 2, lengths=[100, 199]).loglik(found.params)
    )


@pytest.mark.parametrize(
    ("model", "name", "options", "count"),
    [
        ("gaussian-mixture", "faithful", {}, 2),
        ("latent-class", "carcinoma", {}, 3),
        ("poisson-mixture", "hasselblad", {"sample_weight": "days"}, 2),
        ("poisson-mixture", "carcinoma", {"columns": "A"}, 1),
    ],
)
def test_without_components_bic_chooses(model, name, options, count):
    found = fit(model, datasets.load(name), starts=6, **options)
    assert found.model.components == count
    assert f"BIC chooses {count}" in found.notes[0]
    assert min(found.candidates, key=lambda row: row.bic).components == count
    assert len(found.candidates) == count + 2 or count == 1
    assert found.loglik == fit(model, datasets.load(name), components=count, starts=6, **options).loglik


@pytest.mark.parametrize("seed", range(3))
def test_giving_up_hopeless_starts_loses_no_maximum_and_saves_passes(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    model = models.GaussianMixture(rng.normal(size=(900, 4)) + 3 * rng.normal(size=(6, 4)).repeat(150, 0), 6)
    passes, expect = [], models.GaussianMixture.expect
    monkeypatch.setattr(models.GaussianMixture, "expect", lambda *given: passes.append(1) or expect(*given))
    rng = np.random.default_rng(seed)
    ends = [solve(model, model.random_start(rng), accelerate=True, tol=1e-5).loglik for _ in range(30)]
    in_full = len(passes)
    found = fit(model, starts=30, seed=seed)
    assert found.loglik >= max(ends) - 1e-3
    assert len(passes) - in_full - found.run.passes < 0.7 * in_full


@pytest.mark.parametrize(
    ("model", "data", "options", "message"),
    [
        ("k-means", FAITHFUL, {}, "model must be one of"),
        ("gaussian-mixture", None, {}, "data must be given"),
        (
            "gaussian-mixture",
            FAITHFUL,
            {"columns": ["wait"]},
            "'wait', but the columns of the data are eruptions, waiting",
        ),
        ("gaussian-mixture", FAITHFUL, {"columns": []}, "at least one column"),
        ("gaussian-mixture", FAITHFUL, {"response": "waiting"}, "response does not apply"),
        ("gaussian-mixture", FAITHFUL, {"starts": 0}, "starts must be at least 1"),
        ("gaussian-mixture", FAITHFUL, {"tol": -1}, "tol must be .* not negative"),
        ("gaussian-mixture", FAITHFUL, {"fixed": ["means"]}, "start must give"),
        (
            "gaussian-mixture",
            {"a": ["x", "y"]},
            {},
            "no column of the data is left to fit; 'a': it holds text",
        ),
        (
            "gaussian-mixture",
            {"a": [1.5, "x", 3]},
            {},
            "column 'a' must hold numbers, but row 1 of the data is 'x'",
        ),
        ("gaussian-mixture", FAITHFUL | {"c": np.full(272, 0.5)}, {}, "column 'c' is constant"),
        ("missing-normal", FAITHFUL, {"components": 2}, "components does not apply"),
        ("censored-normal", MOTORS, {}, "response is needed"),
        ("censored-normal", MOTORS, {"response": "time"}, "(?s)which rows are censored.*event="),
        ("censored-normal", MOTORS, {"response": "time", "event": "time"}, "already in use"),
    ],
)
def test_bad_calls_are_named(model, data, options, message):
    with pytest.raises(ValueError, match=message):
        fit(model, data, **options)


@pytest.mark.parametrize(
    ("model", "data", "options", "name", "expected"),
    [
        ("gaussian-mixture", "faithful", {"components": 2}, "means[0, 1]", "means[0, waiting]"),
        ("gaussian-mixture", "faithful", {"components": 2}, "weights[1]", "weights[1]"),
        ("gaussian-hmm", "faithful", {"components": 2}, "transitions[0, 1]", "transitions[0, 1]"),
        ("missing-normal", "faithful", {}, "covariance[0, 1]", "covariance[eruptions, waiting]"),
        ("latent-class", "values", {"components": 2}, "item_B[1, 0]", "item_B[1, 1]"),
        (
            "censored-exponential",
            "gehan_6mp",
            {"response": "time", "event": "relapsed"},
            "coefficients[0]",
            "coefficients[intercept]",
        ),
    ],
)
def test_a_parameter_is_shown_with_the_names_of_the_data(model, data, options, name, expected):
    assert label(fit(model, datasets.load(data), starts=1, **options).diagnosis, name) == expected


def test_other_starts_are_not_advised_where_there_is_one_maximum():
    found = fit("censored-exponential", datasets.load("gehan_6mp"), response="time", event="relapsed")
    assert "no other maximum" in found.diagnosis.advice


def test_one_row_can_be_given_by_its_values():
    found = fit("gaussian-mixture", datasets.load("faithful"), components=2, starts=1)
    row = {"waiting": 54, "eruptions": 2.0, "remark": "short"}
    assert found.predict_proba(row).tolist() == found.predict_proba([[2.0, 54]]).tolist()


def test_a_coefficient_at_infinity_is_named_for_its_column():
    data = {"time": MOTORS["time"], "failed": MOTORS["failed"], "cool": MOTORS["temp"] == 150}
    found = fit("censored-exponential", data, response="time", event="failed")
    assert "coefficients[cool] goes to infinity" in found.reason
    assert found.diagnosis.culprit == "coefficients[1]"
