"""Missing-data maps: what is seen of the complete data. Each gives the conditional family."""

from emverify.missing.censored import Censored
from emverify.missing.grouped import Grouped
from emverify.missing.linear import Linear
from emverify.missing.observation import Custom, Each, Missing, Observation
from emverify.missing.sums import Hidden, Sums

__all__ = ["Censored", "Custom", "Each", "Grouped", "Hidden", "Linear", "Missing", "Observation", "Sums"]
