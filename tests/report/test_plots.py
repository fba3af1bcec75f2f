"""The plots draw the right numbers."""

import math
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import emverify
from emverify import datasets, instances, models, plots
from emverify.diagnosis import Diagnosis, diagnose
from emverify.plots.style import MAX_POINTS, thinned
from tests.report.conftest import MARKUP


@pytest.fixture
def ax():
    return Figure().add_subplot()


def line(ax, label):
    return next(each for each in ax.lines if each.get_label().startswith(label)).get_xydata().T


def at(model, data=None, **params):
    return Diagnosis(
        "undecided", "", params={k: np.array(v, float) for k, v in params.items()}, model=model, data=data
    )


def test_without_axes_a_plot_makes_a_pyplot_figure(run, ax):
    from matplotlib import pyplot

    assert plots.likelihood(run, ax=ax) is ax
    made = plots.likelihood(run)
    assert made.figure is pyplot.gcf()
    pyplot.close(made.figure)
    assert line(made, "the run")[1] == pytest.approx(run.logliks)


@pytest.mark.parametrize(
    ("plot", "power"), [(plots.likelihood_gap, 2), (plots.step_lengths, 1), (plots.likelihood_gains, 2)]
)
def test_a_linear_run_follows_the_predicted_line(ax, plot, power):
    plot(diagnose(instances.rate_linear()), ax)
    k, predicted = line(ax, "predicted")
    assert ax.get_yscale() == "log"
    assert np.polyfit(k, np.log(predicted), 1)[0] == pytest.approx(power * math.log(4 / 7), rel=1e-3)
    steps, values = line(ax, "the run")
    assert np.interp(steps[12], k, np.log(predicted)) == pytest.approx(math.log(values[12]), abs=0.02)


@pytest.mark.parametrize(("plot", "slope"), [(plots.likelihood_gap, -2), (plots.step_lengths, -1.5)])
def test_a_sublinear_run_is_drawn_against_its_power(ax, plot, slope):
    plot(diagnose(instances.rate_binomial(4)), ax)
    assert ax.get_xscale() == "symlog"
    assert np.polyfit(*np.log(line(ax, "predicted")), 1)[0] == pytest.approx(slope, abs=0.05)


def test_on_the_way_to_a_bound_the_gap_shrinks_by_the_rate_and_not_its_square(ax):
    found = diagnose(lambda p, _: 0.9 * p, lambda p, _: -5 * p, 0.5, None, "probability")
    assert (found.destination, found.rate, found.gap_rate) == ("boundary", *[pytest.approx(0.9)] * 2)
    k, predicted = line(plots.likelihood_gap(found, ax), "predicted")
    assert np.polyfit(k, np.log(predicted), 1)[0] == pytest.approx(math.log(0.9))


def test_a_gap_needs_a_limit_and_paths_need_iterates(run, ax):
    with pytest.raises(plots.NothingToDraw, match="no known limit"):
        plots.likelihood_gap(run, ax)
    for plot in plots.step_lengths, plots.parameter_paths:
        with pytest.raises(plots.NothingToDraw, match="keep_path=True"):
            plot(replace(run, path=None), ax=ax)


def test_thinning_keeps_a_single_spike():
    values = np.linspace(0, 1, 10**5)
    values[77_777] = -1
    kept = thinned(values)
    assert len(kept) <= MAX_POINTS
    assert {0, 1, 77_777, len(values) - 1} <= set(kept.tolist())


def test_paths_are_in_standard_errors_or_in_a_blocks_own_units(diagnosis, ax):
    away = (1 - diagnosis.estimates["means"][1, 0]) / diagnosis.standard_errors["means"][1, 0]
    assert line(plots.parameter_paths(diagnosis, ax=ax), "means[1, x]")[1, 0] == pytest.approx(away)
    ax.clear()
    assert line(plots.parameter_paths(diagnosis, "means", ax), "[1, x]")[1, 0] == 1
    with pytest.raises(ValueError, match="block must be one of"):
        plots.parameter_paths(diagnosis, "mean", ax)


def test_missing_information_is_by_name(diagnosis, ax):
    plots.missing_information(diagnosis, ax)
    bars = {
        tick.get_text(): bar.get_width() for tick, bar in zip(ax.get_yticklabels(), ax.patches, strict=True)
    }
    assert bars["means[1, x]"] == pytest.approx(100 * diagnosis.missing_fractions["means"][1, 0])
    assert list(bars.values()) == pytest.approx(sorted(bars.values(), reverse=True), abs=1e-3)


def test_starts_show_lower_maxima(fit, ax):
    plots.starts(replace(fit, ends=(fit.loglik - 3, math.nan, fit.loglik)), ax)
    assert ax.lines[-1].get_ydata() == pytest.approx([0, -3])


def test_a_normal_mixture_is_drawn_as_its_density(diagnosis, ax):
    x, y = line(plots.fit_over_data(diagnosis, ax), "fit")
    weights, means, variances = (np.ravel(block) for block in diagnosis.params.values())
    assert y == pytest.approx(stats.norm.pdf(x[:, None], means, np.sqrt(variances)) @ weights)
    heights, edges, _ = ax.patches[0].get_data()
    assert heights @ np.diff(edges) == pytest.approx(1)


def test_weighted_counts_are_drawn_as_shares(ax):
    deaths, days = datasets.load("hasselblad").values()
    model = models.PoissonMixture(deaths, 2, sample_weight=days)
    x, y = line(plots.fit_over_data(at(model, weights=[0.4, 0.6], rates=[1, 3]), ax), "fit")
    assert y == pytest.approx(stats.poisson.pmf(x[:, None], [1, 3]) @ [0.4, 0.6])
    assert ax.patches[0].get_data().values == pytest.approx(days / days.sum())


def test_a_chain_is_weighted_by_its_time_in_each_state(ax):
    model = models.PoissonHMM(np.repeat([0, 1, 50], [5, 5, 30]), 2)
    plots.fit_over_data(at(model, initial=[1, 0], transitions=[[0.9, 0.1], [0, 1]], rates=[1, 50]), ax)
    assert line(ax, "state 0")[1].sum() == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("covariances", "wanted"),
    [
        ([np.eye(3), [[4, 0, 1], [0, 1, 0], [1, 0, 2]]], [[4, 1], [1, 2]]),
        ([[4, 0, 1], [0, 1, 0], [1, 0, 2]], [[4, 1], [1, 2]]),
        ([[1, 1, 1], [4, 1, 2]], [[4, 0], [0, 2]]),
        ([1, 3], [[3, 0], [0, 3]]),
    ],
    ids=["full", "tied", "diag", "spherical"],
)
def test_ellipses_hold_95_per_cent_in_the_columns_that_part_the_components(ax, covariances, wanted):
    rows = np.random.default_rng(0).normal(size=(20, 3))
    plots.fit_over_data(
        at(None, rows, weights=[0.5, 0.5], means=[[0, 0, 0], [5, 0, 6]], covariances=covariances), ax
    )
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("column 0", "column 2")
    rim = ax.patches[1].get_patch_transform().transform([[1, 0], [0.6, 0.8], [0, 1]]) - [5, 6]
    assert stats.chi2.cdf(np.sum(rim @ np.linalg.inv(wanted) * rim, axis=1), 2) == pytest.approx(0.95)


def test_columns_can_be_chosen(fit, ax):
    assert plots.fit_over_data(fit, ax, columns=[MARKUP]).get_ylabel() == "density"
    with pytest.raises(ValueError, match="columns must name one or two of"):
        plots.fit_over_data(fit, ax, columns=["absent"])


def test_rows_with_a_gap_are_marked_on_the_axes(ax):
    rows = datasets.load("murray")
    plots.fit_over_data(at(models.MissingNormal(rows), mean=[0, 0], covariance=np.eye(2)), ax)
    assert line(ax, "one is missing")[0].tolist() == [2, 2, -2, -2]
    ax.clear()
    plots.fit_over_data(at(None, mean=[0, 0], covariance=np.eye(2)), ax, data=rows)
    assert line(ax, "one is missing")[0].tolist() == [2, 2, -2, -2]


def test_latent_classes_stand_beside_the_shares_in_the_data(ax):
    model = models.LatentClass({"A": ["no", "yes", "yes", "yes", None], "B": [1, 1, 2, 2, 2]}, 2)
    chances = [[0.9, 0.1], [0.2, 0.8]]
    plots.fit_over_data(at(model, weights=[0.5, 0.5], item_A=chances, item_B=chances), ax)
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["A = yes", "B = 2"]
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([3 / 4, 3 / 5])
    assert line(ax, "1: 50%")[0].tolist() == [0.8, 0.8]


@pytest.mark.parametrize("side", ["right", "left"])
def test_the_survival_curve_is_kaplan_and_meiers(ax, side):
    times, relapsed = datasets.load("gehan_6mp").values()
    sign = 1 if side == "right" else -1
    model = models.CensoredNormal(sign * times, event=relapsed, side=side)
    x, y = line(plots.fit_over_data(at(model, coefficients=[sign * 20], sigma=10), ax), "data")
    between = np.arange(6.5, 35)
    survival = stats.ecdf(stats.CensoredData.right_censored(times, relapsed == 0)).sf.evaluate(between)
    assert y[np.searchsorted(x, sign * between) - 1] == pytest.approx(survival if sign > 0 else 1 - survival)


@pytest.mark.parametrize("model", [models.CensoredNormal, models.CensoredExponential])
def test_a_regression_is_drawn_over_its_covariate(ax, model):
    heat, hours, failed = datasets.load("motors").values()
    found = emverify.fit(model(hours, {"heat": heat}, event=failed), starts=1)
    x, mean = line(plots.fit_over_data(found, ax), "mean")
    linear = np.polyval(found.params["coefficients"][::-1], x)
    assert mean == pytest.approx(linear if model is models.CensoredNormal else np.exp(linear))
    assert (ax.get_xlabel(), line(ax, "at least").shape[1]) == ("heat", (failed == 0).sum())


def test_a_witness_shows_the_fall_or_the_way_up(failed_check, ax):
    stops = failed_check.finding
    assert stops.law == "stationary"
    assert line(plots.witness(failed_check, ax), "the better point")[1] == pytest.approx(stops.nats)
    falls = replace(stops, law="monotone", objectives=(-90.0, -3.0, -2.0, -2.25, -2.5))
    plots.witness(replace(failed_check, finding=falls), ax)
    assert line(ax, "the fall").tolist() == [[2, 3, 4], [0, -0.25, -0.5]]
    assert ax.get_ylim()[0] > -5


def test_margins_and_coverage_put_trouble_first(tallies, ax):
    assert plots.margins(tallies, ax).get_yticklabels()[0].get_text() == "thm-3"
    assert ax.collections[1].get_offsets()[:3, 0].tolist() == [10, 0.25, 0.125]
    ax.clear()
    assert plots.coverage(tallies, ax).get_yticklabels()[0].get_text() == "prop-4: a rare case"


@pytest.mark.parametrize(
    ("plot", "label", "end"),
    [
        (plots.hyperbola, "EM", [2**-9, -1]),
        (plots.saddle, "from 0", [0, 5 / 2]),
        (plots.saddle, "from ±", [1 / 2, 8 / 3]),
        (plots.em_differs, "EM", [30, math.sqrt(3) - 1]),
        (plots.em_differs, "em", [30, 1]),
        (plots.short_steps, "λ = 2", [14, 0.4194]),
        (plots.edges, "censored", [8, 1 / 9]),
        (plots.rates, "α = 1/2", [10, 2**-10]),
        (plots.stuck_symbol, "in the likelihood", [8, 400 / 9]),
        (plots.stuck_symbol, "in Q", [8, -(70 * 64 - 2400 - 711) / 405 / 0.3]),
    ],
)
def test_the_counterexamples_end_where_the_claims_say(ax, plot, label, end):
    assert line(plot(ax), label)[:, -1] == pytest.approx(end, rel=3e-3, abs=1e-9)
