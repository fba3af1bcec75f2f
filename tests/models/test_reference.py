"""Twenty fits by other programs: reference.json names each one, and gives its start, path and limit."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import emverify
from emverify import constraints, datasets, families, missing, models

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())
# This table may not be redistributed, so its two cases run only where a copy lies beside the checkout.
EARTHQUAKES = Path(__file__).parents[3] / "shared" / "data" / "earthquakes.csv"


def linkage(name):
    """The first cell is split into its parts 1/2 and t/4, which makes the family a curved one."""

    def path(t):
        return np.log([t, 1 - t]), np.array([1 / t, -1 / (1 - t)])

    family = families.Finite([[0, 0], [1, 0], [0, 1], [0, 1], [1, 0]], [2, 1, 1, 1, 1])
    seen = missing.Grouped([0, 0, 1, 2, 3], datasets.load(name)["count"])
    return emverify.Problem(family, seen, constraints.Curve(path, 0.01, 0.99)), lambda v: path(v[0])[0]


def alleles(name):
    """Ordered pairs of three alleles, of which only the phenotype is seen."""
    pairs = [(a, b) for a in range(3) for b in range(3)]
    blood = {(0, 0): 0, (0, 2): 0, (1, 1): 1, (1, 2): 1, (0, 1): 2, (2, 2): 3}
    groups = [min(pair) if name == "moths" else blood[min(pair), max(pair)] for pair in pairs]
    family = families.Finite([[pair.count(0), pair.count(1)] for pair in pairs])
    problem = emverify.Problem(family, missing.Grouped(groups, datasets.load(name)["count"]))
    return problem, lambda p: np.log(p) - np.log(1 - sum(p))


def hasselblad(name):
    table = datasets.load(name)
    model = models.PoissonMixture(table["deaths"], 2, sample_weight=table["days"])
    return model, lambda v: {"weights": [v[0], 1 - v[0]], "rates": v[1:]}


def gaussian_mixture(name):
    table, form = name.split("_")[:2]
    x = {title: column for title, column in datasets.load(table).items() if title != "Species"}
    shaped = {
        "full": lambda c: c,
        "tied": lambda c: c[0],
        "diag": lambda c: np.diagonal(c, axis1=1, axis2=2),
    }[form]
    model = models.GaussianMixture(x, len(REFERENCE[name]["start"]["weights"]), form)
    return model, lambda p: {**p, "covariances": shaped(np.array(p["covariances"]))}


def missing_normal(name):
    return models.MissingNormal(datasets.load(name.split("_")[0])), dict


def latent_class(name):
    table, classes = name.split("_")

    def blocks(given):
        items = given["item_probs_class_by_category"]
        return {"weights": given["weights"]} | {f"item_{item}": items[item] for item in items}

    return models.LatentClass(datasets.load(table), int(classes)), blocks


def motors(name):
    table = datasets.load("motors")
    model = models.CensoredNormal(
        np.log10(table["time"]), 1000 / (table["temp"] + 273.2), event=table["failed"]
    )
    return model, lambda v: v if isinstance(v, dict) else {"coefficients": v[:2], "sigma": v[2]}


def gehan(name):
    table = datasets.load("gehan_6mp")
    model = models.CensoredExponential(table["time"], event=table["relapsed"])
    return model, lambda v: {"coefficients": np.log([v["mean"]] if isinstance(v, dict) else v)}


def earthquakes(name):
    if not EARTHQUAKES.exists():
        pytest.skip("the earthquake counts are not shipped")
    model = models.PoissonHMM(np.loadtxt(EARTHQUAKES, delimiter=",", skiprows=1)[:, 1], int(name[-1]))
    return model, lambda p: {"initial": p["initial"], "transitions": p["transition"], "rates": p["means"]}


def geyser(name):
    model = models.GaussianHMM(datasets.load("geyser")["waiting"], 2, "spherical")
    return model, lambda p: {
        "initial": p["initial"],
        "transitions": p["transition"],
        "means": np.c_[p["means"]],
        "covariances": p["variances"],
    }


BUILDERS = {
    "abo": alleles,
    "airquality": missing_normal,
    "carcinoma": latent_class,
    "earthquakes": earthquakes,
    "faithful": gaussian_mixture,
    "gehan": gehan,
    "geyser": geyser,
    "hasselblad": hasselblad,
    "iris": gaussian_mixture,
    "linkage": linkage,
    "moths": alleles,
    "motors": motors,
    "murray": missing_normal,
    "values": latent_class,
}


@pytest.fixture(params=REFERENCE)
def case(request):
    problem, as_params = BUILDERS[request.param.split("_")[0]](request.param)
    recorded = REFERENCE[request.param]
    return problem, as_params(recorded["start"]), as_params(recorded["estimates"]), recorded


def test_early_logliks(case):
    problem, start, _, recorded = case
    run = emverify.solve(problem, start, max_iter=10, tol=0)
    assert_allclose(run.logliks[recorded["first"] :], recorded["logliks"], rtol=1e-13)


def assert_same(params, estimates, tolerance):
    blocks = (
        [(params[name], estimates[name]) for name in params]
        if isinstance(params, dict)
        else [(params, estimates)]
    )
    for got, want in blocks:
        assert_allclose(got, want, rtol=tolerance, atol=tolerance)


def test_estimates(case):
    problem, start, estimates, recorded = case
    if "steps" in recorded:  # these were recorded after a set number of steps
        run = emverify.solve(problem, start, max_iter=recorded["steps"], tol=0)
    else:
        run = emverify.solve(problem, start, tol=1e-12)
    assert run.loglik == pytest.approx(recorded["loglik"], rel=1e-13)
    assert_same(run.params, estimates, 1e-10)


def test_default_run_converges(case):
    problem, start, estimates, _ = case
    run = emverify.solve(problem, start)
    assert run.status == "converged"
    assert np.diff(run.logliks).min() > -1e-14 * abs(run.loglik)
    assert_same(run.params, estimates, 1e-7)
