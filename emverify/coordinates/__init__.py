"""Parameters as named blocks of known kinds, and local charts on them."""

from emverify.coordinates.charts import Chart
from emverify.coordinates.layout import KINDS, SLACK, SOLE, Kinds, Layout, blocks, guess_kinds, violation

__all__ = ["KINDS", "SLACK", "SOLE", "Chart", "Kinds", "Layout", "blocks", "guess_kinds", "violation"]
