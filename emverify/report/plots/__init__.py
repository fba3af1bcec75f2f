"""The plots of the pages, on matplotlib axes. Each takes `ax=None` and returns the axes."""

from emverify.report.plots.checks import witness
from emverify.report.plots.claims import coverage, margins
from emverify.report.plots.convergence import (
    likelihood,
    likelihood_gains,
    likelihood_gap,
    starts,
    step_lengths,
)
from emverify.report.plots.failures import edges, hyperbola, mexican_hat, saddle, spiral
from emverify.report.plots.fits import fit_over_data
from emverify.report.plots.limits import em_differs, rates, short_steps, stuck_symbol
from emverify.report.plots.parameters import missing_information, parameter_paths
from emverify.report.plots.style import NothingToDraw

__all__ = [
    "NothingToDraw",
    "coverage",
    "edges",
    "em_differs",
    "fit_over_data",
    "hyperbola",
    "likelihood",
    "likelihood_gains",
    "likelihood_gap",
    "margins",
    "mexican_hat",
    "missing_information",
    "parameter_paths",
    "rates",
    "saddle",
    "short_steps",
    "spiral",
    "starts",
    "step_lengths",
    "stuck_symbol",
    "witness",
]
