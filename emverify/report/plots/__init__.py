"""The plots of the pages, on matplotlib axes. Each takes `ax=None` and returns the axes."""

from emverify.report.plots.checks import witness
from emverify.report.plots.claims import coverage, margins
from emverify.report.plots.failures import edges, hyperbola, mexican_hat, saddle, spiral
from emverify.report.plots.limits import em_differs, rates, short_steps, stuck_symbol
from emverify.report.plots.style import NothingToDraw

__all__ = [
    "NothingToDraw",
    "coverage",
    "edges",
    "em_differs",
    "hyperbola",
    "margins",
    "mexican_hat",
    "rates",
    "saddle",
    "short_steps",
    "spiral",
    "stuck_symbol",
    "witness",
]
