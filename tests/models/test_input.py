"""What the models accept, how they refuse the rest, and how a degenerate run ends."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import emverify
from emverify import datasets, models

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(RNG.normal(size=(40, 3)), columns=["a", "b", "c"])
LIFE = RNG.exponential(size=40)
NUMERIC = {
    "mixture": lambda x: models.GaussianMixture(x, 2),
    "chain": lambda x: models.GaussianHMM(x, 2),
    "gaps": models.MissingNormal,
    "normal": lambda x: models.CensoredNormal(LIFE, x),
    "exponential": lambda x: models.CensoredExponential(LIFE, x),
}


def with_cell(value):
    return FRAME.assign(b=[*FRAME.b[:7], value, *FRAME.b[8:]])


@pytest.mark.parametrize("name", NUMERIC)
@pytest.mark.parametrize(
    ("x", "message"),
    [
        (FRAME.assign(b=0.1), "column 'b' of x is constant"),
        (FRAME.assign(c=FRAME.a - 3 * FRAME.b + 1e4), "column 'c' of x is collinear with columns 'a', 'b'"),
        (FRAME.assign(b=np.nan), "column 'b' of x (has no observed|must have no missing) value"),
        (with_cell("n/a"), "column 'b' of x must hold numbers, but row 7 is 'n/a'"),
        (with_cell(np.inf), "column 'b' of x must be finite, but row 7 is inf"),
        (with_cell(1e200).to_numpy(), "column 1 of x must be at most 1e.100 in size, but row 7"),
    ],
)
def test_bad_column_is_named(name, x, message):
    with pytest.raises(ValueError, match=message):
        NUMERIC[name](x)


GAPPY = FRAME.assign(b=2 * FRAME.a).mask(np.arange(40)[:, None] % 3 == np.arange(3))
MIXTURE = models.GaussianMixture(FRAME.a, 2, "spherical", variance_floor=0.5)
START = {"weights": [0.5, 0.5], "means": [[0], [1]], "covariances": [1, 1]}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: models.GaussianMixture({"a": [1, 2] * 9}, 3), "only 2 distinct rows in column 'a'"),
        (lambda: models.PoissonMixture([1, 2, 3], 3, sample_weight=[1, 1, 0]), "only 2 distinct rows"),
        (lambda: models.LatentClass({"q": list("abab")}, 3), "only 2 distinct rows in column 'q'"),
        (lambda: models.LatentClass({"q": list("ab"), "r": ["", None]}, 1), "'r' of x has no observed value"),
        (lambda: models.LatentClass({"q": list("ab"), "r": list("cc")}, 1), "'r' of x is constant"),
        (lambda: models.LatentClass({"q": [1, 2, np.inf]}, 1), "'q' of x must be finite, but row 2"),
        (lambda: models.LatentClass({"id": range(300)}, 2), "'id' of x has too many different answers"),
        (lambda: models.MissingNormal(GAPPY), "'b' of x is collinear with column 'a'"),
        (lambda: models.PoissonHMM([1, 2.5, 3], 2), "whole numbers from 0 up, but row 1 is 2.5"),
        (lambda: models.PoissonHMM([1, 2, 3], 2, lengths=[2, 2]), "lengths must add up to the 3 rows"),
        (lambda: models.CensoredNormal([1, 2], event=[0, 0]), "every row is censored"),
        (lambda: models.CensoredNormal([1, 2], event=[1, 2]), "event must be 1 (observed) or 0"),
        (lambda: models.CensoredExponential([1, -2]), "positive times, but row 1"),
        (lambda: models.GaussianMixture(FRAME, 2, sample_weight=-LIFE), "sample_weight must hold numbers"),
        (lambda: models.GaussianMixture(FRAME, 2, fixed=["mean"]), "each name in fixed must be one of"),
        (lambda: models.GaussianMixture(FRAME, 1001), "components is 1,001, and the limit is 1,000"),
        (lambda: models.GaussianMixture(np.zeros((2, 1001)), 1), "x has 1,001 columns, and the limit is"),
        (lambda: emverify.solve(MIXTURE, START | {"weights": [1, 1]}), "sum of start['weights'] must be 1"),
        (lambda: emverify.solve(MIXTURE, START | {"covariances": [1, 0.1]}), "below variance_floor"),
        (lambda: emverify.solve(MIXTURE, START | {"covariances": [1, 0]}), "positive definite"),
    ],
)
def test_refusal_gives_the_cause(call, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        call()


def with_total(noise):
    """Column 7 is the sum of the first four, and hardly a row is complete."""
    rng = np.random.default_rng(1)
    x = rng.normal(size=(500, 20))
    x[:, 7] = x[:, :4].sum(axis=1) + noise * rng.normal(size=500)
    return np.where(rng.random(x.shape) < 0.3, np.nan, x)


def test_a_total_among_many_gaps_is_refused():
    with pytest.raises(ValueError, match="column 7 of x is collinear with columns 0, 1, 2, 3"):
        models.MissingNormal(with_total(0))


def test_a_rounded_total_among_many_gaps_keeps_the_likelihood_exact():
    x = with_total(1e-5)
    model = models.MissingNormal(x)
    run = emverify.solve(model, model.random_start(np.random.default_rng(0)), max_iter=250, tol=0)
    mean, covariance = run.params.values()
    assert np.linalg.eigvalsh(covariance)[0] < 1e-10
    assert np.diff(run.logliks).min() > -1e-5
    direct = 0.0
    for row, seen in zip(x, ~np.isnan(x), strict=True):
        part, residual = covariance[np.ix_(seen, seen)], (row - mean)[seen]
        direct -= (np.linalg.slogdet(2 * np.pi * part)[1] + residual @ np.linalg.solve(part, residual)) / 2
    # Rounding the covariance moves its least eigenvalue by 1e-5 of itself, in each of some 80 rows.
    assert run.loglik == pytest.approx(direct, abs=1e-3)


def test_both_sweeps_for_gaps_take_the_same_steps(monkeypatch):
    model = models.MissingNormal(with_total(1), sample_weight=np.arange(500) % 3)
    start = model.random_start(np.random.default_rng(0))
    quick = emverify.solve(model, start, max_iter=3, tol=0)
    monkeypatch.setattr("emverify.models.missing_normal.ILL_CONDITIONED", 0)
    careful = emverify.solve(model, start, max_iter=3, tol=0)
    assert_allclose(careful.logliks, quick.logliks, rtol=1e-13)
    assert_allclose(careful.params["covariance"], quick.params["covariance"], atol=1e-12)


def test_floored_makes_a_start():
    start = MIXTURE.floored(START | {"covariances": [1, 0]})
    assert emverify.solve(MIXTURE, start, max_iter=0).params["covariances"].tolist() == [1, 0.5]


def test_text_labels_and_missing_answers_are_those_of_numbers():
    codes = pd.DataFrame(datasets.load("values")).mask(RNG.random((216, 4)) < 0.1)
    words = codes.map({1.0: "no", 2.0: "yes"}.get).astype("string")
    pair = models.LatentClass(codes, 2), models.LatentClass(words, 2)
    start = pair[0].random_start(np.random.default_rng(0))
    assert pair[1].levels["item_A"] == ["no", "yes"]
    assert pair[0].loglik(start) == pair[1].loglik(start)


def test_whole_weights_repeat_rows():
    weights = np.arange(40) % 4
    weighted = models.GaussianMixture(FRAME, 2, sample_weight=weights)
    repeated = models.GaussianMixture(FRAME.to_numpy().repeat(weights, axis=0), 2)
    start = weighted.random_start(np.random.default_rng(0))
    assert_allclose(
        *(emverify.solve(m, start, max_iter=3, tol=0).logliks for m in (weighted, repeated)), rtol=1e-12
    )


SPIKE, LINE = np.r_[FRAME.a, [5.1] * 5], np.c_[np.r_[FRAME.a, 9, 10, 11.3], np.r_[FRAME.b, 9, 10, 11.3]]
ONTO_SPIKE = {"means": [[0], [5]], "covariances": [1, 1]}
HALVES = {"initial": [0.5, 0.5], "transitions": np.full((2, 2), 0.5)}
FEW = [[1, 2], [2, 4.5], [0, np.nan], [3, np.nan], [np.nan, 1], [np.nan, 5]]
COLLAPSES = {
    "point": (models.GaussianMixture, (SPIKE, 2, "spherical"), START | ONTO_SPIKE),
    "line": (
        models.GaussianMixture,
        (LINE, 2),
        START | {"means": [[0, 0], [9, 9]], "covariances": [np.eye(2)] * 2},
    ),
    "state": (models.GaussianHMM, (SPIKE, 2, "spherical"), HALVES | ONTO_SPIKE),
    "gaps": (models.MissingNormal, (FEW,), {"mean": [1, 3], "covariance": [[1, 0.9], [0.9, 1]]}),
    "exact fit": (models.CensoredNormal, (0.3 * LIFE + 0.7, LIFE), {"coefficients": [0, 0], "sigma": 1}),
}


@pytest.mark.parametrize("accelerate", [False, True])
@pytest.mark.parametrize("name", COLLAPSES)
def test_collapse_is_reported_and_a_floor_prevents_it(name, accelerate):
    model, data, start = COLLAPSES[name]
    run = emverify.solve(model(*data), start, accelerate=accelerate)
    assert run.status == "collapsed"
    assert np.isfinite(run.logliks).all()
    assert (
        emverify.solve(model(*data, variance_floor=0.01), start, accelerate=accelerate).status == "converged"
    )


def test_component_without_rows_keeps_its_parameters():
    run = emverify.solve(MIXTURE, START | {"means": [[0], [1e4]]})
    assert run.status == "converged"
    assert [run.params[block][1].item() for block in START] == [0, 1e4, 1]


def test_every_table_loads_and_is_credited():
    credits = datasets.path("abo").with_name("CREDITS.md").read_text(encoding="utf-8")
    for name in datasets.names():
        assert f"| {name} |" in credits
        assert len({len(column) for column in datasets.load(name).values()}) == 1
